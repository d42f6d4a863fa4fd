import json
import os
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smallwood.config.indicators import Indicator
from smallwood.errors import InputError
from smallwood.estimators.base import Fit
from smallwood.findings import Finding
from smallwood.storage import digests
from smallwood.storage.artefact import load, save
from smallwood.storage.atomic import replacing
from smallwood.storage.layout import file_name

TABLES = {
    "text": pd.DataFrame({"code": pd.Series(["01", None, "NO"], dtype="str"), "x": [0.1, np.nan, -np.inf]}),
    "objects": pd.DataFrame(
        {"flags": [["a", "b"], [], []], "word": pd.Series(["a", None, "c"], dtype=object)}
    ),
    "categories": pd.DataFrame({"code": pd.Categorical(["b", None, "a"], ["z", "b", "a"])}),
    "many_categories": pd.DataFrame(
        {"code": pd.Categorical.from_codes([5, 3], [f"g{-n}" for n in range(200_000)])}
    ),
    "nullable": pd.DataFrame({"n": pd.array([1, None], "Int64"), "ok": [True, False]}, index=[7, 3]),
    "no_columns": pd.DataFrame(index=pd.RangeIndex(4)),
    "no_rows": pd.DataFrame({"x": np.zeros(0), "code": pd.Categorical([], ["a"])}),
}
ARRAYS = [
    np.arange(3, dtype=np.int32),
    np.array([np.nan, -0.0, 1e-300]),
    np.array([True, False]),
    np.zeros(0, np.float32),
    np.asfortranarray(np.arange(6.0).reshape(2, 3)),
    np.array(["a", "bc"]),
]


@pytest.mark.parametrize("name", TABLES)
def test_table_comes_back_exactly(name, tmp_path):
    save(TABLES[name], tmp_path / "a")
    pd.testing.assert_frame_equal(load(tmp_path / "a"), TABLES[name], check_column_type=False)


@pytest.mark.parametrize("array", ARRAYS)
def test_array_comes_back_with_its_bytes_and_layout(array, tmp_path):
    save(array, tmp_path / "a")
    back = load(tmp_path / "a")
    assert (back.dtype, back.shape, back.tobytes("A")) == (array.dtype, array.shape, array.tobytes("A"))
    assert back.flags.writeable


def test_nested_values_come_back(tmp_path):
    parameters = {("a", "b"): [1, 2.5, None, float("inf")], 1: {"kind": "table"}, "i": Indicator(kind="gini")}
    findings = [Finding("note", "code", "Text.", rows=(2, 3))]
    arrays = {"../x": np.ones(1), "X": np.ones(2), "x": np.ones(3)}
    save(Fit(np.arange(3.0), parameters, arrays, findings=findings), tmp_path / "a")
    back = load(tmp_path / "a")
    assert isinstance(back, Fit)
    assert (back.parameters, back.findings, back.tables) == (parameters, findings, {})
    assert {name: len(array) for name, array in back.arrays.items()} == {"../x": 1, "X": 2, "x": 3}
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_only_the_fields_in_use_are_read_and_a_changed_file_is_refused(tmp_path):
    save(Fit(np.arange(3.0), arrays={"x": np.ones(2)}), tmp_path / "a")
    (tmp_path / "a" / "fit.prediction.parquet").write_bytes(
        (tmp_path / "a" / "fit.arrays.x.parquet").read_bytes()
    )
    fit = load(tmp_path / "a")
    assert fit.arrays["x"].sum() == 2
    with pytest.raises(InputError, match=r"fit\.prediction\.parquet is missing or has changed"):
        fit.prediction.sum()


def test_an_object_is_not_pickled(tmp_path):
    with pytest.raises(TypeError, match="can't be stored"):
        save({"model": object()}, tmp_path / "a")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "Upgrade"),
        ({"value": {"kind": "record", "class": "pathlib.Path", "fields": {}}}, "pathlib"),
    ],
)
def test_a_newer_format_or_a_foreign_class_is_refused(change, message, tmp_path):
    save(1, tmp_path / "a")
    manifest = tmp_path / "a" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "a")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as partial:
        partial.write_text("half")
        raise OSError("full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


@given(st.text(), st.text())
def test_file_names_are_safe_and_distinct(first, second):
    name = file_name(first)
    assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-@")
    assert 0 < len(name) <= 40 and name[0] != "-"
    assert (name == file_name(second)) == (first == second)


def test_an_untouched_file_is_hashed_once_but_a_backdated_change_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_NS", 0)
    file, cache = tmp_path / "frame.csv", tmp_path / "cache.json"
    file.write_text("old")
    stamp, first = file.stat(), digests.Digests(cache)
    old = first(file)
    first.save()
    with monkeypatch.context() as patch:
        patch.setattr(digests, "file_digest", None)
        assert digests.Digests(cache)(file) == old
    time.sleep(0.02)
    file.write_text("new")
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert digests.Digests(cache)(file) != old


def test_categories_in_several_arrow_chunks_come_back(tmp_path):
    table = pd.DataFrame({"code": pd.Categorical(["x"], pd.Index(["x"]).append(pd.Index(["y"])))})
    save(table, tmp_path / "table")
    pd.testing.assert_frame_equal(load(tmp_path / "table"), table)
