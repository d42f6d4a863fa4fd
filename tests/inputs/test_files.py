"""Any spelling of the three files gives what the clean tables give, or a clear error."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from tests.inputs.rounds import assert_same, from_files, from_tables, refusal, tables, write_tables


@pytest.fixture(scope="module")
def clean():
    return from_tables(*tables())


def csv(**options):
    return lambda table, path: table.to_csv(path, index=False, **options)


def edited(edit, **options):
    return lambda table, path: path.write_text(edit(table.to_csv(index=False, **options)), newline="")


def grouped(thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return csv(sep=";", float_format=lambda value: f"{value:,.2f}".translate(marks))


def titled_workbook(table, path):
    with pd.ExcelWriter(path) as workbook:
        pd.DataFrame({"About": ["Exported in March"]}).to_excel(workbook, sheet_name="Notes", index=False)
        table.to_excel(workbook, sheet_name="Data", index=False, startrow=3, startcol=1)
        workbook.sheets["Data"].write(0, 0, "Business survey")


SPELLINGS = {
    "plain": ("csv", csv()),
    "tabs, gzipped": ("tsv.gz", csv(sep="\t")),
    "semicolons and decimal commas": ("csv", csv(sep=";", decimal=",")),
    "quoted decimal commas": ("csv", csv(decimal=",")),
    "1,234.50": ("csv", grouped(",", ".")),
    "1.234,50": ("csv", grouped(".", ",")),
    "1 234,50": ("csv", grouped("\xa0", ",")),
    "1'234.50": ("csv", grouped("'", ".")),
    "byte-order mark": ("csv", csv(encoding="utf-8-sig", quoting=1)),
    "windows": ("csv", csv(encoding="cp1252", lineterminator="\r\n")),
    "utf-16": ("txt", csv(encoding="utf-16", sep="\t")),
    "from R": ("csv", csv(na_rep="NA", quoting=2)),
    "title": ("csv", edited(lambda text: "Survey, 2018\n\n;;\n" + text, sep=";")),
    "empty rows": ("csv", edited(lambda text: text.replace("\n", "\n\n,\n  \n", 4) + "\n\n")),
    "headers": (
        "csv",
        lambda table, path: csv()(table.rename(columns=lambda name: f" {name.upper()} "), path),
    ),
    "padding": (
        "csv",
        edited(lambda text: text.replace("Bern", "Bern\0 ").replace("size_class", "Size Class")),
    ),
    "a cell of two lines": ("csv", lambda table, path: csv()(table.assign(address="Main St 1,\nBern"), path)),
    "shuffled": ("csv", lambda table, path: csv()(table.sample(frac=1, random_state=len(table)), path)),
    "parquet": ("parquet", lambda table, path: table.set_index("id").to_parquet(path)),
    "excel": ("xlsx", titled_workbook),
    "excel with numeric ids": (
        "xlsx",
        lambda table, path: table.astype({"id": int}).to_excel(path, index=False),
    ),
    "spss": ("sav", pyreadstat.write_sav),
    "stata": ("dta", pyreadstat.write_dta),
    "sas": ("xpt", pyreadstat.write_xport),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_give_the_same_tables(tmp_path, clean, spelling):
    ending, write = SPELLINGS[spelling]
    write_tables(tmp_path, ending, write)
    assert_same(from_files(tmp_path, ending), clean)


def test_the_clean_tables_keep_their_values(clean):
    frame, survey, tax = tables()
    assert list(clean.ids["id"]) == list(frame["id"])
    assert list(clean.codes["nace"]) == list(frame["nace"])
    assert list(clean.codes["region"]) == list(frame["region"])
    np.testing.assert_array_equal(clean.covariates["wages"], frame.merge(tax, how="left")["wages"])
    np.testing.assert_array_equal(clean.answers["turnover"], survey["turnover"])
    assert list(frame["id"][clean.selected["unit"]]) == list(survey["id"])


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_an_18_digit_id_keeps_its_digits(tmp_path, clean, ending):
    long = [table.assign(id=table["id"].astype(int) + 10**17) for table in tables()]
    write_tables(tmp_path, ending, csv() if ending == "csv" else pd.DataFrame.to_parquet, long)
    linked = from_files(tmp_path, ending)
    assert linked.ids["id"][0] == "100000000000000001"
    assert_same(linked, clean)


def test_an_ambiguous_number_is_refused_until_the_setting_settles_it(tmp_path):
    write_tables(tmp_path)
    (tmp_path / "survey.csv").write_text("id;turnover\n000001;12\n\n000014;1.234\n")
    message = refusal(from_files, tmp_path)
    assert all(
        part in message for part in ["survey.csv, column turnover", "'1.234'", "First rows: 4.", "decimal"]
    )
    for mark, value in {".": 1.234, ",": 1234}.items():
        assert list(from_files(tmp_path, survey={"decimal": mark}).answers["turnover"]) == [12, value]


def test_declared_missing_codes(tmp_path):
    write_tables(tmp_path)
    (tmp_path / "survey.csv").write_text("id,turnover\n000001,12.5\n000014,-9.0\n000027,refused\n")
    assert "'refused'" in refusal(from_files, tmp_path)
    undeclared = from_files(tmp_path, survey={"missing": ["refused"]})
    assert [each.rows for each in undeclared.findings if each.code == "undeclared_missing_code"] == [(3,)]
    linked = from_files(tmp_path, survey={"missing": {"turnover": ["refused", -9]}})
    np.testing.assert_array_equal(linked.answers["turnover"], [12.5, np.nan, np.nan])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ("id,turnover\n", "no rows"),
        ("id,turnovr\n000001,5\n", "Did you mean `turnovr`?"),
        ("id,turnover,turnover\n000001,5,6\n", "2 columns have this name"),
        ("id,turnover\n000001,5\n000014,5,5\n000027,1\n", "First rows: 3."),
        ('id,turnover,name\n000001,5,"Acme\n000014,6,Bolt\n000027,7,Cog\n', "row 2 opens a quote"),
        ("id,turnover\n000001,5\n000014,inf\n", "no finite number"),
        ("id;turnover\n000001;5,5\n000014;6.5\n000027;7,5\n", "'6.5'"),
        ("id,turnover\n000001,5\n1.23457E+17,6\n", "last digits are lost"),
        ("id,turnover\n000001,5\nTotal,5\n", "are a total"),
        (
            "Title\n\nid,turnover\n000001,5\n000014,6\n000001,7\n",
            "duplicate id, such as '000001'. First rows: 4, 6.",
        ),
    ],
)
def test_faulty_files_are_named_with_the_cause(tmp_path, text, expected):
    write_tables(tmp_path)
    (tmp_path / "survey.csv").write_text(text)
    message = refusal(from_files, tmp_path)
    assert "survey.csv" in message
    assert expected in message


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "sav", "dta", "sas7bdat", "csv.gz", "csv", "docx"])
def test_unreadable_files_are_all_named_at_once(tmp_path, ending):
    for name in ["frame", "survey"]:
        (tmp_path / f"{name}.{ending}").write_bytes(bytes(range(256)) * 8)
    lines = refusal(from_files, tmp_path, ending).splitlines()
    assert [line.split(": ")[0] for line in lines] == [
        str(tmp_path / f"{n}.{ending}") for n in ["frame", "survey", "tax"]
    ]


def test_workbook_cells_keep_their_own_types(tmp_path):
    write_tables(tmp_path)
    workbook = openpyxl.Workbook()
    for row in [["id", "turnover"], [1, 1.234], ["000014", "2,5"], [27, "#DIV/0!"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "survey.xlsx")
    assert "'#DIV/0!'. First rows: 4." in refusal(from_files, tmp_path, survey={"path": "survey.xlsx"})
    linked = from_files(tmp_path, survey={"path": "survey.xlsx", "missing": ["#DIV/0!"]})
    np.testing.assert_array_equal(linked.answers["turnover"], [1.234, 2.5, np.nan])
    workbook.copy_worksheet(workbook.active)
    workbook.save(tmp_path / "survey.xlsx")
    assert "Set `sheet`" in refusal(from_files, tmp_path, survey={"path": "survey.xlsx"})


def test_codes_in_single_precision_and_merged_cells(tmp_path):
    frame, _, _ = tables()
    write_tables(tmp_path)
    frame["nace"] = np.float32([47.1, 10] * 60)
    frame.to_stata(tmp_path / "frame.dta", write_index=False, version=118)
    assert list(from_files(tmp_path, frame={"path": "frame.dta"}).codes["nace"][:2]) == ["47.1", "10"]
    frame.set_index(["size_class", "id"]).to_excel(tmp_path / "frame.xlsx", merge_cells=True)
    assert list(from_files(tmp_path, frame={"path": "frame.xlsx"}).codes["size_class"]) == list(
        frame["size_class"]
    )


@pytest.mark.parametrize(("thousands", "decimal"), [("", "."), ("", ","), (".", ","), (",", "."), (" ", ",")])
def test_long_columns_of_any_sign_and_size_keep_their_values(tmp_path, thousands, decimal):
    rng = np.random.default_rng(3)
    values = np.round(rng.choice([-1, 1], 3000) * 10 ** rng.uniform(-3, 11, 3000), 2)
    frame = pd.DataFrame({"id": np.arange(3000), "previous": values})
    given = frame, frame.rename(columns={"previous": "turnover"}), frame.rename(columns={"previous": "wages"})
    write_tables(tmp_path, write=grouped(thousands, decimal), given=given)
    linked = from_files(tmp_path, design={}, breakdowns={})
    for column in [linked.answers["turnover"], linked.covariates["previous"], linked.covariates["wages"]]:
        np.testing.assert_array_equal(column, values)
