"""Rounds stored by this and each earlier format must open, verify, compare and take revisions."""

import shutil

import numpy as np
import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.rounds.launch import ROOT
from smallwood.rounds.trail import Trail
from smallwood.storage.artefact import load, save
from smallwood.storage.digests import file_digest, files_in
from smallwood.storage.reader import open_round
from smallwood.storage.stored_types import class_named
from tests.workflow.make_stored_round import SERIES, STORED, answers
from tests.workflow.project import Project

RELEASED = ["2018q1", "2018q1.r2"]
ROUNDS = [*RELEASED, "2018q2"]
OVERALL = "estimator == 'final' and indicator == 'total' and breakdown == 'overall'"
FORMAT_1_CLASSES = """
config.indicators.Indicator config.publish.Reliability config.publish.Sdmx config.targets.Identity
estimators.base.Block estimators.base.Estimates estimators.base.Fit findings.Finding inputs.tables.Table
inputs.tables.Validated publish.release.Microdata publish.release.Publication publish.release.Record
report.page.blocks.Bullets report.page.blocks.Facts report.page.blocks.Heading report.page.blocks.Text
report.page.columns.Column report.page.document.Section report.page.tables.PlainTable
stages.combine.Combined stages.fit.Fitted survey.data.Imputation survey.data.Population survey.data.Sample
survey.data.TargetData survey.data.Weighted survey.domains.Breakdown survey.domains.Domains
survey.linked.Linked
"""


@pytest.mark.parametrize("path", FORMAT_1_CLASSES.split())
def test_each_class_of_format_1_has_a_successor(path):
    assert isinstance(class_named(f"smallwood.{path}"), type)


@pytest.fixture(params=sorted(path.name for path in STORED.glob("series_*")))
def series(request, tmp_path):
    """The unpacked project. No test may touch its released folders."""

    def sealed():
        files = [file for name in RELEASED for file in files_in(tmp_path / "results" / name)]
        return {file: (file_digest(file), file.stat().st_mtime_ns) for file in files}

    shutil.unpack_archive(STORED / request.param, tmp_path, filter="data")
    before = sealed()
    yield Project(tmp_path)
    assert sealed() == before


def test_it_verifies_and_compares(series, capsys):
    folders = [str(series.root / "results" / name) for name in ROUNDS]
    assert [main(["verify", target]) for target in [*folders, str(series.config)]] == [0] * 4
    assert main(["verify", str(series.config), "--set", "round=2018q2"]) == 0
    assert main(["diff", folders[1], folders[1]]) == 0
    assert "Estimates: 0 of the 245 in both" in capsys.readouterr().out
    assert main(["diff", folders[0], folders[1]]) == main(["diff", folders[1], folders[2]]) == 0
    output = capsys.readouterr().out
    assert '  survey: "sha256' in output and "Largest moves" in output


def test_its_fits_give_its_totals_which_keep_the_identity(series):
    results = open_round(series.root / "results" / "2018q1.r2")
    totals = results.combined.estimates.query(OVERALL).set_index("target")["estimate"]
    assert totals["turnover"] == pytest.approx(totals["wages"] + totals["margin"], rel=1e-12)
    data = results.data["wages"]
    assert data.weighted.imputation is not None
    total = np.sum(data.completed(results.fits["wages", "final"].prediction))
    assert totals["wages"] == pytest.approx(total, rel=1e-9)


def test_each_field_of_each_artefact_loads(series, tmp_path):
    manifests = list((series.root / "results" / "2018q1.r2").rglob("manifest.json"))
    assert len(manifests) > 15
    for manifest in manifests:
        save(load(manifest.parent), tmp_path / "again")


def test_the_manuals_join_needs_only_pandas(series, monkeypatch):
    manual = (ROOT / "docs" / "audit.md").read_text().partition("## The stored format")[2]
    monkeypatch.chdir(series.root)
    exec(manual.split("```")[1].removeprefix("python"), names := {})
    units = names["units"].set_index("id")
    given = answers(1).dropna(subset="turnover").set_index("id")["turnover"]
    assert units["answer"][given.index].tolist() == given.tolist()
    previous = pd.read_csv("frame.csv").set_index("id")["previous"]
    assert units["prediction"].corr(previous) > 0.95


def test_an_upgrade_opens_no_revision(series):
    assert "released and unchanged" in series.smallwood()
    assert main(["release", str(series.config)]) == 0
    assert not (series.root / "results" / "2018q1.r3").exists()


def test_it_takes_a_revision_and_serves_as_the_previous_round(series):
    results = series.root / "results"
    quick = ["--set", "estimators=[{name: final, method: robust_ratio}]"]
    answers(1.04).to_csv(series.root / "2018q1.csv", index=False)
    series.smallwood("run", *quick)
    assert main(["release", str(series.config), *quick]) == main(["verify", str(series.config)]) == 0
    protected_against = Trail(results / "2018q1.r3").done["protect/protection"]["inputs"]
    assert sum(name.startswith("released") for name in protected_against) == 2

    shutil.copy(series.root / "2018q2.csv", series.root / "2018q3.csv")
    series.smallwood("run", "--set", "round=2018q3", *quick)
    previous = Trail(results / "2018q3").done["report/provenance"]["inputs"]["previous_estimates.parquet"]
    assert previous == file_digest(results / "2018q2" / "estimates.parquet")
    assert set(pd.read_parquet(results / "2018q3" / "estimates.parquet")["target"]) == set(SERIES["targets"])
