REPORT = "report/provenance"


rule report:
    """The methodologist's report."""
    input:
        if_due(REPORT),
        linked=artefact(LINK),
        blocks=artefacts("transform"),
        fits=artefacts("fit"),
        estimates=artefact(GATHER),
        protection=artefacts("protect"),
        maps=files("maps"),
        previous=history("previous_estimates"),
    output:
        manifest=update("<round>/report/provenance/manifest.json"),
        page=update(report("<round>/report.html", category="Round")),
    log:
        "<round>/report/provenance.log",
    benchmark:
        "<round>/report/provenance.timing.tsv"
    group:
        "closing"
    priority: urgency_of(REPORT)
    conda:
        "../environment.yml"
    threads: threads_of(REPORT)
    resources:
        mem_mb=memory_of(REPORT),
        runtime=minutes_of(REPORT),
    params:
        script=script("scripts/report.py", REPORT),
        settings=[*all_settings(), "revision", "previous", "history.previous_estimates"],
    shell:
        RUN
