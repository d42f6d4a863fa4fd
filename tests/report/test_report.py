"""The whole report, in a browser."""

import numpy as np
import pandas as pd
import pytest

from smallwood.api import estimate_linked
from smallwood.config import parse_config
from smallwood.findings import Finding
from smallwood.inputs import read_inputs
from smallwood.report import render
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from tests.report.browser import cells, choose, downloaded, figure
from tests.report.rounds import made_up, where

MARKUP = ["<script>alert(1)</script>", "</script><img src=x>", "</template>'\"><!--", "{{ 1 + 1 }}", "=1+1"]
HEADINGS = {"estimate": "Estimate", "lower": "95% lower", "upper": "95% upper", "rmse": "RMSE", "cv": "CV"}


def test_each_choice_downloads_the_rounds_own_figures(show):
    results = made_up(targets=["turnover", "wages"])
    table = results.combined.estimates
    # A mean that is not the total over the count must be shown as it is.
    table.loc[where(table, target="wages", indicator="mean"), "upper"] *= 1.001
    table.loc[where(table, industry="A", region="R0"), list(HEADINGS)] = 0.0
    page = show(render(results, {}))
    choose(page, "Breakdown", "by_both")
    for target, indicator, estimator in [
        ("turnover", "total", "final"),
        ("turnover", "mean", "greg"),
        ("wages", "mean", "direct"),
    ]:
        for label, option in {"Target": target, "Indicator": indicator, "Estimator": estimator}.items():
            choose(page, label, option)
        read = downloaded(figure(page, f"Estimates by {estimator}"))
        rows = table[
            where(table, target=target, indicator=indicator, breakdown="by_both", estimator=estimator)
        ]
        both = read.merge(rows, on=["industry", "region"])
        assert len(both) == 30
        np.testing.assert_allclose(both[list(HEADINGS.values())], both[list(HEADINGS)], rtol=1e-11)


def test_gains_and_revisions_by_domain(show):
    results = made_up()
    now = results.combined.estimates
    page = show(render(results, {}, previous=now.assign(estimate=now["estimate"] / 2)))
    own = now[where(now, indicator="total", breakdown="by_industry")]
    rmse = own.pivot(index="industry", columns="estimator", values="rmse")
    gains = downloaded(figure(page, "Gain of final by domain")).sort_values("industry")
    np.testing.assert_allclose(gains["Gain"], (rmse["direct"] / rmse["final"]) ** 2)
    np.testing.assert_allclose(downloaded(figure(page, "Revisions by domain"))["Revision"], np.ones(6))


def test_labels_stay_text(show):
    results = made_up(targets=MARKUP[:3], industries=MARKUP, report={"title": MARKUP[0]})
    fit = results.fits[MARKUP[0], "final"]
    fit.parameters.update({"explanation": MARKUP, MARKUP[1]: MARKUP})
    fit.tables[MARKUP[1]] = pd.DataFrame({MARKUP[2]: MARKUP})
    fit.findings.append(Finding("warning", "odd", MARKUP[1]))
    page = show(render(results, {MARKUP[0]: MARKUP[1]}, results.combined.estimates))
    assert page.title() == page.locator("h1").inner_text() == MARKUP[0]
    assert page.locator(".callout li").all_inner_texts() == MARKUP
    choose(page, "Target", MARKUP[2])
    assert sorted(row[0] for row in cells(figure(page, "Estimates by final"))) == sorted(MARKUP)
    assert "'=1+1" in list(downloaded(figure(page, "Estimates by final"))["industry"])
    assert page.locator("img").count() == 0 and page.locator("script:not([type*=json])").count() == 1


def test_an_unknown_estimators_diagnostics_are_shown(show):
    results = made_up()
    fit = results.fits["turnover", "final"]
    fit.parameters.update(knots=[1, 2.5], tuning={"bandwidth": 0.25, "kernel": None}, loss=float("nan"))
    fit.tables["knot_weights"] = pd.DataFrame({"knot": [1, 2], "share": [0.25, 0.75], "kept": [True, False]})
    fit.tables["convergence"] = pd.DataFrame({"step": [1], "deviance": [3.5]})
    page = show(render(results, {}))
    page.get_by_text("The fit's tables").click()
    assert cells(figure(page, "Knot weights")) == [["1", "25.0%", "yes"], ["2", "75.0%", "no"]]
    assert cells(figure(page, "Convergence")) == [["1", "3.500"]]
    assert "bandwidth: 0.2500" in page.locator("#model-diagnostics").inner_text()


@pytest.mark.parametrize("estimators", [["direct"], ["greg", "merf"], ["final"]])
def test_a_round_without_final_direct_or_errors(show, estimators):
    results = made_up(estimators=estimators, bootstrap={"replicates": 0})
    table = results.combined.estimates
    table[["rmse", "cv", "lower", "upper"]] = np.nan
    table.loc[table["industry"] == "A", "estimate"] = np.nan
    page = show(render(results, {}, previous=table.iloc[:0]))
    summary = page.locator("#summary").inner_text()
    assert ("nothing is published" in summary) == (estimators != ["final"])
    assert "without bootstrap replicates" in summary
    assert cells(figure(page, f"Estimates by {estimators[-1]}"))[-1][:3] == [
        "A",
        "\N{EN DASH}",
        "\N{EN DASH}",
    ]
    choose(page, "Breakdown", "overall")
    assert "NaN" not in page.locator("body").inner_text()


def test_the_document_does_not_grow_with_the_domains(show):
    page = show(render(made_up(industries=[str(k) for k in range(100)], regions=50), {}))
    few = page.locator("*").count()
    choose(page, "Breakdown", "by_both")
    assert "of 5,000" in figure(page, "Estimates by final").inner_text()
    assert page.locator("*").count() < 1.1 * few


@pytest.fixture(scope="module")
def real_report():
    rng = np.random.default_rng(1)
    size = rng.lognormal(10, 1, 600)
    frame = pd.DataFrame({"id": range(600), "industry": np.repeat([*MARKUP, "x" * 80], 100), "size": size})
    survey = pd.DataFrame({"id": range(600), "y": size * rng.lognormal(0, 0.3, 600)}).iloc[::4]
    survey.iloc[::15, 1] = np.nan
    register = pd.DataFrame({"id": range(20, 610), "form": rng.choice(["ltd", "sole"], 590)})
    config = parse_config(
        {
            "registers": {"tax": {}},
            "design": {"strata": ["industry"]},
            "targets": {"y": {"covariates": ["size", "form"]}},
            "breakdowns": {"by_industry": ["industry"]},
            "bootstrap": {"replicates": 4},
        }
    )
    linked = link(validate(read_inputs(config, frame, survey, {"tax": register}), config), config)
    return render(estimate_linked(linked, config), {"inputs": [{"name": "frame", "sha256": "0a" * 32}]})


def test_a_real_round_shows_each_stages_diagnostics(show, real_report):
    page = show(real_report)
    for estimator in ["direct", "greg", "rfre", "eblup", "ebp", "merf"]:
        choose(page, "Estimator", estimator, within="#model-diagnostics")
    charts = page.locator("svg").evaluate_all("all => all.map(chart => chart.ariaLabel)")
    expected = {"Convergence", "Variable importance", "The largest domain effects", "form"}
    assert expected | {"Link rate by size", "Response rate by stratum"} <= set(charts)
    assert len(cells(figure(page, "Monte Carlo error of the RMSE"))) > 0
    assert page.locator(".callout li").count() > 0


def test_nothing_overflows_a_phone_or_paper(show, real_report):
    page = show(real_report, width=380)
    page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
