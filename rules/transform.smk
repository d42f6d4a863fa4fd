TRANSFORM = "transform/{block}"


rule transform:
    """Weight, impute and lay out one block of targets."""
    input:
        inputs_of(TRANSFORM),
    output:
        f"{TRANSFORM}/{layout.MANIFEST}",
    log:
        f"{TRANSFORM}.log",
    benchmark:
        f"{TRANSFORM}.timing.tsv"
    priority: urgency_of(TRANSFORM)
    threads: threads_of(TRANSFORM)
    resources:
        mem_mb=memory_of(TRANSFORM),
        runtime=minutes_of(TRANSFORM),
    params:
        job=TRANSFORM,
    shell:
        STAGE_SCRIPT


checkpoint decide:
    """Only for a block with stored fits: if its data have come out as before, it keeps them and its shards."""
    input:
        f"{TRANSFORM}/{layout.MANIFEST}",
        DUE,
    output:
        f"{layout.WORK}/decided/{{block}}",
    log:
        f"{layout.WORK}/decided/{{block}}.log",
    benchmark:
        f"{layout.WORK}/decided/{{block}}.timing.tsv"
    localrule: True
    priority: urgency_of(TRANSFORM)
    threads: 1
    resources:
        mem_mb=10,
    shell:
        "touch {output:q} 2> {log:q}"
