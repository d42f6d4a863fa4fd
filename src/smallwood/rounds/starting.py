"""How the commands start Snakemake on a round."""

import argparse
from dataclasses import asdict, dataclass, field
from pathlib import Path

from smallwood.rounds.launch import ROOT, add_snakemake_arguments, snakemake_command

SLURM_PROFILE = ROOT / "config" / "slurm"


@dataclass(frozen=True)
class Request:
    config: str
    """A config file, or the folder of a round that is resolved already."""
    assignments: list[str] = field(default_factory=list)
    take_over: bool = False
    rerun: str | None = None
    """A stage, or the start of some jobs' names: run these and stop."""
    reason: str | None = None


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add_snakemake_arguments(parser)
    # Snakemake's spelling of --set. Passed on as it is, it would be overridden without a word.
    parser.add_argument("--config", "-C", dest="set", action="extend", nargs="+", help=argparse.SUPPRESS)
    parser.add_argument(
        "--slurm", action="store_true", help="submit the jobs to Slurm, with the shipped profile"
    )


def round_command(request: Request, control: Path, arguments: argparse.Namespace) -> list[str]:
    """Snakemake starts in `control`, so that its own log lands beside the rounds."""
    flags = ["--workflow-profile", str(ROOT / "profiles" / "default")]
    if arguments.slurm:
        flags += ["--profile", str(SLURM_PROFILE)]
    if not arguments.slurm or arguments.cores != "all":
        flags += ["--cores", arguments.cores]
    return snakemake_command("Snakefile", control, asdict(request), [*flags, *arguments.snakemake_flags])
