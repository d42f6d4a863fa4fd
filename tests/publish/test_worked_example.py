"""The table in the manual is what disclosure control makes of its firms."""

import re

import pytest

from tests.docs.pages import ROOT
from tests.publish.attack import bounds, equations
from tests.publish.rounds import published, units_of

BY_ROW = {"by_row": ["row"]}


def test_the_example_of_secondary_suppression():
    rows = re.findall(
        r"^\| (\w) \| ([\d, ]+) \| (\d+) \| (\w+) \|$", (ROOT / "docs/disclosure.md").read_text(), re.M
    )
    units = units_of({name: firms.split(",") for name, firms, _, _ in rows})
    table, record = published(units, BY_ROW)
    cells = record.cells[1:]
    assert list(zip(cells["value"], cells["status"], strict=True)) == [(int(row[2]), row[3]) for row in rows]
    assert cells["protection"].iloc[0] == pytest.approx(50, rel=0.002)
    inside = (units["row"] == "a").to_numpy(float)
    assert bounds(inside, equations(units, table, BY_ROW), units["y"].to_numpy()) == pytest.approx((0, 860))


def test_the_example_of_a_coarse_error():
    units = units_of({"a": [300, 100, 100, 100]}).assign(observed=[True, False, False, False], cv=0.032)
    assert set(published(units, BY_ROW)[0]["cv"]) == {0.07}
