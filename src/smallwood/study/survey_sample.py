"""A real survey's sample: its size, its selection, and its files."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config.messages import suggestion
from smallwood.config.sampling import STRATUM, TAKE_ALL
from smallwood.errors import InputError
from smallwood.numerics.arrays import Floats
from smallwood.numerics.seeds import stream
from smallwood.storage.documents import read_document
from smallwood.storage.parquet import read_table
from smallwood.study.burden import BEYOND
from smallwood.study.config import Study
from smallwood.study.folder import SUMMARISED, folder_of, result_settings
from smallwood.study.planning import plan_of
from smallwood.study.reading import source_settings
from smallwood.study.scenarios import round_settings
from smallwood.survey.planning.frame import SamplingFrame
from smallwood.survey.planning.plan import Plan
from smallwood.synthetic.round_files import write_round


def size_needed(study: Study, estimator: str) -> int:
    """The sample size at which `estimator` meets the target CV for all targets, from the finished study."""
    folder = folder_of(study)
    stored = read_document(folder / SUMMARISED) if (folder / SUMMARISED).exists() else {}
    if _for_simulation(stored) != _for_simulation(result_settings(study)):
        raise InputError(
            f"{folder} holds no results for this config. Run `smallwood simulate` first, or give --n."
        )
    needs = read_table(folder / "burden.parquet")
    own = needs[needs["estimator"] == estimator]
    if own.empty:
        raise InputError(
            f"The study has no estimator `{estimator}`.{suggestion(estimator, needs['estimator'])}"
        )
    for row in own[own["n_needed_is"] == BEYOND].itertuples():
        raise InputError(
            f"{estimator} misses the target CV for {row.target} even at n = {row.largest_n:,.0f}. "
            "Add larger `curve.sizes`, relax `burden`, or give --n."
        )
    return int(own["n_needed"].max())


def _for_simulation(settings: dict) -> dict:
    """Without the settings that only `sample` reads, which may change from one survey to the next."""
    sampling = {**settings.get("sampling", {}), "random_number": None, "start": 0}
    return {**settings, "sampling": sampling}


def selection_numbers(frame: SamplingFrame, study: Study, column: str | None) -> Floats:
    """The units with the lowest are selected: permanent random numbers from `start` on, or new ones."""
    if column is None:
        return stream(study.seed, "survey sample", study.study).random(len(frame.numbers))
    numbers = frame.numbers[column]
    if faulty := int((~numbers.between(0, 1)).sum()):
        raise InputError(
            f"{study.population.path}, column {column}: {faulty:,} units have no permanent random number "
            "between 0 and 1. Give each new unit its own, drawn uniformly."
        )
    return (numbers.to_numpy() - study.sampling.start) % 1


def survey_files(folder: Path, ending: str) -> dict[str, Path]:
    return {
        "config": folder / "round.yaml",
        **{name: folder / f"{name}.{ending}" for name in ["survey", TAKE_ALL, STRATUM]},
    }


def write_survey(frame: SamplingFrame, study: Study, numbers: Floats, files: dict[str, Path]) -> Plan:
    """The survey has an empty column for each target. The config reads the frame where it is."""
    plan = plan_of(frame, study)
    linked = plan.marked(frame.linked)
    rows, ids = plan.select(numbers), study.population.id
    survey = linked.ids.iloc[rows].assign(design_weight=1 / plan.probabilities[rows])
    tables = {files["survey"]: survey.assign(**dict.fromkeys(study.targets, np.nan))}
    sources = {**source_settings(study), "survey": {"path": files["survey"].name, "id": list(ids)}}
    sources["frame"]["path"] = os.path.relpath(sources["frame"]["path"], files["config"].parent.resolve())
    for name in plan.added:
        tables[files[name]] = pd.concat([linked.ids, linked.codes[name]], axis=1)
        sources.setdefault("registers", {})[name] = {"path": files[name].name, "id": list(ids)}
    settings = {"round": study.study, **sources, **round_settings(study, plan.round_strata)}
    # A study may do without the bootstrap, but a real round needs its errors.
    del settings["bootstrap"]
    write_round(files["config"], settings, tables)
    return plan
