"""What a run shows, and what it tells a scheduler."""

import os
import pty
import subprocess
import termios

import pandas as pd
import pytest

from smallwood.cli import main
from smallwood.rounds.launch import ROOT, Request
from smallwood.rounds.session import Session
from smallwood.rounds.trail import Trail


def test_a_log_gets_the_stages_the_figures_and_the_path(finished):
    table = pd.read_parquet(finished.folder / "estimates.parquet")
    total = table.query("estimator == 'final' and indicator == 'total' and breakdown == 'overall'").iloc[0]
    assert f"turnover, total (final): {total['estimate']:,.0f}, CV {total['cv']:.1%}" in finished.output
    assert f"Report: {finished.folder / 'report.html'}" in finished.output
    assert "validate: 0% of the run done" in finished.output
    assert "localrule" not in finished.output and "\r" not in finished.output
    assert "localrule" in (finished.root / "results" / ".smallwood" / "q1.log").read_text()


def test_a_terminal_gets_a_bar_with_the_time_left(project):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    subprocess.run(project.command("run", "--set", "report.title=New"), stdout=terminal, stderr=terminal)
    shown = os.read(screen, 2**16).decode()
    for end in (screen, terminal):
        os.close(end)
    assert "\rreport " in shown and " left" in shown and "of the run done" not in shown


def test_a_released_round_that_is_unchanged_exits_0(project):
    assert main(["release", str(project.config)]) == 0
    assert "released and unchanged" in project.smallwood()
    project.snakemake()
    assert project.status()["state"] == "done" and not project.folder.with_name("q1.r2").exists()


@pytest.mark.parametrize("fault", ["series: {pin: q0}", "sead: 2", "seed: [1"])
def test_a_failed_run_leaves_nothing_to_send_out(fault, project):
    project.config.write_text(project.config.read_text() + fault)
    project.smallwood(expect=2)
    assert not (project.folder / "publish").exists()
    assert project.status()["state"] == "bad_input"
    assert '"bad_input"' in (project.folder / "status.json").read_text()


def test_an_input_that_is_replaced_during_the_run_is_noticed(project):
    session = Session(Request(str(project.config)), True, True)
    session.start(())
    project.change_survey()
    assert session.finish(succeeded=True, partial=False) == 1
    assert "the input survey has changed" in project.status()["errors"][0]
    assert not (project.folder / "publish").exists()


@pytest.mark.parametrize("name", ["publish", "publish/more", "publish/estimates.csv"])
def test_a_link_in_publish_neither_verifies_nor_is_released(name, project, capsys):
    path = project.folder / name
    path.symlink_to(path.rename(project.root / "moved") if path.exists() else project.folder / "validate")
    assert main(["verify", str(project.config)]) == 4
    assert f"{name}: is a link" in capsys.readouterr().out
    assert main(["release", str(project.config)]) == 2


def test_queries_hold_a_round_back_until_they_are_answered(project):
    survey = pd.read_csv(project.root / "survey.csv")
    survey.loc[3, "turnover"] *= 1000
    survey.to_csv(project.root / "survey.csv", index=False)
    unit = survey["id"][3]
    assert f"{unit}: turnover is" in project.smallwood(expect=5)
    assert (project.folder / "report.html").exists() and not (project.folder / "publish").exists()
    assert project.status()["state"] == "queries" and main(["release", str(project.config)]) == 5
    assert "queries are open" in project.smallwood("verify", expect=4)

    queries = pd.read_csv(project.folder / "queries.csv", dtype=str).assign(action="confirm", reason="rang")
    for path in (project.root / "treatments.csv", project.folder / "queries.csv"):
        queries.to_csv(path, index=False)
    project.configure(treatments={"path": "treatments.csv"})
    project.smallwood()
    assert not [job for job in project.jobs_of_last_run() if job.startswith(("fit", "bootstrap"))]
    (treatment,) = Trail(project.folder).done["link/linked"]["treatments"]
    assert (treatment["id"], treatment["action"], treatment["reason"]) == (unit, "confirm", "rang")
    (kept,) = project.folder.glob("queries.answered-*.csv")
    assert "rang" in kept.read_text()
    assert main(["release", str(project.config)]) == main(["verify", str(project.config)]) == 0
    assert (project.folder / "release" / "inputs" / "treatments" / "treatments.csv").exists()


def test_the_manuals_join_works_on_a_new_round(project, monkeypatch):
    manual = (ROOT / "docs" / "audit.md").read_text().partition("## The stored format")[2]
    monkeypatch.chdir(project.root)
    exec(manual.split("```")[1].removeprefix("python").replace("2018q1", "q1"), names := {})
    given = pd.read_csv("survey.csv").set_index("id")["turnover"]
    assert names["units"].set_index("id")["answer"].dropna().to_dict() == given.to_dict()
