"""A whole round from the command line."""

import getpass
import subprocess
import sys

import pandas as pd
import pytest

import smallwood
from smallwood.cli import main
from smallwood.rounds.resolve import Configured
from smallwood.rounds.trail import Trail
from smallwood.storage.digests import file_digest
from smallwood.storage.parquet import read_table
from smallwood.storage.reader import open_round
from tests.workflow.project import SETTINGS, Project, results_of, tables


def test_the_stored_table_is_that_of_estimate_in_one_shard(finished):
    expected = smallwood.estimate(*tables(), SETTINGS | {"bootstrap": {"replicates": 4}})
    pd.testing.assert_frame_equal(
        read_table(finished.folder / "estimates.parquet"), expected, check_exact=True
    )


def test_a_stored_round_opens(finished):
    results = open_round(finished.folder)
    assert len(results.linked.ids) == len(results.fits["turnover", "final"].prediction) == 400
    assert results.data["turnover"].sample.y.sum() == pytest.approx(tables()[1]["turnover"].sum())
    assert ("turnover", "merf") not in results.fits


def test_outputs_are_where_the_config_says_and_private(finished):
    assert [path.name for path in finished.root.parent.iterdir()] == [finished.root.name]
    assert not list(finished.root.rglob("pwned"))
    assert (finished.folder / "report.html").stat().st_size > 10_000
    assert {path.suffix for path in (finished.folder / "publish").iterdir()} == {".csv", ".xlsx", ".html"}
    assert not [path for path in (finished.root / "results").rglob("*") if path.stat().st_mode & 0o077]
    assert (finished.status()["state"], finished.status()["exit_code"]) == ("done", 0)


def test_no_network_connection_is_opened(finished):
    assert not (finished.root / "network.log").exists()


def test_each_job_has_a_record_a_log_and_a_timing(finished):
    trail = Trail(finished.folder)
    for job in trail.events("run")[0]["jobs"]:
        record = trail.done[job]
        assert (record["user"], record["seed"]) == (getpass.getuser(), 1)
        assert record["libraries"]["pandas"] == pd.__version__
        assert (finished.folder / f"{job}.log").exists() and (finished.folder / f"{job}.timing.tsv").exists()
    assert trail.done["validate/inputs"]["inputs"]["survey"] == file_digest(finished.root / "survey.csv")


def test_bad_data_stop_the_round_before_any_fit(tmp_path):
    project = Project.create(tmp_path / "p")
    survey = project.root / "survey.csv"
    survey.write_text(survey.read_text() + survey.read_text().splitlines()[1] + "\n")
    last_words = project.snakemake(expect=2).rpartition("error: ")[2]
    assert "survey.csv" in last_words
    assert not list(project.folder.glob("fit/*/*/manifest.json"))
    assert project.status()["state"] == "bad_input" and "survey.csv" in project.status()["errors"][0]


def test_a_missing_file_is_named(project):
    (project.root / "frame.csv").unlink()
    before = results_of(project.folder)
    assert "frame.csv: no such file" in project.smallwood(expect=2)
    kept = {name: digest for name, digest in before.items() if not name.startswith("publish/")}
    assert results_of(project.folder) == kept
    assert project.status()["exit_code"] == 2


def test_an_unknown_key_is_named_under_plain_snakemake(project):
    project.configure(sead=2)
    assert "sead" in project.snakemake(expect=2)


@pytest.mark.parametrize("name", ["..", "a/b", "q1.r2", ".smallwood", "q" * 300])
def test_a_round_name_that_is_no_safe_folder_is_refused(name, project, capsys):
    project.configure(round=name)
    assert main(["release", str(project.config)]) == 2
    assert "round" in capsys.readouterr().err


def test_a_second_start_is_refused(project):
    with Configured.load(project.config).claim():
        assert "already running" in project.snakemake(expect=3)
    assert project.status()["state"] == "done"


def test_another_config_may_not_claim_the_round_unless_it_takes_over(project):
    other = project.root / "other.yaml"
    other.write_text(project.config.read_text())
    project.config = other
    assert "belongs to" in project.smallwood(expect=3)
    project.smallwood("run", "--take-over")
    assert main(["verify", str(other)]) == 0
    assert main(["release", str(project.root / "round.yaml")]) == 3


def test_a_stage_run_by_hand_records_itself(project):
    before = results_of(project.folder)
    project.script("bootstrap", "--estimator", "final", "--replicate", "3", "--reason", "spot check")
    record = Trail(project.folder).records[-1]
    assert (record["job"], record["reason"]) == ("bootstrap/turnover/final/3-4", "spot check")
    assert record["identical"] and results_of(project.folder) == before


def test_a_stage_run_by_hand_refuses_outdated_inputs(project):
    project.change_survey()
    assert "first" in project.script("fit", expect=2)


def test_help_imports_nothing_heavy():
    code = "import sys; from smallwood import cli; cli.build_parser(cli.COMMANDS); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "smallwood.cli.verify" in modules and not {"numpy", "pydantic", "snakemake"} & set(modules)


def test_a_failed_audit_leaves_nothing_in_publish_but_keeps_the_report(project):
    project.configure(estimators=[{"name": "final", "method": "direct"}])
    assert "Nothing is published" in project.smallwood(expect=2)
    assert not (project.folder / "publish").exists()
    assert "Nothing is published" in (project.folder / "report.html").read_text()
    assert main(["release", str(project.config)]) == 2
