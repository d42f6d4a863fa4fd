rule link:
    """Link the survey and the registers to the frame."""
    input:
        inputs_of(layout.LINKED),
    output:
        f"{layout.LINKED}/{layout.MANIFEST}",
    log:
        f"{layout.LINKED}.log",
    benchmark:
        f"{layout.LINKED}.timing.tsv"
    group:
        "inputs"
    priority: urgency_of(layout.LINKED)
    threads: threads_of(layout.LINKED)
    resources:
        mem_mb=memory_of(layout.LINKED),
        runtime=minutes_of(layout.LINKED),
    params:
        job=layout.LINKED,
    shell:
        STAGE_SCRIPT
