"""Filters, and what a table keeps while the reader moves about, in a browser."""

import numpy as np
import pandas as pd

from smallwood.page import Column, Details, Link, Notice, Notices, Page, Section, Switch, Table, Text
from tests.report.browser import cells, choose, downloaded, figure, settle

FIGURES = pd.DataFrame(
    {
        "name": ["a", "ab", "c", "d", ">250", None],
        "cv": [0.02, 0.025, 0.03004, 0.25, -0.05, np.nan],
        "total": [0.125, 2500, 1.1e6, 15e6, 2.5e8, np.nan],
    }
)
FILTERS = {
    "CV": {
        ">2,5": [2, 3],
        ">=2.5%": [1, 2, 3],
        "≥ 2,5 %": [1, 2, 3],
        ">3": [3],  # 3.004% is shown as 3.0%.
        "3": [2],
        "2-3": [0, 1, 2],
        "3 to 2": [0, 1, 2],
        "2,5..25": [1, 2, 3],
        "-6--4": [4],
        ">2 and <25": [1, 2],
        "<>25": [0, 1, 2, 4],
        "blank": [5],
        "\N{EN DASH}": [5],
        "not blank": [0, 1, 2, 3, 4],
    },
    "Total": {
        ">100M": [4],
        "1,1m": [2],
        "2,500": [1],
        "2 500": [1],
        "0,125": [0],
        "1.100.000": [2],
        "2.500,0": [1],
        "10-20M": [3],
        "500-2M": [1, 2],
        "2k to 2 million": [1, 2],
        "<1e-0": [0],
    },
    "Name": {"A": [0, 1], "=a": [0], "!=a": [1, 2, 3, 4, 5], ">250": [4], "blank": [5]},
}
UNCLEAR = {"CV": ["what", ">", "1,2,3", "2-", ">2x", "!3"], "Total": [">5%"], "Name": [">3"]}


def test_filters_read_what_people_type_or_say_that_they_cannot(show):
    columns = [Column("row"), Column("name"), Column("cv", format="percent"), Column("total")]
    page = show(Page("T", [Section("S", [Table("T", FIGURES.reset_index(names="row"), columns)])]).html())
    table = figure(page, "T")
    table.get_by_role("button", name="Filter").click()
    for heading, queries in FILTERS.items():
        box = table.get_by_label(f"Filter {heading}")
        for query, rows in queries.items():
            box.fill(query)
            assert [int(row[0]) for row in cells(table)] == rows, query
        for query in UNCLEAR[heading]:
            box.fill(query)
            assert "is not understood" in table.inner_text() and len(cells(table)) == 6, query
        table.get_by_role("button", name="Clear filters").click()
    table.get_by_label("Filter Total").fill(">2,500")
    assert "Total above 2,500." in table.inner_text()


def long_page():
    frame = pd.DataFrame({"code": [f"d{k}" for k in range(200)], "x": np.arange(200.0)})
    wide = frame.assign(**{f"column_{k}": 1e9 for k in range(20)})
    link = Link("Second", {"view": "b"}, "Folded", {"Code": "=d7"})
    views = {name: [Table("Main", frame.assign(x=frame["x"] + k))] for k, name in enumerate("ab")}
    folded = {name: [Text(name), Details("More", [Table("Folded", frame)])] for name in "ab"}
    sections = [
        Section("First", [Notices([Notice("warning", "Odd.", link=link)]), Switch("view", views)]),
        Section("Second", [Switch("view", folded), Table("Wide", wide)]),
        Section("Last", [Text("Filler.")] * 40),
    ]
    return Page("T", sections, toolbar=["view"]).html()


def test_filter_sort_and_place_outlast_a_switch_a_reload_and_a_link(show):
    page = show(long_page())
    table = figure(page, "Main")
    table.get_by_label("Filter X").fill("<150")
    table.get_by_role("button", name="X", exact=True).click()
    table.get_by_role("button", name="Next").click()
    assert cells(table)[0] == ["d129", "129.0"]
    page.evaluate("scrollTo(0, 300)")
    choose(page, "View", "b")
    assert cells(table)[0] == ["d128", "129.0"]
    page.reload()
    settle(page)
    assert cells(table)[0] == ["d128", "129.0"] and page.evaluate("scrollY") == 300
    page.get_by_role("link", name="Last").click()
    settle(page)
    assert cells(table)[0] == ["d128", "129.0"] and page.locator("#last").bounding_box()["y"] < 100
    # The address alone holds it all, so it can be sent to a colleague.
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    settle(page)
    assert cells(table)[0] == ["d128", "129.0"] and page.locator("#last").bounding_box()["y"] < 100


def test_a_link_chooses_the_view_opens_the_fold_and_filters_the_row(show):
    page = show(long_page())
    page.get_by_text("More").click()
    figure(page, "Folded").get_by_label("Filter X").fill(">100")
    page.get_by_text("More").click()
    page.get_by_role("link", name="See Second").click()
    settle(page)
    assert page.locator("#second .scope").inner_text() == "b"
    assert cells(figure(page, "Folded")) == [["d7", "7.000"]]
    assert 0 < figure(page, "Folded").bounding_box()["y"] < 100
    page.go_back()
    page.wait_for_selector("#second .scope:text-is('a')")


def test_paging_keeps_the_focus_to_the_last_page(show):
    page = show(long_page())
    figure(page, "Main").get_by_role("button", name="Next").focus()
    for _ in range(12):
        page.keyboard.press("Enter")
    assert cells(figure(page, "Main"))[-1][0] == "d199"
    assert page.evaluate("document.activeElement.textContent") == "Next"


def test_headings_and_names_stay_in_view(show):
    page = show(long_page())
    on_top = """cell => {
        const box = cell.getBoundingClientRect();
        return cell.contains(document.elementFromPoint(box.x + 5, box.y + box.height / 2));
    }"""
    for title in ["Main", "Wide"]:
        table = figure(page, title)
        table.get_by_label("Rows", exact=True).select_option("100")
        table.evaluate("table => { table.scrollIntoView(); scrollBy(0, 300); }")
        table.locator(".scroll").evaluate("frame => frame.scrollTo(900, 200)")
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert table.locator("th").first.evaluate(on_top)
        assert table.locator("tbody tr").nth(25).locator("td").first.evaluate(on_top)


def test_errors_follow_their_values_and_are_downloaded_apart(show):
    frame = pd.DataFrame({"x": [0.9, 0.95], "e": [0.0123, 0], "remark": ["Too low", ""]})
    column = Column("x", format="percent", error="e", mark="remark")
    table = figure(show(Page("T", [Section("S", [Table("T", frame, [column])])]).html()), "T")
    assert cells(table) == [["90.0% ± 1.2"], ["95.0%"]]
    assert table.locator("mark").all_inner_texts() == ["90.0%"]
    assert downloaded(table).iloc[0].tolist() == [0.9, 0.0123, "Too low"]
