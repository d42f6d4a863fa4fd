"""Read the input files, check them, and store them with their columns typed."""

from smallwood.inputs import read_inputs
from smallwood.inputs.boundaries import read_boundaries
from smallwood.rounds.round import with_paths
from smallwood.rounds.script import main
from smallwood.rounds.task import Task
from smallwood.stages.validate import Validated, validate


def work(task: Task) -> Validated:
    # The job's arguments state its slice of the config. The compile job checks the estimators.
    config = with_paths(task.round.config, task.round.inputs).model_copy(update={"estimators": []})
    read_boundaries(config)  # A faulty map stops the round now, not after the bootstrap.
    return validate(read_inputs(config), config)


if __name__ == "__main__":
    main("validate", work, __doc__)
