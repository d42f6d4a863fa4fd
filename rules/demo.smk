DEMO_DATA = [str(path) for path in session.round.inputs.values()] if session.demo else []

if DEMO_DATA:

    rule demo_data:
        """Generate the demo round's synthetic frame, survey and register."""
        output:
            DEMO_DATA,
        log:
            "demo/data.log",
        benchmark:
            "demo/data.timing.tsv"
        localrule: True
        threads: 1
        resources:
            mem_mb=1000,
        params:
            folder=str(ROOT / "data"),
        shell:
            "{PYTHON:q} {SCRIPTS:q}/study_demo.py {params.folder:q} > {log:q} 2>&1"
