"""Read the input files, check them, and store them with their columns typed."""

from smallwood.inputs import read_inputs
from smallwood.rounds.task import Task, main
from smallwood.stages.validate import Validated, validate


def work(task: Task) -> Validated:
    config = task.config.model_copy(update={"estimators": []})  # the compile job checks those
    return validate(read_inputs(config), config)


if __name__ == "__main__":
    main("validate", work, __doc__)
