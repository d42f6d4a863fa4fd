from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import smallwood
from smallwood.estimators.eblup import Eblup
from tests.linear.samples import firms, observed, population_of

POPULATIONS = Path(__file__).parents[3] / "shared" / "populations"


def test_the_default_formula_takes_what_the_sample_can_support():
    population, y, rows = firms(n_units=3000, n=400)
    covariates = population.covariates.assign(name=np.arange(3000).astype(str))
    y += 5000 * (covariates["form"] == "plc").to_numpy()
    fit = Eblup().fit(observed(population_of(covariates, population.domain, "x"), y, rows), None)
    assert fit.parameters["formula"] == "1 + x + staff + form"


@pytest.mark.skipif(not POPULATIONS.exists(), reason="the real populations are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "target", "domain", "covariates"),
    [
        ("swiss-municipalities", "industrial_area", "canton", ["built_area", "inhabitants"]),
        ("us-farm-counties", "acres92", "state", ["acres87", "farms87"]),
    ],
)
def test_defaults_beat_the_direct_estimator_on_real_data(name, target, domain, covariates):
    units = pd.read_parquet(POPULATIONS / f"{name}.parquet")
    survey = units.sample(frac=1, random_state=1).groupby([domain, "size_class"]).head(3)[["id", target]]
    config = {
        "design": {"strata": [domain, "size_class"]},
        "targets": {target: {"covariates": covariates, "indicators": ["total"]}},
        "breakdowns": {"by_domain": [domain]},
        "estimators": ["direct", "eblup", "ebp", "mquantile"],
        "bootstrap": {"replicates": 0},
    }
    table = smallwood.estimate(units.drop(columns=target), survey, config).dropna(subset=domain)
    totals = table.pivot(index=domain, columns="estimator", values="estimate")
    errors = (
        totals.sub(units.groupby(units[domain].astype(str))[target].sum(), axis=0).abs().mean(skipna=False)
    )
    assert (totals >= 0).all(axis=None)
    assert (errors.drop("direct") < errors["direct"]).all()
