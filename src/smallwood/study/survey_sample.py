"""A real survey's sample: its selection and its files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config.sampling import STRATUM, TAKE_ALL
from smallwood.errors import InputError
from smallwood.inputs.keys import match
from smallwood.numerics.arrays import Floats
from smallwood.numerics.seeds import stream
from smallwood.storage.atomic import write_text
from smallwood.study import plan_report
from smallwood.study.config import Study
from smallwood.study.planning import earlier_data
from smallwood.study.reading import random_number_column, read_frame, source_settings
from smallwood.study.scenarios import round_config, round_settings
from smallwood.study.trial import frame_sources, round_paths
from smallwood.survey.planning.frame import SamplingFrame
from smallwood.survey.planning.optimal import size_classes
from smallwood.survey.planning.plan import Plan
from smallwood.survey.planning.selection import HISTORY, aligned, overlaps, select
from smallwood.synthetic.round_files import refuse_to_overwrite, write_round

PLAN = "plan.parquet"
REPORT = "plan.html"
ANTICIPATED = "anticipated.csv"
RANDOM_NUMBER = "random_number"


@dataclass(frozen=True)
class Coordination:
    """The folders of the samples that a new one is coordinated with."""

    previous: Path | None = None
    top_up: bool = False
    """Whether the previous strata and sample are kept, and only births are added."""
    others: Sequence[Path] = ()


def draw_sample(study: Study, folder: Path, ending: str, coordination: Coordination) -> str:
    """Plan and select the sample, write its files, and return what to tell the user."""
    files = round_paths(folder, ending, [TAKE_ALL] + ["frame", "register"] * study.population.is_altered)
    refuse_to_overwrite([*files.values(), folder / PLAN, folder / REPORT, folder / ANTICIPATED])
    sampling = study.sampling
    column = random_number_column(study)
    frame = read_frame(study, [column] if column else [])
    numbers = _random_numbers(frame, study, column)
    previous = _selection_in(coordination.previous, frame, column) if coordination.previous else None
    others = [_selection_in(other, frame, column) for other in coordination.others]

    config = round_config(study, sampling.strata)
    planner = None
    if sampling.allocation == "optimal" and not coordination.top_up:
        planner = frame.planner(config, sampling, earlier_data(study, sampling))
        chosen = planner.best()
        plan = frame.plan_from(planner, chosen, config)
    else:
        plan = frame.plan(config, sampling, earlier_data(study, sampling))
    if coordination.top_up and previous is not None:
        plan = frame.topped_up(plan, previous, config, sampling)
    small = frame.small(sampling)
    selection = select(plan, numbers, sampling, previous, others, small)

    overlap = None
    if previous is not None or others:
        size = frame.numbers[sampling.size].fillna(0) if sampling.size else np.zeros(len(selection))
        overlap = overlaps(selection, previous, others, size_classes(np.asarray(size)))
    tables = {folder / PLAN: pd.concat([frame.linked.ids, selection], axis=1)}
    tables[folder / PLAN][RANDOM_NUMBER] = numbers if column else np.nan
    if planner:
        tables[folder / ANTICIPATED] = plan_report.anticipated(planner, chosen)
        write_text(folder / REPORT, plan_report.render(study.study, planner, chosen, overlap))
    settings = _round(study, frame, plan, selection, files, tables)
    write_round(files["config"], settings, tables)

    facts = plan.facts()
    how = f"the permanent random numbers in {column}" if column else f"seed {study.seed}"
    lines = [
        f"Selected {facts['n']:,} of {facts['units']:,} units with {how}: {facts['strata']:,} strata, "
        f"{facts['take_all_units']:,} take-all units, weights up to {facts['largest_weight']:,.1f}.",
        *([] if overlap is None else _achieved(overlap.sum(numeric_only=True))),
        *([f"The anticipated errors are in {folder / REPORT}."] if planner else []),
        f"Enter the answers in {files['survey']}, check {files['config']}, and start `smallwood run` on it.",
    ]
    return "\n".join(lines)


def _random_numbers(frame: SamplingFrame, study: Study, column: str | None) -> Floats:
    if column is None:
        drawn = stream(study.seed, "survey sample", study.study).random(len(frame.numbers))
        return (drawn + study.sampling.start) % 1
    numbers = frame.numbers[column]
    if faulty := int((~numbers.between(0, 1)).sum()):
        raise InputError(
            f"{study.population.path}, column {column}: {faulty:,} units have no permanent random number "
            "between 0 and 1. Give each new unit its own, drawn uniformly."
        )
    return numbers.to_numpy()


def _selection_in(folder: Path, frame: SamplingFrame, column: str | None) -> pd.DataFrame:
    """The selection that `sample` wrote to a folder, for the units of this frame."""
    path = folder / PLAN
    if not path.is_file():
        raise InputError(f"{folder} holds no {PLAN}. Name a folder that `smallwood sample` wrote.")
    stored = pd.read_parquet(path)
    if column is None or stored[RANDOM_NUMBER].isna().any():
        raise InputError(
            f"To be coordinated, this sample and that in {folder} both need permanent random numbers: a "
            "frame column `prn`, or the one that `sampling.random_number` names."
        )
    ids = stored.drop(columns=[STRATUM, *HISTORY, RANDOM_NUMBER])
    if ids.shape[1] != frame.linked.ids.shape[1]:
        raise InputError(f"{path}: its units are identified by {list(ids)}, unlike those of the frame.")
    found = match(frame.linked.ids, ids)
    rows = np.where(found.ambiguous, -1, found.position)
    known = rows >= 0
    if not known.any():
        raise InputError(f"{path}: it has none of the frame's ids.")
    moved = np.abs(stored[RANDOM_NUMBER].to_numpy()[rows] - frame.numbers[column].to_numpy())
    # A spreadsheet may have rounded them.
    if changed := int(np.sum(known & (moved > 1e-4))):
        raise InputError(f"{path}: {changed:,} units have another permanent random number in the frame now.")
    return aligned(stored, rows)


def _round(
    study: Study,
    frame: SamplingFrame,
    plan: Plan,
    selection: pd.DataFrame,
    files: dict[str, Path],
    tables: dict[Path, pd.DataFrame],
) -> dict[str, Any]:
    """The round's config. The tables that it reads, and that do not exist yet, are added to `tables`."""
    linked = plan.marked(frame.linked)
    ids = study.population.id
    survey = linked.ids.assign(design_weight=1 / selection["inclusion_probability"])[selection["selected"]]
    tables[files["survey"]] = survey.assign(**dict.fromkeys(study.targets, np.nan))
    if study.population.is_altered:
        sources = frame_sources(linked, study, files, tables)
    else:
        sources = source_settings(study)
        sources["frame"]["path"] = os.path.relpath(sources["frame"]["path"], files["config"].parent.resolve())
        if TAKE_ALL in plan.added:
            tables[files[TAKE_ALL]] = pd.concat([linked.ids, linked.codes[TAKE_ALL]], axis=1)
        for name in plan.added:
            path = files[TAKE_ALL].name if name == TAKE_ALL else PLAN
            sources.setdefault("registers", {})[Path(path).stem] = {"path": path, "id": list(ids)}
    sources["survey"] = {"path": files["survey"].name, "id": list(ids), "weight": "design_weight"}
    settings = {"round": study.study, **sources, **round_settings(study, plan.round_strata)}
    # A study may do without the bootstrap, but a real round needs its errors.
    del settings["bootstrap"]
    return settings


def _achieved(counts: pd.Series) -> list[str]:
    lines = []
    if "kept" in counts:
        lines.append(
            f"Of the previous sample, {counts['selected_before']:,} units are still on the frame, and "
            f"{counts['kept']:,} of them stay. {counts['births']:,} selected units are new to the frame."
        )
    if counts.get("denied_rest"):
        lines.append(
            f"{counts['denied_rest']:,} small units cannot rest, as no like unit can take their place."
        )
    if "in_another_survey" in counts:
        lines.append(f"{counts['in_another_survey']:,} selected units are also in another survey.")
    return lines
