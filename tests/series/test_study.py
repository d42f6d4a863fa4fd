import numpy as np
import pytest
import yaml

from smallwood import InputError
from smallwood.study.loading import load_study
from smallwood.study.reading import read_population
from smallwood.study.repeat import estimate_samples
from smallwood.study.scenarios import scenarios
from tests.series.panels import panel


def study_of(folder, rotation=0.0, **changes):
    frame, truth = panel(n=1200, domains=3)
    frame.assign(y3=truth["2017-Q3"], y4=truth["2017-Q4"]).to_parquet(folder / "firms.parquet")
    settings = {
        "population": {"path": "firms.parquet"},
        "sampling": {
            "n": 200,
            "strata": ["d", "band"],
            "allocation": "neyman",
            "size": "x",
            "rotation": rotation,
        },
        "targets": {"y": {"covariates": ["x"], "indicators": ["total"]}},
        "periods": {"2017-Q4": {"y": "y4"}, "2017-Q3": {"y": "y3"}},
        "breakdowns": {"by_d": ["d"]},
        "estimators": ["direct"],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(settings | changes))
    return load_study(folder / "study.yaml", []), truth


def test_a_study_measures_change_and_rotation_costs_precision(tmp_path):
    errors = {}
    for rotation in (0.0, 0.5):
        study, truth = study_of(tmp_path, rotation)
        known = read_population(study)
        cell = known.truth.query("indicator == 'change'").iloc[0]
        assert (cell.target, cell.truth) == (
            "y4",
            pytest.approx(truth["2017-Q4"].sum() / truth["2017-Q3"].sum() - 1),
        )
        rows = estimate_samples(known, study, scenarios(study)[0], range(12)).query(f"cell == {cell.cell}")
        errors[rotation] = np.sqrt((rows.rmse**2).mean())
        assert 0.5 < np.sqrt(((rows.estimate - cell.truth) ** 2).mean()) / errors[rotation] < 1.6
    assert errors[0.5] > 1.5 * errors[0.0]


@pytest.mark.parametrize(
    "periods", [{"spring": {"y": "y3"}}, {"2017": {"z": "y3"}}, {"2017": {"y": "y3"}, "2018": {"y": "y3"}}]
)
def test_periods_must_name_a_series(tmp_path, periods):
    with pytest.raises(InputError, match="periods"):
        study_of(tmp_path, periods=periods)
