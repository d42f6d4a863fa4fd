"""Reruns follow content."""

import os
import shutil

import pandas as pd
import pytest

import smallwood
from smallwood.rounds import code, freshness
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.trail import Trail
from smallwood.storage.digests import Digests
from smallwood.storage.parquet import read_table
from tests.workflow.project import SETTINGS, results_of, tables

CLOSING = {"gather", "protect", "publish", "report"}
FROM_FIT = {"fit", "bootstrap", "combine"} | CLOSING
ALL = {"validate", "link", "query", "transform"} | FROM_FIT


def due(project):
    round_ = Configured.load(project.config).working()
    plan = jobs_of(round_)
    return [plan[name] for name in freshness.stale_jobs(round_, plan, Digests())]


def stages(project):
    return {job.stage for job in due(project)}


def stamps(project, pattern):
    return {path: path.stat().st_mtime_ns for path in project.folder.glob(pattern)}


def combine_regardless(project, expect):
    """Start the job as its rule would, whatever the state of its inputs."""
    record = Trail(project.folder).done["combine/turnover"]
    shutil.rmtree(project.folder / "combine")
    project.config = project.folder
    inputs = [str(project.folder / name) for name in record["inputs"]]
    flags = ["--job", record["job"], "--settings", *record["settings"], "--inputs", *inputs]
    return project.script("combine", *flags, expect=expect)


def test_touched_and_moved_files_rerun_nothing(project):
    for path in [project.root / "survey.csv", project.folder / "link" / "linked" / "manifest.json"]:
        os.utime(path, (2e9, 2e9))
    before = Trail(project.folder).head
    assert "Nothing to be done" in project.snakemake()
    assert Trail(project.folder).head == before


def test_a_replaced_input_with_its_old_time_stamp_is_seen(project):
    project.change_survey()
    assert stages(project) == ALL


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"seed": 2}, FROM_FIT | {"transform"}),
        ({"report": {"title": "New"}}, {"report"}),
        ({"publish": {"title": "New"}}, {"protect", "publish", "report"}),
        ({"estimators": [*SETTINGS["estimators"], "ratio"]}, FROM_FIT - {"bootstrap"}),
        ({"design": {"strata": ["size_class", "industry"]}}, ALL),
    ],
)
def test_a_changed_setting_reruns_what_it_affects(change, expected, project):
    project.configure(**change)
    assert stages(project) == expected


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("smallwood/estimators/direct.py", FROM_FIT - {"bootstrap"}),
        ("smallwood/estimators/merf.py", set()),
        ("smallwood/stages/bootstrap.py", FROM_FIT - {"fit"}),
        ("smallwood/cli/diff.py", set()),
        ("scripts/report.py", {"report"}),
        ("smallwood/stages/validate.py", ALL),
    ],
)
def test_changed_code_reruns_what_it_affects(file, expected, project, monkeypatch):
    assert file in code.source_digests()
    monkeypatch.setitem(code.source_digests(), file, "changed")
    assert stages(project) == expected


def test_the_report_depends_on_its_style_sheets_and_scripts(finished):
    files = Trail(finished.folder).done["report/provenance"]["code"]["files"]
    assert any(name.endswith(".css") for name in files) and any(name.endswith(".js") for name in files)


def test_an_upgraded_library_reruns_the_jobs_that_use_it(project, monkeypatch):
    monkeypatch.setattr(
        freshness, "version_of", lambda name: "99" if name == "xlsxwriter" else code.version_of(name)
    )
    assert stages(project) == {"publish"}


def test_a_changed_title_reruns_only_the_report(project):
    project.smallwood("run", "--config", "report.title=Turnover; `id` & $HOME")
    assert project.jobs_of_last_run() == {"report/provenance"}
    assert "Turnover; `id` &amp; $HOME" in (project.folder / "report.html").read_text()


def test_more_replicates_compute_only_the_new_ones(project):
    bootstrap = {"replicates": 7, "shard_size": 2}
    project.configure(bootstrap=bootstrap)
    project.smallwood()
    computed = {
        job for job in project.jobs_of_last_run() if job.startswith(("fit", "bootstrap", "transform"))
    }
    assert computed == {"bootstrap/turnover/final/5-6", "bootstrap/turnover/final/7-7"}
    expected = smallwood.estimate(*tables(), SETTINGS | {"bootstrap": bootstrap})
    pd.testing.assert_frame_equal(
        read_table(project.folder / "estimates.parquet"), expected, check_exact=True
    )
    project.configure(bootstrap=bootstrap | {"replicates": 9})
    assert [list(job.replicates) for job in due(project) if job.stage == "bootstrap"] == [[7], [8]]


def test_a_new_target_leaves_the_others_alone(project):
    before = stamps(project, "[bf]*/turnover/**/*.parquet")
    project.configure(targets=SETTINGS["targets"] | {"wages": {"covariates": ["previous"]}})
    project.snakemake()
    assert before and stamps(project, "[bf]*/turnover/**/*.parquet") == before
    assert {job for job in project.jobs_of_last_run() if "turnover" in job} == {"transform/turnover"}
    assert set(read_table(project.folder / "estimates.parquet")["target"]) == {"turnover", "wages"}
    assert not due(project)


@pytest.mark.parametrize("fault", ["missing", "duplicated", "damaged"])
def test_a_bad_shard_is_never_combined(fault, project):
    shards = project.folder / "bootstrap" / "turnover" / "final"
    if fault == "damaged":
        next((shards / "3-4").glob("*.parquet")).write_bytes(b"PAR1")
    else:
        shutil.rmtree(shards / "3-4")
    if fault == "duplicated":
        shutil.copytree(shards / "1-2", shards / "3-4")
    assert due(project)[0].name == "bootstrap/turnover/final/3-4"
    assert "final/3-4" in combine_regardless(project, expect=2 if fault == "damaged" else 1)


def test_a_shard_of_an_earlier_fit_is_never_combined(project):
    project.configure(estimators=["direct", {"name": "final", "method": "eblup"}])
    project.script("fit", "--estimator", "final")
    assert "bootstrap.py first" in project.script("combine", expect=2)
    assert "final/1-2: is outdated" in combine_regardless(project, expect=1)


def test_rerun_records_its_reason_and_spares_what_follows_identical_outputs(project):
    before, known = results_of(project.folder), len(Trail(project.folder).records)
    assert "The outputs of link are identical." in project.smallwood("rerun", "link", "--reason", "audit 7")
    records = Trail(project.folder).records[known:]
    assert [(record.get("job"), record["reason"]) for record in records] == [
        (None, "audit 7"),
        ("link/linked", "audit 7"),
    ]
    assert results_of(project.folder) == before
    assert project.status()["state"] == "done"


def test_rerun_names_the_stages(project):
    assert "validate, link" in project.smallwood("rerun", "lnk", "--reason", "typo", expect=2)
