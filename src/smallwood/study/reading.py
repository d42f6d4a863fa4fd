"""Read, check and link a study's population, or a frame to sample from, with the stages of a round."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from smallwood import synthetic
from smallwood.config import parse_config
from smallwood.config.estimators import DEFAULT_ESTIMATORS
from smallwood.config.inputs import Frame
from smallwood.config.targets import Target
from smallwood.inputs import read_frame_inputs, read_inputs
from smallwood.inputs.headers import ALL_OTHERS, columns_named
from smallwood.inputs.reading import read_table
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from smallwood.study.config import SOURCE_SECTIONS, Study
from smallwood.study.known import Known
from smallwood.study.scenarios import round_settings
from smallwood.study.scope import in_scope
from smallwood.survey.planning.frame import SamplingFrame

USUAL_RANDOM_NUMBER = "prn"


def read_population(study: Study) -> Known:
    """The population is linked as a census: it is both the frame and the survey."""
    source = study.population
    numbers = [name for design in study.designs.values() for name in design.numeric_columns]
    settings = _settings(
        study, [name for design in study.designs.values() for name in design.strata], numbers
    )
    if study.periods:
        own = next(iter(settings["targets"].values()))
        covariates = [
            name for each in settings["targets"].values() for name in [*each["covariates"], each.get("size")]
        ]
        shared = {
            "covariates": list(dict.fromkeys(filter(None, covariates))),
            "model_domain": own.get("model_domain"),
        }
        settings |= {
            "targets": dict.fromkeys(study.target_columns, shared),
            "identities": [],
            "estimators": ["direct"],
        }
    settings["survey"] = {key: value for key, value in settings["frame"].items() if key != "checks"}
    settings["survey"]["ignore"] = ALL_OTHERS
    config = parse_config(settings)
    units = synthetic.population(source.synthetic, source.seed, source.scale) if source.synthetic else None
    linked = link(validate(read_inputs(config, units, units), config), config)
    return Known.of(SamplingFrame.of(in_scope(linked, study), study.targets, numbers), study)


def read_frame(
    study: Study,
    further: Sequence[str] = (),
    table: pd.DataFrame | None = None,
    registers: Mapping[str, pd.DataFrame] | None = None,
) -> SamplingFrame:
    """The frame to sample from, with the `further` numeric columns. A given table is not read again."""
    sampling = study.sampling
    numbers = [*sampling.numeric_columns, *further]
    if sampling.allocation != "optimal" and not study.population.is_altered:
        # These allocations read no covariates or breakdowns, so the frame need not have them.
        bare = {"targets": {"target": Target()}, "breakdowns": {}, "identities": []}
        study = study.model_copy(update={**bare, "estimators": DEFAULT_ESTIMATORS})
    config = parse_config(_settings(study, sampling.strata, numbers))
    linked = link(validate(read_frame_inputs(config, table, registers), config), config)
    return SamplingFrame.of(in_scope(linked, study), study.targets, numbers)


def random_number_column(study: Study) -> str | None:
    """The frame's column of permanent random numbers, if it has one."""
    header = read_table(study.population, "frame", study.population.id).header
    usual = USUAL_RANDOM_NUMBER if columns_named(USUAL_RANDOM_NUMBER, header) else None
    return study.sampling.random_number or usual


def source_settings(study: Study) -> dict[str, Any]:
    """The sections of a round that name the study's files."""
    frame = study.population.model_dump(mode="json", include=set(Frame.model_fields), exclude_defaults=True)
    return {"frame": frame, **study.model_dump(mode="json", include=SOURCE_SECTIONS, exclude_defaults=True)}


def _settings(study: Study, strata: list[str], numbers: list[str]) -> dict[str, Any]:
    """A round that links these columns too, the numeric ones as covariates, and none that the study adds."""
    source = study.population

    def in_files(columns: list[str]) -> list[str]:
        return [name for name in dict.fromkeys(columns) if name not in [*source.size_classes, *study.targets]]

    settings = {**round_settings(study, in_files(strata)), **source_settings(study)}
    settings["breakdowns"] = {name: in_files(columns) for name, columns in study.breakdowns.items()}
    further = [*numbers, *source.positive, *(classes.column for classes in source.size_classes.values())]
    for target in settings["targets"].values():
        target["covariates"] = in_files([*target.get("covariates", []), *further])
        further = []
    return settings
