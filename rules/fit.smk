FIT = "fit/{block}/{estimator}"


rule compile:
    """Check the estimators' options, and compile the kernels before many jobs would each do so."""
    input:
        inputs_of(COMPILE.name),
    output:
        f"{COMPILE.name}/{layout.MANIFEST}",
    log:
        f"{COMPILE.name}.log",
    benchmark:
        f"{COMPILE.name}.timing.tsv"
    priority: urgency_of(COMPILE.name)
    threads: threads_of(COMPILE.name)
    resources:
        mem_mb=memory_of(COMPILE.name),
        runtime=minutes_of(COMPILE.name),
    params:
        job=COMPILE.name,
    shell:
        STAGE_SCRIPT


rule fit:
    """Fit one estimator to one block."""
    input:
        inputs_of(FIT),
    output:
        f"{FIT}/{layout.MANIFEST}",
    log:
        f"{FIT}.log",
    benchmark:
        f"{FIT}.timing.tsv"
    group:
        later_group("fits")
    priority: urgency_of(FIT)
    threads: threads_of(FIT)
    resources:
        mem_mb=memory_of(FIT),
        runtime=minutes_of(FIT),
    params:
        job=FIT,
    shell:
        STAGE_SCRIPT
