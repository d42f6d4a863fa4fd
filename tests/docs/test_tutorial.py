"""Follow the tutorial as a reader would: its commands, its config and the output that it shows."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.docs.pages import FENCED, ROOT

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
BEFORE_REVISION, REVISION = TUTORIAL.split("## 7. Revise\n")
VERIFICATION = REVISION.split("## 8. Verify\n")[1].split("## 9. ")[0]


def follow(markdown, folder):
    """Returns the folder in which the reader ends up, and all that was printed."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = []
    for language, text in FENCED.findall(markdown):
        if language == "yaml":
            file = folder / text.splitlines()[0].removeprefix("# ")
            assert file.exists(), "The reader is told to edit a file that is not there."
            file.write_text(text, encoding="utf-8")
        elif language == "text":
            assert set(text.splitlines()) <= set(printed[-1].splitlines()), printed[-1]
        else:
            command = {"sh": ["sh", "-ec", f"{text}pwd"], "python": [sys.executable, "-c", text]}[language]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"
            printed.append(done.stdout)
            if language == "sh":
                folder = Path(done.stdout.splitlines()[-1])
    return folder, "\n".join(printed)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("reader") / "checkout"
    checkout.mkdir()
    (checkout / "docs").symlink_to(ROOT / "docs")
    return follow(BEFORE_REVISION + VERIFICATION, checkout)[0]


def test_the_round_is_released_with_its_inputs(released):
    copies = (released / "results" / "2020a" / "release" / "inputs").rglob("*.*")
    assert {copy.name for copy in copies} == {"frame.csv", "survey.xlsx", "vat.csv"}


def test_some_cells_are_published_and_some_suppressed(released):
    published = pd.read_csv(released / "results" / "2020a" / "publish" / "estimates.csv")
    assert set(published["status"]) == {"published", "confidential"}
    assert published["estimate"].isna().equals(published["status"] == "confidential")


@pytest.mark.slow
def test_the_late_returns_make_a_revision_beside_the_release(released):
    _, printed = follow(REVISION, released)
    assert "survey:" in printed.split("Inputs:")[1].split("Settings:")[0]
    first, second = (
        pd.read_parquet(released / "results" / revision / "estimates.parquet").query("breakdown == 'overall'")
        for revision in ["2020a", "2020a.r2"]
    )
    assert (second["n_sample"] > first["n_sample"]).all()
    assert (released / "results" / "2020a.r2" / "release" / "round.yaml").exists()
    series = pd.read_csv(released / "results" / "series" / "publish" / "series.csv")
    change = series.query("indicator == 'change' and breakdown == 'overall'")
    assert (
        change["estimate"].item() == pytest.approx(0.046, abs=0.015) and change["significant"].item() == "yes"
    )
