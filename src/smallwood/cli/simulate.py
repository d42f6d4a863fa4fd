"""Measure the estimators over repeated samples from a population whose targets are known."""

import argparse

from smallwood.rounds.launch import add_config_arguments, add_snakemake_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_config_arguments(parser, "the study's config file")
    add_snakemake_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run the study."""
    from smallwood.study.folder import REPORT, folder_of
    from smallwood.study.loading import load_study
    from smallwood.study.simulation import simulate

    study = load_study(arguments.config, arguments.set)
    code = simulate(study, ["--cores", arguments.cores, *arguments.snakemake_flags])
    if code == 0 and (folder_of(study) / REPORT).exists():
        print(f"The study is in {folder_of(study)}")
    return code
