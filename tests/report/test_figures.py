"""What the report computes and warns of, without a browser."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from smallwood.findings import Finding
from smallwood.report import Disclosure, render, report_page, warnings_of
from smallwood.report.sections import comparison, influence, precision, unobserved
from smallwood.report.sections.revisions import Revisions
from smallwood.report.views import cut
from smallwood.survey.data import Population, Sample, TargetData
from smallwood.survey.linked import INACTIVE
from tests.report.rounds import made_up, where


@pytest.fixture
def results():
    return made_up()


def views_of(results):
    return {view.key[1:]: view for view in cut(results.combined.estimates, results.config)}


def test_views_align_estimators_whatever_the_order_of_rows(results):
    table = results.combined.estimates
    for view in cut(table.sample(frac=1, random_state=1), results.config):
        for name, figures in view.figures.items():
            rows = table[where(table, indicator=view.indicator, breakdown=view.breakdown, estimator=name)]
            np.testing.assert_array_equal(figures["estimate"], view.domains.merge(rows)["estimate"])


def test_grades_gain_and_closeness(results):
    view = views_of(results)["total", "by_industry"]
    direct, final = view.figures["direct"], view.figures["final"]
    direct.update(
        estimate=np.array([100, 100, 100, 100, 100, np.nan]), rmse=np.array([10, 20, 30, 0, np.nan, np.nan])
    )
    direct.update(lower=direct["estimate"] - direct["rmse"], upper=direct["estimate"] + direct["rmse"])
    final.update(estimate=np.array([115.0, 90, 120, 100, 150, 7]), rmse=np.full(6, 10.0))
    final.update(cv=np.array([0, 0.15, 0.16, 0.3, 0.31, np.nan]))
    assert precision.grades(view, 0.15, 0.3).iloc[0].tolist() == ["final", 0.16, 2, 2, 1, 1, 4]
    assert comparison.closeness(view, "direct").iloc[0].tolist() == ["final", 5, 0.15, 0.15, 2 / 3, 2 / 3]


def test_a_units_effect_is_its_weighted_surprise():
    domain, labels = np.array([0, 0, 0, 1, 1]), pd.DataFrame({"industry": ["a", "b"]})
    population = Population(pd.DataFrame(), np.ones(5), None, domain, domain, labels)
    sample = Sample(
        np.array([1, 3]), np.array([30.0, 40]), np.array([3.0, 1]), domain[[1, 3]], np.ones(2, bool)
    )
    ids = pd.DataFrame({"firm": list("vwxyz"), "site": list("12345")})
    units = influence.unit_effects(TargetData("y", population, sample), np.full(5, 10.0), ids)
    assert units[["unit", "domain"]].to_numpy().tolist() == [["w / 2", "a"], ["y / 4", "b"]]
    assert units[["effect", "effect_in_domain", "effect_overall"]].to_numpy().tolist() == [
        [40, 0.8, 0.4],
        [0, 0, 0],
    ]
    assert list(influence.stratum_means(TargetData("y", population, sample))) == [30, 30, 30, 40, 40]
    assert "Unit w / 2" in next(influence.items(units, "y")).finding.message


def test_revisions_match_domains_by_label(results):
    views, now = views_of(results), results.combined.estimates
    previous = now.assign(estimate=now["estimate"] / 1.25, county=None).iloc[::-1]
    previous["industry"] = previous["industry"].replace("A", "gone")
    revisions = Revisions.of(list(views.values()), previous, "round")
    change = revisions.differences["turnover", "total", "by_industry"]
    np.testing.assert_allclose(change.relative, [np.nan, *[0.25] * 5])
    assert change.dropped == 1
    assert "25.0%" in revisions.items()[0].finding.message
    assert not Revisions.of(list(views.values()), previous, "the next round").items()


def test_a_breakdown_that_changed_its_variables_is_not_compared(results):
    now = results.combined.estimates
    previous = now.replace({"breakdown": {"by_both": "by_industry", "by_industry": "other"}})
    revisions = Revisions.of(list(views_of(results).values()), previous, "round")
    assert np.isnan(revisions.differences["turnover", "total", "by_industry"].relative).all()
    assert revisions.differences["turnover", "total", "overall"].relative == [0]


def attention(html):
    return html[html.index("What needs attention") : html.index("</section>")]


def test_attention_names_what_is_wrong_with_the_gravest_first():
    results = made_up(regions=50)
    table = results.combined.estimates
    assert "No check of this round raised a warning" in attention(render(results, {}))
    table.loc[where(table, estimator="final", industry="A", breakdown="by_both"), "cv"] = 0.5
    table.loc[where(table, estimator="final", industry="B", breakdown="by_industry"), "estimate"] = np.nan
    results.fits["turnover", "greg"].findings.append(Finding("warning", "odd", "Something is odd."))
    failed = Disclosure(pd.DataFrame(), [Finding("error", "audit", "The audit failed.")])
    text = attention(render(results, {}, disclosure=failed))
    assert "above 30% for 50 of 307 estimates" in text and "no value for 2 of 614 estimates" in text
    assert "turnover \N{MIDDLE DOT} total \N{MIDDLE DOT} by_industry: B" in text
    assert text.index("The audit failed.") < text.index("turnover (greg): Something is odd.")
    assert "No check of this round" not in text


def test_a_warning_about_final_is_not_hidden_among_its_like(results):
    names = ["eblup", "ebp", "merf", "mquantile", "final"]
    results.combined.findings.extend(
        Finding("warning", "odd", f"{name} is odd.", "turnover") for name in names
    )
    text = attention(render(results, {}))
    assert "final is odd." in text and "4 more like this" in text


def test_a_table_that_loses_much_to_suppression_is_warned_of(results):
    counts = {"target": "turnover", "published": 1, "primary": 1, "secondary": 1, "withheld": 0}
    summary = pd.DataFrame(counts | {"breakdown": ["by_industry", "by_both"], "hidden_share": [0.05, 0.4]})
    text = attention(render(results, {}, disclosure=Disclosure(summary, [])))
    assert "by_both suppresses cells that hold 40.0%" in text and "by_industry suppresses" not in text


def test_a_noisy_bootstrap_is_warned_of(results):
    row = {"target": "turnover", "indicator": "total", "estimator": "final", "replicates": 8}
    errors = pd.DataFrame([row | {"median_relative_error": 0.25, "max_relative_error": 0.4}])
    noisy = replace(results, combined=replace(results.combined, tables={"monte_carlo": errors}))
    assert "With 8 replicates" in attention(render(noisy, {}))


def test_the_report_is_the_same_wherever_the_round_runs():
    here, there = (
        made_up(frame={"path": f"/{folder}/frame.csv"}, output=folder) for folder in ["here", "there"]
    )
    assert render(here, {"config": here.config.model_dump()}) == render(
        there, {"config": there.config.model_dump()}
    )


def test_an_unobserved_unit_that_dominates_its_domain_is_named(results):
    data, prediction = results.data["turnover"], results.fits["turnover", "final"].prediction
    assert "was not observed" not in render(results, {})
    prediction[[0, 1]] = 1e12  # The first is a respondent, and counts with its answer.
    units = unobserved.largest(data, prediction, results.linked.ids, 3)
    assert (units["unit"][0], list(units["suspect"])) == ("unit1", [True, False, False])
    assert units["overall"][0] == pytest.approx(1e12 / data.completed(prediction).sum())
    assert "Unit unit1 was not observed" in render(results, {})


def test_a_large_imputed_share_needs_attention(results):
    tables = results.data["turnover"].tables
    tables["imputation"] = pd.DataFrame({"reason": ["take_all_nonresponse"], "share": [0.15]})
    assert "of the direct total" not in render(results, {})
    tables["imputation"].loc[1] = ["take_none", 0.1]
    assert "make up 25.0% of the direct total" in render(results, {})


def test_the_response_rate_names_its_own_denominator(results):
    results.linked.selected.loc[:9, "status"] = INACTIVE
    assert "of 80 selected and not inactive" in render(results, {})


def test_open_queries_come_before_every_other_item(results):
    query = {"id": "unit4", "column": "turnover", "value": 9e6, "expected": 9e3, "effect": 0.5}
    results.combined.tables["queries"] = pd.DataFrame([query]).assign(target="", breakdown="", domain="")
    failed = Disclosure(pd.DataFrame(), [Finding("error", "audit", "The audit failed.")])
    first, second = warnings_of(report_page(results, {}, disclosure=failed))[:2]
    assert first.startswith("Open queries: 1") and second.startswith("The audit failed.")
