COMBINE = "combine/{block}"


rule combine:
    """One block's estimates with their errors."""
    input:
        inputs_of(COMBINE),
    output:
        f"{COMBINE}/{layout.MANIFEST}",
    log:
        f"{COMBINE}.log",
    benchmark:
        f"{COMBINE}.timing.tsv"
    priority: urgency_of(COMBINE)
    threads: threads_of(COMBINE)
    resources:
        mem_mb=memory_of(COMBINE),
        runtime=minutes_of(COMBINE),
    params:
        job=COMBINE,
    shell:
        STAGE_SCRIPT


rule gather:
    """The round's table of estimates."""
    input:
        inputs_of(layout.GATHERED),
    output:
        manifest=f"{layout.GATHERED}/{layout.MANIFEST}",
        estimates=layout.ESTIMATES,
    log:
        f"{layout.GATHERED}.log",
    benchmark:
        f"{layout.GATHERED}.timing.tsv"
    group:
        later_group("closing")
    priority: urgency_of(layout.GATHERED)
    threads: threads_of(layout.GATHERED)
    resources:
        mem_mb=memory_of(layout.GATHERED),
        runtime=minutes_of(layout.GATHERED),
    params:
        job=layout.GATHERED,
    shell:
        STAGE_SCRIPT
