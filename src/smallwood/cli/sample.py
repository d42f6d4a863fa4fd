"""Draw a survey's sample from a frame, of the size that a study found to meet its target CV."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from smallwood.errors import InputError
from smallwood.rounds.launch import add_config_arguments

if TYPE_CHECKING:
    from smallwood.study.config import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser, "the study's config file")
    parser.add_argument("folder", type=Path, help="where the survey file and the round's config go")
    parser.add_argument("--frame", type=Path, help="the frame to draw from (default: the study's population)")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--estimator", default="final", help="whose need decides the size (default: final)")
    size.add_argument("--n", type=int, help="the sample size, in place of the study's finding")
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv", help="default: csv")


def run(arguments: argparse.Namespace) -> int:
    from smallwood.study.loading import load_study
    from smallwood.study.reading import random_number_column, read_frame
    from smallwood.study.survey_sample import selection_numbers, survey_files, write_survey
    from smallwood.synthetic.round_files import refuse_to_overwrite

    files = survey_files(arguments.folder, arguments.format)
    refuse_to_overwrite(files.values())
    study = _for_this_survey(load_study(arguments.config, arguments.set), arguments)
    random_number = random_number_column(study)
    frame = read_frame(study, [random_number] if random_number else [])
    facts = write_survey(frame, study, selection_numbers(frame, study, random_number), files).facts()
    how = f"the permanent random numbers in {random_number}" if random_number else f"seed {study.seed}"
    print(
        f"Selected {facts['n']:,} of {facts['units']:,} units with {how}: {facts['strata']:,} strata, "
        f"{facts['take_all_units']:,} take-all units, weights up to {facts['largest_weight']:,.1f}.\n"
        f"Enter the answers in {files['survey']}, check {files['config']}, and start `smallwood run` on it."
    )
    return 0


def _for_this_survey(study: "Study", arguments: argparse.Namespace) -> "Study":
    from smallwood.study.survey_sample import size_needed

    n, population = arguments.n, study.population
    if arguments.frame:
        population = population.model_copy(update={"path": str(arguments.frame.resolve()), "synthetic": None})
    if population.synthetic:
        raise InputError("The study's population is synthetic. Give the frame to draw from with --frame.")
    if n is None:
        n = size_needed(study, arguments.estimator) if study.burden else study.sampling.n
    return study.model_copy(
        update={"population": population, "sampling": study.sampling.model_copy(update={"n": n})}
    )
