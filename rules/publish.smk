PROTECT = "protect/protection"
PUBLISH = "protect/publication"


rule protect:
    """Grade the final estimates, suppress cells and audit the protection."""
    input:
        if_due(PROTECT),
        linked=artefact(LINK),
        blocks=artefacts("transform"),
        fits=artefacts("fit"),
        estimates=artefact(GATHER),
        released=history("released"),
        bases=history("base_record"),
        structure=files("publish"),
    output:
        manifest=update("<round>/protect/protection/manifest.json"),
    log:
        "<round>/protect/protection.log",
    benchmark:
        "<round>/protect/protection.timing.tsv"
    group:
        "closing"
    priority: urgency_of(PROTECT)
    conda:
        "../environment.yml"
    threads: threads_of(PROTECT)
    resources:
        mem_mb=memory_of(PROTECT),
        runtime=minutes_of(PROTECT),
    params:
        script=script("scripts/protect.py", PROTECT),
        settings=[*all_settings(but=["report", "maps"]), "history.released", "history.base_record"],
    shell:
        RUN


rule publish:
    """Write what may leave the office to publish/, if no query is open and the audit has passed."""
    input:
        if_due(PUBLISH),
        queries=artefact(QUERY),
        protection=artefact(PROTECT),
        maps=files("maps"),
    output:
        manifest=update("<round>/protect/publication/manifest.json"),
    log:
        "<round>/protect/publication.log",
    benchmark:
        "<round>/protect/publication.timing.tsv"
    priority: urgency_of(PUBLISH)
    conda:
        "../environment.yml"
    threads: threads_of(PUBLISH)
    resources:
        mem_mb=memory_of(PUBLISH),
        runtime=minutes_of(PUBLISH),
    params:
        script=script("scripts/publish.py", PUBLISH),
        settings=["maps"],
    shell:
        RUN
