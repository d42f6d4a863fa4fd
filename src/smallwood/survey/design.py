"""The one object that knows the sampling design. Estimators ask it, and hold no formula of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.calibration import Calibration
from smallwood.survey.cell_values import CellValues
from smallwood.survey.domains import Domains
from smallwood.survey.freedom import satterthwaite
from smallwood.survey.linearised import Linearised, Regression
from smallwood.survey.reweighting import Reweighting
from smallwood.survey.selection import Selection

MANY_PARAMETERS = 0.05
HIGH_LEVERAGE = 0.25
"""Residuals are corrected if the mean leverage, or else their own, is above these. Below them the variance
is at most about 5% too low, and stays the textbook one that R's survey gives."""
FULL_LEVERAGE = 0.99
"""A unit above this has a parameter of its own, and its residual says nothing."""


@dataclass(frozen=True)
class Design:
    """The weighted units, and how they came by their weights: selection, reweighting and calibration.

    Arguments and results have an entry for each weighted unit, unless they are by cell.
    """

    rows: Ints
    """Their population positions, ascending. Reweighted non-respondents are in the selection alone."""
    weight: Floats
    selection: Selection
    reweighting: Reweighting | None = None
    calibration: Calibration | None = None

    @classmethod
    def stratified(cls, rows: Ints, weight: Floats, stratum: Ints, level: Floats | None = None) -> "Design":
        """Samples of fixed size in strata, with the weights taken as they stand."""
        return cls(rows, weight, Selection(rows, weight, stratum, level=level))

    @property
    def take_all(self) -> Bools:
        """The units that stand for themselves alone."""
        return self.weight == 1

    @property
    def represented(self) -> Floats:
        """The number of unobserved units that each stands for: w - 1."""
        return np.maximum(self.weight - 1, 0)

    @property
    def inclusion_probability(self) -> Floats:
        """As drawn, and 1 for a take-none unit."""
        return 1 / self.of_weighted(self.selection.weight, 1.0)

    @property
    def stratum(self) -> Ints:
        """As drawn, and 0 for a take-none unit."""
        return self.of_weighted(self.selection.stratum, 0)

    @property
    def cluster(self) -> Ints | None:
        """None where units were drawn singly. A take-none unit has -1."""
        return None if self.selection.cluster is None else self.of_weighted(self.selection.cluster, -1)

    @property
    def sampling_unit(self) -> Ints:
        """A code that units share if they came into the sample together."""
        return self.of_weighted(self.selection.independent_unit, -1)

    @property
    def fixed_size(self) -> bool:
        """False for a Poisson sample."""
        return self.selection.fixed_size

    @property
    def knows_counts(self) -> bool:
        """Whether single units were drawn in fixed numbers, so that the weights count the strata."""
        return self.fixed_size and not self.selection.may_be_clustered

    @cached_property
    def has_equal_probabilities(self) -> bool:
        """Whether the sampled units of each stratum were drawn alike, so that a sample can be drawn again."""
        selection = self.selection
        sampled = selection.weight > 1
        weights = pd.Series(selection.weight[sampled]).groupby(selection.stratum[sampled])
        return selection.level is not None or bool((weights.max() <= 1.01 * weights.min()).all())

    def conditional_biases(self, residuals: Floats) -> Floats:
        """What each unit's being in the sample adds to the error of a total: (w - 1) e.

        With clusters it is (W - 1) times its cluster's estimated total, plus (w / W - 1) e.
        """
        if (cluster := self.cluster) is None or self.selection.cluster_weight is None:
            return self.represented * residuals
        first = np.append(self.selection.cluster_weight, 1)[cluster]
        within = self.weight / first
        cluster_total = np.bincount(cluster + 1, within * residuals)[cluster + 1]
        return (first - 1) * cluster_total + (within - 1) * residuals

    def variance(self, values: Floats, domains: Domains) -> Floats:
        """The variance of each cell's sum of weight times value."""
        return self.linearised(values, domains).variance()

    def linearised(
        self, values: Floats, domains: Domains, model: Regression | None = None, by_size: bool = True
    ) -> Linearised:
        """Each cell's sum of weight times value, followed back through each step of the weighting.

        `values` may have a row for each breakdown. With a `model` they are its residuals. `by_size` says that
        they grow with the size measure, as counts and shares do not.
        """
        selection = self.selection
        cells = self._calibrated(values, domains.cells(selection.rows), len(domains), model)
        response = None
        if self.reweighting is None:
            weighted = cells.times_units(selection.weight)
        else:
            weighted, response = self.reweighting.linearised(selection, cells)
        return Linearised(selection, selection.less_expected(weighted, domains, by_size), response)

    def overall_values(self, values: Floats, model: Regression | None = None) -> Floats:
        """The values whose weighted sum has the linearised error of the overall total."""
        model = model and replace(model, multipliers=model.multipliers[:, :1])
        overall = self._calibrated(values, np.zeros((1, len(self.selection)), int), 1, model).overall()
        return self.of_weighted(overall * self.response_weight, 0.0) / self.weight

    def freedom(
        self, values: Floats, observed: Bools, domains: Domains, model: Regression | None = None
    ) -> Floats:
        """The degrees of freedom of each cell's variance, at most the supplied replicates less one."""
        informative = np.flatnonzero(self.of_selected(observed & ~self.take_all))
        weighted = self.of_selected(np.sqrt(self.weight * self.represented) * values)[..., informative]
        freedom = satterthwaite(self.selection, informative, weighted, self._leverage(model), domains)
        # Where only imputed values have an error, it rests on all the donors.
        freedom[freedom == 0] = max(observed.sum() - 1, 1)
        replicates = self.selection.replicates
        return freedom if replicates is None else np.minimum(freedom, len(replicates) - 1)

    def count(self, chosen: Bools, domains: Domains) -> Floats:
        """How many of these units each cell has, with those of one sampled cluster counting once."""
        if not self.selection.may_be_clustered:
            return domains.sum(rows=self.rows[chosen])
        selection = self.selection
        span = 2 * len(selection)
        own = self.of_selected(chosen)
        keys = np.unique(domains.cells(selection.rows[own]) * span + selection.independent_unit[own])
        return np.bincount(keys // span, minlength=len(domains)).astype(float)

    def replicate_weights(self, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Bootstrap weights that repeat the adjustment for non-response and the calibration."""
        selection = self.selection
        for _ in range(count):
            factors = selection.resample(rng)
            weight: Floats = selection.weight * factors
            if self.reweighting is not None:
                weight = self.reweighting.resample(selection, factors, rng)
            if self.calibration is not None:
                weight = self.calibration.repeated(weight, self.response_weight)
            yield self.of_weighted(weight, 1.0)

    @cached_property
    def response_weight(self) -> Floats:
        """For each selected unit, after the adjustment for non-response and before calibration."""
        if self.reweighting is None:
            return self.selection.weight
        return self.reweighting.weight(self.selection, self.selection.weight)

    def of_selected(self, values: np.ndarray) -> np.ndarray:
        """The weighted units' values, along the last axis, for the selected units. The others get zero."""
        weighted, selected = self._places
        result = np.zeros((*values.shape[:-1], len(self.selection)), values.dtype)
        result[..., selected] = values[..., weighted]
        return result

    def of_weighted(self, values: np.ndarray, of_take_none: float) -> np.ndarray:
        """The selected units' values, for the weighted units."""
        weighted, selected = self._places
        result = np.full(len(self.rows), of_take_none, values.dtype)
        result[weighted] = values[selected]
        return result

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """The units that are both weighted and selected: their positions among the former and the latter."""
        weighted = np.flatnonzero(np.isin(self.rows, self.selection.rows, kind="table"))
        return weighted, np.searchsorted(self.selection.rows, self.rows[weighted])

    def _calibrated(self, values: Floats, cells: Ints, n_cells: int, model: Regression | None) -> CellValues:
        """What each cell's estimate gains when a unit's weight before calibration rises by one."""
        own: Floats = self.of_selected(values)
        if model is None:
            result = CellValues.of(own, cells, n_cells)
        else:
            own = self._unshrunk(own, self._leverage(model))
            result = CellValues.of(own, cells, n_cells)
            result = result.plus(self._spread(model.instruments) * own[:, None], model.multipliers)
        if self.calibration is None:
            return result
        result = self.calibration.residuals(result, self.response_weight, self._calibration_basis)
        return result.times_units(self._growth(self._calibration_leverage)) if model is None else result

    @cached_property
    def _calibration_basis(self) -> Floats:
        assert self.calibration is not None
        return self.calibration.basis(self.response_weight)

    @cached_property
    def _calibration_leverage(self) -> Floats:
        if self.calibration is None:
            return np.zeros(len(self.selection))
        return self.selection.leverage(self._calibration_basis, self.response_weight)

    def _spread(self, matrix: Floats) -> Floats:
        """A model's rows, with zeros for the reweighted non-respondents."""
        result = np.zeros((len(self.selection), matrix.shape[1]))
        result[self._places[1]] = matrix
        return result

    def _leverage(self, model: Regression | None) -> Floats:
        """For each selected unit, under the calibration and the model."""
        if model is None:
            return self._calibration_leverage
        own = self.selection.leverage(self._spread(model.basis), self.of_selected(self.weight))
        return np.maximum(own, self._calibration_leverage)

    def _unshrunk(self, residuals: Floats, leverage: Floats) -> Floats:
        """e / sqrt(1 - h). A unit that was fitted exactly gets its stratum's root mean square."""
        stratum = self.selection.stratum
        residuals = residuals * self._growth(leverage)
        is_exact = leverage > FULL_LEVERAGE
        others = (self.response_weight > 0) & ~is_exact
        mean_square = divide(
            np.bincount(stratum, residuals**2 * others), np.bincount(stratum, 1.0 * others).astype(float)
        )
        return np.where(is_exact, np.sqrt(mean_square[stratum]), residuals)

    def _growth(self, leverage: Floats) -> Floats:
        """1 / sqrt(1 - h), where that matters."""
        share = self.response_weight * np.maximum(self.response_weight - 1, 0)
        if share @ leverage <= MANY_PARAMETERS * share.sum():
            leverage = leverage * (leverage > HIGH_LEVERAGE)
        return 1 / np.sqrt(1 - np.minimum(leverage, FULL_LEVERAGE))
