"""Link the survey and the registers to the frame."""

import json

from smallwood.rounds.task import Task, main
from smallwood.stages.link import link
from smallwood.storage import layout
from smallwood.survey.linked import Linked


def work(task: Task) -> Linked:
    linked = link(task.load(layout.VALIDATED), task.config)
    if "treatments" in linked.tables:
        task.notes["treatments"] = json.loads(linked.tables["treatments"].to_json(orient="records"))
    return linked


if __name__ == "__main__":
    main("link", work, __doc__)
