KERNELS = "compile/estimators"
FIT = "fit/{block}/{estimator}"


rule compile:
    """Check the estimators' options and the maps, and compile the kernels before many jobs would each do so."""
    input:
        if_due(KERNELS),
    output:
        manifest=update("<round>/compile/estimators/manifest.json"),
    log:
        "<round>/compile/estimators.log",
    benchmark:
        "<round>/compile/estimators.timing.tsv"
    priority: urgency_of(KERNELS)
    conda:
        "../environment.yml"
    threads: threads_of(KERNELS)
    resources:
        mem_mb=memory_of(KERNELS),
        runtime=minutes_of(KERNELS),
    params:
        script=script("scripts/compile.py", KERNELS),
        settings=["estimators", "targets", "maps"],
    shell:
        RUN


rule fit:
    """Fit one estimator to one block."""
    input:
        if_due(FIT),
        block=artefact(TRANSFORM),
        kernels=artefact(KERNELS),
    output:
        manifest=update("<round>/fit/{block}/{estimator}/manifest.json"),
    log:
        "<round>/fit/{block}/{estimator}.log",
    benchmark:
        "<round>/fit/{block}/{estimator}.timing.tsv"
    group:
        "fits"
    priority: urgency_of(FIT)
    conda:
        "../environment.yml"
    threads: threads_of(FIT)
    resources:
        mem_mb=memory_of(FIT),
        runtime=minutes_of(FIT),
    params:
        script=script("scripts/fit.py", FIT),
        settings=["estimators", "seed"],
    shell:
        RUN
