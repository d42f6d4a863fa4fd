"""Releases protect later ones wherever their folders are, and whatever the rounds are called."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from smallwood.errors import InputError
from smallwood.rounds.register import enter_releases, released_records
from smallwood.rounds.resolve import Configured
from smallwood.storage import layout
from smallwood.storage.artefact import load
from tests.publish.attack import hidden
from tests.publish.rounds import published
from tests.workflow.project import Project

FORMAT_1 = Path(__file__).parents[1] / "workflow/stored/format_1.tar.gz"
SMALL = {"estimators": [{"name": "final", "method": "robust_ratio"}], "bootstrap": {"replicates": 0}}


def protected_with(project, **changes):
    project.configure(**SMALL | changes)
    configured = Configured.load(project.config)
    return list(released_records(configured.config, configured.file, configured.revisions))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A release in which the first respondent's answer is wrongly zero."""
    project = Project.create(tmp_path_factory.mktemp("released"), **SMALL)
    survey = pd.read_csv(project.root / "survey.csv")
    survey.assign(turnover=survey["turnover"].mask(survey.index == 0, 0)).to_csv(
        project.root / "survey.csv", index=False
    )
    project.smallwood()
    project.smallwood("release")
    survey.to_csv(project.root / "survey.csv", index=False)
    return project


@pytest.fixture
def archived(released, tmp_path):
    project = Project(shutil.copytree(released.root, tmp_path / "project", copy_function=shutil.copy))
    (project.root / "archive").mkdir()
    shutil.move(project.folder, project.root / "archive")
    shutil.rmtree(project.root / "results/.smallwood")
    return project


def test_an_archived_release_protects_the_next(archived):
    archived.smallwood()
    revision = archived.root / "results/q1.r2"
    assert not archived.folder.exists()
    assert "replace 1 earlier release" in (revision / "publish/quality.html").read_text()


def test_a_revision_is_refused_while_the_record_is_gone(archived):
    shutil.rmtree(archived.root / "results/.releases")
    for name in ("q1", "regions"):
        with pytest.raises(InputError, match=r"q1 was released, but neither .*series\.archives"):
            protected_with(archived, round=name)
    assert protected_with(archived, series={"archives": ["archive"]}) == ["released_1"]


def test_another_round_is_protected_with_it_only_if_the_answers_are_the_same(archived):
    assert protected_with(archived, round="regions") == ["released_elsewhere_1"]
    assert protected_with(archived, round="wages", targets={"wages": {}}) == []
    assert protected_with(archived, round="q1", output="other") == []
    elsewhere = {"output": "other", "series": {"archives": ["results", "archive"]}}
    assert protected_with(archived, **elsewhere) == ["released_elsewhere_1"]


def test_a_release_of_format_1_enters_the_register(tmp_path):
    project = Project.create(tmp_path)
    shutil.unpack_archive(FORMAT_1, project.folder, filter="data")
    assert protected_with(project) == ["released_1"]
    enter_releases(project.folder.parent)
    shutil.rmtree(project.folder)
    assert protected_with(project) == ["released_1"]
    assert protected_with(project, round="regions") == ["released_elsewhere_1"]


def test_a_record_of_format_1_protects_a_correction(tmp_path):
    shutil.unpack_archive(FORMAT_1, tmp_path, filter="data")
    record = load(tmp_path / layout.PROTECTED, "record")
    old = record.microdata
    industry = record.labels["industry"].to_numpy()[old.cells["by_industry"]]
    units = old.ids.assign(
        industry=industry, turnover=old.values["turnover"], observed=old.observed["turnover"]
    )
    unit = units["observed"].idxmax()
    units.loc[unit, "turnover"] = 0
    table, _ = published(units, {"by_industry": ["industry"]}, ["turnover"], [record])
    assert hidden(table, target="turnover") == {"all", industry[unit]}
