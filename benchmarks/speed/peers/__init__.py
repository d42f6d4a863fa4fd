"""The peers, each a script in this folder that reads CSV files and prints its CPU seconds."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

SCRIPTS = Path(__file__).parent
NEEDS = {
    "forest.R": ["ranger"],
    "merf_iteration.R": ["ranger", "lme4"],
    "domain_totals.R": ["survey"],
    "merf_iteration.py": ["merf"],
    "ebp.py": ["svy_sae"],
}


@dataclass
class Peers:
    environment: Path
    """A virtual environment for the Python peers. It is set up if it does not exist."""
    rscript: str
    skipped: list[str] = field(default_factory=list)

    @cached_property
    def python(self):
        if not self.environment.exists():
            _set_up(self.environment)
        return str(self.environment / "bin" / "python")

    def run(self, script, tables, *arguments):
        """The numbers on the script's last line, or None if it lacks a package."""
        in_r = script.endswith(".R")
        program, needs = self.rscript if in_r else self.python, NEEDS[script]
        loading = "; ".join(f"library({name})" if in_r else f"import {name}" for name in needs)
        if not _succeeds(program, "-e" if in_r else "-c", loading):
            self.skipped.append(f"{'R' if in_r else 'Python'} with {' and '.join(needs)}")
            print(f"SKIPPED {script}: found no {self.skipped[-1]}", file=sys.stderr)
            return None
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{number}.csv") for number in range(len(tables))]
            for table, file in zip(tables, files, strict=True):
                table.to_csv(file, index=False)
            command = [program, SCRIPTS / script, *files, *map(str, arguments)]
            output = subprocess.check_output(command, text=True)
        return [float(word) for word in output.splitlines()[-1].split()]


def _set_up(environment):
    """svy-sae needs Python 3.12 or newer. An older one gets the other peers."""
    candidates = [sys.executable, "python3.12", "python3.13", "python3.14"]
    check = "import sys; assert sys.version_info >= (3, 12)"
    python = next((name for name in candidates if _succeeds(name, "-c", check)), sys.executable)
    print(f"Installing the Python peers in {environment}", file=sys.stderr)
    install = ["install", "--quiet", "--no-compile", "--requirement", SCRIPTS / "requirements.txt"]
    for command in ([python, "-m", "venv", environment], [environment / "bin" / "pip", *install]):
        if subprocess.run(command, env=os.environ | {"PIP_DISABLE_PIP_VERSION_CHECK": "1"}).returncode:
            shutil.rmtree(environment, ignore_errors=True)
            return


def _succeeds(program, *arguments):
    found = shutil.which(program)
    return bool(found) and subprocess.run([found, *arguments], capture_output=True).returncode == 0
