"""The public files, as their readers get them."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pysdmx.io import read_sdmx

from smallwood.publish.files import data_files, quality_report, write_publication
from smallwood.publish.prepare import prepare
from smallwood.storage import artefact
from tests.publish.attack import attack
from tests.publish.rounds import TWO_WAY, random_units, results_of, units_of

FILES = ["estimates.csv", "estimates.xlsx", "estimates.sdmx.csv", "structure.xml", "quality.html"]
RULES = {"p": 13.579, "margin": 6.789, "dominance": [{"n": 2, "k": 91.234}], "enterprise_group": "owner"}
AWKWARD = [
    "=1+1",
    "+1",
    "-A1",
    "@SUM(1)",
    " =1",
    "<script>x</script>",
    "<r>&</r>",
    "01",
    "-9",
    "NA",
    'a,"b"\nõ',
]


def written(folder, units, breakdowns, *arguments, **settings):
    publication, record = prepare(results_of(units, breakdowns, *arguments, **settings))
    write_publication(publication, folder)
    return record


def text_of(path):
    if path.suffix != ".xlsx":
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as archive:
        return "\n".join(archive.read(name).decode() for name in archive.namelist())


def read_csv(path):
    codes = {"row": "str", "column": "str"}
    return pd.read_csv(path, dtype=codes, keep_default_na=False, na_values="")


@pytest.fixture(scope="module")
def round_(tmp_path_factory):
    units = random_units(7, 110, row=5, column=3)
    units = units.assign(
        id=[f"FIRM{number}" for number in units.index], cv=np.where(units["row"] == "1", 0.4, 0.1)
    )
    units["owner"] = "HOLDING" + (units.index // 1.05).astype("str")
    units["y"] += 0.001234
    folder = tmp_path_factory.mktemp("publish")
    settings = {"disclosure": RULES, "units": {"y": "EUR"}, "notes": ["Provisional."]}
    return folder, units, written(folder, units, TWO_WAY, publish=settings), settings


def test_the_csv_withstands_attack(round_):
    folder, units, _, _ = round_
    assert attack(units, read_csv(folder / "estimates.csv"), TWO_WAY) == []


@pytest.mark.parametrize("name", FILES)
def test_no_file_holds_a_secret(round_, name):
    folder, units, record, _ = round_
    text = text_of(folder / name)
    assert not re.search("FIRM|HOLDING|owner|primary|secondary|p_percent|dominance|few_contrib", text)
    cells = record.cells[record.cells["status"].isin(["primary", "secondary"])]
    assert set(cells["status"]) == {"primary", "secondary"}
    secrets = np.array([*units["y"], *cells["value"], *cells["value"] * 1.196, 13.579, 6.789, 91.234])
    numbers = np.array(re.findall(r"\d+\.\d+", text), dtype=float)
    assert not np.isclose(numbers[:, None], secrets, rtol=1e-9).any()


def test_all_confidential_rows_look_alike(round_):
    table = read_csv(round_[0] / "estimates.csv").query("status == 'confidential'")
    assert len(table.loc[:, "estimate":].drop_duplicates()) == 1


def test_pysdmx_reads_the_same_figures(round_):
    table = read_csv(round_[0] / "estimates.csv")
    (dataset,) = read_sdmx(round_[0] / "estimates.sdmx.csv").data
    data = dataset.data
    assert dataset.structure == "Dataflow=SMALLWOOD:ESTIMATES(1.0)"
    assert set(data["TIME_PERIOD"]) == {"2018-Q1"}
    assert data["ROW"].tolist() == table["row"].fillna("_T").tolist()
    np.testing.assert_allclose(
        [float(value or "nan") for value in data["OBS_VALUE"].fillna("")], table["estimate"]
    )
    statuses = zip(
        table["status"], table["grade"].fillna(""), data["OBS_STATUS"], data["CONF_STATUS"], strict=True
    )
    assert set(statuses) >= {
        ("confidential", "", "Q", "C"),
        ("published", "A", "A", "F"),
        ("published", "C", "U", "F"),
    }


def test_the_workbook_holds_the_same_figures_and_the_notes(round_):
    book = openpyxl.load_workbook(round_[0] / "estimates.xlsx")
    table = read_csv(round_[0] / "estimates.csv").query(
        "indicator == 'total' and breakdown in ['overall', 'inner']"
    )
    rows = list(book["3 y inner"].values)
    assert rows[3][2] == "Total (EUR)"
    assert [row[0] for row in rows[5:]] == table["row"].fillna("All").tolist()
    assert [row[2] for row in rows[5:]] == pytest.approx(
        table["estimate"].astype(object).fillna("[c]").tolist()
    )
    assert "Provisional." in [row[1] for row in book["Notes"].values]


def test_the_quality_report_has_the_sims_headings(round_):
    page = text_of(round_[0] / "quality.html")
    for heading in [
        "S.7 Confid",
        "S.13 Accuracy",
        "S.13.3.3 Non-response",
        "S.15 Coherence",
        "S.17 Data revision",
    ]:
        assert heading in page


def test_the_quality_report_gives_the_size_of_revisions(tmp_path):
    units = units_of({"a": [5, 5, 5], "b": [7, 7, 7]})
    _, record = prepare(results_of(units, {"by_row": ["row"]}))
    publication, _ = prepare(results_of(units.assign(y=units["y"] * 1.123), {"by_row": ["row"]}), [record])
    write_publication(publication, tmp_path)
    assert text_of(tmp_path / "quality.html").count("12.3%") == 3


def test_equal_rounds_give_equal_bytes(round_, tmp_path):
    folder, units, _, settings = round_
    written(tmp_path, units, TWO_WAY, publish=settings)
    assert all((tmp_path / name).read_bytes() == (folder / name).read_bytes() for name in FILES)
    assert openpyxl.load_workbook(tmp_path / "estimates.xlsx").properties.modified.year == 2000


def test_labels_stay_text(tmp_path):
    target, variable = "<script>t</script>", "=2+2"
    units = units_of(dict.fromkeys(AWKWARD, (5, 6, 7))).rename(columns={"y": target, "row": variable})
    settings = {"title": "=3+3", "organisation": "<script>", "notes": ["<r><script></r>"]}
    written(tmp_path, units, {"a/b:[c]'": [variable]}, [target], publish=settings)

    assert "<script" not in text_of(tmp_path / "quality.html")
    book = openpyxl.load_workbook(tmp_path / "estimates.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert {row[0] for row in book.worksheets[1].values} >= set(AWKWARD)
    labels = pd.read_csv(tmp_path / "estimates.csv", dtype="str", keep_default_na=False)[f"'{variable}"]
    assert set(labels) == {"", *(f"'{label}" for label in AWKWARD[:5]), *AWKWARD[5:]}
    (dataset,) = read_sdmx(tmp_path / "estimates.sdmx.csv").data
    (codes,) = [it for it in read_sdmx(tmp_path / "structure.xml").get_codelists() if "2_PLUS_2" in it.id]
    names = {codes[code].name for code in dataset.data["DOMAIN_2_PLUS_2"]}
    assert names == {"Total", *(" ".join(label.split()) for label in AWKWARD)}


def test_variables_may_be_named_like_our_columns(tmp_path):
    units = units_of({("a", "x"): [5, 6, 7]}, ["status", "action"])
    written(tmp_path, units, {"both": ["status", "action"]})
    assert read_csv(tmp_path / "estimates.csv").iloc[1][["domain_status", "status"]].tolist() == [
        "a",
        "published",
    ]
    assert read_csv(tmp_path / "estimates.sdmx.csv").iloc[1][["DOMAIN_ACTION", "ACTION"]].tolist() == [
        "x",
        "R",
    ]


@pytest.mark.parametrize("values", [[5, 6, 7], [5]])
def test_a_round_without_breakdowns_or_errors(tmp_path, values):
    written(tmp_path, units_of({"a": values}).assign(cv=np.nan), {})
    assert read_csv(tmp_path / "estimates.csv")["estimate"].notna().all() == (len(values) == 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(FILES)


@pytest.mark.parametrize("breakdowns", [{}, TWO_WAY])
def test_a_stored_publication_and_record_serve_like_fresh_ones(tmp_path, breakdowns):
    results = results_of(random_units(1, 60, row=3, column=2), breakdowns)
    _, record = prepare(results)
    artefact.save(record, tmp_path / "record")
    artefact.save(prepare(results, [artefact.load(tmp_path / "record")])[0], tmp_path / "publication")
    fresh, stored = prepare(results, [record])[0], artefact.load(tmp_path / "publication")
    assert all(make(stored) == make(fresh) for make in [data_files, quality_report])
