rule due:
    """Always outdated. A job that the audit trail finds due has this as an input, so Snakemake runs it too."""
    input:
        f"{MARKS}.planned",
    output:
        f"{MARKS}.due",
    log:
        f"{MARKS}.log",
    localrule: True
    conda:
        "../environment.yml"
    resources:
        mem_mb=10,
    shell:
        "touch {output:q} 2> {log:q}"
