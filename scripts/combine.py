"""Combine a block's fits and bootstrap shards into estimates with errors."""

from collections.abc import Iterator

import pandas as pd

from smallwood.rounds.task import Task, main
from smallwood.stages.combine import Combined, combine
from smallwood.storage import layout


def work(task: Task) -> Combined:
    def shards(estimator: str) -> Iterator[pd.DataFrame]:
        for job in task.needed("bootstrap"):
            if job.estimator and job.estimator.name == estimator:
                yield task.load(job.name)

    targets = task.job.targets
    fitted = {entry.name: task.load(layout.fitted(targets, entry.name)) for entry in task.config.estimators}
    return combine(task.load(layout.transformed(targets)), fitted, shards, task.config)


if __name__ == "__main__":
    main("combine", work, __doc__)
