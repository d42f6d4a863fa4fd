if session.demo_files:

    rule demo_data:
        """Generate the demo round's synthetic frame, survey and register."""
        output:
            [os.path.relpath(path) for path in session.demo_files],
        log:
            "<round>/demo/data.log",
        benchmark:
            "<round>/demo/data.timing.tsv"
        localrule: True
        conda:
            "../environment.yml"
        threads: 1
        resources:
            mem_mb=1000,
        params:
            command=[sys.executable, str(ROOT / "scripts" / "study_demo.py"), str(ROOT / "data")],
        shell:
            "{params.command:q} > {log:q} 2>&1"
