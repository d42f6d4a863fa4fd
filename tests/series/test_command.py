"""Three half-years, run and released as an office would, then gathered into a series."""

import io
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml

from smallwood import estimate_series
from smallwood.cli import main
from tests.series.panels import panel, selected, settings, surveys_of
from tests.workflow.project import Project, results_of

HALVES = ["2017-S1", "2017-S2", "2018-S1"]
CONFIG = settings(["direct", "final"], 4, breakdowns={"by_d": ["d"], "by_band": ["band"]})


def when(period):
    return ["--set", f"year={period[:4]}", "--set", f"half={period[-1]}"]


def run_and_release(project, period):
    project.smallwood("run", *when(period))
    assert main(["release", str(project.config), *when(period)]) == 0


def gathered(project, *flags):
    assert main(["series", str(project.config), *flags]) == 0
    folder = project.root / "results" / "series"
    public = pd.read_csv(folder / "publish" / "series.csv", dtype={"period": str, "d": str})
    return pd.read_parquet(folder / "series.parquet"), public


def overall(table, indicator):
    rows = table[(table.breakdown == "overall") & (table.indicator == indicator)]
    return rows[rows.get("estimator", "final") == pd.Series("final", rows.index)].set_index("period")


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("series"))
    frame, truth = panel(n=900, domains=4, periods=3)
    frame.loc[frame.x.nlargest(2).index, "d"] = 9  # two firms, whose total must stay hidden
    truth["2018-Q1"] = truth["2018-Q1"].where(frame.d != 1, 1.4 * truth["2018-Q1"])
    surveys = dict(
        zip(HALVES, surveys_of(frame, truth, selected(frame, np.random.default_rng(1))).values(), strict=True)
    )
    surveys["2017-S2"].loc[::9, "y"] = np.nan
    frame.to_parquet(project.root / "frame.parquet")
    for period, survey in surveys.items():
        survey.to_parquet(project.root / f"{period}.parquet")
    files = {"frame": {"path": "frame.parquet"}, "survey": {"path": "{year}-S{half}.parquet"}}
    names = {"round": "{year}h{half}", "period": "{year}-S{half}", "variables": {"year": None, "half": None}}
    project.config.write_text(yaml.safe_dump(CONFIG | files | names, sort_keys=False))
    for period in HALVES:
        run_and_release(project, period)
        gathered(project)  # also with one round, and with less than a year
    return project, frame, surveys


def test_rounds_give_what_the_function_gives(office):
    project, frame, surveys = office
    stored = pd.read_parquet(project.root / "results" / "2018h1" / "estimates.parquet")
    in_memory = estimate_series(dict.fromkeys(HALVES, frame), surveys, CONFIG).query("round == '2018-S1'")
    assert set(stored.indicator) == {"total", "change", "change_year"}
    for column in ("estimate", "rmse", "lower", "upper"):
        assert np.array_equal(stored[column], in_memory[column], equal_nan=True)


def test_a_round_holds_nothing_of_what_its_base_took_from_earlier_ones(office):
    history = office[0].root / "results" / "2018h1" / "history" / "earlier"
    assert {path.name for path in history.iterdir()} == {"2017-S1", "2017-S2"}
    assert not list(history.rglob("*earlier*"))


def test_the_series_has_indices_and_annual_totals_and_hides_what_the_rounds_hid(office):
    table, public = gathered(office[0])
    totals = overall(table, "total").estimate
    assert overall(table, "annual_total").estimate.to_dict() == {"2017": pytest.approx(totals[:2].sum())}
    assert overall(table, "index").estimate.to_numpy() == pytest.approx(100 * totals / totals[:2].mean())
    assert overall(public, "index").estimate.to_numpy() == pytest.approx(
        overall(table, "index").estimate, rel=5e-3
    )
    assert (overall(public, "index").rmse > 0).all() and len(overall(public, "change")) == 2
    assert public.query("indicator == 'change' and d == '1'").significant.iloc[-1] == "yes"
    hidden = public[public.d == "9"]
    assert (
        set(hidden.status) == {"confidential"}
        and hidden.estimate.isna().all()
        and "index" in {*hidden.indicator}
    )
    folder = office[0].root / "results" / "series"
    assert {path.name for path in (folder / "publish").iterdir()} == {
        "series.csv",
        "series.xlsx",
        "series.sdmx.csv",
        "structure.xml",
    }
    with zipfile.ZipFile(folder / "seasonal" / "x13.zip") as archive:
        first = np.loadtxt(io.BytesIO(archive.read(archive.namelist()[0])))
    assert first.tolist() == [[2017, 1, totals.iloc[0]], [2017, 2, totals.iloc[1]], [2018, 1, totals.iloc[2]]]


def test_benchmarks_are_met_and_the_breakdowns_add_up(office, capsys):
    project = office[0]
    annual = gathered(project)[0].query(
        "indicator == 'annual_total' and estimator == 'final' and breakdown == 'by_d'"
    )
    figures = pd.DataFrame(
        {"Year": 2017, "d": annual.d, "y": annual.estimate * np.linspace(0.9, 1.2, len(annual))}
    )
    figures.to_csv(project.root / "annual.csv", index=False)
    flags = ["--set", "series.benchmarks.path=annual.csv"]
    table, public = gathered(project, *flags)
    rows = table.query("indicator == 'total_benchmarked' and estimator == 'final'")
    assert rows[rows.period < "2018"].groupby("d").estimate.sum().to_numpy() == pytest.approx(figures.y)
    sums = rows.groupby(["period", "breakdown"]).estimate.sum().unstack()
    assert np.allclose(sums, sums[["overall"]])
    assert overall(public, "total_benchmarked").estimate[:2].sum() == pytest.approx(figures.y.sum(), rel=1e-4)
    assert public.query("d == '9'").estimate.isna().all()
    for wrong, cause in [
        (figures[1:], "Domains without a row: 0"),
        (figures.eval("y = y / 1000"), "Check the unit"),
    ]:
        wrong.to_csv(project.root / "annual.csv", index=False)
        assert main(["series", str(project.config), *flags]) == 2 and cause in capsys.readouterr().err


def test_an_archived_period_is_asked_for_and_then_found(office, capsys):
    project = office[0]
    before = gathered(project)[0]
    (project.root / "archive").mkdir()
    moved = (project.root / "results" / "2017h1").rename(project.root / "archive" / "2017h1")
    try:
        assert main(["series", str(project.config)]) == 2 and "series.archives" in capsys.readouterr().err
        assert gathered(project, "--set", "series.archives=[archive]")[0].estimate.equals(before.estimate)
    finally:
        moved.rename(project.root / "results" / "2017h1")


def test_a_revised_period_says_what_to_rerun(office, capsys):
    project, _, surveys = office
    sealed = results_of(project.root / "results" / "2017h2")
    surveys["2017-S2"].eval("y = 1.03 * y").to_parquet(project.root / "2017-S2.parquet")
    run_and_release(project, "2017-S2")
    table, public = gathered(project)
    advice = [line for line in capsys.readouterr().out.splitlines() if line.startswith("warning")]
    assert len(advice) == 1 and "2018-S1" not in overall(table, "change").index.union(
        overall(public, "change").index
    )
    revisions = pd.read_parquet(project.root / "results" / "series" / "revisions.parquet")
    direct = revisions.query("estimator == 'direct' and indicator == 'total'")
    assert direct.mean_revision.to_numpy() == pytest.approx(0.03) and (direct.periods == 1).all()

    project.smallwood("rerun", *shlex.split(advice[0].split("`")[1])[3:])
    assert main(["release", str(project.config), *when("2018-S1")]) == 0
    table, _ = gathered(project)
    totals = overall(table, "total").estimate
    assert overall(table, "change").estimate["2018-S1"] == totals["2018-S1"] / totals["2017-S2"] - 1
    assert (
        "warning" not in capsys.readouterr().out and results_of(project.root / "results" / "2017h2") == sealed
    )
