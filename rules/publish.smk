rule protect:
    """Grade the final estimates, suppress cells and audit the protection."""
    input:
        inputs_of(layout.PROTECTED),
    output:
        f"{layout.PROTECTED}/{layout.MANIFEST}",
    log:
        f"{layout.PROTECTED}.log",
    benchmark:
        f"{layout.PROTECTED}.timing.tsv"
    group:
        later_group("closing")
    priority: urgency_of(layout.PROTECTED)
    threads: threads_of(layout.PROTECTED)
    resources:
        mem_mb=memory_of(layout.PROTECTED),
        runtime=minutes_of(layout.PROTECTED),
    params:
        job=layout.PROTECTED,
    shell:
        STAGE_SCRIPT


rule publish:
    """Write what may leave the office, if the audit has passed."""
    input:
        inputs_of(layout.PUBLISHED),
    output:
        f"{layout.PUBLISHED}/{layout.MANIFEST}",
    log:
        f"{layout.PUBLISHED}.log",
    benchmark:
        f"{layout.PUBLISHED}.timing.tsv"
    priority: urgency_of(layout.PUBLISHED)
    threads: threads_of(layout.PUBLISHED)
    resources:
        mem_mb=memory_of(layout.PUBLISHED),
        runtime=minutes_of(layout.PUBLISHED),
    params:
        job=layout.PUBLISHED,
    shell:
        STAGE_SCRIPT
