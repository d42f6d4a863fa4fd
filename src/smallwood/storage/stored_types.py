"""The classes that a round may store, under names that stay when the code moves."""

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

FORMAT_1_NAMES = {
    "smallwood.config.indicators.Indicator": "indicator",
    "smallwood.config.publish.Reliability": "reliability",
    "smallwood.config.publish.Sdmx": "sdmx",
    "smallwood.config.targets.Identity": "identity",
    "smallwood.estimators.base.Block": "block",
    "smallwood.estimators.base.Estimates": "estimates",
    "smallwood.estimators.base.Fit": "fit",
    "smallwood.findings.Finding": "finding",
    "smallwood.inputs.tables.Table": "table",
    "smallwood.inputs.tables.Validated": "validated",
    "smallwood.publish.release.Microdata": "microdata",
    "smallwood.publish.release.Publication": "publication",
    "smallwood.publish.release.Record": "record",
    "smallwood.report.page.blocks.Bullets": "page_bullets",
    "smallwood.report.page.blocks.Facts": "page_facts",
    "smallwood.report.page.blocks.Heading": "page_heading",
    "smallwood.report.page.blocks.Text": "page_text",
    "smallwood.report.page.columns.Column": "page_column",
    "smallwood.report.page.document.Section": "page_section",
    "smallwood.report.page.tables.PlainTable": "page_plain_table",
    "smallwood.stages.combine.Combined": "combined",
    "smallwood.stages.fit.Fitted": "fitted",
    "smallwood.survey.data.Imputation": "imputation",
    "smallwood.survey.data.Population": "population",
    "smallwood.survey.data.Sample": "sample",
    "smallwood.survey.data.TargetData": "target_data",
    "smallwood.survey.data.Weighted": "weighted",
    "smallwood.survey.domains.Breakdown": "breakdown",
    "smallwood.survey.domains.Domains": "domains",
    "smallwood.survey.linked.Linked": "linked",
}
"""Format 1 named each class by its import path at the time."""

_NAMES = {path: name for name, path in TYPES.items()}


def name_of(value: object) -> str:
    """The stored name of the value's class."""
    path = f"{type(value).__module__}.{type(value).__name__}"
    if path not in _NAMES:
        raise TypeError(f"{path} can't be stored until it has a name in {__name__}")
    return _NAMES[path]


def class_named(name: str) -> Any:
    """The class that a stored name of any format stands for."""
    path = TYPES.get(FORMAT_1_NAMES.get(name, name))
    if path is None:
        raise InputError(f"The stored round holds a {name}, which this Smallwood doesn't know.")
    module, _, attribute = path.rpartition(".")
    return getattr(import_module(module), attribute)
