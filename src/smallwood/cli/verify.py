"""Check a round's artefacts and audit trail against their recorded hashes."""

import argparse
from pathlib import Path

from smallwood.exits import DIFFERS, DONE
from smallwood.rounds.launch import add_config_arguments, add_run_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The round, and whether to recompute it."""
    add_config_arguments(parser, "a round's config file, for all its revisions, or the folder of one")
    parser.add_argument(
        "--recompute", action="store_true", help="also rebuild the latest revision, and compare"
    )
    parser.add_argument("--scratch", type=Path, help="where to rebuild it (default: the temporary folder)")
    add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print a verdict for each revision."""
    from smallwood.errors import InputError
    from smallwood.rounds.recompute import recompute
    from smallwood.rounds.resolve import Configured, round_folders
    from smallwood.rounds.verify import verify

    if arguments.snakemake_flags and not arguments.recompute:
        raise InputError(f"unrecognized arguments: {' '.join(arguments.snakemake_flags)}")
    folders = round_folders(arguments.config, arguments.set)
    config = (
        None if Path(arguments.config).is_dir() else Configured.load(arguments.config, arguments.set).config
    )
    code = DONE
    for folder in folders:
        problems = verify(folder, config)
        passed = "all artefacts and the audit trail match their recorded hashes"
        if arguments.recompute and folder == folders[-1] and not problems:
            problems = recompute(folder, config, arguments)
            passed += ", and recomputing gives identical results"
        print(f"{folder}: {'NOT VERIFIED' if problems else passed}.", *problems, sep="\n  ")
        code = DIFFERS if problems else code
    return code
