"""Inputs that have broken other small area packages, through every estimator."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from smallwood.estimators import estimator_class
from tests.design.rounds import block_for, firms, in_stratum, sample_of, settings
from tests.properties.rounds import assert_well_formed, ordinary, rows_of


def target_between_0_and_1(base):
    y = base.population["y"]
    return base.changed(y=y / (y + 200))


def zeros_and_negative_values(base):
    position = np.arange(len(base.population))
    sign = np.select([position % 7 == 0, position % 23 == 0], [0, -0.2], 1)
    return base.changed(y=base.population["y"] * sign, x=base.population["x"] * np.roll(sign, 2))


def domain_with_one_sampled_unit(base):
    sampled = base.selected[base.population["industry"][base.selected] == "e"]
    lone = base.changed(band=base.population["band"].where(base.population["industry"] != "e", "any"))
    return replace(lone, selected=base.selected.difference(sampled[1:]))


def nearly_a_census(base):
    return replace(base, selected=base.population.index.drop(in_stratum(base.population, "a", "small")[:2]))


def census(base):
    return replace(base, selected=base.population.index)


def category_only_in_the_frame(base):
    unsampled = base.population.index.difference(base.selected)[:25]
    return base.changed(form=base.population["form"].mask(base.population.index.isin(unsampled), "trust"))


def huge_weight(base):
    """One stratum has two sampled units for 3,000, beside weights of about 4."""
    crowd = firms(3000, seed=5).assign(industry="a", band="tiny", form="sole")
    crowd[["x", "y"]] /= 100
    population = pd.concat([base.population, crowd.assign(id="v" + crowd["id"])], ignore_index=True)
    return replace(base, population=population, selected=base.selected.append(population.index[-2:]))


def breakdown_finer_than_the_model(base):
    fine = base.changed(region=[f"r{unit % 40}" for unit in range(len(base.population))])
    return fine.configured(breakdowns={"by_industry": ["industry"], "fine": ["industry", "region"]})


def constant_and_empty_covariates(base):
    covariates = ["constant", "empty", "one_kind", "x", "twice_x"]
    odd = base.changed(constant=5.0, empty=np.nan, one_kind="firm", twice_x=2 * base.population["x"])
    return odd.configured(targets={"y": {"covariates": covariates}})


def units_missing_from_a_register(base):
    linked = np.arange(len(base.population)) % 8 > 0
    return base.changed(**{name: base.population[name].where(linked) for name in ("x", "staff", "form")})


def no_covariates(base):
    return base.configured(targets={"y": {}})


def target_zero_throughout_a_domain(base):
    return base.changed(y=base.population["y"].where(base.population["industry"] != "b", 0))


def nonresponse_everywhere(base):
    lost_stratum = in_stratum(base.population.loc[base.selected], "c", "small")
    return replace(base, silent=(*base.selected[::4], *lost_stratum))


CASES = [
    target_between_0_and_1,
    zeros_and_negative_values,
    domain_with_one_sampled_unit,
    nearly_a_census,
    census,
    category_only_in_the_frame,
    huge_weight,
    breakdown_finer_than_the_model,
    constant_and_empty_covariates,
    units_missing_from_a_register,
    no_covariates,
    target_zero_throughout_a_domain,
    nonresponse_everywhere,
]


@cache
def outcome(case):
    trial = case(ordinary())
    return trial.population, trial.run()


def totals(case, estimator, breakdown="by_industry"):
    """The estimates by industry beside the truth."""
    population, table = outcome(case)
    rows = rows_of(table, estimator, indicator="total", breakdown=breakdown).set_index("industry")
    return rows.assign(truth=population.groupby("industry")["y"].sum())


@pytest.mark.parametrize("case", CASES)
def test_every_figure_is_sound_or_flagged(case, estimator):
    population, table = outcome(case)
    rows = rows_of(table, estimator)
    assert_well_formed(rows)
    for _, part in rows.groupby(["indicator", "breakdown"]):
        assert part["n_population"].sum() == len(population)
    overall = rows_of(table, estimator, indicator="total", breakdown="overall").iloc[0]
    truth = population["y"].sum()
    assert abs(overall["estimate"] - truth) < max(0.2 * truth, 3 * overall["rmse"])


def test_a_target_between_0_and_1_has_such_means(estimator):
    means = rows_of(outcome(target_between_0_and_1)[1], estimator, indicator="mean")["estimate"]
    assert means.between(0.3, 0.7).all()


def test_a_domain_with_one_sampled_unit_is_estimated(estimator):
    row = totals(domain_with_one_sampled_unit, estimator).loc["e"]
    assert row["n_sample"] == 1
    assert row["estimate"] > 0
    assert row["rmse"] > 0 or "one_respondent" in row["flags"]


@pytest.mark.parametrize(("case", "exact"), [(nearly_a_census, "bcde"), (census, "abcde")])
def test_enumerated_domains_are_exact(case, exact, estimator):
    rows = totals(case, estimator)
    np.testing.assert_allclose(rows["estimate"], rows["truth"], rtol=0.01)
    rows = rows.loc[list(exact)]
    np.testing.assert_allclose(rows["estimate"], rows["truth"], rtol=1e-12)
    assert (rows["rmse"] == 0).all()
    assert all("census" in flags for flags in rows["flags"])


def test_fine_domains_without_sample_are_modelled_and_flagged(estimator):
    rows = totals(breakdown_finer_than_the_model, estimator, "fine")
    empty = rows[rows["n_sample"] == 0]
    assert len(empty) > 10
    assert all("no_sample" in flags for flags in empty["flags"])
    assert (empty["estimate"].isna() == (estimator == "direct")).all()
    coarse = totals(breakdown_finer_than_the_model, estimator)["estimate"]
    np.testing.assert_allclose(rows.groupby("industry")["estimate"].sum(), coarse, rtol=1e-9)


def test_a_domain_of_zeros_gets_no_false_certainty(estimator):
    rows = totals(target_zero_throughout_a_domain, estimator)
    assert abs(rows["estimate"]["b"]) < 0.8 * rows["truth"].drop("b").mean()
    assert rows["rmse"]["b"] != 0


def test_an_estimator_object_can_be_used_twice(estimator):
    options = settings({"name": estimator})
    first, second = (block_for(each, sample_of(each), options) for each in (firms(400, 1), firms(500, 2)))

    def estimate(instance, block):
        return instance.estimate(block, instance.fit_block(block, 1), 1)["y", "total"].estimate

    used, fresh = (estimator_class(estimator)() for _ in range(2))
    estimate(used, first)
    np.testing.assert_array_equal(estimate(used, second), estimate(fresh, second))
