"""Gather the blocks into estimates.parquet and units.parquet, and note which specification `final` used."""

import json

import pandas as pd

from smallwood.rounds.specifications import (
    PREVIOUS_SPECIFICATIONS,
    Specifications,
    read_specifications,
    switches,
)
from smallwood.rounds.task import Task, main
from smallwood.stages.combine import Combined, gather
from smallwood.stages.edit import with_queries
from smallwood.stages.units import Units
from smallwood.storage import layout
from smallwood.storage.atomic import remove, replacing
from smallwood.storage.documents import write_document
from smallwood.storage.export import write_parquet
from smallwood.storage.lazy import LazyMapping
from smallwood.storage.parquet import write_table
from smallwood.survey.domains import OVERALL


def specifications(task: Task) -> Specifications:
    chosen: Specifications = {}
    for job in task.needed("fit"):
        assert job.estimator
        if job.estimator.method != "final":
            continue
        for target, fit in task.load(job.name, "fits").items():
            choice = {key: fit.parameters[key] for key in ("specification", "explanation")}
            chosen.setdefault(job.estimator.name, {})[target] = choice
    return chosen


def units(task: Task) -> Units:
    """Each target's data and fit are read when its columns are made."""
    blocks = {target: job.name for job in task.needed("transform") for target in job.targets}
    finals = [job for job in task.needed("fit") if job.estimator and job.estimator.name == "final"]
    fits = {target: job.name for job in finals for target in job.targets}
    return Units(
        task.config,
        task.load(layout.LINKED),
        LazyMapping(task.config.targets, lambda target: task.load(blocks[target], "data", target)),
        LazyMapping(fits, lambda target: task.load(fits[target], "fits", target)),
        finals[0].estimator if finals else None,
    )


def overall_figures(estimates: pd.DataFrame) -> list[dict]:
    """For the console: the whole population's figures by `final`, or else by the last estimator."""
    names = list(estimates["estimator"].unique())
    lead = "final" if "final" in names else names[-1]
    rows = estimates[(estimates["breakdown"] == OVERALL) & (estimates["estimator"] == lead)]
    return json.loads(rows[["target", "indicator", "estimator", "estimate", "cv"]].to_json(orient="records"))


def work(task: Task) -> Combined:
    combined = gather([task.load(job.name) for job in task.needed("combine")], task.config)
    combined = with_queries(combined, task.load(layout.LINKED), task.load(layout.QUERIED), task.config)
    chosen = specifications(task)
    if previous := task.slice.round.previous:
        before = read_specifications(task.slice.history()[PREVIOUS_SPECIFICATIONS])
        combined.findings.extend(switches(before, chosen, previous))
    remove(task.folder / layout.REPORT)  # so that it never lies beside other estimates than its own
    write_document(task.folder / layout.SPECIFICATIONS, {"specifications": chosen})
    with replacing(task.folder / layout.ESTIMATES) as partial:
        write_table(combined.estimates, partial)
    with replacing(task.folder / layout.UNITS) as partial:
        write_parquet(units(task).batches(), partial)
    task.notes["overall"] = overall_figures(combined.estimates)
    return combined


if __name__ == "__main__":
    main("gather", work, __doc__, (layout.ESTIMATES, layout.UNITS, layout.SPECIFICATIONS))
