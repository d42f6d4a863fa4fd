"""Write report.html, the methodologist's report."""

from typing import Any

import pandas as pd

from smallwood.findings import Finding
from smallwood.inputs.boundaries import read_boundaries
from smallwood.report import Disclosure, report_page, warnings_of
from smallwood.rounds.history import PREVIOUS_ESTIMATES
from smallwood.rounds.provenance import provenance_of
from smallwood.rounds.task import Task, main
from smallwood.storage import layout
from smallwood.storage.atomic import write_text
from smallwood.storage.parquet import read_table
from smallwood.storage.reader import open_round


def disclosure_of(task: Task) -> Disclosure | None:
    if layout.PROTECTED not in task.needs:
        return None
    if refusal := task.load(layout.PROTECTED, "refusal"):
        return Disclosure(pd.DataFrame(), [Finding("error", "not_published", refusal)])
    return Disclosure.of(task.load(layout.PROTECTED, "publication"), task.load(layout.PROTECTED, "record"))


def work(task: Task) -> dict[str, Any]:
    results = open_round(task.folder, task.config)
    provenance = provenance_of(task.slice.round)
    previous = task.slice.history().get(PREVIOUS_ESTIMATES)
    earlier = read_table(previous) if previous else None
    page = report_page(results, provenance, earlier, disclosure_of(task), read_boundaries(task.config))
    write_text(task.folder / layout.REPORT, page.html())
    task.notes["warnings"] = warnings_of(page)
    return provenance


if __name__ == "__main__":
    main("report", work, __doc__, (layout.REPORT,))
