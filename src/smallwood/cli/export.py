"""Write a round's units, weights and values for colleagues, on request with replicate weights."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from smallwood.errors import InputError
from smallwood.exits import DONE
from smallwood.rounds.launch import add_config_arguments
from smallwood.storage import layout

if TYPE_CHECKING:
    from smallwood.stages.units import Units

STAGES = ("link", "transform", "fit", "gather")
"""Those that the file rests on."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The round, the file to write, and what goes into it."""
    add_config_arguments(parser, "a round's config file, for its latest revision, or the folder of one")
    parser.add_argument(
        "file", type=Path, help="the file to write: .parquet, .csv, .dta (Stata) or .sav (SPSS)"
    )
    parser.add_argument(
        "--replicates",
        type=int,
        default=0,
        help="add so many bootstrap weights, and keep only the weighted units",
    )
    parser.add_argument("--target", action="append", help="only this target; may be given several times")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(arguments: argparse.Namespace) -> int:
    """Write the file. It holds unit data, so it is readable by its owner alone."""
    from smallwood.config.design import MAX_REPLICATE_WEIGHTS
    from smallwood.config.messages import listing
    from smallwood.rounds.resolve import round_folders
    from smallwood.storage.atomic import replacing
    from smallwood.storage.export import WRITERS

    path: Path = arguments.file
    count: int = arguments.replicates
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the name must end in one of {listing(WRITERS)}.")
    if count and not 2 <= count <= MAX_REPLICATE_WEIGHTS:
        raise InputError(f"--replicates must be from 2 to {MAX_REPLICATE_WEIGHTS:,}.")
    if any((folder / layout.TRAIL).exists() for folder in path.resolve().parents):
        raise InputError(f"{path} lies in a round's folder. Write unit data elsewhere.")
    if path.is_dir() or (path.exists() and not arguments.overwrite):
        raise InputError(f"{path} exists, and is left as it is. Name another file, or give --overwrite.")
    folder = round_folders(arguments.config, arguments.set)[-1]
    units = _units(folder, arguments.target)
    batches = [units.with_replicates(count)] if count else units.batches()
    with replacing(path) as partial:
        WRITERS[path.suffix.lower()](batches, partial)
    print(f"Wrote {path} from {folder}. It holds confidential unit data.")
    if count:
        print(*units.replicate_caveats(), sep="\n")
    return DONE


def _units(folder: Path, targets: list[str] | None) -> "Units":
    from smallwood.config.messages import suggestion
    from smallwood.rounds.freshness import unsound
    from smallwood.rounds.jobs import jobs_of
    from smallwood.rounds.round import Round, is_released
    from smallwood.rounds.trail import Trail
    from smallwood.stages.units import Units
    from smallwood.storage.digests import Digests
    from smallwood.storage.lazy import LazyMapping
    from smallwood.storage.reader import open_round

    trail = Trail(folder)
    if not is_released(folder):
        jobs = [name for name, job in jobs_of(Round.open(folder)).items() if job.stage in STAGES]
        for problem in unsound(folder, jobs, trail, Digests()):
            raise InputError(f"{folder} is not complete ({problem}). Run the round first.")
        if trail.open_queries:
            print("The round has open queries, so some of these values may be wrong.")
    results = open_round(folder)
    known = list(results.config.targets)
    for name in set(targets or ()) - set(known):
        raise InputError(f"--target: `{name}` is not a target.{suggestion(name, known)}")
    names = list(dict.fromkeys(targets or known))
    entry = next((entry for entry in results.config.estimators if entry.name == "final"), None)
    fits = LazyMapping(names if entry else [], lambda name: results.fits[name, "final"])
    return Units(results.config, results.linked, LazyMapping(names, results.data.__getitem__), fits, entry)
