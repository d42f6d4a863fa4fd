"""The classes that a round may store, under names that stay when the code moves."""

import re
from importlib import import_module
from typing import Any

from smallwood.errors import InputError

TYPES = {
    "indicator": "smallwood.config.indicators.Indicator",
    "reliability": "smallwood.config.publish.Reliability",
    "sdmx": "smallwood.config.publish.Sdmx",
    "identity": "smallwood.config.targets.Identity",
    "block": "smallwood.estimators.base.Block",
    "earlier_round": "smallwood.estimators.base.Earlier",
    "estimator_entry": "smallwood.config.estimators.EstimatorEntry",
    "estimates": "smallwood.estimators.base.Estimates",
    "fit": "smallwood.estimators.base.Fit",
    "finding": "smallwood.findings.Finding",
    "table": "smallwood.inputs.tables.Table",
    "validated": "smallwood.inputs.tables.Validated",
    "microdata": "smallwood.publish.release.Microdata",
    "publication": "smallwood.publish.release.Publication",
    "record": "smallwood.publish.release.Record",
    "page_bullets": "smallwood.page.blocks.Bullets",
    "page_facts": "smallwood.page.blocks.Facts",
    "page_heading": "smallwood.page.blocks.Heading",
    "page_text": "smallwood.page.blocks.Text",
    "page_column": "smallwood.page.columns.Column",
    "page_section": "smallwood.page.document.Section",
    "page_plain_table": "smallwood.page.tables.PlainTable",
    "combined": "smallwood.stages.combine.Combined",
    "fitted": "smallwood.stages.fit.Fitted",
    "calibration": "smallwood.survey.calibration.Calibration",
    "calibration_distance": "smallwood.survey.calibration.Distance",
    "design": "smallwood.survey.design.Design",
    "reweighting": "smallwood.survey.reweighting.Reweighting",
    "lone_strata": "smallwood.survey.selection.LoneStrata",
    "selection": "smallwood.survey.selection.Selection",
    "imputation": "smallwood.survey.data.Imputation",
    "population": "smallwood.survey.data.Population",
    "sample": "smallwood.survey.data.Sample",
    "target_data": "smallwood.survey.data.TargetData",
    "weighted": "smallwood.survey.data.Weighted",
    "breakdown": "smallwood.survey.domains.Breakdown",
    "domains": "smallwood.survey.domains.Domains",
    "linked": "smallwood.survey.linked.Linked",
    "study_frame": "smallwood.survey.planning.frame.SamplingFrame",
    "study_population": "smallwood.study.known.Known",
}
"""By stored name, which never changes. Opening a round builds these classes and nothing else."""

_NAMES = {path: name for name, path in TYPES.items()}


def name_of(value: object) -> str:
    """The stored name of the value's class."""
    path = f"{type(value).__module__}.{type(value).__name__}"
    if path not in _NAMES:
        raise TypeError(f"{path} can't be stored until it has a name in {__name__}")
    return _NAMES[path]


def class_named(name: str) -> Any:
    """The class that a stored name of any format stands for."""
    path = TYPES.get(_from_format_1(name) if name.startswith("smallwood.") else name)
    if path is None:
        raise InputError(f"The stored round holds a {name}, which this Smallwood doesn't know.")
    module, _, attribute = path.rpartition(".")
    return getattr(import_module(module), attribute)


def _from_format_1(path: str) -> str:
    """Format 1 named a class by its import path. Its stored name is the last part of that, in snake case."""
    words = re.findall("[A-Z][a-z]*", path.rpartition(".")[2])
    return "_".join(["page", *words] if ".page." in path else words).lower()
