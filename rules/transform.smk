TRANSFORM = "transform/{block}"


rule transform:
    """Weight, impute and lay out one block of targets."""
    input:
        if_due(TRANSFORM),
        linked=artefact(LINK),
        earlier=history("earlier"),
    output:
        manifest=update("<round>/transform/{block}/manifest.json"),
    log:
        "<round>/transform/{block}.log",
    benchmark:
        "<round>/transform/{block}.timing.tsv"
    priority: urgency_of(TRANSFORM)
    conda:
        "../environment.yml"
    threads: threads_of(TRANSFORM)
    resources:
        mem_mb=memory_of(TRANSFORM),
        runtime=minutes_of(TRANSFORM),
    params:
        script=script("scripts/transform.py", TRANSFORM),
        settings=[*BLOCK, *EARLIER, "series.use_past", "seed"],
    shell:
        RUN
