"""Find the workflow's files, and start Snakemake on them."""

import argparse
import base64
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from smallwood.rounds.environment import ensure_cache

PACKAGE = Path(__file__).resolve().parents[1]
PACKAGED = PACKAGE / "_workflow"
ROOT = PACKAGED if PACKAGED.is_dir() else PACKAGE.parents[1]
"""The folder of the Snakefile, rules/, scripts/ and profiles/: inside an install, or the checkout."""

REQUEST_KEY = "smallwood_request"


def add_config_arguments(parser: argparse.ArgumentParser, meaning: str = "the round's config file") -> None:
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
    packed = config[REQUEST_KEY]
    return json.loads(base64.b32decode(packed + "=" * (-len(packed) % 8)))
