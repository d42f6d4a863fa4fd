"""Read, check and link a study's population, or a frame to sample from, with the stages of a round."""

from typing import Any

from smallwood import synthetic
from smallwood.config import Config, parse_config
from smallwood.config.inputs import Frame
from smallwood.inputs import read_frame_inputs, read_inputs
from smallwood.inputs.headers import columns_named
from smallwood.inputs.reading import read_table
from smallwood.stages.link import link
from smallwood.stages.validate import validate
from smallwood.study.config import Study
from smallwood.study.frame import SamplingFrame
from smallwood.study.known import Known
from smallwood.study.scenarios import round_settings
from smallwood.study.scope import in_scope

USUAL_RANDOM_NUMBER = "prn"


def read_population(study: Study) -> Known:
    """The population is linked as a census: it is both the frame and the survey."""
    source = study.population
    numbers = list(
        dict.fromkeys(name for design in study.designs.values() for name in design.numeric_columns)
    )
    settings = _settings(study)
    settings["design"]["strata"] = _in_files(
        study, [name for design in study.designs.values() for name in design.strata]
    )
    for target in settings["targets"].values():
        target["covariates"] = _in_files(study, target.get("covariates", []))
    for name, columns in study.breakdowns.items():
        settings["breakdowns"][name] = _in_files(study, columns)
    first = next(iter(settings["targets"].values()))
    further = [name for name in [*numbers, *_scope_columns(study)] if name not in study.targets]
    first["covariates"] = _in_files(study, [*first["covariates"], *further])
    settings["survey"] = {key: value for key, value in settings["frame"].items() if key != "checks"}
    config = parse_config(settings)
    units = synthetic.population(source.synthetic, source.seed, source.scale) if source.synthetic else None
    linked = link(validate(read_inputs(config, units, units), config), config)
    return Known.of(SamplingFrame.of(in_scope(linked, study), study, numbers), study)


def _in_files(study: Study, columns: list[str]) -> list[str]:
    """Each of the columns once, without those that the study adds."""
    return [name for name in dict.fromkeys(columns) if name not in study.population.size_classes]


def _scope_columns(study: Study) -> list[str]:
    source = study.population
    return [*source.positive, *(classes.column for classes in source.size_classes.values())]


def read_frame(study: Study) -> tuple[SamplingFrame, str | None]:
    """The frame with only what the sampling needs, and the name of its permanent random numbers."""
    sampling, random_number = study.sampling, study.sampling.random_number
    header = read_table(study.population, "frame", study.population.id).header
    if random_number is None and columns_named(USUAL_RANDOM_NUMBER, header):
        random_number = USUAL_RANDOM_NUMBER
    numbers = list(dict.fromkeys(filter(None, [sampling.size, *sampling.take_all, random_number])))
    settings = {
        key: value for key, value in _settings(study).items() if key in ("frame", "registers", "codes")
    }
    config = Config.model_validate(
        {**settings, "design": {"strata": sampling.strata}, "targets": {"target": {"covariates": numbers}}}
    )
    linked = link(validate(read_frame_inputs(config), config), config)
    return SamplingFrame.of(linked, study, numbers), random_number


def source_settings(study: Study) -> dict[str, Any]:
    """The sections `frame`, `registers` and `codes` of a round on the study's files."""
    frame = study.population.model_dump(mode="json", include=set(Frame.model_fields), exclude_defaults=True)
    others = study.model_dump(mode="json", include={"registers", "codes"}, exclude_defaults=True)
    return {"frame": frame, **others}


def _settings(study: Study) -> dict[str, Any]:
    return {**round_settings(study, study.sampling), **source_settings(study)}
