LINK = "link/linked"
QUERY = "query/queries"
PERIOD = ["round", "period", "publish.sdmx.time_period"]
EARLIER = [*PERIOD, "history.earlier"]
BLOCK = ["design", "targets", "identities", "breakdowns", "classifications", "survey"]


rule link:
    """Link the survey and the registers to the frame, and apply the treatments."""
    input:
        if_due(LINK),
        validated=artefact(VALIDATE),
        treatments=files("treatments"),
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
        settings=[*SOURCES, *COLUMNS, *PERIOD, "design", "treatments"],
    shell:
        RUN


rule query:
    """List the implausible values that move a figure."""
    input:
        if_due(QUERY),
        linked=artefact(LINK),
        earlier=history("earlier"),
    output:
        manifest=update("<round>/query/queries/manifest.json"),
        table=update("<round>/queries.csv"),
    log:
        "<round>/query/queries.log",
    benchmark:
        "<round>/query/queries.timing.tsv"
    priority: urgency_of(QUERY)
    conda:
        "../environment.yml"
    threads: threads_of(QUERY)
    resources:
        mem_mb=memory_of(QUERY),
        runtime=minutes_of(QUERY),
    params:
        script=script("scripts/query.py", QUERY),
        settings=[*BLOCK, *EARLIER, "editing"],
    shell:
        RUN
