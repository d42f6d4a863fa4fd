"""Classifications: the units' codes are found in them, and each level and aggregate gets its figures."""

import numpy as np
import pandas as pd
import pytest

import smallwood
from smallwood.survey.classifications import code_labels
from tests.inputs.rounds import from_tables, refusal, tables

TREE = """code,level,parent,label
A,section,,Farming
01,division,A,Crops
01.1,group,01,Annual crops
01.11,class,01.1,Cereals
B,section,,Mining
06,division,B,Oil and gas
06.2,group,06,Gas
06.20,class,06.2,Gas
G,section,,Trade
47,division,G,Retail
47.1,group,47,General stores
47.11,class,47.1,Supermarkets
47.19,class,47.1,Department stores
J,section,,Information
62,division,J,Programming
62.0,group,62,Programming
"""
CLASSES = ["01.11", "06.20", "47.11", "47.19"]


@pytest.fixture
def linked(tmp_path):
    def with_codes(codes, tree=TREE, settings=None, **classification):
        (tmp_path / "nace.csv").write_text(tree)
        frame, survey, tax = tables()
        frame["nace"] = np.resize(np.array(codes, dtype=object), len(frame))
        nace = {"path": tmp_path / "nace.csv", **classification}
        return from_tables(frame, survey, tax, classifications={"nace": nace}, **(settings or {}))

    return with_codes


@pytest.mark.parametrize(
    "spellings",
    [
        CLASSES,
        ["0111", "0620", "4711", "4719"],
        [111, 620, 4711, 4719],
        [1.11, 6.2, 47.11, 47.19],
        ["01-11", "06 20", "4711", "47.19"],
    ],
)
def test_codes_are_found_however_they_are_spelt(linked, spellings):
    codes = linked(spellings).codes
    assert list(codes["nace"][:4]) == CLASSES
    assert list(codes["nace::section"][:4]) == ["A", "B", "G", "G"]


@pytest.mark.parametrize(
    ("codes", "settings", "cause"),
    [
        ([*CLASSES, "47.12"], {}, "lacks 1 of the units' codes: 47.12"),
        ([111, 620, 4711, 4712], {}, "lacks 1 of the units' codes: 4712"),
        (["47.11", "11.1"], {}, "lacks 1 of the units' codes: 11.1"),
        ([620, 4711], {}, "620 (62.0 or 06.20)"),
        (["01", "47"], {"levels": ["class"]}, "do not go down to the level `class`"),
        (CLASSES, {"levels": ["divison"]}, "Did you mean `division`?"),
        (CLASSES, {"levels": ["class", "section"]}, "from the top down"),
        (CLASSES, {"aggregates": {"X": ["B", "Z"]}}, "codes of the aggregate `X`: Z"),
        (CLASSES, {"aggregates": {"B": ["B", "G"]}}, "is named like one of its codes"),
        (["01", "47"], {"aggregates": {"X": ["47.11"]}}, "takes only a part of 47"),
        (CLASSES, {"tree": TREE + "47,division,J,Retail\n"}, "several rows that differ: 47"),
        (CLASSES, {"tree": TREE + "48,division,H,Other\n"}, "no row of their own: H"),
        (CLASSES, {"tree": TREE + "X,group,Y,\nY,group,X,\n"}, "circle: X, Y"),
        (CLASSES, {"headers": {"label": "name"}}, "column name: There is no such column"),
    ],
)
def test_faults_are_named(linked, codes, settings, cause):
    message = refusal(linked, codes, **settings)
    assert message.startswith("nace.csv")
    assert cause in message


def test_units_with_a_coarse_code_or_none_keep_a_domain_at_each_level(linked):
    found = linked(["01.11", "47", "62.0", None])
    assert list(found.codes["nace::division"][:4]) == ["01", "47", "62", "(missing)"]
    assert list(found.codes["nace::class"][:4]) == ["01.11", "47 (unspecified)", "62.0", "(missing)"]
    assert code_labels(found)["nace"]["47 (unspecified)"] == "Retail, not further specified"


def test_a_list_of_labels_is_one_level(linked):
    found = linked(["n", "S"], "Code;Name\nN;North\nS;South\n", headers={"label": "name"})
    assert [name for name in found.codes if name.startswith("nace")] == ["nace"]
    assert code_labels(found)["nace"] == {"N": "North", "S": "South"}


def test_each_level_crossing_and_aggregate_equals_a_breakdown_made_by_hand(tmp_path):
    (tmp_path / "nace.csv").write_text(TREE)
    frame, survey, _ = tables()
    frame = frame.drop(columns="nace")
    frame["activity"] = np.repeat(["0111", "0620", "4711", "4719"], 30)
    frame["section"] = np.repeat(["A", "B", "G", "G"], 30)
    frame["mixed"] = np.repeat(["(not MIX)", "MIX", "MIX", "(not MIX)"], 30)
    nace = {"path": tmp_path / "nace.csv", "column": "activity", "aggregates": {"MIX": ["B", "4711"]}}
    by_hand = {"a": ["section"], "b": ["section", "region"], "c": ["mixed"], "d": ["mixed", "region"]}
    config = {
        "classifications": {"nace": nace | {"levels": ["section", "division"]}},
        "design": {"strata": ["size_class"]},
        "targets": {"turnover": {"covariates": ["previous", "nace:section"], "indicators": ["total"]}},
        "breakdowns": {"x": ["nace"], "y": ["nace", "region"], **by_hand},
        "estimators": ["direct"],
    }
    table = smallwood.estimate(frame, survey, config).set_index("breakdown")
    parts = ["section", "division", "MIX"]
    assert list(table.index.unique()[1:7]) == [f"{name}:{part}" for name in "xy" for part in parts]
    assert list(table.loc["x:division", "nace"]) == ["01", "06", "47"]
    figures = ["estimate", "rmse", "n_population"]
    for name, own in {"x:section": "a", "y:section": "b", "x:MIX": "c", "y:MIX": "d"}.items():
        found = table.loc[name].set_index(["nace", "region"])[figures].sort_index()
        expected = table.loc[own].set_index([by_hand[own][0], "region"])[figures].sort_index()
        pd.testing.assert_frame_equal(found, expected, check_names=False)
