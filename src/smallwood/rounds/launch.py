"""Find the workflow's files, and start Snakemake on them."""

import argparse
import base64
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from smallwood.exits import CRASH
from smallwood.rounds.environment import ensure_cache

PACKAGE = Path(__file__).resolve().parents[1]
PACKAGED = PACKAGE / "_workflow"
ROOT = PACKAGED if PACKAGED.is_dir() else PACKAGE.parents[1]
"""The folder of the Snakefile, rules/, scripts/ and profiles/: inside an install, or the checkout."""
SNAKEFILE = str(ROOT / "Snakefile")
"""For another workflow's `module` statement."""

REQUEST_KEY = "smallwood_request"


@dataclass(frozen=True)
class Request:
    """What a command asks of the Snakefile."""

    config: str
    """A config file, or the folder of a round that is `resolved` already."""
    assignments: Sequence[str] = ()
    take_over: bool = False
    rerun: Sequence[str] = ()
    """Run these jobs, and stop."""
    reason: str | None = None
    by_hand: bool = False
    """Run no other job first, and share the round with other scripts that are run by hand."""
    resolved: bool = False


def add_config_arguments(parser: argparse.ArgumentParser, meaning: str = "the round's config file") -> None:
    """The config file and `--set`."""
    parser.add_argument("config", help=meaning)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting or a variable, as in round=2018q2 or survey.path=q2.csv; may be repeated",
    )


def add_snakemake_arguments(parser: argparse.ArgumentParser) -> None:
    """`--cores`, and `arguments.snakemake_flags` for each flag that the parser doesn't know."""
    parser.add_argument("--cores", "-c", default="all", help="cores to use (default: all)")
    parser.set_defaults(snakemake_flags=[])
    parser.epilog = "Other flags, such as --dry-run or --profile, go to Snakemake."


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of the commands that run a round."""
    add_snakemake_arguments(parser)
    # Snakemake's spelling of --set. Passed on as it is, it would be overridden without a word.
    parser.add_argument("--config", "-C", dest="set", action="extend", nargs="+", help=argparse.SUPPRESS)
    parser.add_argument("--report", nargs="?", type=Path, const=Path("report.html"), help=argparse.SUPPRESS)
    parser.add_argument("--slurm", action="store_true", help="submit the jobs to Slurm")


def flags_of(arguments: argparse.Namespace) -> list[str]:
    """Snakemake's flags for the arguments of `add_run_arguments`."""
    flags = ["--profile", str(ROOT / "config" / "slurm")] if arguments.slurm else []
    if not arguments.slurm or arguments.cores != "all":
        flags += ["--cores", arguments.cores]
    if arguments.report:  # Snakemake would write it to its own working folder
        flags += ["--report", str(arguments.report.absolute())]
    return [*flags, *arguments.snakemake_flags]


def round_command(request: Request, directory: Path, flags: Sequence[str]) -> list[str]:
    """The command that runs a round. Snakemake keeps its own files in `directory`."""
    profile = ["--workflow-profile", str(ROOT / "profiles" / "default")]
    return snakemake_command("Snakefile", directory, asdict(request), [*profile, *flags])


def run_round(request: Request, directory: Path, flags: Sequence[str]) -> int:
    """Run `round_command` in a process of its own, and return the exit code."""
    code = subprocess.run(round_command(request, directory, flags)).returncode
    return CRASH if code < 0 else code


def snakemake_command(
    snakefile: str, directory: Path, request: Mapping[str, Any], flags: Sequence[str]
) -> list[str]:
    """The command that runs `snakefile` in `directory`, where `request_in(config)` gives back `request`."""
    ensure_cache(directory / ".cache")
    # Snakemake would read plain text as YAML, and quote it again for each remote job.
    packed = base64.b32encode(json.dumps(request).encode()).decode().rstrip("=")
    return [
        *(sys.executable, "-P", "-m", "snakemake", *flags),
        *("--snakefile", str(ROOT / snakefile), "--directory", str(directory)),
        *("--config", f"{REQUEST_KEY}={packed}"),
    ]


def request_in(config: Mapping[str, Any]) -> dict[str, Any]:
    """The request of `snakemake_command`, from Snakemake's `config`."""
    packed = config[REQUEST_KEY]
    return json.loads(base64.b32decode(packed + "=" * (-len(packed) % 8)))
