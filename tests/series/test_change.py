from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from smallwood import InputError, estimate_series
from smallwood.config.estimators import METHODS
from smallwood.survey.overlap import Terms, covariance, pair_numbers
from tests.series.panels import panel, selected, series, settings, surveys_of


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.mark.parametrize(("n1", "n2", "common"), [(3, 3, 3), (3, 3, 2), (2, 2, 1), (3, 2, 1), (2, 4, 2)])
def test_the_covariance_is_unbiased_over_all_pairs_of_samples(rng, n1, n2, common):
    first = rng.lognormal(0, 1, (6, 1)) * np.c_[np.ones(6), [1, 1, 0, 1, 0, 0]]  # the whole, and a domain
    second = first * rng.lognormal(0, 0.3, (6, 1))

    def terms(rows, y):
        n = len(rows)
        values = sparse.csr_array(6 / n * y[list(rows)])
        return Terms(np.array(rows), np.full(n, n / 6), np.zeros(n, int), np.ones(n, bool), values)

    products, estimates = [], []
    for one, other in product(combinations(range(6), n1), combinations(range(6), n2)):
        if len({*one} & {*other}) == common:
            a, b = terms(one, first), terms(other, second)
            products.append(
                (a.values.sum(axis=0) - first.sum(axis=0)) * (b.values.sum(axis=0) - second.sum(axis=0))
            )
            estimates.append(covariance(a, b, np.zeros(6, int)))
    assert np.mean(estimates, axis=0) == pytest.approx(np.mean(products, axis=0), abs=1e-12)


def test_the_covariance_allows_for_births_deaths_and_stratum_jumpers(rng):
    """Permanent random numbers on 300 units, with births, deaths and changes of stratum."""
    size = rng.lognormal(0, 0.5, 300) * rng.lognormal(0, 0.15, (2, 300))
    y = size * rng.lognormal(0, 0.3, 300) * rng.lognormal(0, 0.1, (2, 300))
    strata = (size > 1.3).astype(int)
    strata[0, :30] = strata[1, -30:] = -1
    pair = np.where((strata >= 0).all(axis=0), pair_numbers(*(strata + 1)), -1)
    totals, estimates = [], []
    for _ in range(600):
        number, both = rng.random(300), []
        for stratum, values in zip(strata, y, strict=True):
            members = [np.flatnonzero(stratum == h) for h in (0, 1)]
            rows = np.concatenate([units[np.argsort(number[units])[:25]] for units in members])
            p = 25 / np.bincount(stratum[stratum >= 0])[stratum[rows]]
            both.append(Terms(rows, p, stratum[rows], p > 0, sparse.csr_array((values[rows] / p)[:, None])))
        totals.append([terms.values.sum() for terms in both])
        estimates.append(covariance(*both, pair)[0])
    assert np.mean(estimates) == pytest.approx(np.cov(np.transpose(totals))[0, 1], rel=0.15)


def test_change_is_the_ratio_of_the_levels_for_every_estimator(rng):
    frame, truth = panel(n=600, domains=3)
    table = series(frame, surveys_of(frame, truth, selected(frame, rng)), list(METHODS), 3)
    change = table.loc["2017-Q4", "change"]
    ratio = table.loc["2017-Q4", "total"].estimate / table.loc["2017-Q3", "total"].estimate
    assert (change.estimate == ratio - 1).all() and len(change) == 4 * len(METHODS)
    assert (change.rmse > 0).all() and "change" not in table.loc["2017-Q3"].index
    is_marked = change["flags"].map(lambda flags: "significant" in flags)
    assert (is_marked == ((change.lower > 0) | (change.upper < 0))).all()


def test_on_one_sample_the_error_is_that_of_a_ratio(rng):
    frame, truth = panel()
    rows = selected(frame, rng)
    change = series(frame, surveys_of(frame, truth, rows), ["direct"]).loc["2017-Q4", "change", "direct"]
    units = frame.assign(
        a=truth["2017-Q3"], b=truth["2017-Q4"], size=frame.groupby(["d", "band"]).x.transform("size")
    )
    sample = units.iloc[rows].assign(n=lambda s: s.groupby(["d", "band"]).x.transform("size"))
    before, after = ((sample["size"] / sample.n) @ sample[name] for name in "ab")
    strata = sample.assign(e=sample.b - after / before * sample.a).groupby(["d", "band"])
    size, n = strata["size"].first(), strata.size()
    assert change.rmse["all"] == pytest.approx(
        np.sqrt((size * (size - n) * strata.e.var() / n).sum()) / before
    )


def test_the_year_before_is_four_quarters_back_and_a_gap_gives_no_change(rng):
    frame, truth = panel(n=600, periods=5)
    surveys = surveys_of(frame, truth, selected(frame, rng))
    del surveys["2018-Q2"]
    table = series(frame, surveys, ["direct"]).estimate
    assert set(table["2018-Q3"].index.get_level_values(0)) == {"total", "change_year"}
    assert (
        table["2018-Q3", "change_year"] == table["2018-Q3", "total"] / table["2017-Q3", "total"] - 1
    ).all()


def test_a_new_domain_has_no_change_and_the_others_keep_theirs(rng):
    frame, truth = panel()
    surveys = surveys_of(frame, truth, selected(frame, rng))
    old = frame[frame.d != 0]
    frames = {"2017-Q3": old, "2017-Q4": frame}
    fewer = surveys | {"2017-Q3": surveys["2017-Q3"][surveys["2017-Q3"].id.isin(old.id)]}
    table = estimate_series(frames, fewer, settings(["direct"])).query("indicator == 'change'").set_index("d")
    whole = series(frame, surveys, ["direct"]).loc["2017-Q4", "change", "direct"]
    assert np.isnan(table.estimate["0"]) and table["flags"]["0"] == ["undefined"]
    assert np.allclose(
        table.loc[list("12345"), ["estimate", "rmse"]], whole.loc[list("12345"), ["estimate", "rmse"]]
    )


@pytest.mark.parametrize("keys", [["spring", "summer"], ["2017-Q4", "2018-M01"], ["2017-Q4", "2017q4"], []])
def test_keys_that_are_no_series_are_refused(keys):
    tables = dict.fromkeys(keys, pd.DataFrame())
    with pytest.raises(InputError, match="distinct periods of one frequency"):
        estimate_series(tables, tables, settings(["direct"]))


def test_the_example_of_the_docs():
    frame = pd.DataFrame({"id": range(4)})
    surveys = {"2017": frame[:2].assign(y=[10, 20]), "2018": frame[:2].assign(y=[12, 21])}
    table = estimate_series(
        dict.fromkeys(surveys, frame), surveys, {"targets": {"y": {}}, "estimators": ["direct"]}
    )
    change = table.query("indicator == 'change'")
    assert (change.estimate.item(), change.rmse.item()) == pytest.approx((0.1, np.sqrt(8) / 60))


def test_the_change_of_a_sum_has_the_error_that_its_parts_imply(rng):
    """The parts' errors are independent and persist, and each is about half of the sum."""
    frame, truth = panel()
    level = frame.x * rng.lognormal(0, 0.3, len(frame))
    surveys = surveys_of(frame, truth, selected(frame, rng))
    for survey in surveys.values():
        survey["b"] = level * rng.lognormal(0, 0.08, len(frame))
        survey["sum"] = survey["y"] + survey["b"]
    targets = {name: {"covariates": ["x"], "indicators": ["total"]} for name in ["y", "b", "sum"]}
    identities = [{"total": "sum", "parts": ["y", "b"]}]
    table = series(frame, surveys, ["final"], 20, targets=targets, identities=identities)
    errors = table.loc["2017-Q4", "change"].groupby("target")["rmse"].mean()
    assert errors["sum"] == pytest.approx(np.hypot(errors["y"], errors["b"]) / 2, rel=0.1)
