rule report:
    """The methodologist's report."""
    input:
        inputs_of(layout.REPORTED),
    output:
        manifest=f"{layout.REPORTED}/{layout.MANIFEST}",
        page=layout.REPORT,
    log:
        f"{layout.REPORTED}.log",
    benchmark:
        f"{layout.REPORTED}.timing.tsv"
    group:
        later_group("closing")
    priority: urgency_of(layout.REPORTED)
    threads: threads_of(layout.REPORTED)
    resources:
        mem_mb=memory_of(layout.REPORTED),
        runtime=minutes_of(layout.REPORTED),
    params:
        job=layout.REPORTED,
    shell:
        STAGE_SCRIPT
