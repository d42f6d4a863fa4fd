COMBINE = "combine/{block}"
GATHER = "gather/combined"


rule combine:
    """One block's estimates with their errors."""
    input:
        if_due(COMBINE),
        block=artefact(TRANSFORM),
        fits=artefacts("fit"),
        shards=artefacts("bootstrap"),
    output:
        manifest=update("<round>/combine/{block}/manifest.json"),
    log:
        "<round>/combine/{block}.log",
    benchmark:
        "<round>/combine/{block}.timing.tsv"
    priority: urgency_of(COMBINE)
    conda:
        "../environment.yml"
    threads: threads_of(COMBINE)
    resources:
        mem_mb=memory_of(COMBINE),
        runtime=minutes_of(COMBINE),
    params:
        script=script("scripts/combine.py", COMBINE),
        settings=["round", "estimators", "breakdowns", "classifications", "shard_ends"],
    shell:
        RUN


rule gather:
    """The round's tables of estimates and of units."""
    input:
        if_due(GATHER),
        linked=artefact(LINK),
        queries=artefact(QUERY),
        blocks=artefacts("combine"),
        data=artefacts("transform"),
        finals=artefacts("fit", method="final"),
        published=artefacts("fit", name="final"),
        previous=history("previous_specifications"),
    output:
        manifest=update("<round>/gather/combined/manifest.json"),
        estimates=update("<round>/estimates.parquet"),
        units=update("<round>/units.parquet"),
    log:
        "<round>/gather/combined.log",
    benchmark:
        "<round>/gather/combined.timing.tsv"
    group:
        "closing"
    priority: urgency_of(GATHER)
    conda:
        "../environment.yml"
    threads: threads_of(GATHER)
    resources:
        mem_mb=memory_of(GATHER),
        runtime=minutes_of(GATHER),
    params:
        script=script("scripts/gather.py", GATHER),
        settings=[
            *["targets", "identities", "breakdowns", "classifications", "design"],
            *["previous", "history.previous_specifications"],
        ],
    shell:
        RUN
