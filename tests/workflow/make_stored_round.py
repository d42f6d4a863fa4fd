"""Store a small released series, which each later version must open, verify and revise.

    make stored-round                                  # of the present format
    python -m tests.workflow.make_stored_round PYTHON  # with the interpreter of an earlier install

Run it once for each new format. The series of earlier formats stay as they are.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import yaml

from tests.workflow.project import tables

STORED = Path(__file__).with_name("stored")
# The trail names the user and the host, which have no place in the repository.
ANONYMOUS = "import platform; platform.node = lambda: 'localhost'"
COVARIATES = {"covariates": ["previous"], "size": "previous"}
SERIES = {
    "round": "2018q1",
    "frame": {"path": "frame.csv", "id": "id"},
    "survey": {"path": "{round}.csv", "id": "id", "status": "status"},
    "design": {"strata": ["size_class"]},
    "targets": {
        "turnover": COVARIATES | {"indicators": ["total", "mean", {"kind": "quantile", "p": 0.5}]},
        "wages": COVARIATES,
        "margin": COVARIATES,
    },
    "identities": [{"total": "turnover", "parts": ["wages", "margin"]}],
    "breakdowns": {"by_industry": ["industry"]},
    "estimators": ["direct", "greg", "rfre", "eblup", "ebp", "merf", "final"],
    "bootstrap": {"replicates": 4},
}


def answers(growth):
    """With units that are dead, that didn't answer, and that left two of the three items blank."""
    survey = tables()[1].reset_index(drop=True).assign(status="respondent")
    survey["wages"] = np.minimum(survey["wages"], 0.9 * survey["turnover"])
    survey[["turnover", "wages"]] = np.round(growth * survey[["turnover", "wages"]])
    survey["margin"] = survey["turnover"] - survey["wages"]
    survey.loc[::15, ["wages", "margin"]] = np.nan
    for first, status in [(1, "nonrespondent"), (2, "dead")]:
        survey.loc[first::30, ["turnover", "wages", "margin", "status"]] = [np.nan, np.nan, np.nan, status]
    return survey


def make(python: str) -> Path:
    """2018q1 and its revision, both released, and then 2018q2, which is only run."""
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "sitecustomize.py").write_text(ANONYMOUS)
        environment = {**os.environ, "PYTHONPATH": name, "LOGNAME": "smallwood"}
        root = Path(name, "series")
        root.mkdir()

        def smallwood(command, *flags):
            words = [python, "-m", "smallwood", command, "round.yaml", *flags]
            subprocess.run(words, env=environment, cwd=root, check=True)

        (root / "round.yaml").write_text(yaml.safe_dump(SERIES, sort_keys=False))
        tables()[0].to_csv(root / "frame.csv", index=False)
        for growth in (1, 1.02):
            answers(growth).to_csv(root / "2018q1.csv", index=False)
            smallwood("run")
            smallwood("release")
        answers(1.05).to_csv(root / "2018q2.csv", index=False)
        smallwood("run", "--set", "round=2018q2")

        for scratch in [*root.rglob(".smallwood"), *root.rglob(".snakemake"), *root.rglob(".work")]:
            shutil.rmtree(scratch, ignore_errors=True)
        version = json.loads((root / "results" / "2018q1" / "round.json").read_text())["format"]
        path = STORED / f"series_{version}.tar.xz"
        with tarfile.open(path, "w:xz") as archive:
            archive.add(root, ".", filter=_without_traces)
        return path


def _without_traces(member):
    member.uname = member.gname = ""
    return None if member.name.endswith((".log", ".timing.tsv")) else member


if __name__ == "__main__":
    print(make(*sys.argv[1:] or [sys.executable]))
