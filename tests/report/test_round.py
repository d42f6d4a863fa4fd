"""The report and the public page of a real round, used in a browser as their readers would."""

import base64
import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest

from tests.report.browser import cells, choose, downloaded, figure, page_in, settle
from tests.report.rounds import where
from tests.report.survey import revised_round


@pytest.fixture(scope="module")
def round_(tmp_path_factory):
    return revised_round(tmp_path_factory.mktemp("round"))


@pytest.fixture
def report(browser, round_):
    with page_in(browser, round_.folder / "report.html") as page:
        yield page


@pytest.fixture
def public(browser, round_):
    with page_in(browser, round_.folder / "publish" / "quality.html") as page:
        yield page


def follow(page, text):
    page.locator("#summary .notices li", has_text=text).first.get_by_role("link").first.click()
    settle(page)
    return page.locator("figure:focus")


def test_each_item_says_what_to_do_and_leads_to_rows_on_screen(report):
    items = report.locator("#summary .notices li")
    assert items.count() >= 7
    for item in items.all():
        links = item.get_by_role("link").all()
        assert links and len(item.locator("small").first.inner_text().split(" See ")[0]) > 20
        links[0].click()
        settle(report)
        detail = report.locator(":focus")
        assert 0 <= detail.bounding_box()["y"] < 450, item.inner_text()
        assert not re.search("No rows|not understood", detail.inner_text()), item.inner_text()


def test_links_choose_the_view_and_filter_the_rows(report, round_):
    choose(report, "Estimator", "direct")
    table = follow(report, "grade C")
    published = round_.published()
    graded = published[where(published, target="turnover", indicator="total", breakdown="by_both", grade="C")]
    assert "Estimates by final" in table.inner_text()
    assert report.locator("#estimates-by-domain .scope").inner_text().endswith("Industry by region")
    assert sorted(row[:2] for row in cells(table)) == sorted(
        [f"{row.industry} {row.industry_label}", row.region] for row in graded.itertuples()
    )
    (unit,) = cells(follow(report, "it alone moves"))
    assert f"Unit {unit[0]} reported" in report.locator("#summary").inner_text()
    follow(report, "is revised by")
    assert report.locator("#revisions .scope").inner_text().startswith("wages")


def test_the_estimates_have_the_published_status_grade_and_error(report, round_):
    choose(report, "Breakdown", "Industry by region")
    shown = downloaded(figure(report, "Estimates by final")).rename(columns={"Region": "region"})
    published = round_.published()
    published = published[where(published, target="turnover", indicator="total", breakdown="by_both")]
    both = shown.astype({"industry": str}).merge(published, on=["industry", "region"])
    assert len(both) == len(published) and set(both["grade"].dropna()) == set("ABC")
    assert list(both["Status"].str.split(",").str[0]) == list(both["status"])
    assert list(both["Grade"].fillna("")) == list(both["grade"].fillna(""))
    raised = both["Published CV"].notna()
    assert raised.any()
    np.testing.assert_allclose(
        both.loc[raised, ["Published CV", "Published RMSE"]], both.loc[raised, ["cv", "rmse"]]
    )
    # What is left differs by rounding alone.
    rest = both[~raised & both["cv"].notna()]
    np.testing.assert_allclose(rest["CV"], rest["cv"], rtol=0.01)


def test_each_hidden_cell_is_listed_with_its_rule(report, round_):
    published = round_.published()
    for indicator in ["change", "total", "mean"]:
        choose(report, "Indicator", indicator)
        listed = downloaded(figure(report, "Hidden cells")).set_index("Domain")
        hidden = where(published, target="turnover", indicator=indicator, status="confidential")
        assert len(listed) == hidden.sum() and listed["Rule"].notna().all()
        assert (listed.loc["Islet", "Rule"] == "dominance (n=1, k=70)") == (indicator != "change")
        assert "confidential, secondary" in set(listed["Status"])


def test_a_change_is_a_percentage_and_no_revision(report, round_):
    now = round_.estimates
    change = now[
        where(now, target="turnover", indicator="change", breakdown="by_industry", estimator="final")
    ]
    change = change.set_index("industry")
    rows = {row[0][:2]: row for row in cells(figure(report, "Changes by final"))}
    assert rows["20"][1] == f"{change['estimate']['20']:.1%}" and change["estimate"]["20"] < -0.1
    assert {code: row[5] == "yes" for code, row in rows.items()} == {
        code: "significant" in flags for code, flags in change["flags"].items()
    }
    assert "since 2021-Q1" in report.locator("#summary").inner_text()
    revised = {
        (row[0], row[1]): row[4]
        for row in cells(figure(report.locator("#revisions"), "The whole population"))
    }
    assert revised["Net turnover", "total"] == "0.0%" and revised["wages", "total"] == "11.1%"
    choose(report, "Indicator", "change")
    shown = downloaded(figure(report, "Estimates by final")).astype({"industry": str}).set_index("industry")
    np.testing.assert_allclose(shown["CV"], change["cv"][shown.index])
    assert cells(figure(report, "Estimates by final"))[0][1].endswith("%")


def test_statistics_are_explained_and_an_unused_forest_is_left_out(report):
    assert "mean of the squares of z" in report.locator("#estimators-compared").inner_text()
    is_used = "forest: yes" in report.locator("#model-diagnostics").text_content()
    assert ("Leaf size" in report.locator("#model-diagnostics").inner_text()) == is_used


def colours(page):
    return dict(
        page.locator(".map [data-area]").evaluate_all("all => all.map(a => [a.dataset.area, a.classList[0]])")
    )


def test_both_pages_map_hidden_cells_as_hidden(report, public, round_):
    published = round_.published()
    rows = published[where(published, target="turnover", indicator="total", breakdown="by_region")].set_index(
        "region"
    )
    for page in [report, public]:
        for measure, column in {"Estimate": "estimate", "CV": "cv"}.items():
            choose(page, "Map of", measure)
            drawn = pd.Series(colours(page))
            assert (
                set(drawn.index[drawn == "withheld"])
                == set(rows.index[rows["status"] == "confidential"])
                != set()
            )
            shades = list(drawn[rows[column].dropna().sort_values().index])
            assert shades == sorted(set(shades)) and shades[0].startswith("rise")
    choose(report, "Indicator", "change")
    choose(report, "Mapped breakdown", "Industry by region")
    choose(public, "Figure", "Net turnover: Change on the period before")
    choose(public, "Table", "by industry and Region")
    for page in [report, public]:
        choose(page, "Map of", "Estimate")
        choose(page, "industry", "20 Chemicals")
        assert colours(page)["East"].startswith("fall") and colours(page)["Islet"] == "no-figure"
        choose(page, "industry", "10 Food")
        assert colours(page)["East"].startswith("rise") and colours(page)["Islet"] == "withheld"


def stored_numbers(html):
    for text in re.findall(r'<script type="application/json"[^>]*>(.*?)</script>', html):
        packed = json.loads(text)
        planes = np.frombuffer(zlib.decompress(base64.b64decode(packed["bytes"])), np.uint8)
        columns = planes.reshape(8, -1).T.copy().view("<f8").reshape(len(packed["names"]), -1)
        if "path" not in packed["names"]:
            yield from (own for place, own in enumerate(columns) if str(place) not in packed["levels"])


def test_the_public_page_holds_no_number_that_the_csv_file_lacks(round_):
    html = (round_.folder / "publish" / "quality.html").read_text(encoding="utf-8")
    numbers = pd.Series(np.concatenate(list(stored_numbers(html)))).dropna()
    published = round_.published()[["estimate", "cv"]].to_numpy().ravel()
    assert (
        len(numbers) > 100 and np.isclose(numbers.to_numpy()[:, None], published, 1e-12, 0).any(axis=1).all()
    )
    assert not re.search("primary|secondary|dominance", html)


def test_the_public_page_explains_itself_and_links_to_the_files(public, round_):
    text = public.locator("main").inner_text()
    assert all(words in text for words in ["[c], confidential", "95 cases", "Grade B", "Root mean squared"])
    links = public.locator("main a").evaluate_all("all => all.map(link => link.href)")
    files = {path.as_uri() for path in (round_.folder / "publish").iterdir() if path.name != "quality.html"}
    assert set(links) == files
