import os
import shutil
from pathlib import Path

import pytest

from smallwood.cli import main
from tests.workflow.project import Project, call, results_of

WITH_SLURM = Path(__file__).with_name("with_slurm.sh")
CAN_START = os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "ip"]))


@pytest.mark.slow
@pytest.mark.skipif(not CAN_START, reason="needs root, and the packages that with_slurm.sh names")
def test_slurm_gives_the_results_of_a_local_run(finished, tmp_path):
    project = Project.create(tmp_path / "my round")
    # This Slurm keeps no accounts, and a tiny round need not wait long between polls.
    quick = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    quick += ["--slurm-init-seconds-before-status-checks", "3"]
    output = call([str(WITH_SLURM), *project.command("run", "--slurm", "--verbose", *quick)], cwd=tmp_path)
    assert 0 < output.count("submitted with SLURM jobid") < len(project.jobs_of_last_run())
    assert results_of(project.folder) == results_of(finished.folder)
    assert main(["verify", str(project.config)]) == 0
