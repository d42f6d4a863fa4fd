"""Start a study's workflow."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from smallwood.errors import InputError
from smallwood.exits import CRASH, DONE
from smallwood.rounds.code import code_digest, library_versions, source_digests
from smallwood.rounds.launch import snakemake_command
from smallwood.rounds.locks import exclusive
from smallwood.storage.digests import Digests, json_digest
from smallwood.study.config import Study
from smallwood.study.folder import LOCK, REFUSAL, StudyFolder, folder_of
from smallwood.study.loading import input_files
from smallwood.synthetic import UNITS

PRESENTATION = ("smallwood/report/", "smallwood/page/", "smallwood/study/report/")
NOT_IN_A_STUDY = ("smallwood/publish/", "smallwood/cli/", "smallwood/rounds/")
BASE_MB = 1000
MB_PER_INPUT_MB = 8
"""Twice what a round asks for, as the population is linked both as the frame and as the survey."""
MB_PER_MILLION_UNITS = 1000
# The study has its own lock, its files appear whole, and their names say what they were made from.
OWN_FLAGS = [
    *["--workflow-profile", "none", "--nolock", "--ignore-incomplete"],
    *["--rerun-triggers", "mtime", "params", "--scheduler", "greedy"],
]


def simulate(study: Study, flags: Sequence[str]) -> int:
    """Bring the study's folder up to date, and return the exit code. `flags` go to Snakemake."""
    path = folder_of(study)
    files = [Path(file) for file in input_files(study)]
    for file in files:
        if not file.exists():
            raise InputError(
                f"{file}: there is no such file. Paths in a config are relative to the config file."
            )
    if path.is_dir() and any(path.iterdir()) and not (path / LOCK).exists():
        raise InputError(f"{path} holds something other than a study. Change `study` or `output`.")
    with exclusive(path / LOCK, f"The study in {path} is running already."):
        digests = Digests(path / ".digests.json")
        code = [name for name in source_digests() if not name.startswith(PRESENTATION + NOT_IN_A_STUDY)]
        sources = [code_digest(code), library_versions(), [digests(file) for file in files]]
        digests.save()
        StudyFolder(path, study, json_digest(sources)).save()
        (path / REFUSAL).unlink(missing_ok=True)
        request = {
            "report_code": code_digest(name for name in source_digests() if name.startswith(PRESENTATION)),
            "mem_mb": _memory(study, files),
        }
        command = snakemake_command("rules/study.smk", path, request, [*OWN_FLAGS, *flags])
        failed = subprocess.run(command, check=False).returncode
        if failed and (path / REFUSAL).exists():
            raise InputError((path / REFUSAL).read_text(encoding="utf-8"))
    return CRASH if failed else DONE


def _memory(study: Study, files: list[Path]) -> int:
    units = UNITS.get(study.population.synthetic or "", 0) * study.population.scale
    stored = sum(file.stat().st_size for file in files)
    return round(BASE_MB + (MB_PER_INPUT_MB * stored + MB_PER_MILLION_UNITS * units) / 1e6)
