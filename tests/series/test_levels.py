from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smallwood.config.period import Period
from smallwood.series.benchmarking import cell_ratios, denton_ratios, domain_ratios
from smallwood.series.levels import Levels
from smallwood.survey.domains import Domains

ORACLES = Path(__file__).parents[3] / "shared" / "oracles"


@pytest.mark.skipif(not ORACLES.is_dir(), reason="the reference values in ../shared are absent")
def test_denton_matches_tempdisagg():
    quarters, years = (pd.read_csv(ORACLES / f"denton_{name}.csv") for name in "qa")
    marks = np.floor(quarters.t.to_numpy()) == years.t.to_numpy()[:, None]
    ratios = denton_ratios(quarters.x.to_numpy(), marks, years.a.to_numpy())
    assert (ratios * quarters.x).to_numpy() == pytest.approx(quarters.p.to_numpy(), rel=1e-9)


def test_benchmarked_breakdowns_still_add_up():
    rng = np.random.default_rng(1)
    codes = pd.DataFrame(
        {name: rng.integers(0, n, 900) for name, n in {"division": 6, "county": 3, "size": 2}.items()}
    )
    codes = codes.assign(section=codes.division // 2).astype(str).astype("category")
    columns = [
        ["division"],
        ["section"],
        ["county"],
        ["size"],
        ["division", "county"],
        ["county", "size"],
        ["section", "size"],
    ]
    domains = Domains.of(codes, {" ".join(each): each for each in columns})
    totals = np.column_stack([domains.sum(rng.lognormal(0, 1, 900)) for _ in range(8)])
    years = np.arange(8) // 4 == np.arange(2)[:, None]
    annual = totals[1:7] @ years.T * rng.uniform(0.8, 1.2, (6, 2))
    own, overall = domain_ratios(totals[1:7], totals[0], years, annual)
    ratios = [
        cell_ratios(domains, totals[:, t], {"division": own[:, t], "overall": overall[[t]]}) for t in range(8)
    ]
    benchmarked = totals * np.transpose(ratios)
    assert benchmarked[1:7] @ years.T == pytest.approx(annual)
    table = domains.labels.assign(
        value=benchmarked[:, 2],
        section=lambda t: t.section.fillna(t.division.map(lambda d: d and str(int(d) // 2), "ignore")),
    )
    for name in ("section", "division", "county", "size"):
        margins = table.dropna(subset=name).groupby([name, "breakdown"]).value.sum().groupby(name)
        assert np.allclose(margins.min(), margins.max()) and margins.max().sum() == pytest.approx(
            benchmarked[0, 2]
        )


def test_domains_with_a_hidden_period_are_benchmarked_together():
    totals = np.array([[1.0, 2, 3, 4], [5, 5, 5, 5], [2, 2, 2, 2]])
    seen = np.where([[False] * 4, [True] * 4, [False, True, False, False]], np.nan, totals)
    ratios, overall = domain_ratios(
        seen, totals.sum(axis=0), np.ones((1, 4), bool), np.array([[11.0], [30], [12]])
    )
    assert ratios[1] == pytest.approx(ratios[2]) and overall @ totals.sum(axis=0) == pytest.approx(53)


@pytest.mark.parametrize("renewed", [False, True])
def test_errors_of_annual_totals_and_indices_match_simulated_ones(renewed):
    """Errors with a lasting, a fading and a passing part. A renewed sample starts them afresh each year."""
    lag = np.abs(np.subtract.outer(np.arange(8), np.arange(8)))
    correlation = 0.5 + 0.35 * 0.7**lag + 0.15 * (lag == 0)
    if renewed:
        correlation *= np.equal.outer(np.arange(8) // 4, np.arange(8) // 4)
    truth = np.linspace(100, 130, 8)
    draws = truth * (1 + 0.02 * np.random.default_rng(1).multivariate_normal(np.zeros(8), correlation, 20000))
    of_change = [np.r_[[np.nan] * k, (draws[:, k:] / draws[:, :-k]).std(axis=0)][None] for k in (1, 4)]
    levels = Levels(
        [Period("Q", 2017).shifted(k) for k in range(8)], truth[None], draws.std(axis=0)[None], *of_change
    )
    assert levels.annual_total([4, 5, 6, 7])[1] == pytest.approx(draws[:, 4:].sum(axis=1).std(), rel=0.05)
    index = 100 * draws / draws[:, :4].mean(axis=1, keepdims=True)
    assert [levels.index(t, [0, 1, 2, 3])[1][0] for t in range(8)] == pytest.approx(
        index.std(axis=0), rel=0.2
    )


def test_a_domain_with_a_zero_still_meets_its_own_figure():
    totals = np.array([[100.0] * 5, [50, 50, 50, 50, 0], [0, 20, 20, 20, 20]])
    years = np.arange(5)[None] < 4
    ratios, _ = domain_ratios(totals, totals.sum(axis=0), years, np.array([[400.0], [260], [40]]))
    assert (totals * ratios) @ years[0] == pytest.approx([400, 260, 40])
