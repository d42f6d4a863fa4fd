"""Link the survey and the registers to the frame."""

from smallwood.rounds.task import Task, main
from smallwood.stages.link import link
from smallwood.storage import layout
from smallwood.survey.linked import Linked


def work(task: Task) -> Linked:
    return link(task.load(layout.VALIDATED), task.config)


if __name__ == "__main__":
    main("link", work, __doc__)
