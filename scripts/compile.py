"""Check the estimators' options, and compile the kernels that they use. Running this by hand is optional."""

import sys

from smallwood.estimators import estimator_class
from smallwood.stages.validate import check_estimators
from smallwood.workflow.script import main
from smallwood.workflow.task import Task


def work(task: Task) -> None:
    check_estimators(task.config)
    for entry in task.config.estimators:
        estimator_class(entry.method)  # imports what it is built on
    if "smallwood.models.learners" in sys.modules:
        from smallwood.forest.warm import warm

        warm()


if __name__ == "__main__":
    main("compile", work, __doc__)
