VALIDATE = "validate/inputs"
SOURCES = ["frame", "survey", "registers", "codes", "classifications"]
# These say which columns are read, and as what.
COLUMNS = ["targets", "identities", "breakdowns", "publish.disclosure.enterprise_group"]


rule validate:
    """Read and check the input files."""
    input:
        if_due(VALIDATE),
        files(*SOURCES),
    output:
        manifest=update("<round>/validate/inputs/manifest.json"),
    log:
        "<round>/validate/inputs.log",
    benchmark:
        "<round>/validate/inputs.timing.tsv"
    group:
        "inputs"
    priority: urgency_of(VALIDATE)
    conda:
        "../environment.yml"
    threads: threads_of(VALIDATE)
    resources:
        mem_mb=memory_of(VALIDATE),
        runtime=minutes_of(VALIDATE),
    params:
        script=script("scripts/validate.py", VALIDATE),
        settings=[*SOURCES, *COLUMNS, "design"],
    shell:
        RUN
