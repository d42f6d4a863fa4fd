"""Plan a survey's sample, draw it from a frame, and write the files of its round."""

import argparse
from pathlib import Path

from smallwood.errors import InputError
from smallwood.rounds.launch import add_config_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_config_arguments(parser, "the study's config file")
    parser.add_argument("folder", type=Path, help="where the survey file and the round's config go")
    parser.add_argument("--frame", type=Path, help="the frame to draw from (default: the study's population)")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--estimator", default="final", help="whose need under `burden` decides the size")
    size.add_argument("--n", type=int, help="the sample size, in place of the config's")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--previous", type=Path, metavar="FOLDER", help="plan anew, and follow this sample")
    earlier.add_argument(
        "--top-up", type=Path, metavar="FOLDER", help="keep this sample's strata, add births"
    )
    parser.add_argument(
        "--apart-from", type=Path, action="append", default=[], metavar="FOLDER", help="avoid this sample"
    )
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv", help="default: csv")


def run(arguments: argparse.Namespace) -> int:
    """Draw the sample."""
    from smallwood.study.burden import size_needed
    from smallwood.study.loading import load_study
    from smallwood.study.survey_sample import Coordination, draw_sample

    study = load_study(arguments.config, arguments.set)
    population = study.population
    if arguments.frame:
        population = population.model_copy(update={"path": str(arguments.frame.resolve()), "synthetic": None})
    if population.synthetic:
        raise InputError("The study's population is synthetic. Give the frame to draw from with --frame.")
    n = arguments.n
    if n is None and study.burden:
        n = size_needed(study, arguments.estimator)
    if n is not None and n < 1:
        raise InputError("--n must be at least 1.")
    sampling = study.sampling.of_size(n) if n else study.sampling
    study = study.model_copy(update={"population": population, "sampling": sampling})
    previous = arguments.previous or arguments.top_up
    coordination = Coordination(previous, bool(arguments.top_up), arguments.apart_from)
    print(draw_sample(study, arguments.folder, arguments.format, coordination))
    return 0
