"""No outdated figure passes for a current one, and no file of the user's is lost."""

import re
import shutil
import tomllib

import pytest

from smallwood.cli import main
from smallwood.errors import InputError
from smallwood.rounds import session
from smallwood.rounds.code import LIBRARIES
from smallwood.rounds.freshness import stale_jobs
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.launch import ROOT, Request
from smallwood.rounds.resolve import Configured
from smallwood.rounds.session import begin_run
from smallwood.rounds.trail import Trail
from smallwood.storage.digests import Digests
from smallwood.synthetic.rounds import DEMO_FILES
from tests.workflow.project import SETTINGS, Project


def begin(project):
    """What a run has done when it is stopped before its first job."""
    round_ = Configured.load(project.config).working()
    jobs = jobs_of(round_)
    begin_run(round_, jobs, stale_jobs(round_, jobs, Digests()), None)


def test_a_folder_of_the_users_is_not_taken_for_the_rounds(tmp_path):
    project = Project.create(tmp_path, output=".", estimators=["direct"])
    own = [tmp_path / "q1" / name for name in ("history/2017.csv", "publish/notes.txt", "status.json")]
    for path in own:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    assert "holds other files" in project.snakemake(expect=2)
    assert "holds other files" in project.script("validate", expect=2)
    assert [path.read_text() for path in own] == ["mine"] * 3


def test_an_input_in_the_rounds_folder_is_refused(project):
    shutil.copy(project.root / "survey.csv", project.folder / "publish")
    project.configure(survey={"path": "results/q1/publish/survey.csv", "id": "id"})
    with pytest.raises(InputError, match=r"survey\.path: .* the round's own folder"):
        Configured.load(project.config).claim()


def test_demo_data_never_take_the_place_of_a_file(tmp_path, monkeypatch):
    (tmp_path / "config").mkdir()
    monkeypatch.setattr(session, "DEMO", tmp_path / "config" / "demo.yaml")
    shutil.copy(ROOT / "config" / "demo.yaml", session.DEMO)

    def generates(*assignments):
        return session.Session.__wrapped__(Request(str(session.DEMO), assignments), True, False).demo_files

    assert generates() and not generates("survey.path=mine.csv")
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / DEMO_FILES["survey"]).write_text("mine")
    assert not generates()


def test_a_run_that_fails_early_leaves_no_outdated_publication(project):
    project.configure(estimators=["direct", {"name": "final", "method": "robust_ratio", "typo": 1}])
    assert "typo" in project.smallwood(expect=2)
    assert not (project.folder / "publish").exists()


def test_results_of_earlier_settings_neither_verify_nor_compare(finished, project, capsys):
    project.configure(seed=2)
    begin(project)
    assert main(["verify", str(project.config)]) == main(["verify", str(project.folder)]) == 4
    assert "fit/turnover/final: is outdated, as the setting seed has changed" in capsys.readouterr().out
    assert main(["diff", str(finished.folder), str(project.folder)]) == 2


def test_verify_sees_another_first_breakdown(project, capsys):
    breakdowns = SETTINGS["breakdowns"] | {"by_size": ["size_class"]}
    project.configure(breakdowns=breakdowns)
    begin(project)
    project.configure(breakdowns=dict(reversed(breakdowns.items())))
    assert main(["verify", str(project.config)]) == 4
    assert "the setting breakdowns: differs" in capsys.readouterr().out


def test_a_release_seals_no_fit_of_a_removed_estimator(project):
    fits = project.folder / "fit" / "turnover"
    shutil.copytree(fits / "direct", fits / "removed")
    assert main(["release", str(project.config)]) == main(["verify", str(project.config)]) == 0
    assert {path.name for path in fits.iterdir() if path.is_dir()} == {"direct", "final"}


def test_each_dependency_that_can_change_an_output_is_followed():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in declared}
    inert = {
        "pygments",
        "tqdm",
        "pyyaml",
        "snakemake",
        "snakemake-executor-plugin-slurm",
        "threadpoolctl",
    }
    assert names - inert == set(LIBRARIES.values())


def test_bookkeeping_that_writes_into_an_output_is_followed(finished):
    done = Trail(finished.folder).done
    assert "smallwood/rounds/provenance.py" in done["report/provenance"]["code"]["files"]
    assert "smallwood/rounds/specifications.py" in done["gather/combined"]["code"]["files"]
