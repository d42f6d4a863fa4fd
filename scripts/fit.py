"""Fit an estimator to a block of targets."""

from smallwood.rounds.task import Task, main
from smallwood.stages.fit import Fitted, fit
from smallwood.storage import layout


def work(task: Task) -> Fitted:
    assert task.job.estimator
    return fit(task.load(layout.transformed(task.job.targets)), task.job.estimator, task.config.seed)


if __name__ == "__main__":
    main("fit", work, __doc__)
