"""Rounds stored by this and each earlier format must open and verify."""

import shutil

import numpy as np
import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.storage import FORMAT
from smallwood.storage.artefact import load, save
from smallwood.storage.reader import open_round
from tests.workflow.make_stored_round import STORED


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request, tmp_path):
    shutil.unpack_archive(STORED / f"format_{request.param}.tar.gz", tmp_path / "q1", filter="data")
    return tmp_path / "q1"


def test_it_verifies_and_compares(folder, capsys):
    assert main(["verify", str(folder)]) == main(["diff", str(folder), str(folder)]) == 0
    assert "Estimates: 0 of the 30 in both" in capsys.readouterr().out


def test_its_fit_gives_its_published_total(folder):
    results = open_round(folder)
    total = np.sum(results.data["turnover"].completed(results.fits["turnover", "final"].prediction))
    table = pd.read_parquet(folder / "estimates.parquet")
    row = table.query("estimator == 'final' and indicator == 'total' and breakdown == 'overall'")
    assert row["estimate"].item() == pytest.approx(total, rel=1e-12)


def test_each_field_of_each_artefact_loads(folder, tmp_path):
    manifests = list(folder.rglob("manifest.json"))
    assert len(manifests) > 10
    for manifest in manifests:
        save(load(manifest.parent), tmp_path / "again")
