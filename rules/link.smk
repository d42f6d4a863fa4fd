LINK = "link/linked"


rule link:
    """Link the survey and the registers to the frame."""
    input:
        if_due(LINK),
        validated=artefact(VALIDATE),
    output:
        manifest=update("<round>/link/linked/manifest.json"),
    log:
        "<round>/link/linked.log",
    benchmark:
        "<round>/link/linked.timing.tsv"
    group:
        "inputs"
    priority: urgency_of(LINK)
    conda:
        "../environment.yml"
    threads: threads_of(LINK)
    resources:
        mem_mb=memory_of(LINK),
        runtime=minutes_of(LINK),
    params:
        script=script("scripts/link.py", LINK),
        settings=[*SOURCES, *COLUMNS, "design"],
    shell:
        RUN
