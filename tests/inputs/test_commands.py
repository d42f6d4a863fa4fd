import numpy as np
import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.config import load_config
from tests.inputs.rounds import tables, write_config, write_tables


@pytest.fixture
def exports(tmp_path, monkeypatch):
    """Files as an office might export them, of a sample stratified by industry and size class."""
    rng, n = np.random.default_rng(2), 3000
    previous = np.round(rng.lognormal(9, 1.5, n), 2)
    frame = pd.DataFrame(
        {
            "Name": [f"Firm {number}" for number in range(n)],
            "Unit no": [f"{number:07d}" for number in range(n)],
            "region": rng.choice(["NO", "SE", "DK"], n),
            "industry": rng.choice(["01", "10", "46", "47"], n),
            "size: class": np.digitize(previous, [10_000, 50_000]),
            "turnover": previous,
        }
    )
    strata = frame.groupby(["industry", "size: class"])
    sample = pd.concat(
        units.sample(min(len(units), 10 + int(code) * 2), random_state=1) for (code, _), units in strata
    )
    survey = pd.DataFrame({"ref": sample["Unit no"].astype(int), "status": "respondent"})
    survey["turnover"] = np.round(sample["turnover"] * rng.lognormal(0, 0.2, len(sample)))
    monkeypatch.chdir(tmp_path)
    frame.to_csv("my frame.csv", sep=";", decimal=",", index=False)
    survey.to_excel("survey.xlsx", index=False)
    pd.DataFrame({"vat_id": frame["Unit no"], "wages": previous * rng.random(n)})[100:].to_parquet(
        "vat.parquet"
    )
    return ["my frame.csv", "survey.xlsx", "vat.parquet"]


def test_init_finds_the_design_and_writes_a_config_that_passes_check(exports, tmp_path, capsys):
    (tmp_path / "configs").mkdir()
    assert main(["init", *exports, "-o", "configs/q1.yaml"]) == 0
    config = load_config("configs/q1.yaml")
    assert (config.frame.id, config.survey.id, config.registers["vat"].id) == (
        ["Unit no"],
        ["ref"],
        ["vat_id"],
    )
    assert config.design.strata == ["industry", "size: class"]
    assert {name: target.covariates for name, target in config.targets.items()} == {
        "turnover": ["frame.turnover", "wages"]
    }
    assert (config.survey.status.column, config.breakdowns) == ("status", {"by_industry": ["industry"]})
    before = set(tmp_path.rglob("*"))
    assert main(["check", "configs/q1.yaml"]) == 0
    assert "Register vat: 2,900 units linked (96.7%)." in capsys.readouterr().out
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("whole", [True, False])
def test_init_notices_whole_clusters_and_takes_a_frame_that_holds_the_target(tmp_path, monkeypatch, whole):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"id": range(1000, 3000), "enterprise": [f"e{n // 5}" for n in range(2000)]})
    frame["turnover"] = [1000 + n * 7919 % 2003 / 4 for n in range(2000)]
    frame.to_csv("frame.csv", index=False)
    drawn = frame[frame.index // 5 % 10 == 0] if whole else frame.sample(200, random_state=1)
    drawn.to_csv("survey.csv", index=False)
    assert main(["init", "frame.csv", "survey.csv"]) == 0
    config = load_config("round.yaml")
    assert config.design.cluster == (["enterprise"] if whole else [])
    assert {name: target.covariates for name, target in config.targets.items()} == {"turnover": []}
    assert main(["check", "round.yaml"]) == 0


def test_init_overwrites_nothing(exports, tmp_path):
    (tmp_path / "round.yaml").write_text("mine")
    assert main(["init", *exports]) == 2
    assert (tmp_path / "round.yaml").read_text() == "mine"


def test_check_lists_the_faults_of_all_files_and_of_linkage_at_once(tmp_path, capsys):
    frame, survey, tax = tables()
    survey.loc[4, "id"] = "777777"
    tax = tax.astype({"wages": str})
    tax.loc[2, "wages"] = "12 EUR"
    write_tables(tmp_path, given=(pd.concat([frame, frame[:1]]), survey, tax))
    config = write_config(tmp_path, estimators=[{"name": "direct", "winsorize": True}])
    assert main(["check", str(config)]) == 2
    errors = capsys.readouterr().err
    assert "4 error(s)" in errors
    assert (
        "frame.csv, column id: 2 row(s) have a duplicate id, such as '000001'. First rows: 2, 122." in errors
    )
    assert "tax.csv, column wages: 1 row(s) hold no finite number, such as '12 EUR'. First rows: 4." in errors
    assert (
        "survey.csv, column id: 1 row(s) are of units that the frame lacks: 777777. First rows: 6." in errors
    )


def test_check_shows_faults_of_the_design(tmp_path, capsys):
    frame, survey, tax = tables()
    frame.loc[1:3, "size_class"] = "never sampled"
    write_tables(tmp_path, given=(frame, survey, tax))
    assert main(["check", str(write_config(tmp_path))]) == 2
    assert "never sampled" in capsys.readouterr().err
