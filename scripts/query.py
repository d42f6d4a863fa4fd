"""Find the implausible values that move a figure, and list them in queries.csv."""

import pandas as pd

from smallwood.editing.queries import find_queries
from smallwood.editing.query_file import describe, has_decisions, queries_csv

# Loaded whether or not there is a file to read, so that a resumed round records the same code.
from smallwood.inputs.formats import delimited  # noqa: F401
from smallwood.rounds.periods import earlier_folders
from smallwood.rounds.task import Task, main
from smallwood.stages.earlier import last_answers_of
from smallwood.storage import layout
from smallwood.storage.atomic import copy, write_text
from smallwood.storage.digests import file_digest
from smallwood.storage.reader import open_earlier

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel doesn't take the file for UTF-8."""


def work(task: Task) -> pd.DataFrame:
    linked = task.load(layout.LINKED)
    earlier = open_earlier(earlier_folders(task.slice.history()), task.config)
    queries = find_queries(linked, task.config, last_answers_of(linked, earlier))
    path = task.folder / layout.QUERIES
    if has_decisions(path):
        copy(path, path.with_stem(f"queries.answered-{file_digest(path)[:8]}"))
    write_text(path, BYTE_ORDER_MARK + queries_csv(queries))
    if len(queries):
        task.notes["open_queries"] = describe(queries)
    return queries


if __name__ == "__main__":
    main("query", work, __doc__, (layout.QUERIES,))
