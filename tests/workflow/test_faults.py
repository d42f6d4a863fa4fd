"""After a kill, a crash or a full disk, the same command ends where an undisturbed run does."""

import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from smallwood.cli import main
from smallwood.rounds.launch import ROOT
from smallwood.rounds.trail import Trail
from tests.workflow.project import Project, call, results_of, with_hooks

pytestmark = pytest.mark.slow

KILL_POINTS = [
    "scheduler placing kill_all",
    "scheduler recording kill_all",
    "validate/inputs starting kill_all",
    "validate/inputs placing kill_all",
    "link/linked placing kill_all",
    "link/linked recording kill_all",
    "transform/turnover placing kill_all",
    "transform/turnover recording kill_scheduler",
    "fit/turnover/final starting kill_all",
    "fit/turnover/final placing kill_all",
    "fit/turnover/final recording kill_all",
    "bootstrap/turnover/final/3-4 starting kill_all",
    "bootstrap/turnover/final/3-4 placing kill_all",
    "bootstrap/turnover/final/3-4 recording kill_all",
    "bootstrap/turnover/final/3-4 starting kill_scheduler",
    "combine/turnover placing kill_all",
    "combine/turnover recording kill_all",
    "gather/combined placing kill_all",
    "gather/combined recording kill_all",
    "protect/protection placing kill_all",
    "protect/protection recording kill_all",
    "protect/publication placing kill_all",
    "report/provenance placing kill_all",
    "report/provenance recording kill_all",
]


def can_mount():
    command = ["unshare", "--map-root-user", "--mount", "true"]
    return bool(shutil.which("unshare")) and subprocess.run(command, capture_output=True).returncode == 0


needs_mounts = pytest.mark.skipif(not can_mount(), reason="needs a mount namespace of its own")


def with_own_mounts(script, **options):
    return call(["unshare", "--map-root-user", "--mount", "sh", "-ec", script], **options)


def whole_outputs(project):
    return {name: digest for name, digest in results_of(project.folder).items() if "/." not in name}


def test_a_round_killed_at_each_point_resumes(finished, tmp_path):
    """Each resumed run is killed at the next point, and the last one must leave nothing amiss."""
    project, expected = Project.create(tmp_path / "p"), results_of(finished.folder)
    for point in KILL_POINTS:
        done = set(Trail(project.folder).done) - {"compile/estimators"}
        # The pipes stay open, and this call waits, until the jobs of a killed scheduler have ended too.
        run = subprocess.run(
            project.command(), env=with_hooks(FAULT=point), start_new_session=True, capture_output=True
        )
        assert run.returncode == -signal.SIGKILL, (point, run.stderr.decode())
        assert whole_outputs(project).items() <= expected.items(), point
        assert not done or done.isdisjoint(project.jobs_of_last_run()), point
    project.smallwood()
    assert results_of(project.folder) == expected
    assert main(["verify", str(project.config)]) == 0


def test_a_failed_shard_costs_only_itself(finished, tmp_path):
    project = Project.create(tmp_path / "p")
    output = project.smallwood(env=with_hooks(FAULT="bootstrap/turnover/final/1-2 placing crash"), expect=1)
    assert "bootstrap/turnover/final/1-2 crashed" in output and project.status()["state"] == "crashed"
    assert not (project.folder / "estimates.parquet").exists()
    project.smallwood()
    assert {job for job in project.jobs_of_last_run() if "final" in job} == {"bootstrap/turnover/final/1-2"}
    assert results_of(project.folder) == results_of(finished.folder)


@needs_mounts
def test_a_round_resumes_after_a_full_disk(finished, tmp_path):
    project = Project.create(tmp_path / "p")
    run = shlex.join(project.command())
    with_own_mounts(
        f"""
        mkdir results; mount -t tmpfs -o size=16k none results
        for size in 16k 100k 250k 400k 600k; do
            mount -o remount,size=$size results
            {run} >> full.log 2>&1 && exit 9 || test $? = 1
        done
        mount -o remount,size=50m results
        {run}
        cp -a results kept; umount results; rmdir results; mv kept results
        """,
        cwd=project.root,
    )
    assert "No space left" in (project.root / "full.log").read_text()
    assert results_of(project.folder) == results_of(finished.folder)
    assert main(["verify", str(project.config)]) == 0


@needs_mounts
def test_a_read_only_install_runs_a_forest_with_no_writable_home(tmp_path):
    project = Project.create(tmp_path / "p", estimators=["rfre"])
    folders = [shlex.quote(str(folder)) for folder in (ROOT, sys.prefix)]
    mounts = "\n".join(f"mount --bind -o ro {folder} {folder}" for folder in folders)
    with_own_mounts(f"{mounts}\nXDG_CACHE_HOME={folders[0]} {shlex.join(project.command())}", cwd=tmp_path)
    assert list((project.root / "results").rglob("*.nbi"))
    assert "numba" in Trail(project.folder).done["compile/estimators"]["libraries"]
    assert main(["verify", str(project.config)]) == 0
