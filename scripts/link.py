"""Link the survey and the registers to the frame."""

from smallwood.rounds.script import main
from smallwood.rounds.task import Task
from smallwood.stages.link import link
from smallwood.storage import layout
from smallwood.survey.linked import Linked


def work(task: Task) -> Linked:
    # The job's arguments state its slice of the config.
    return link(task.load(layout.VALIDATED), task.round.config)


if __name__ == "__main__":
    main("link", work, __doc__)
