"""The page kit, in a browser."""

import numpy as np
import pandas as pd
import pytest

from smallwood.page import (
    Bars,
    Boxes,
    Column,
    Details,
    Dots,
    Lines,
    Page,
    PlainTable,
    Scatter,
    Section,
    Switch,
    Table,
    Text,
)
from tests.report.browser import cells, choose, downloaded, figure


def page_of(*blocks, **options):
    return Page("Title", [Section("Section", blocks)], **options).html()


def test_a_page_without_widgets_has_no_script_and_shows_its_figures_as_text():
    html = page_of(PlainTable("T", pd.DataFrame({"name": ["<b>"], "total": [1234567.8]})))
    assert "<script" not in html
    assert "1,234,568" in html and "&lt;b&gt;" in html


def test_columns_that_are_not_asked_for_stay_out_of_the_page():
    frame = pd.DataFrame({"x": [1.0], "y": [2.0], "name": ["unit-4711"]})
    assert "unit-4711" not in page_of(Table("T", frame, ["x"]), Scatter("S", frame, "x", "y"))


def test_the_policy_blocks_loading_and_foreign_scripts(browser, tmp_path):
    (tmp_path / "local.js").write_text("window.ran = true")
    added = "<script src='local.js'></script><script>window.ran = true</script></body>"
    (tmp_path / "page.html").write_text(page_of(Switch("k", {"a": []})).replace("</body>", added), "utf-8")
    with browser.new_page() as page:
        page.goto((tmp_path / "page.html").as_uri())
        assert page.evaluate("window.ran") is None
        assert page.locator("select").count() == 1


@pytest.mark.parametrize("format", ["number", "count", "percent"])
def test_python_and_the_browser_format_alike(show, format):
    rng = np.random.default_rng(0)
    values = [0, 1, 0.5, 2.5, 1000, np.nan, np.inf, -np.inf, *rng.normal(size=12) * 10.0 ** np.arange(-3, 9)]
    frame, columns = pd.DataFrame({"x": values}), [Column("x", format=format)]
    page = show(page_of(Table("Drawn", frame, columns), PlainTable("Plain", frame, columns)))
    assert cells(figure(page, "Drawn")) == cells(figure(page, "Plain"))


def test_sorting_filtering_and_paging(show):
    frame = pd.DataFrame({"code": [f"d{k}" for k in range(50)], "cv": np.arange(50) / 100})
    frame.loc[3, "cv"] = np.nan
    table = figure(show(page_of(Table("T", frame, ["code", Column("cv", format="percent")]))), "T")
    assert len(cells(table)) == 20
    table.get_by_role("button", name="CV", exact=True).click()
    assert cells(table)[0] == ["d49", "49.0%"]
    table.get_by_role("button", name="CV", exact=True).click()
    assert list(downloaded(table)["Code"].iloc[[0, -1]]) == ["d0", "d3"]
    table.get_by_role("button", name="Code").click()
    table.get_by_role("button", name="Next").click()
    assert cells(table)[0][0] == "d20"
    for query, expected in {">47": 2, ">=47%": 3, "<=7": 7, ">7": 42, "7": 1}.items():
        table.get_by_label("Filter CV").fill(query)
        assert len(downloaded(table)) == expected, query
    table.get_by_label("Filter CV").fill(">45")
    table.get_by_label("Filter Code").fill("D48")
    assert cells(table) == [["d48", "48.0%"]]


def test_a_download_has_figures_in_full_and_no_formulas(show):
    labels = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", 'a "b", c\nd', "Pärnu 北", None]
    frame = pd.DataFrame(
        {"=name": labels, "value": [-1 / 3, 1e-300, 1234567890123.456, np.nan, 0, 1, 2, 3, 4]}
    )
    read = downloaded(figure(show(page_of(Table("T", frame))), "T"))
    assert list(read) == ["'=name", "Value"]
    assert list(read["'=name"][:8]) == [f"'{label}" for label in labels[:6]] + labels[6:8]
    np.testing.assert_array_equal(read["Value"], frame["value"])


def test_box_plots_hold_numpys_quantiles(show):
    frame = pd.DataFrame({"group": "a", "value": [*range(101), np.nan, np.inf]})
    read = downloaded(figure(show(page_of(Boxes("B", frame, "value", "group"))), "B"))
    assert read.iloc[0].tolist() == ["a", 101, 5, 25, 50, 75, 95]


def test_points_lie_where_the_axis_says(show):
    frame = pd.DataFrame({"value": [10.0, 1000.0, 100_000.0], "name": list("abc")})
    page = show(page_of(Dots("D", frame, Column("value", log=True), "name")))
    ticks = dict(
        page.locator("text.tick").evaluate_all("all => all.map(t => [t.textContent, t.getAttribute('x')])")
    )
    dots = page.locator("circle").evaluate_all("all => all.map(dot => dot.getAttribute('cx'))")
    assert dots == [ticks["10"], ticks["1,000"], ticks["100K"]]


def test_charts_draw_awkward_values_inside_their_frame(show):
    awkward = [[], [np.nan], [0.0], [5.0, 5.0], [0.0, 1e-12], [-1e9, 0, 3, 1e12], [-8.0, -2.0], [1.0, np.inf]]
    charts = [
        chart(
            f"{chart.__name__} {values}",
            pd.DataFrame({"x": values, "y": values}, dtype=float),
            Column("x", log=log),
            "y",
        )
        for values in awkward
        for chart in [Scatter, Lines, Bars, Dots]
        for log in [False, True]
    ]
    page = show(page_of(*charts, Boxes("Empty", pd.DataFrame({"x": [], "y": []}), "x", "y")))
    assert page.locator(".empty").count() == 2 * 8 + 1
    outside = """all => all.filter(mark => {
        const box = mark.getBBox(), frame = mark.ownerSVGElement.viewBox.baseVal;
        return !(box.x >= 0 && box.x + box.width <= frame.width && box.y >= 0 && box.y <= frame.height);
    }).length"""
    assert page.locator(".points, .dot, .bar").evaluate_all(outside) == 0


def test_a_folded_chart_is_drawn_when_it_is_opened(show):
    page = show(page_of(Details("More", [Scatter("S", pd.DataFrame({"x": [1], "y": [2]}), "x", "y")])))
    page.get_by_text("More").click()
    page.wait_for_selector("svg .points", state="attached")
    assert page.locator("svg").bounding_box()["width"] > 500


def test_switches_move_together_and_fall_back_to_their_first_option(show):
    def inner(name, *options):
        return [Switch("inner", {option: [Text(f"{name} {option}")] for option in options})]

    first = Switch("outer", {"a": inner("a", "x", "y"), "b": inner("b", "z")})
    page = show(page_of(first, *inner("other", "x", "y"), toolbar=["outer"]))
    choose(page, "Inner", "y")
    assert page.locator("section p").all_inner_texts() == ["a y", "other y"]
    choose(page, "Outer", "b")
    assert page.locator("section p").all_inner_texts() == ["b z", "other y"]


def test_a_table_of_moderate_length_is_printed_whole(show):
    page = show(page_of(Table("T", pd.DataFrame({"x": range(60)}))))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(cells(figure(page, "T"))) == 60
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(cells(figure(page, "T"))) == 20


def test_a_line_has_a_band_and_may_run_over_periods(show):
    frame = pd.DataFrame({"period": ["2020-Q4", "2021-Q1", "2021-Q2"], "y": [10.0, 20, 30]})
    frame = frame.assign(lower=[0.0, 15, 25], upper=[15.0, 25, 40])
    page = show(page_of(Lines("L", frame, "period", "y", bounds=("lower", "upper"))))
    ticks = dict(
        page.locator("text.tick").evaluate_all("all => all.map(t => [t.textContent, t.getBBox().y])")
    )
    assert list(ticks)[-3:] == list(frame["period"])
    height = page.locator(".band").evaluate("band => band.getBBox().height")
    assert height == pytest.approx(ticks["0"] - ticks["40"], abs=0.2)
