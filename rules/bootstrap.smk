SHARD = "bootstrap/{block}/{estimator}/{replicates}"


rule bootstrap:
    """One shard of bootstrap replicates."""
    input:
        if_due(SHARD),
        block=artefact(TRANSFORM),
        fit=artefact(FIT),
        kernels=artefact(KERNELS),
    output:
        manifest=update("<round>/bootstrap/{block}/{estimator}/{replicates}/manifest.json"),
    log:
        "<round>/bootstrap/{block}/{estimator}/{replicates}.log",
    benchmark:
        "<round>/bootstrap/{block}/{estimator}/{replicates}.timing.tsv"
    priority: urgency_of(SHARD)
    conda:
        "../environment.yml"
    threads: threads_of(SHARD)
    resources:
        mem_mb=memory_of(SHARD),
        runtime=minutes_of(SHARD),
    params:
        script=script("scripts/bootstrap.py", SHARD),
        settings=["estimators", "seed"],
    shell:
        RUN
