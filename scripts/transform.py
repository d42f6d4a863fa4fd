"""Turn the linked data into what the estimators see of a block of targets."""

from smallwood.estimators.base import Block
from smallwood.rounds.task import Task, main
from smallwood.stages.fit import block_of
from smallwood.stages.transform import transform
from smallwood.storage import layout
from smallwood.survey.domains import Domains


def work(task: Task) -> Block:
    linked, config = task.load(layout.LINKED), task.config
    domains = Domains.of(linked.codes, config.breakdowns)
    return block_of(transform(linked, config, task.job.targets), domains, config)


if __name__ == "__main__":
    main("transform", work, __doc__)
