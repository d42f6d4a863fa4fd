"""The workflow as a Snakemake user meets it."""

import sys

import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.rounds.jobs import Slice, jobs_of
from smallwood.rounds.launch import ROOT
from smallwood.rounds.resolve import Configured
from smallwood.rounds.trail import Trail
from smallwood.storage.digests import file_digest, files_in
from tests.workflow.project import SETTINGS, Project, call

SNAKEMAKE = [sys.executable, "-m", "snakemake"]


def test_the_workflow_passes_snakemakes_lint(tmp_path):
    assert "Congratulations" in call(
        [*SNAKEMAKE, "--snakefile", str(ROOT / "Snakefile"), "--lint"], cwd=tmp_path
    )


def test_looking_at_a_changed_release_writes_nothing(project):
    def files():
        found = files_in(project.root / "results")
        return {path: file_digest(path) for path in found if ".snakemake" not in path.parts}

    assert main(["release", str(project.config)]) == 0
    before = files()
    project.smallwood("run", "--report", "workflow.html")
    assert "report.html" in (project.root.parent / "workflow.html").read_text()
    assert "bootstrap" in project.smallwood("run", "--set", "seed=2", "--dag")
    assert "estimates.parquet" in project.snakemake("--summary", "--config", "seed=2")
    assert files() == before


def test_a_job_cannot_read_outside_its_slice(project):
    project.configure(targets=SETTINGS["targets"] | {"wages": {}})
    round_ = Configured.load(project.config).working()
    slice_ = Slice(
        round_, jobs_of(round_)["fit/wages/final"], ["estimators", "targets", "design.strata", "frame"]
    )
    config = slice_.config()
    assert [entry.name for entry in config.estimators] == ["final"] and list(config.targets) == ["wages"]
    assert config.design.strata == ["size_class"] and list(slice_.files()) == ["frame"]
    for section, key in [(config, "seed"), (config, "survey"), (config.design, "imputation")]:
        with pytest.raises(AttributeError, match=key):
            getattr(section, key)
    assert round_.config.seed == 1


def test_another_workflow_adds_a_rule_before_and_after(tmp_path):
    """The Snakefile is the one of the manual."""
    manual = (ROOT / "docs" / "running.md").read_text().partition("## Inside another workflow")[2]
    (tmp_path / "Snakefile").write_text(manual.split("```")[1].removeprefix("python"))
    project = Project.create(tmp_path, estimators=["direct"])
    survey = pd.read_csv(tmp_path / "survey.csv")
    (tmp_path / "survey.csv").unlink()

    def total_of(answers):
        answers.to_csv(tmp_path / "received.csv", index=False)
        call([*SNAKEMAKE, "--cores", "1"], cwd=tmp_path)
        table = pd.read_csv(tmp_path / "estimates.csv")
        return table.query("breakdown == 'overall' and indicator == 'total'")["estimate"].item()

    total = total_of(survey)
    # The input is replaced only after the run has begun.
    assert total_of(survey.assign(turnover=2 * survey["turnover"])) == pytest.approx(2 * total)
    assert project.status()["state"] == "done"
    assert main(["release", str(project.config)]) == 0
    head = Trail(project.folder).head
    assert total_of(survey) == pytest.approx(2 * total)
    assert Trail(project.folder).head == head and main(["verify", str(project.folder)]) == 0
