import shutil

import numpy as np
import pandas as pd
import pytest

from smallwood import synthetic
from smallwood.config import load_config
from smallwood.rounds.launch import ROOT
from smallwood.synthetic import national
from smallwood.synthetic.rounds import write_demo, write_national


@pytest.mark.parametrize("name", synthetic.UNITS)
def test_a_population_follows_from_its_seed(name):
    first, again, other = (
        synthetic.population(name, seed, 2000 / synthetic.UNITS[name]) for seed in (1, 1, 2)
    )
    assert len(first) == 2000 and first["id"].is_unique
    assert first.equals(again) and not first.equals(other)


def test_retailers_have_industry_effects_and_heavy_tails():
    units = synthetic.population("retail")
    growth = np.log(units["revenue_2020"] / units["revenue_2018"])
    assert (len(units), units["industry"].nunique(), units["size_class"].nunique()) == (71_568, 36, 5)
    assert growth.groupby(units["industry"]).mean().std() == pytest.approx(0.15, abs=0.02)
    assert growth.kurt() > 3 and units["revenue_2020"].skew() > 5


def test_demo_files_are_those_that_its_config_names(tmp_path):
    (tmp_path / "config").mkdir()
    write_demo(tmp_path / "data")
    files = load_config(shutil.copy(ROOT / "config" / "demo.yaml", tmp_path / "config")).input_files()
    frame, survey, tax = (
        pd.read_csv(files["frame"]),
        pd.read_csv(files["survey"]),
        pd.read_parquet(files["registers.tax"]),
    )
    assert (len(frame), len(survey)) == (71_568, 5000) and "revenue_2020" not in [*frame, *tax]
    assert 0.02 < survey["revenue_2020"].isna().mean() < 0.15
    assert 0.9 < len(tax) / len(frame) < 1 and tax["wages_2019"].isna().any()


def test_national_round_has_its_stated_shape(tmp_path):
    config = load_config(write_national(tmp_path, scale=0.02))
    frame, survey = pd.read_parquet(config.frame.path), pd.read_parquet(config.survey.path)
    assert (len(frame), len(survey), len(config.registers), len(config.targets)) == (90_000, 2000, 3, 5)
    assert (frame["industry"].nunique(), frame["region"].nunique()) == (600, 20)
    assert all(len(target.covariates) == 20 for target in config.targets.values())
    assert survey[national.TARGETS].notna().all(axis=None)
