# A whole estimation round. Without --configfile it runs the demo.
from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/due.smk"
include: "rules/demo.smk"
include: "rules/validate.smk"
include: "rules/link.smk"
include: "rules/transform.smk"
include: "rules/fit.smk"
include: "rules/bootstrap.smk"
include: "rules/combine.smk"
include: "rules/publish.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        goals,
