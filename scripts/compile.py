"""Check the estimators' options, and compile the kernels that they use. Running this by hand is optional."""

import sys
from importlib import import_module

from smallwood.estimators import estimator_class
from smallwood.inputs.boundaries import read_boundaries
from smallwood.rounds.task import Task, main
from smallwood.stages.validate import check_estimators


def work(task: Task) -> None:
    check_estimators(task.config)
    read_boundaries(task.config)  # a faulty map stops the round now, not after the bootstrap
    for entry in task.config.estimators:
        estimator_class(entry.method)  # imports what it is built on
    if "smallwood.models.learners" in sys.modules:
        import_module("smallwood.forest.warm").warm()
    if m_quantiles := sys.modules.get("smallwood.models.linear.m_quantiles"):
        m_quantiles.warm()
    if any(one.of_distribution for target in task.config.targets.values() for one in target.indicators):
        import_module("smallwood.indicators.kernels").warm()


if __name__ == "__main__":
    main("compile", work, __doc__)
