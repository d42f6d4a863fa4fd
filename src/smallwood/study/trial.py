"""One sample of a study, written out as a round."""

from pathlib import Path
from typing import Any

import pandas as pd

from smallwood.errors import InputError
from smallwood.study.config import Study
from smallwood.study.known import surveyed
from smallwood.study.planning import plan_of
from smallwood.study.reading import read_population, source_settings
from smallwood.study.scenarios import round_settings, sample_seed
from smallwood.survey.linked import Linked
from smallwood.synthetic.round_files import refuse_to_overwrite, split_round, write_round


def write_trial(study: Study, sample: int, folder: Path, ending: str) -> Path:
    """Write the round that reproduces the study's estimates for that sample, and return its config."""
    if study.periods:
        raise InputError("periods: a trial is one round. Name one period's columns as the targets.")
    files = round_paths(folder, ending, ["frame", "register"])
    refuse_to_overwrite(files.values())
    frame = read_population(study).frame
    plan = plan_of(frame, study)
    census = plan.marked(frame.linked)
    survey = surveyed(census, *plan.draw(study.seed, sample))
    ids = census.ids.iloc[survey.selected["unit"]].reset_index(drop=True)
    tables = {files["survey"]: pd.concat([ids, survey.answers], axis=1)}
    settings = {
        "round": study.study,
        **frame_sources(census, study, files, tables),
        "survey": {"path": files["survey"].name, "id": list(ids)},
        **round_settings(study, plan.round_strata),
        "seed": sample_seed(study, sample),
    }
    write_round(files["config"], settings, tables)
    return files["config"]


def round_paths(folder: Path, ending: str, names: list[str]) -> dict[str, Path]:
    """The paths of a round's config, its survey and the tables of these names."""
    return {
        "config": folder / "round.yaml",
        **{name: folder / f"{name}.{ending}" for name in ["survey", *names]},
    }


def frame_sources(
    linked: Linked, study: Study, files: dict[str, Path], tables: dict[Path, pd.DataFrame]
) -> dict[str, Any]:
    """Add the linked units to `tables` as a frame and a register, and return the settings that read them."""
    ids = list(linked.ids)
    # The round derives the levels of a classification again.
    levels = tuple(f"{name}:" for name in study.classifications)
    codes = linked.codes[[name for name in linked.codes if not name.startswith(levels)]]
    # A column that is both a code and a number is written as the code, which keeps its spelling.
    covariates = linked.covariates.drop(columns=linked.codes.columns, errors="ignore")
    in_register = [name for name in covariates if name not in study.sampling.numeric_columns]
    units = pd.concat([linked.ids, codes, covariates], axis=1)
    sources: dict[str, Any] = {}
    for name, table in split_round(units, ids, {"register": in_register} if in_register else {}).items():
        tables[files[name]] = table
        sources[name] = {"path": files[name].name, "id": list(ids)}
        # A covariate's type would else depend on how its values look, and on whether it is in the strata.
        for key, kind in {"categorical": "category", "numeric": "number"}.items():
            if typed := [column for column in linked.covariates.select_dtypes(kind) if column in table]:
                sources[name][key] = typed
    if in_register:
        # The population's gaps are what they are, so a low link rate is no fault here.
        sources["registers"] = {"register": {**sources.pop("register"), "min_link_rate": 0}}
    for name, classification in source_settings(study).get("classifications", {}).items():
        sources.setdefault("classifications", {})[name] = {**classification, "column": name}
    return sources
