"""What an estimator sees of one target. N counts population units, n respondents."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.design import Design

T = TypeVar("T")

STICKY_SHARE = 0.25


@dataclass(frozen=True)
class Population:
    """The frame side, which stays the same through all bootstrap replicates."""

    covariates: pd.DataFrame
    """N rows of float64 or categoricals, with gaps. Categories are in order of first appearance."""
    size: Floats
    """The size measure with its gaps filled. It may be zero or negative, and is 1 where there is none."""
    size_name: str | None
    stratum: Ints
    """Each unit's sampling stratum."""
    domain: Ints
    """Each unit's model domain, which carries its random effect."""
    domain_labels: pd.DataFrame
    size_is_chosen: bool = False
    """Whether the sample's answers decided the size measure, and not the config."""
    stratum_labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.size)

    @property
    def n_domains(self) -> int:
        """The number of model domains."""
        return len(self.domain_labels)

    def subset(self, rows: Ints) -> "Population":
        """These units alone, with the codes that their strata and domains have in the frame."""
        covariates = self.covariates.iloc[rows].reset_index(drop=True)
        size = self.size[rows]
        stratum = self.stratum[rows]
        domain = self.domain[rows]
        return replace(self, covariates=covariates, size=size, stratum=stratum, domain=domain)

    def derived(self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, computed once: design matrices, ranks and the like serve all refits."""
        key = (build, *arguments)
        if key not in self._derived:
            self._derived[key] = build(self, *arguments)
        return self._derived[key]


@dataclass(frozen=True)
class Sample:
    """The units whose target is known: respondents, and inactive units with their true zero."""

    rows: Ints
    """Their population positions, ascending."""
    y: Floats
    weight: Floats
    """Design weights after the adjustment for non-response. A unit that stands only for itself has 1.

    They carry the weight of imputed units too, so the sum of (w - 1) y estimates all that was not observed,
    apart from take-none strata.
    """
    stratum: Ints
    """Their strata for variance estimation."""
    active: Bools
    """False for dead and out-of-scope units."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_binary(self) -> bool:
        """Whether the target is a yes or a no, coded 1 and 0."""
        return bool(self.y.any() and ((self.y == 0) | (self.y == 1)).all())

    @cached_property
    def design(self) -> Design:
        """The respondents as a stratified sample with these weights."""
        return Design.stratified(self.rows, self.weight, self.stratum)

    def conditional_biases(self, prediction: Floats) -> Floats:
        """B = (w - 1)(y - prediction): what each respondent says that the predictions for the others lack."""
        return self.design.conditional_biases(self.y - prediction[self.rows])

    def subset(self, kept: Bools) -> "Sample":
        """These respondents alone, with the weights that they have."""
        return Sample(self.rows[kept], self.y[kept], self.weight[kept], self.stratum[kept], self.active[kept])


@dataclass(frozen=True)
class Imputation:
    """What the variance needs of ratio imputation. Each array has an entry for each weighted unit."""

    group: Ints
    """The imputation class."""
    size: Floats
    """What an imputed unit multiplies its class's ratio by. Zero for the others."""
    share: Floats
    """A class's ratio is the sum of share times y over its donors. Zero for the others."""
    error: Floats
    """A donor's leave-one-out residual, and the standard deviation of an imputed unit's."""


@dataclass(frozen=True)
class Weighted:
    """What design-based estimators add up: the observed units, the imputed ones and take-none strata."""

    rows: Ints
    y: Floats
    weight: Floats
    """After reweighting and calibration. A take-all or take-none unit has 1."""
    stratum: Ints
    """After collapsing, so that each has respondents enough for a learner's resampling."""
    active: Floats
    """1 or 0, and for a take-none unit the chance that it is active."""
    observed: Bools
    take_none: Bools
    collapsed: Bools
    """The units of strata with too few respondents."""
    imputation: Imputation | None = None
    full_design: Design | None = None
    """None where the weights and strata are all that is known."""
    relative_weight: Floats | None = None
    """Format 1 has this in place of a design: the design weight over its stratum's mean."""
    carried: Bools | None = None
    """The units that were imputed from their own last answer, if there are any."""
    link: Imputation | None = None
    """How those were imputed."""

    @classmethod
    def of(cls, sample: Sample) -> "Weighted":
        """A sample that needs no imputation and no collapsing."""
        every = np.ones(len(sample), bool)
        active = sample.active.astype(float)
        return cls(sample.rows, sample.y, sample.weight, sample.stratum, active, every, ~every, ~every)

    @cached_property
    def design(self) -> Design:
        """What estimators ask for variances, degrees of freedom and take-all units."""
        level = self.weight / (1 if self.relative_weight is None else self.relative_weight)
        return self.full_design or Design.stratified(self.rows, self.weight, self.stratum, level)

    @property
    def imputed(self) -> Bools:
        """The selected units whose value comes from a model."""
        return ~self.observed & ~self.take_none

    @property
    def imputations(self) -> list[Imputation]:
        """From the size measure and from last answers. No unit gets its value from both."""
        return [model for model in (self.imputation, self.link) if model is not None]


@dataclass(frozen=True)
class Past:
    """A target in the period before. Each array has an entry for each of this period's N units."""

    values: Floats
    """The answer, or else the prediction. NaN where there is neither."""
    answered: Bools
    """Whether the value is the unit's own answer, or was carried forward from one."""
    alone: Bools
    """Whether the unit stood for itself alone."""

    def usable(self, rows: Ints, take_all: Bools) -> Bools:
        """Those of these units whose answer may be carried. One that stood alone is never weighted up."""
        return self.answered[rows] & (take_all | ~self.alone[rows])


@dataclass(frozen=True)
class TargetData:
    """One target: its frame side, its respondents and its weighted units."""

    name: str
    population: Population
    sample: Sample
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Diagnostics, such as response rates."""
    findings: list[Finding] = field(default_factory=list)
    weighted: Weighted | None = None
    """None where the sample is all there is, as in a bootstrap replicate."""
    extended_sample: Sample | None = None
    """The sample and the units whose last answer was carried forward, if there are any."""
    follows_past: bool = False
    """Whether the answers of the period before predict the respondents better than the size measure does."""
    past: Past | None = None
    """Given to an estimator that is to borrow from the period before. It is never stored."""

    def with_carried(self) -> "TargetData":
        """The data as a model sees them: a value that was carried forward counts as an answer."""
        if self.extended_sample is None:
            return self
        return replace(self, sample=self.extended_sample, extended_sample=None)

    unique: pd.DataFrame | None = None
    """Each unique outlier's `unit`, its `answer`, and the `excess` of that over the ordinary value that
    stands in for it in `sample` and `weighted`."""

    @property
    def unique_excess(self) -> float:
        """What the unique outliers add to the total of their stand-ins."""
        return 0.0 if self.unique is None else float(self.unique["excess"].sum())

    def with_unique(self, values: Floats) -> Floats:
        """The values of all N units, with the real answers of the unique outliers."""
        if self.unique is not None:
            values = values.copy()
            values[self.unique["unit"]] = self.unique["answer"]
        return values

    @property
    def weighted_units(self) -> Weighted:
        """What design-based estimators add up."""
        return Weighted.of(self.sample) if self.weighted is None else self.weighted

    @property
    def unchanged(self) -> Bools:
        """The respondents whose answer equals their size measure, where that is common, as for head counts.

        A robust scale leaves them out, or it would vanish and make an outlier of every change.
        """
        y = self.sample.y
        same = (y != 0) & (y == self.population.size[self.sample.rows])
        return same & (same.sum() > STICKY_SHARE * np.count_nonzero(y))

    def completed(self, prediction: Floats) -> Floats:
        """Each unit's observed or carried value, or else its prediction."""
        known = self.with_carried().sample
        values = np.array(prediction, dtype=float)
        values[known.rows] = known.y
        return self.with_unique(values)
