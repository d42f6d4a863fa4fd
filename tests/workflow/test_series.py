"""One config for many rounds."""

import shutil
import subprocess

import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.errors import InputError
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.specifications import read_specifications, switches
from smallwood.storage.documents import write_document
from smallwood.storage.reader import open_round
from tests.workflow.project import Project

OLD = {"final": {"turnover": {"specification": {"forest": True}, "explanation": ["A forest."]}}}
NEW = {"final": {"turnover": {"specification": {"forest": False}, "explanation": ["A ratio."]}}}


def working(project, *assignments):
    return Configured.load(project.config, assignments).working()


def test_the_previous_round_is_the_last_earlier_one_of_the_same_config(project):
    assert working(project).history.previous is None
    assert working(project, "round=q0").history.previous is None
    assert working(project, "round=q2").history.previous == "q1"
    project.config = shutil.copy(project.config, project.root / "other.yaml")
    assert working(project, "round=q2").history.previous is None
    assert working(project, "round=q2", "series.previous=q1").history.previous == "q1"


def test_a_pin_fills_in_the_earlier_specification(project):
    write_document(project.folder / "gather" / "specifications.json", {"specifications": OLD})
    project.configure(estimators=["final"], targets={"turnover": {}, "wages": {}}, series={"pin": "q1"})
    plan = jobs_of(working(project, "round=q2"))
    assert plan["fit/turnover/final"].estimator.options == {"specification": {"turnover": {"forest": True}}}
    assert plan["fit/wages/final"].estimator.options == {}


@pytest.mark.parametrize("key", ["pin", "previous"])
def test_a_round_that_has_not_run_cannot_be_named(key, project):
    with pytest.raises(InputError, match=f"series.{key}: .*q7 holds no finished round"):
        working(project, f"series.{key}=q7")


def test_only_a_switch_is_reported():
    assert switches(OLD, OLD, "q1") == switches({}, NEW, "q1") == []
    (finding,) = switches(OLD, NEW, "q1")
    assert (finding.code, finding.source) == ("specification_switch", "turnover")
    assert finding.message.endswith("Then: A forest. Now: A ratio.")


@pytest.mark.slow
def test_two_rounds_of_a_series_run_at_once(tmp_path):
    project = Project.create(tmp_path / "p", survey={"path": "survey_{round}.csv", "id": "id"})
    names = ["2018.10", "2018_11"]
    for name in names:
        shutil.copy(project.root / "survey.csv", project.root / f"survey_{name}.csv")
    first = subprocess.Popen(project.command("run", "--set", f"round={names[0]}"), cwd=project.root.parent)
    project.snakemake("--config", f"round={names[1]}")
    assert first.wait() == 0
    for name in names:
        assert main(["verify", str(project.config), "--set", f"round={name}"]) == 0
        assert set(pd.read_parquet(project.root / "results" / name / "estimates.parquet")["round"]) == {name}


@pytest.mark.slow
def test_a_switch_of_final_is_reported_unless_it_is_pinned(tmp_path):
    def outcome(name):
        folder = project.root / "results" / name
        chosen = read_specifications(folder / "gather" / "specifications.json")["final"]["turnover"]
        return chosen["specification"], [finding.code for finding in open_round(folder).combined.findings]

    targets = {"turnover": {"covariates": ["previous", "other"], "size": "previous"}}
    project = Project.create(
        tmp_path / "p", estimators=["final"], targets=targets, bootstrap={"replicates": 0}
    )
    frame, survey = (
        pd.read_csv(project.root / name, dtype={"industry": str}) for name in ("frame.csv", "survey.csv")
    )
    frame["other"] = 1 + frame.index % 7
    frame.to_csv(project.root / "frame.csv", index=False)
    project.smallwood()
    survey["turnover"] *= survey["id"].map(frame.set_index("id")["other"]) ** 2
    survey.to_csv(project.root / "survey.csv", index=False)

    project.smallwood("run", "--set", "round=q2")
    assert outcome("q2")[0] != outcome("q1")[0] and "specification_switch" in outcome("q2")[1]
    assert "another specification" in (project.root / "results" / "q2" / "report.html").read_text()
    project.smallwood("run", "--set", "round=q2", "--set", "series.pin=q1")
    assert outcome("q2")[0] == outcome("q1")[0] and "specification_switch" not in outcome("q2")[1]
