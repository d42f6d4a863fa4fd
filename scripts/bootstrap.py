"""Run a shard of bootstrap replicates."""

import logging

import pandas as pd

from smallwood.rounds.task import Task, main
from smallwood.stages.bootstrap import bootstrap
from smallwood.storage import layout


def work(task: Task) -> pd.DataFrame:
    job = task.job
    assert job.estimator
    block = task.load(layout.transformed(job.targets))
    fitted = task.load(layout.fitted(job.targets, job.estimator.name))
    return bootstrap(block, job.estimator, fitted, task.config.seed, job.replicates)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    main("bootstrap", work, __doc__)
