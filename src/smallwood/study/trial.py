"""One sample of a study, written out as a round."""

from pathlib import Path
from typing import Any

import pandas as pd

from smallwood.study.config import Study
from smallwood.study.known import Known, surveyed
from smallwood.study.planning import plan_of
from smallwood.study.scenarios import round_settings, sample_seed
from smallwood.synthetic.round_files import split_round, write_round

REGISTER = "register"


def write_trial(known: Known, study: Study, sample: int, files: dict[str, Path]) -> None:
    """The round reproduces the study's estimates for that sample. `files` are those of `trial_files`."""
    plan = plan_of(known.frame, study)
    census = plan.marked(known.frame.linked)
    survey = surveyed(census, *plan.draw(study.seed, sample))
    ids = list(census.ids.columns)
    # A column that is both a code and a number is written as the code, which keeps its spelling.
    covariates = census.covariates.drop(columns=census.codes.columns, errors="ignore")
    units = pd.concat([census.ids, census.codes, covariates], axis=1)
    in_register = [name for name in covariates if name not in study.sampling.numeric_columns]
    tables = split_round(units, ids, {REGISTER: in_register} if in_register else {})
    selected = census.ids.iloc[survey.selected["unit"]].reset_index(drop=True)
    tables["survey"] = pd.concat([selected, survey.answers], axis=1)

    sources: dict[str, dict[str, Any]] = {
        name: {"path": files[name].name, "id": list(ids), **_types(table, census.covariates)}
        for name, table in tables.items()
    }
    if REGISTER in sources:
        # The population's gaps are what they are, so a low link rate is no fault here.
        sources["registers"] = {REGISTER: {**sources.pop(REGISTER), "min_link_rate": 0}}
    settings = {"round": study.study, **sources, **round_settings(study, plan.round_strata)}
    settings["seed"] = sample_seed(study, sample)
    write_round(files["config"], settings, {files[name]: table for name, table in tables.items()})


def trial_files(folder: Path, ending: str) -> dict[str, Path]:
    return {
        "config": folder / "round.yaml",
        **{name: folder / f"{name}.{ending}" for name in ["frame", "survey", REGISTER]},
    }


def _types(table: pd.DataFrame, covariates: pd.DataFrame) -> dict[str, list[str]]:
    """Categories are declared, as they may look like numbers."""
    names = [name for name in covariates.select_dtypes("category") if name in table]
    return {"categorical": names} if names else {}
