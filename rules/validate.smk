rule validate:
    """Read and check the input files."""
    input:
        inputs_of(layout.VALIDATED),
        ancient(DEMO_DATA),
    output:
        f"{layout.VALIDATED}/{layout.MANIFEST}",
    log:
        f"{layout.VALIDATED}.log",
    benchmark:
        f"{layout.VALIDATED}.timing.tsv"
    group:
        "inputs"
    priority: urgency_of(layout.VALIDATED)
    threads: threads_of(layout.VALIDATED)
    resources:
        mem_mb=memory_of(layout.VALIDATED),
        runtime=minutes_of(layout.VALIDATED),
    params:
        job=layout.VALIDATED,
    shell:
        STAGE_SCRIPT
