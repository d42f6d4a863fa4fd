SHARD = "bootstrap/{block}/{estimator}/{replicates}"


rule bootstrap:
    """One shard of bootstrap replicates."""
    input:
        inputs_of(SHARD),
    output:
        f"{SHARD}/{layout.MANIFEST}",
    log:
        f"{SHARD}.log",
    benchmark:
        f"{SHARD}.timing.tsv"
    priority: urgency_of(SHARD)
    threads: threads_of(SHARD)
    resources:
        mem_mb=memory_of(SHARD),
        runtime=minutes_of(SHARD),
    params:
        job=SHARD,
    shell:
        STAGE_SCRIPT
