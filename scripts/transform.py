"""Turn the linked data into what the estimators see of a block of targets."""

from smallwood.estimators.base import Block
from smallwood.rounds.periods import earlier_folders
from smallwood.rounds.task import Task, main
from smallwood.stages.transform import prepared_block
from smallwood.storage import layout
from smallwood.storage.reader import open_earlier
from smallwood.survey.domains import Domains


def work(task: Task) -> Block:
    linked = task.load(layout.LINKED)
    config = task.config
    domains = Domains.of(linked.codes, config.breakdowns)
    earlier = open_earlier(earlier_folders(task.slice.history()), config)
    return prepared_block(linked, config, task.job.targets, domains, earlier)


if __name__ == "__main__":
    main("transform", work, __doc__)
