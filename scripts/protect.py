"""Grade the estimates, suppress cells, and audit the protection against all releases of the same answers."""

from typing import Any

from smallwood.errors import InputError
from smallwood.publish.prepare import prepare
from smallwood.rounds.register import RELATED
from smallwood.rounds.task import Task, main
from smallwood.storage import layout
from smallwood.storage.artefact import load
from smallwood.storage.atomic import remove
from smallwood.storage.reader import open_round


def work(task: Task) -> dict[str, Any]:
    remove(task.folder / layout.PUBLISH)
    records = {name: load(folder, "record") for name, folder in task.slice.history().items()}
    released = [record for name, record in records.items() if record and not name.startswith(RELATED)]
    related = [record for name, record in records.items() if record and name.startswith(RELATED)]
    try:
        publication, record = prepare(open_round(task.folder, task.config), released, related)
    except InputError as refusal:
        # The publish job raises it, so that the methodologist still gets a report.
        return {"publication": None, "record": None, "refusal": f"Nothing is published. {refusal}"}
    return {"publication": publication, "record": record, "refusal": None}


if __name__ == "__main__":
    main("protect", work, __doc__)
