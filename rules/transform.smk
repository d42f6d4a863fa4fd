TRANSFORM = "transform/{block}"


# A checkpoint, so that a block whose data come out as before keeps its fits and its shards.
checkpoint transform:
    """Weight, impute and lay out one block of targets."""
    input:
        inputs_of(TRANSFORM),
    output:
        f"{TRANSFORM}/{layout.MANIFEST}",
    log:
        f"{TRANSFORM}.log",
    benchmark:
        f"{TRANSFORM}.timing.tsv"
    threads: threads_of(TRANSFORM)
    resources:
        mem_mb=memory_of(TRANSFORM),
        runtime=minutes_of(TRANSFORM),
    params:
        job=TRANSFORM,
    shell:
        STAGE_SCRIPT
