"""The trail, verify, release and diff."""

import json
import shutil

import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.rounds import trail
from smallwood.rounds.resolve import Configured
from smallwood.rounds.round import portable
from smallwood.storage.digests import file_digest, files_in
from tests.workflow.project import results_of


def verdict(target, capsys):
    code = main(["verify", str(target)])
    return code, capsys.readouterr().out


def test_a_torn_last_line_never_counted(tmp_path):
    first = trail.append(tmp_path, "run", {})
    with (tmp_path / "audit" / "trail.jsonl").open("ab") as file:
        file.write(b'{"format": 1, "eve')
    assert trail.Trail(tmp_path).records == [first]
    second = trail.append(tmp_path, "run", {})
    assert trail.Trail(tmp_path).records == [first, second]
    assert second["previous"] == first["hash"] and not trail.Trail(tmp_path).breaks()


def test_an_untouched_round_verifies(project, capsys):
    assert verdict(project.config, capsys)[0] == verdict(project.folder, capsys)[0] == 0


@pytest.mark.parametrize(
    "name",
    [
        "estimates.parquet",
        "report.html",
        "round.json",
        "publish/estimates.csv",
        "publish/extra.csv",
        "fit/turnover/final/fitted.fits.turnover.prediction.parquet",
        "bootstrap/turnover/final/1-2/manifest.json",
        "../../survey.csv",
    ],
)
def test_verify_names_a_changed_file(name, project, capsys):
    with (project.folder / name).open("ab") as file:
        file.write(b" ")
    code, output = verdict(project.config, capsys)
    assert code == 4 and name.removeprefix("../../") in output


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [line.replace('"seed": 1', '"seed": 2') for line in lines],
        lambda lines: lines[:3] + lines[4:],
        lambda lines: [lines[1], lines[0], *lines[2:]],
        lambda lines: lines[:-1],
        lambda lines: [*lines, "junk\n"],
        lambda lines: [],
    ],
)
def test_verify_sees_an_edited_trail(edit, project, capsys):
    path = project.folder / "audit" / "trail.jsonl"
    path.write_text("".join(edit(path.read_text().splitlines(keepends=True))))
    code, output = verdict(project.config, capsys)
    assert code == 4 and "trail.jsonl" in output


def test_a_round_that_is_out_of_date_neither_verifies_nor_is_released(project, capsys):
    project.configure(seed=2)
    assert "the setting seed" in verdict(project.config, capsys)[1]
    assert main(["release", str(project.config)]) == 2
    assert not (project.folder / "release").exists()


def test_a_release_is_kept_revised_compared_and_recomputed(project, capsys, tmp_path):
    assert main(["release", str(project.config), "--reason", "signed off"]) == 0
    sealed = {path: (file_digest(path), path.stat().st_mtime_ns) for path in files_in(project.folder)}
    copy = project.folder / "release" / "round.yaml"
    assert portable(Configured.load(copy).config) == portable(Configured.load(project.config).config)
    assert f"pandas=={pd.__version__}" in (project.folder / "release" / "requirements.txt").read_text()
    assert "is released" in project.snakemake("--forcerun", "validate", expect=2)
    assert "is released" in project.script("link", expect=2)
    revision = project.folder.with_name("q1.r2")
    assert not revision.exists()

    project.change_survey()
    assert "validate/inputs is due" in project.smallwood("run", "--dry-run")
    assert "q1.r2" in project.snakemake("--dry-run")
    assert not revision.exists()
    project.smallwood()
    assert {path: (file_digest(path), path.stat().st_mtime_ns) for path in files_in(project.folder)} == sealed
    assert (project.status()["folder"], project.status()["state"]) == ("q1.r2", "done")
    assert "released_1" in trail.Trail(revision).done["protect/protection"]["inputs"]
    assert verdict(project.config, capsys)[0] == 0

    assert (
        main(["diff", str(project.folder), str(revision), "--output", str(tmp_path / "moves.parquet")]) == 0
    )
    output = capsys.readouterr().out
    assert "  survey: " in output and "  frame: " not in output and "Settings: the same" in output
    totals = "indicator == 'total' and breakdown == 'overall' and estimator == 'direct'"
    a, b = (
        pd.read_parquet(f / "estimates.parquet").query(totals).iloc[0] for f in (project.folder, revision)
    )
    move = pd.read_parquet(tmp_path / "moves.parquet").query(totals).iloc[0]
    assert move["change_in_rmse"] == (b["estimate"] - a["estimate"]) / a["rmse"] != 0

    project.config = shutil.copytree(project.folder, tmp_path / "archive" / "q1")
    shutil.rmtree(project.root)
    assert "recomputing gives identical results" in project.smallwood("verify", "--recompute", "--cores", "2")


def test_a_changed_copy_of_an_input_breaks_the_seal(project, capsys):
    main(["release", str(project.config)])
    copy = project.folder / "release" / "inputs" / "survey" / "survey.csv"
    assert not copy.stat().st_mode & 0o222
    copy.chmod(0o600)
    copy.write_text("id\n")
    code, output = verdict(project.config, capsys)
    assert code == 4 and "release/inputs/survey/survey.csv" in output


def test_diff_refuses_a_round_whose_run_failed(finished, project, capsys):
    (project.folder / "fit" / "turnover" / "final" / "manifest.json").unlink()
    assert main(["diff", str(finished.folder), str(project.folder)]) == 2
    assert "no finished round" in capsys.readouterr().err


def test_a_round_of_a_newer_format_is_left_as_it_is(project):
    snapshot = project.folder / "round.json"
    snapshot.write_text(json.dumps(json.loads(snapshot.read_text()) | {"format": 999}))
    before = results_of(project.folder)
    assert "has format 999" in project.smallwood(expect=2)
    assert results_of(project.folder) == before
