"""A finished round, as the report and the publication read it."""

from collections.abc import Mapping
from dataclasses import dataclass

from smallwood.config import Config
from smallwood.estimators.base import Fit
from smallwood.stages.combine import Combined
from smallwood.survey.data import TargetData
from smallwood.survey.linked import Linked


@dataclass(frozen=True)
class Results:
    """The mappings of a stored round read from disk at each look-up: take one target at a time."""

    config: Config
    linked: Linked
    data: Mapping[str, TargetData]
    fits: Mapping[tuple[str, str], Fit]
    """By target and estimator name."""
    combined: Combined
