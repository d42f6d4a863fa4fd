"""The public files of a round with a classification: labels, rounding, the workbook's tree, and SDMX."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pysdmx.io import read_sdmx

from smallwood.api import estimate_linked
from smallwood.cli import main
from smallwood.config import load_config, parse_config
from smallwood.config.publish import Sdmx
from smallwood.errors import InputError
from smallwood.inputs import read_inputs
from smallwood.publish.files import data_files
from smallwood.publish.prepare import prepare
from smallwood.publish.rounding import rounded
from smallwood.publish.sdmx import sdmx_files
from smallwood.publish.sdmx.ids import CODE, code_ids, component_id
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from tests.inputs.rounds import write_config, write_tables
from tests.inputs.test_classifications import TREE
from tests.publish.rounds import results_of, units_of


@pytest.fixture(scope="module")
def census(tmp_path_factory):
    """All units answer, so each total is known. Mining has one unit in the north."""
    path = tmp_path_factory.mktemp("classified") / "nace.csv"
    path.write_text(TREE.replace("Cereals", "Blé d'hiver & <autres>"))
    units = pd.DataFrame({"id": range(100), "nace": ["0111", "0620", "4711", "4719", "620"] * 20})
    units["région"] = np.where(units["id"] < 50, "North East", "Süd")
    units.loc[(units["nace"] == "0620") & (units["id"] > 1), "région"] = "Süd"
    units["y"] = 1000.0 + units["id"]
    aggregates = {"B-G": {"codes": ["B", "G"], "label": "Mining and trade"}, "FOOD": ["01", "47.11"]}
    config = parse_config(
        {
            "round": "2018q1",
            "classifications": {"nace": {"path": path, "aggregates": aggregates}},
            "targets": {"y": {}},
            "breakdowns": {"by_nace": ["nace"], "by_region": ["région"], "both": ["nace", "région"]},
            "estimators": ["final"],
            "bootstrap": {"replicates": 0},
            "publish": {"titles": {"y": "Turnover", "nace": "Industry"}, "sdmx": {"ref_area": "EE"}},
        }
    )
    linked = link(validate(read_inputs(config, units.drop(columns="y"), units[["id", "y"]]), config), config)
    publication, _ = prepare(estimate_linked(linked, config))
    return units, publication, data_files(publication)


def table_in(content):
    return pd.read_csv(io.BytesIO(content), dtype="str", keep_default_na=False)


def test_the_csv_has_labels_and_the_aggregates_without_their_rest(census):
    units, _, files = census
    table = table_in(files["estimates.csv"]).query("indicator == 'total' and région == ''").set_index("nace")
    assert list(table.loc["47.11", ["target_label", "breakdown", "nace_label"]]) == [
        "Turnover",
        "by_nace:class",
        "Supermarkets",
    ]
    assert int(table.loc["FOOD", "estimate"]) == units["y"][units["nace"].isin(["0111", "4711"])].sum()
    assert not any(b"(not " in files[name] for name in ["estimates.csv", "estimates.sdmx.csv"])


def test_an_aggregate_does_not_give_a_hidden_part_away(census):
    table = table_in(census[2]["estimates.csv"]).query("indicator == 'total' and région == 'North East'")
    status = table.drop_duplicates("nace").set_index("nace")["status"]
    assert status["B"] == "confidential"
    assert "confidential" in (status["B-G"], status["G"])


def test_the_workbook_has_one_indented_table_for_the_hierarchy(census):
    book = openpyxl.load_workbook(io.BytesIO(census[2]["estimates.xlsx"]))
    assert book.sheetnames == ["Notes", "1 y by_nace", "2 y by_region", "3 y both"]
    sheet = book["1 y by_nace"]
    assert sheet["A1"].value == "Table 1. Turnover by Industry"
    rows = [(code.value or "", label.alignment.indent) for code, label, *_ in sheet.iter_rows(min_row=6)]
    codes = [line.split(",")[0] for line in TREE.splitlines()[1:]]
    assert [code for code, _ in rows] == ["", *codes, "B-G", "FOOD"]
    assert [indent for _, indent in rows[:6]] == [0, 1, 2, 3, 4, 1]
    crossed = [row[1:3] for row in list(book["3 y both"].values)[5:10]]
    assert crossed == [
        ("All", "All"),
        ("All", "North East"),
        ("All", "Süd"),
        ("Farming", "All"),
        ("Farming", "North East"),
    ]


def test_sdmx_data_follow_their_structure(census):
    units, _, files = census
    data = table_in(files["estimates.sdmx.csv"])
    message = read_sdmx(io.BytesIO(files["structure.xml"]))
    (structure,) = message.get_data_structure_definitions()
    key = [component.id for component in structure.components.dimensions]
    assert key == ["FREQ", "REF_AREA", "TARGET", "INDICATOR", "NACE", "REGION", "TIME_PERIOD"]
    assert not data.duplicated(key).any()
    for component in structure.components:
        if component.enumeration:
            assert set(data[component.id]) - {""} <= {code.id for code in component.enumeration}
    assert structure.components["NACE"].enumeration["01_11"].name == "Blé d'hiver & <autres>"
    (hierarchy,) = message.get_hierarchies()
    assert "G.47.47_1.47_11" in hierarchy
    value = data.set_index(key)["OBS_VALUE"]["Q", "EE", "y", "total", "47_1", "_T", "2018-Q1"]
    assert int(value) == units["y"][units["nace"].str.startswith("471")].sum()


MAPPING = {
    "ref_area": "EE",
    "names": {"nace": "ACTIVITY", "target": "INDICATOR", "indicator": None, "région": None, "cv": None},
    "constants": {"SEASONAL_ADJUST": "N", "UNIT_MULT": "3"},
    "codes": {"target": {"y": "TOVT"}, "indicator": {"mean": None}, "nace": {"47.11": "G4711", "FOOD": None}},
}


def test_a_mapping_renames_selects_and_scales(census):
    units, publication, _ = census
    data = table_in(sdmx_files(replace(publication, sdmx=Sdmx(**MAPPING)))[0]).set_index("ACTIVITY")
    assert not {"REGION", "CV", "TARGET"} & set(data)
    assert data.index.is_unique
    assert "FOOD" not in data.index
    assert list(data.loc["G4711", ["INDICATOR", "SEASONAL_ADJUST", "UNIT_MULT"]]) == ["TOVT", "N", "3"]
    assert float(data.loc["_T", "OBS_VALUE"]) == units["y"].sum() / 1000


@pytest.fixture(scope="module")
def given(census):
    """A structure from elsewhere, whose code list has the sections and two classes."""
    listed = {"47.11": "G4711", "01.11": "A0111", **{code: code for code in "ABGJ"}}
    codes = {code: listed.get(code) for code in census[1].code_lists["code"]}
    mapping = MAPPING | {"agency": "OTHER", "dataflow": "RETAIL", "codes": MAPPING["codes"] | {"nace": codes}}
    return sdmx_files(replace(census[1], sdmx=Sdmx(**mapping)))[1].decode()


def mapped_to(structure, publication, **changes):
    settings = MAPPING | {"names": {"nace": "ACTIVITY", "target": "INDICATOR"}, "skip_unlisted": True}
    settings["codes"] = {"target": {"y": "TOVT"}, "indicator": {"mean": None}}
    return sdmx_files(replace(publication, sdmx=Sdmx(**settings | changes), sdmx_structure=structure))


def test_a_given_structure_decides_the_columns_and_the_spelling(census, given):
    data, structure = mapped_to(given, census[1])
    assert structure.decode() == given
    table = table_in(data)
    assert set(table["STRUCTURE_ID"]) == {"OTHER:RETAIL(1.0)"}
    assert list(table["ACTIVITY"]) == ["_T", "A", "B", "G", "J", "A0111", "G4711"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"skip_unlisted": False}, "ACTIVITY cannot hold 01, 06"),
        ({"constants": {}}, "needs SEASONAL_ADJUST"),
        ({"codes": {"target": {"y": "TOVT"}}}, "cannot tell total, mean apart"),
        ({"codes": {"indicator": {"mean": None}}}, "INDICATOR cannot hold y"),
        ({"names": {"nase": "ACTIVITY"}}, "Did you mean `nace`?"),
        (
            {"codes": {"target": {"y": "TOVT"}, "indicator": {"mean": None}, "nace": {"B": "A"}}},
            "several figures",
        ),
    ],
)
def test_data_that_depart_from_the_structure_are_refused(census, given, changes, cause):
    with pytest.raises(InputError, match=cause):
        mapped_to(given, census[1], **changes)


def test_a_table_of_several_periods(census):
    publication = census[1]
    first = publication.figures.query("indicator == 'total'").assign(period="2018-Q1", round="2018q1")
    second = first.assign(period="2018-Q2", round="2018q2")
    change = second.assign(indicator="change", estimate=second["estimate"] * 0 + 0.03)
    files = data_files(
        replace(publication, figures=pd.concat([first, second, change], ignore_index=True)), "s"
    )
    for name, column in {"s.csv": "period", "s.sdmx.csv": "TIME_PERIOD"}.items():
        assert set(table_in(files[name])[column]) == {"2018-Q1", "2018-Q2"}
    rows = list(openpyxl.load_workbook(io.BytesIO(files["s.xlsx"]))["2 y by_region"].values)
    at = rows[3].index("Change on the period before")
    assert [(*row[:2], row[at]) for row in rows[5:7]] == [("All", "2018-Q1", None), ("All", "2018-Q2", 0.03)]


@pytest.mark.parametrize(("settings", "period"), [({}, None), ({"time_period": "2018-W05"}, "2018-W05")])
def test_sdmx_needs_a_period(settings, period):
    results = results_of(units_of({"a": [5, 6, 7]}), {}, round="first", publish={"sdmx": settings})
    publication, record = prepare(results)
    assert publication.period == period
    assert ("structure.xml" in data_files(publication)) == bool(period)
    assert ("no_period" in [finding.code for finding in record.findings]) != bool(period)


def test_ids_are_valid_and_distinct():
    codes = ["47.11", "47 11", "47_11", "_T", "10+", "<10", ">10", "Αττική", "Κρήτη", "Sør", "Sær", "", "?"]
    ids = code_ids(codes)
    assert all(CODE.fullmatch(id_) for id_ in ids.values())
    assert len({"_T", *ids.values()}) == len(codes) + 1
    assert (ids["47_11"], ids["10+"], component_id("région")) == ("47_11", "10_PLUS", "REGION")


@pytest.mark.parametrize(
    ("before", "unit", "after"),
    [
        (
            [1234567.8, 45678.9, 0.03700001, 1145037.2, 1324098.4],
            None,
            [1235000, 46000, 0.0371, 1145000, 1325000],
        ),
        ([0.12345, 0.012, 0.0972, 0.1, 0.147], None, [0.123, 0.012, 0.0972, 0.1, 0.147]),
        ([123456789.25, 0, 0, 123456789.25, 123456789.25], None, [123456789, 0, 0, 123456789, 123456789]),
        ([-123456789.25, *[np.nan] * 4], None, [-123457000, *[np.nan] * 4]),
        ([1234567.8, 45678.9, 0.037, 1145037.2, 1324098.4], 10, [1234570, 45680, 0.037, 1145030, 1324100]),
    ],
)
def test_rounding(before, unit, after):
    numbers = ["estimate", "rmse", "cv", "lower", "upper"]
    figures = pd.DataFrame([before], columns=numbers, dtype=float).assign(target="y", indicator="total")
    result = rounded(figures, {("y", "total"): unit} if unit else {})
    np.testing.assert_array_equal(result[numbers].iloc[0], after)


def test_check_tries_the_mapping_on_the_given_file(tmp_path, given, capsys):
    write_tables(tmp_path)
    (tmp_path / "given.xml").write_text(given)
    sdmx = {"structure": {"path": "given.xml"}}
    config = write_config(tmp_path, period="2018-Q1", publish={"sdmx": sdmx})
    assert main(["check", str(config), "--set", "publish.sdmx.codes={indicator: {mean: null}}"]) == 2
    assert "the structure needs ACTIVITY" in capsys.readouterr().err
    assert load_config(config).input_files()["publish.sdmx.structure"] == str(tmp_path / "given.xml")
    (tmp_path / "given.xml").write_text("<html></html>")
    assert main(["check", str(config)]) == 2
    assert "no valid SDMX-ML" in capsys.readouterr().err
