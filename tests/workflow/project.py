"""A tiny round in a folder of its own, and ways to run it as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from smallwood.rounds.launch import ROOT
from smallwood.rounds.trail import Trail
from smallwood.storage.digests import file_digest

SETTINGS = {
    "round": "q1",
    "frame": {"path": "frame.csv", "id": "id"},
    "survey": {"path": "survey.csv", "id": "id"},
    "design": {"strata": ["size_class"]},
    "targets": {"turnover": {"covariates": ["previous"]}},
    "breakdowns": {"by_industry": ["industry"]},
    "estimators": ["direct", {"name": "final", "method": "robust_ratio"}],
    "bootstrap": {"replicates": 4, "shard_size": 2},
}


def tables():
    rng = np.random.default_rng(1)
    previous = np.round(rng.lognormal(5, 0.8, 400), 1)
    frame = pd.DataFrame(
        {
            "id": [f"u{number:03}" for number in range(400)],
            "industry": rng.choice(["01", "02", "47.10", "NO"], 400),
            "size_class": np.where(previous > 250, "large", "small"),
            "previous": previous,
        }
    )
    rows = np.sort(rng.choice(400, 120, replace=False))
    survey = frame.loc[rows, ["id"]].assign(
        turnover=np.round(previous[rows] * rng.lognormal(0, 0.2, 120), 1),
        wages=np.round(previous[rows] * rng.lognormal(-1, 0.3, 120), 1),
    )
    return frame, survey


class Project:
    def __init__(self, root):
        self.root = root
        self.config = root / "round.yaml"
        self.folder = root / "results" / "q1"

    @classmethod
    def create(cls, root, **changes):
        root.mkdir(parents=True, exist_ok=True)
        frame, survey = tables()
        frame.to_csv(root / "frame.csv", index=False)
        survey.to_csv(root / "survey.csv", index=False)
        project = cls(root)
        project.configure(**changes)
        return project

    def configure(self, **changes):
        self.config.write_text(yaml.safe_dump(SETTINGS | changes, sort_keys=False), encoding="utf-8")

    def command(self, name="run", *flags):
        cores = ["--cores", "2"] if name in ("run", "rerun") else []
        return [sys.executable, "-m", "smallwood", name, str(self.config), *flags, *cores]

    def smallwood(self, name="run", *flags, expect=0, **options):
        return call(self.command(name, *flags), expect, **{"cwd": self.root.parent, **options})

    def snakemake(self, *flags, expect=0):
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores", "2"]
        return call([*command, "--configfile", str(self.config), *flags], expect, cwd=self.root.parent)

    def script(self, stage, *flags, expect=0):
        command = [sys.executable, str(ROOT / "scripts" / f"{stage}.py"), str(self.config), *flags]
        return call(command, expect, cwd=self.root.parent)

    def jobs_of_last_run(self, folder=None):
        trail = Trail(folder or self.folder)
        run = trail.events("run")[-1]["hash"]
        return {record["job"] for record in trail.events("job") if record["run"] == run} - {
            "compile/estimators"
        }

    def status(self):
        return json.loads((self.root / "results" / "q1.status.json").read_text())

    def change_survey(self):
        """Alter one answer, and leave the file's size and time stamp as they were."""
        path = self.root / "survey.csv"
        before, lines = path.stat(), path.read_text().splitlines()
        unit, turnover, wages = lines[1].split(",")
        lines[1] = f"{unit},{turnover[:-1]}{(int(turnover[-1]) + 1) % 10},{wages}"
        path.write_text("\n".join(lines) + "\n")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def call(command, expect=0, **options):
    """The output of a command, which must end with the exit code `expect` and show no traceback."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    output = done.stdout + done.stderr
    assert done.returncode == expect, output
    assert "Traceback" not in output, output
    return output


def results_of(folder):
    """The hash of each file that holds results, as opposed to logs, timings and the trail."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    names = {path.relative_to(folder).as_posix(): path for path in files}
    others = (".", "audit/", "status.json", "compile/")
    return {
        name: file_digest(path)
        for name, path in sorted(names.items())
        if not name.startswith(others) and not name.endswith((".log", ".timing.tsv"))
    }


def with_hooks(**variables):
    """An environment in which hooks/sitecustomize.py acts on `variables`."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent / "hooks"), os.environ.get("PYTHONPATH")]))
    return {**os.environ, "PYTHONPATH": path, **variables}
