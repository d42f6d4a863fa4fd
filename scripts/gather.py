"""Gather the blocks into estimates.parquet, and note which specification `final` used."""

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
from smallwood.storage import layout
from smallwood.storage.atomic import remove, replacing
from smallwood.storage.documents import write_document
from smallwood.storage.parquet import write_table
from smallwood.survey.domains import OVERALL


def specifications(task: Task) -> Specifications:
    chosen: Specifications = {}
    for job in task.needed("fit"):
        assert job.estimator
        for target, fit in task.load(job.name, "fits").items():
            choice = {key: fit.parameters[key] for key in ("specification", "explanation")}
            chosen.setdefault(job.estimator.name, {})[target] = choice
    return chosen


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
    task.notes["overall"] = overall_figures(combined.estimates)
    return combined


if __name__ == "__main__":
    main("gather", work, __doc__, (layout.ESTIMATES, layout.SPECIFICATIONS))
