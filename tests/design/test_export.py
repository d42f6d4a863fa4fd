"""units.parquet and `smallwood export`, on a stored round with non-response and calibration."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml

from smallwood.cli import main
from smallwood.storage.export import write_csv, write_spss, write_stata
from tests.design.rounds import firms, sample_of
from tests.docs.pages import ROOT, blocks

CONFIG = {
    "round": "q1",
    "frame": {"path": "frame.csv"},
    "survey": {"path": "survey.csv"},
    "treatments": {"path": "treatments.csv"},
    "design": {
        "strata": ["industry", "band"],
        "calibration": {"variables": ["region", "x"], "method": "raking"},
    },
    "targets": {"turnover": {"covariates": ["x"]}, "wages": {"covariates": ["x"]}},
    "breakdowns": {"by_industry": ["industry"]},
    "estimators": ["direct", {"name": "final", "method": "robust_ratio"}],
    "bootstrap": {"replicates": 0},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, population = tmp_path_factory.mktemp("export"), firms(2400)
    sample = sample_of(population, per_stratum=50).rename(columns={"y": "turnover"})
    sample.loc[sample.query("band != 'large'").index[1::5], ["turnover", "wages"]] = np.nan
    sample.loc[sample.query("band == 'large'").index[0], "wages"] = np.nan
    population.drop(columns=["y", "wages"]).to_csv(folder / "frame.csv", index=False)
    sample[["id", "turnover", "wages"]].to_csv(folder / "survey.csv", index=False)
    unique = sample.query("band == 'small'").dropna()["id"].iloc[0]
    (folder / "treatments.csv").write_text(f"id,column,action,reason\n{unique},turnover,unique,a windfall\n")
    (folder / "round.yaml").write_text(yaml.safe_dump(CONFIG))
    command = [sys.executable, "-m", "smallwood", "run", "round.yaml", "--cores", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture(autouse=True)
def own_umask(monkeypatch):
    monkeypatch.setattr("os.umask", lambda mask: mask)


def totals(folder, estimator, target):
    rows = pd.read_parquet(folder / "results/q1/estimates.parquet").query(
        "estimator == @estimator and target == @target and indicator == 'total' and breakdown != 'overall'"
    )
    return rows.set_index("industry")


def export(folder, name, *flags):
    return main(["export", str(folder / "round.yaml"), str(folder / name), *flags])


@pytest.mark.parametrize("target", ["turnover", "wages"])
def test_the_units_add_up_to_the_estimates(folder, target):
    units = pd.read_parquet(folder / "results/q1/units.parquet")
    reported, imputed, predicted = (
        units[f"{target}_{part}"] for part in ("reported", "imputed", "predicted")
    )
    sums = {
        "final": [units[f"{target}_final"], reported.fillna(predicted)],
        "direct": [reported.fillna(imputed) * units["calibration_weight"]],
    }
    for estimator, columns in sums.items():
        for column in columns:
            expected = totals(folder, estimator, target)["estimate"]
            np.testing.assert_allclose(column.groupby(units["industry"]).sum(), expected, rtol=1e-12)
    assert imputed.count() == (target == "wages")
    assert units.query("treatment == 'unique'")["calibration_weight"].tolist() == [1]
    np.testing.assert_allclose(units[["design_weight", "response_weight", "calibration_weight"]].sum(), 2400)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("units.parquet", pd.read_parquet),
        ("units.csv", lambda path: pd.read_csv(path, engine="pyarrow")),
        ("units.dta", pd.read_stata),
        ("units.sav", pd.read_spss),
    ],
)
def test_each_format_holds_the_same_table(folder, name, read):
    assert export(folder, name) == 0
    table, expected = read(folder / name), pd.read_parquet(folder / "results/q1/units.parquet")
    assert list(table) == list(expected)
    assert table["id"].tolist() == expected["id"].tolist()
    np.testing.assert_array_equal(
        table.select_dtypes("number")[list(expected.select_dtypes(float))], expected.select_dtypes(float)
    )


def test_r_reproduces_the_estimates_and_errors_with_the_lines_of_the_docs(folder):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(survey)"], capture_output=True).returncode
    ):
        pytest.skip("R's survey package is absent")
    assert export(folder, "replicates.csv", "--replicates", "1000") == 0
    lines = next(text for language, text in blocks(ROOT / "docs/weighting.md") if language == "r")
    script = f"suppressMessages(library(survey))\nwrite.csv({{{lines}}}, 'from_r.csv')"
    subprocess.run(["Rscript", "-e", script], cwd=folder, check=True)
    from_r, expected = pd.read_csv(folder / "from_r.csv"), totals(folder, "direct", "turnover")
    np.testing.assert_allclose(from_r["turnover"], expected["estimate"], rtol=1e-12)
    # 1,000 replicates give a standard error to within 2.2%.
    np.testing.assert_allclose(from_r["se"], expected["rmse"], rtol=0.07)


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("survey.csv", [], "exists"),
        ("units.xlsx", [], "must end in"),
        ("results/q1/publish/units.csv", [], "a round's folder"),
        ("few.csv", ["--replicates", "1"], "from 2 to"),
        ("one.csv", ["--target", "wage"], "Did you mean"),
    ],
)
def test_a_bad_request_is_refused(folder, capsys, name, flags, message):
    assert export(folder, name, *flags) == 2
    assert message in capsys.readouterr().err


def test_awkward_names_and_text_survive(tmp_path):
    long = "turnover in thousands of euros, at current prices"
    table = pd.DataFrame(
        {"=id": ["=1+1", "Jõgeva"], "by": 1.0, f"{long}_a": 2.0, f"{long}_b": 3.0, "2018": 4.0}
    )
    for write, read, name in [
        (write_stata, pyreadstat.read_dta, "t.dta"),
        (write_spss, pyreadstat.read_sav, "t.sav"),
    ]:
        write([table], tmp_path / name)
        back, about = read(tmp_path / name)
        assert about.column_labels == list(table)
        assert back.to_numpy().tolist() == table.to_numpy().tolist()
    write_csv([table, table], tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")["'=id"].tolist() == ["'=1+1", "Jõgeva"] * 2
