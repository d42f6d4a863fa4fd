"""Read the input files, check them, and store them with their columns typed."""

from smallwood.inputs import read_inputs
from smallwood.stages.validate import Validated, validate
from smallwood.workflow.rounds import with_paths
from smallwood.workflow.script import main
from smallwood.workflow.task import Task


def work(task: Task) -> Validated:
    # The job's arguments state its slice of the config. The compile job checks the estimators.
    config = with_paths(task.round.config, task.round.inputs).model_copy(update={"estimators": []})
    return validate(read_inputs(config), config)


if __name__ == "__main__":
    main("validate", work, __doc__)
