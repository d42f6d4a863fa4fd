"""Write what may leave the office to publish/, if the disclosure audit has passed."""

from smallwood.errors import InputError
from smallwood.exits import OpenQueriesError
from smallwood.inputs.boundaries import read_boundaries
from smallwood.publish.files import write_publication
from smallwood.rounds.task import Task, main
from smallwood.storage import layout
from smallwood.storage.atomic import replacing


def work(task: Task) -> None:
    if len(task.load(layout.QUERIED)):
        raise OpenQueriesError("Nothing is published while queries are open.")
    if refusal := task.load(layout.PROTECTED, "refusal"):
        raise InputError(refusal)
    with replacing(task.folder / layout.PUBLISH) as partial:
        partial.mkdir()
        write_publication(task.load(layout.PROTECTED, "publication"), partial, read_boundaries(task.config))


if __name__ == "__main__":
    main("publish", work, __doc__, (layout.PUBLISH,))
