"""Write one sample of a study's population as the files and the config of a round."""

import argparse
from pathlib import Path

from smallwood.rounds.launch import add_config_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser, "the study's config file")
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("--sample", type=int, default=0, help="which of the study's samples (default: 0)")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet", help="default: parquet")


def run(arguments: argparse.Namespace) -> int:
    from smallwood.study.loading import load_study
    from smallwood.study.reading import read_population
    from smallwood.study.trial import trial_files, write_trial
    from smallwood.synthetic.round_files import refuse_to_overwrite

    study = load_study(arguments.config, arguments.set)
    files = trial_files(arguments.folder, arguments.format)
    refuse_to_overwrite(files.values())
    write_trial(read_population(study), study, arguments.sample, files)
    print(f"Wrote {files['config']} and its input files. `smallwood run` estimates that round.")
    return 0
