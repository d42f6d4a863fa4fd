# A simulation study: population -> shards of samples -> summary -> report. `smallwood simulate` starts it.
include: "study_common.smk"


rule all:
    input:
        goals,


rule population:
    """Check and link the population, and work out its true values."""
    output:
        population=directory(POPULATION),
        stamp=FOLDER.stamp,
    log:
        "logs/population.log",
    benchmark:
        "timings/population.tsv"
    conda:
        "../environment.yml"
    resources:
        mem_mb=memory,
    params:
        script=SCRIPT,
    shell:
        "{params.script:q} population >{log:q} 2>&1"


rule samples:
    """Draw one shard of the samples, and run a round on each."""
    input:
        # Its name says when a shard is stale: a population that was only checked again changes none.
        population=ancient(POPULATION),
    output:
        shard="samples/{shard}.{key,[0-9a-f]+}.parquet",
    log:
        "logs/{shard}.{key}.log",
    benchmark:
        "timings/{shard}.{key}.tsv"
    conda:
        "../environment.yml"
    resources:
        mem_mb=memory,
    params:
        script=SCRIPT,
    shell:
        "{params.script:q} samples {wildcards.shard:q} >{log:q} 2>&1"


rule summary:
    """Measure each estimator against the truth."""
    input:
        population=POPULATION,
        stamp=FOLDER.stamp,
        shards=[FOLDER.shard_file(shard) for shard in FOLDER.shards.values()],
    output:
        tables=FOLDER.tables.values(),
        settings=SUMMARISED,
    log:
        "logs/summary.log",
    benchmark:
        "timings/summary.tsv"
    conda:
        "../environment.yml"
    resources:
        mem_mb=memory,
    params:
        script=SCRIPT,
    shell:
        "{params.script:q} summary >{log:q} 2>&1"


rule report:
    """Write the HTML report."""
    input:
        tables=FOLDER.tables.values(),
    output:
        page=REPORT,
    log:
        "logs/report.log",
    benchmark:
        "timings/report.tsv"
    conda:
        "../environment.yml"
    resources:
        mem_mb=memory,
    params:
        script=SCRIPT,
        code=REQUEST["report_code"],
    shell:
        "{params.script:q} report >{log:q} 2>&1"
