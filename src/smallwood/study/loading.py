"""From a YAML file to a checked study."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from smallwood.config import Config, parse_overrides
from smallwood.config.consistency import inconsistencies
from smallwood.config.loading import read_settings
from smallwood.config.messages import explain, suggestion
from smallwood.config.sampling import TAKE_ALL
from smallwood.config.templates import overridden
from smallwood.errors import InputError
from smallwood.storage import layout
from smallwood.study.config import MAIN, SOURCE_SECTIONS, Study
from smallwood.study.scenarios import round_settings

OWN_COLUMNS = [
    *["design", "n", "cell", "truth", "samples", "intervals", "mean_estimate", "bias", "relative_bias"],
    *["variance", "mse", "rrmse", "coverage"],
]


def load_study(path: str | Path, assignments: Iterable[str] = ()) -> Study:
    """Read a study's config, with `KEY=VALUE` settings applied. In the result, all paths are absolute."""
    settings = overridden(read_settings(path), parse_overrides(assignments))
    return parse_study(settings, str(path), {"folder": Path(path).absolute().parent})


def parse_study(settings: Mapping[str, Any], name: str, context: dict[str, Path] | None = None) -> Study:
    """Check a study's settings. Messages begin with `name`."""
    try:
        study = Study.model_validate(settings, context=context)
    except ValidationError as error:
        problems = explain(error, Study)
    else:
        problems = [
            *_as_a_round(study, bool(context)),
            *_sampling(study),
            *_bootstrap(study),
            *_burden(study),
        ]
    if problems:
        raise InputError("\n".join(f"{name}: {problem}" for problem in problems))
    return study


def input_files(study: Study) -> list[str]:
    """The files that a study's results depend on. An earlier round counts by its estimates."""
    sources = {name: getattr(study, name) for name in SOURCE_SECTIONS}
    files = Config.model_construct(targets={}, frame=study.population, **sources).input_files().values()
    rounds = [design.earlier_round for design in study.designs.values() if design.earlier_round]
    return [*files, *(str(Path(folder, layout.ESTIMATES)) for folder in rounds)]


def _as_a_round(study: Study, needs_paths: bool) -> Iterator[str]:
    sources = {name: getattr(study, name) for name in SOURCE_SECTIONS}
    ids = {key: {"id": study.population.id} for key in ["frame", "survey"]}
    config = Config.model_validate({**round_settings(study, study.sampling.strata), **sources, **ids})
    for problem in inconsistencies(config):
        yield f"study:{problem.removeprefix('round:')}" if problem.startswith("round:") else problem
    for key, file in config.files().items():
        if needs_paths and not file.path and key not in ("frame", "survey"):
            yield f"{key}.path: this key is required."
    for name in set(config.breakdown_variables()) & set(OWN_COLUMNS):
        yield f"breakdowns: `{name}` names a column of the study's results. Rename it under `codes`."
    for name, target in study.targets.items():
        for known in study.target_columns.keys() & ({*target.covariates, target.size} - {name}):
            yield f"targets.{name}: the target `{known}` is known only for a sample, so it is no covariate."


def _sampling(study: Study) -> Iterator[str]:
    if MAIN in study.other_designs:
        yield f"other_designs: `{MAIN}` stands for `sampling`. Choose another name."
    for name, sampling in study.designs.items():
        if any(entry.keys() - set(sampling.strata) for entry in study.design.take_none):
            yield f"other_designs.{name}: its strata lack a column of `design.take_none`."
        if sampling.take_all and TAKE_ALL in sampling.strata:
            yield f"{name}: with thresholds, no stratum variable can be called `{TAKE_ALL}`."
        key = "sampling" if name == MAIN else f"other_designs.{name}"
        for column in study.target_columns.keys() & sampling.numeric_columns:
            if sampling.allocation == "optimal":
                yield f"{key}: the target `{column}` is unknown before the survey, so no plan may read it."
        for target in sampling.proxies.keys() - study.targets if isinstance(sampling.proxies, dict) else []:
            yield f"{key}.proxies: `{target}` is not a target.{suggestion(target, study.targets)}"


def _bootstrap(study: Study) -> Iterator[str]:
    names = [entry.name for entry in study.estimators]
    for name in study.bootstrap.estimators or []:
        if name not in names:
            yield f"bootstrap.estimators: `{name}` is not among `estimators`.{suggestion(name, names)}"


def _burden(study: Study) -> Iterator[str]:
    if not study.burden:
        return
    if not study.curve:
        yield "burden: it needs `curve.sizes`, the sample sizes to try."
    breakdowns = [*study.breakdowns, "overall"]
    if study.burden_breakdown.partition(":")[0] not in breakdowns:
        yield f"burden.breakdown: no such breakdown.{suggestion(study.burden_breakdown, breakdowns)}"
    indicators = [indicator.name for target in study.targets.values() for indicator in target.indicators]
    if study.burden.indicator not in indicators:
        yield f"burden.indicator: no target has it.{suggestion(study.burden.indicator, indicators)}"
