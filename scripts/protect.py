"""Grade the final estimates, suppress cells, and audit the protection against all released revisions."""

from typing import Any

from smallwood.errors import InputError
from smallwood.publish.prepare import prepare
from smallwood.rounds.task import Task, main
from smallwood.storage import layout
from smallwood.storage.artefact import load
from smallwood.storage.atomic import remove
from smallwood.storage.reader import open_round


def work(task: Task) -> dict[str, Any]:
    remove(task.folder / layout.PUBLISH)
    released = [load(folder, "record") for folder in task.slice.history().values()]
    try:
        publication, record = prepare(open_round(task.folder, task.config), released)
    except InputError as refusal:
        # The publish job raises it, so that the methodologist still gets a report.
        return {"publication": None, "record": None, "refusal": f"Nothing is published. {refusal}"}
    return {"publication": publication, "record": record, "refusal": None}


if __name__ == "__main__":
    main("protect", work, __doc__)
