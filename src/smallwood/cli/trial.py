"""Write one sample of a study's population as the files and the config of a round."""

import argparse
from pathlib import Path

from smallwood.rounds.launch import add_config_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_config_arguments(parser, "the study's config file")
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("--sample", type=int, default=0, help="which of the study's samples (default: 0)")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet", help="default: parquet")


def run(arguments: argparse.Namespace) -> int:
    """Write the round."""
    from smallwood.study.loading import load_study
    from smallwood.study.trial import write_trial

    study = load_study(arguments.config, arguments.set)
    config = write_trial(study, arguments.sample, arguments.folder, arguments.format)
    print(f"Wrote {config} and its input files. `smallwood run` estimates that round.")
    return 0
