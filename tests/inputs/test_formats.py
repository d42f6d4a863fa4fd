"""What workbooks, Parquet and the statistical packages' files hold besides plain values."""

import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from smallwood.cli import main
from smallwood.config import load_config, parse_config
from smallwood.config.inputs import File
from smallwood.inputs.formats.xlsx import as_shown
from smallwood.inputs.reading import read_table
from tests.inputs.rounds import (
    assert_same,
    from_files,
    from_tables,
    refusal,
    tables,
    write_config,
    write_tables,
)

WORKBOOK = {"path": "survey.xlsx"}


@pytest.fixture
def folder(tmp_path):
    write_tables(tmp_path)
    return tmp_path


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_a_result_are_refused_where_they_are_used(folder, engine):
    survey = pd.DataFrame({"id": [1, 14, 27], "turnover": [5, "=2*3", 7], "remark": "=1+1"})
    survey.to_excel(folder / "survey.xlsx", index=False, engine=engine, startrow=1, startcol=27)
    assert refusal(from_files, folder, survey=WORKBOOK).startswith(
        "survey.xlsx, column turnover: 1 row(s) hold a formula that has no calculated result. First rows: 4."
    )
    survey.assign(turnover=[5, 6, 7]).to_excel(folder / "survey.xlsx", index=False, engine=engine)
    assert list(from_files(folder, survey=WORKBOOK).answers["turnover"]) == [5, 6, 7]


def test_calculated_formulas_give_their_results(folder):
    with xlsxwriter.Workbook(folder / "survey.xlsx") as book:
        book.calc_on_load = False  # as a spreadsheet program saves it
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["id", 1, 14])
        sheet.write("B1", "turnover")
        sheet.write_formula("B2", "=2*3", None, 6)
        sheet.write_formula("B3", "=2-2", None, 0)
    assert list(from_files(folder, survey=WORKBOOK).answers["turnover"]) == [6, 0]


def test_a_hidden_sheet_is_read_only_by_name_and_check_names_the_sheet(folder, capsys):
    survey = tables()[1]
    with pd.ExcelWriter(folder / "survey.xlsx", engine="openpyxl") as book:
        survey.assign(turnover=1, region="NA").to_excel(book, sheet_name="Old", index=False)
        survey.to_excel(book, sheet_name="New", index=False)
        book.sheets["Old"].sheet_state = "hidden"
    assert_same(from_files(folder, survey=WORKBOOK), from_tables(*tables()))
    assert set(from_files(folder, survey={**WORKBOOK, "sheet": "Old"}).answers["turnover"]) == {1}
    main(["check", str(write_config(folder, survey=WORKBOOK))])
    said = capsys.readouterr().out
    assert "Read survey.xlsx: sheet `New`." in said
    assert "Read frame.csv: utf-8 text, split at ','." in said


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1.1, "00.00", "01.10"),
        (47.1, "0.00", "47.10"),
        (110, r"00\.00", "01.10"),
        (4711, '"G"00"."00', "G47.11"),
        (7, "000000", "000007"),
        (1234567, "000", "1234567"),
        (0, "0", "0"),
        (0.5, "0.00", "0.50"),
        (1234, "#,##0.00", "1234"),
        (47.11, "0.0", None),
        (47.1, "#,##0.00", None),
        (501, "[<=99999]00000;00000-0000", None),
    ],
)
def test_number_formats_spell_codes(value, number_format, shown):
    assert as_shown(float(value), number_format) == shown


def test_a_code_keeps_its_number_format_and_an_amount_its_digits(folder):
    frame = tables()[0].assign(nace=[1.1, 47.1, 47.11] * 40).astype({"id": int})
    frame.to_excel(folder / "frame.xlsx", index=False)
    book = openpyxl.load_workbook(folder / "frame.xlsx")

    def read(**formats):
        for column, number_format in formats.items():
            for cell in book.active[column]:
                cell.number_format = number_format
        book.save(folder / "frame.xlsx")
        return from_files(folder, frame={"path": "frame.xlsx"})

    linked = read(A="000000", B="00.00", E="0")
    assert list(linked.ids["id"][:2]) == ["000001", "000014"]
    assert list(linked.codes["nace"][:3]) == ["01.10", "47.10", "47.11"]
    assert list(linked.covariates["previous"]) == list(frame["previous"])
    assert "column nace: 40 row(s) hold a code" in refusal(read, B="0.0")


def test_a_size_class_that_became_a_date_is_refused(folder):
    frame = tables()[0]
    frame["size_class"] = frame["size_class"].astype(object).replace("1-9", date(2018, 1, 9))
    frame.to_excel(folder / "frame.xlsx", index=False)
    message = refusal(from_files, folder, frame={"path": "frame.xlsx"})
    assert "column size_class: 80 row(s) hold a code as a date" in message


def test_spss_missing_codes_are_statuses_and_no_amounts(folder):
    survey = pd.DataFrame({"id": [1, 14, 27, 40], "outcome": [1, 8, 9, 1], "turnover": [5, -9, -9, 7]})
    missing = {"outcome": [8, 9], "turnover": [-9]}
    pyreadstat.write_sav(survey, folder / "survey.sav", missing_ranges=missing)
    status = {"column": "outcome", "respondent": [1], "nonrespondent": [9], "inactive": [8]}
    linked = from_files(folder, survey={"path": "survey.sav", "status": status})
    assert list(linked.selected["status"]) == ["respondent", "inactive", "nonrespondent", "respondent"]
    np.testing.assert_array_equal(linked.answers["turnover"], [5, 0, np.nan, 7])


@pytest.mark.parametrize(("ending", "write"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_labelled_codes_are_categories_and_an_amount_with_one_label_is_not(folder, ending, write):
    frame = tables()[0].assign(form=[1, 2, 3] * 40)
    frame.loc[0, "previous"] = 0
    labels = {"form": {1: "Ltd", 2: "Plc", 3: "Other"}, "previous": {0: "None"}}
    write(frame, folder / f"frame.{ending}", variable_value_labels=labels)
    targets = {"turnover": {"covariates": ["previous", "form"]}}
    covariates = from_files(folder, frame={"path": f"frame.{ending}"}, targets=targets).covariates
    assert list(covariates["form"].cat.categories) == ["1", "2", "3"]
    assert list(covariates["previous"]) == list(frame["previous"])


def test_a_range_index_is_the_id(folder):
    frame = tables()[0].drop(columns="id").set_index(pd.RangeIndex(1, 1561, 13, name="id"))
    frame.to_parquet(folder / "frame.parquet")
    assert_same(from_files(folder, frame={"path": "frame.parquet"}), from_tables(*tables()))


@pytest.mark.parametrize("scale", [2, 10])
def test_decimals_are_codes(folder, scale):
    frame = tables()[0].assign(nace=["1.10", "47.10", "47.20"] * 40, region=["0", "1"] * 60)
    columns = {name: pa.array(column) for name, column in frame.items()}
    for name in ["id", "nace", "region"]:
        columns[name] = pa.array(map(Decimal, frame[name]), pa.decimal128(38, scale))
    pq.write_table(pa.table(columns), folder / "frame.parquet")
    linked = from_files(folder, frame={"path": "frame.parquet"})
    assert list(linked.ids["id"][:2]) == ["1", "14"]
    assert_same(linked, from_tables(frame, *tables()[1:]))


def test_a_partitioned_folder_keeps_the_spelling_of_its_keys(folder):
    frame, survey, tax = tables()
    frame["nace"] = ["01", "47", None] * 40
    frame.to_parquet(folder / "frame", partition_cols=["nace", "region"])
    (folder / "frame" / "_SUCCESS").touch()
    assert_same(from_files(folder, frame={"path": "frame"}), from_tables(frame, survey, tax))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "aliases"),
        ("a: &a [*a]", "aliases"),
        ("a: " + "[" * 600 + "]" * 600, "nested too deeply"),
    ],
    ids=["piled up", "circular", "deep"],
)
def test_endless_yaml_is_refused(tmp_path, text, cause):
    (tmp_path / "round.yaml").write_text(text)
    assert cause in refusal(load_config, tmp_path / "round.yaml")


def test_too_many_targets_or_covariates_are_refused():
    names = [f"x{number}" for number in range(501)]
    assert "501 covariates" in refusal(parse_config, {"targets": {"y": {"covariates": names}}})
    assert "201 targets" in refusal(parse_config, {"targets": dict.fromkeys(names[:201])})


def write_ods(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ["office", "table", "text"]
    )
    cells = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    body = f'<office:spreadsheet><table:table table:name="Data">{cells}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        document = (
            f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
        )
        archive.writestr("content.xml", document)


def test_open_document_formats_and_formulas(folder):
    def cell(text, value=None):
        kind = '"string"' if value is None else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{text}</text:p></table:table-cell>"

    formula = '<table:table-cell table:formula="of:=2*3"/>'
    rows = [[cell("nace"), cell("y")], [cell("01,10", 1.1), cell("5", 5.4)], [cell("47.1", 47.1), formula]]
    write_ods(folder / "table.ods", rows)
    raw = read_table(File(path=folder / "table.ods"), "table.ods")
    assert list(raw.text_of("nace")) == ["01.10", "47.1"]
    assert raw.data["y"][0] == 5.4
    assert [(it.column, it.rows) for it in raw.findings if it.code == "uncalculated_formula"] == [("y", (3,))]
