"""Grade the estimates, suppress cells, and audit the protection against all releases of the same answers."""

from typing import Any

from smallwood.errors import InputError
from smallwood.publish.prepare import prepare
from smallwood.publish.release import Record
from smallwood.rounds.periods import BASE_RECORD
from smallwood.rounds.register import RELATED, RELEASED
from smallwood.rounds.task import Task, main
from smallwood.storage import layout
from smallwood.storage.artefact import load
from smallwood.storage.atomic import remove
from smallwood.storage.reader import open_round


def records(task: Task, prefix: str) -> dict[str, Record]:
    """The records in the round's history whose names start with `prefix`, by the rest of the name."""
    folders = task.slice.history().items()
    return {
        name.removeprefix(prefix): load(path, "record") for name, path in folders if name.startswith(prefix)
    }


def work(task: Task) -> dict[str, Any]:
    """The publication and the confidential record, or else the reason for refusing."""
    remove(task.folder / layout.PUBLISH)
    try:
        released = {name: record for name, record in records(task, RELEASED).items() if name.isdigit()}
        publication, record = prepare(
            open_round(task.folder, task.config),
            list(released.values()),
            list(records(task, RELATED).values()),
            records(task, BASE_RECORD),
        )
    except InputError as refusal:
        # The publish job raises it, so that the methodologist still gets a report.
        return {"publication": None, "record": None, "refusal": f"Nothing is published. {refusal}"}
    return {"publication": publication, "record": record, "refusal": None}


if __name__ == "__main__":
    main("protect", work, __doc__)
