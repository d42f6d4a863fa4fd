import re

import pandas as pd

import smallwood
from smallwood.flags import FLAGS
from tests.docs.pages import ROOT, prose


def table_under(heading):
    section = prose(ROOT / "docs" / "output.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| (.+?) \| (.+) \|$", section, re.MULTILINE)[1:]


def test_the_flags_are_listed_with_their_meanings():
    assert table_under("Flags") == [(f"`{code}`", meaning) for code, meaning in FLAGS.items()]


def test_the_columns_are_those_of_an_estimates_table():
    frame = pd.DataFrame({"id": range(40), "region": ["north", "south"] * 20})
    survey = pd.DataFrame({"id": range(10), "y": range(10, 20)})
    config = {"targets": {"y": {}}, "breakdowns": {"by_region": ["region"]}, "estimators": ["direct"]}
    listed = [
        column
        for cell, _ in table_under("Columns of `estimates.parquet`")
        for column in re.findall(r"`(\w+)`", cell.replace("one for each breakdown variable", "`region`"))
    ]
    assert listed == list(smallwood.estimate(frame, survey, config).columns)
