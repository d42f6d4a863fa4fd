"""An earlier period's part in a bootstrap replicate: a population to go with this one's, and its refit."""

from dataclasses import dataclass, replace

import numpy as np

from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators import build
from smallwood.estimators.base import Earlier, Fit
from smallwood.estimators.model_based import ModelEstimator
from smallwood.indicators.activity import ActiveUnits
from smallwood.numerics.arrays import Floats
from smallwood.numerics.seeds import stream
from smallwood.stages.refits import Refits
from smallwood.survey.carry_forward import carried_again
from smallwood.survey.data import TargetData
from smallwood.survey.domains import matching_rows
from smallwood.uncertainty.dependence import effect_correlation, fitted_effects
from smallwood.uncertainty.persistence import Persistence
from smallwood.uncertainty.populations import Drawn, Populations


@dataclass(frozen=True)
class EarlierReplicate:
    """In the earlier round's own units."""

    truth: Floats
    estimate: Floats
    """Each unit's observed value, or else its prediction."""


class EarlierBootstrap:
    """One target of one earlier round, under one estimator."""

    def __init__(
        self, earlier: Earlier, entry: EstimatorEntry, earlier_fit: Fit, units: ActiveUnits, fit: Fit
    ) -> None:
        """`units` and `fit` are this period's."""
        estimator = build(earlier.entry_like(entry))
        assert isinstance(estimator, ModelEstimator)
        self.earlier = earlier
        self.target = units.data.name
        self.refits = Refits(estimator, {self.target: earlier_fit})
        self.block = earlier.block(self.target).for_model(entry.name)
        self.data = self.block.data[self.target]
        before = ActiveUnits(self.data, estimator.population_model(self.data, earlier_fit))
        self.populations = Populations({self.target: before}, [], 0.0)

        now = units.data.population
        then = self.data.population
        domain = matching_rows(now.domain_labels, then.domain_labels)
        effects_now = fitted_effects(now.domain, fit.prediction, fit.arrays)
        effects_then = fitted_effects(then.domain, earlier_fit.prediction, earlier_fit.arrays)
        correlation = 0.0
        if effects_now is not None and effects_then is not None:
            correlation = effect_correlation([effects_now[domain >= 0], effects_then[domain[domain >= 0]]])
        self.persistence = Persistence(units, before, earlier.unit, domain, correlation)

    def draw(self, drawn: Drawn, seed: int, replicate: int) -> Floats:
        """The earlier population that goes with `drawn`."""
        rng = stream(seed, "earlier", self.earlier.period, self.target, replicate)
        levels, scores = self.persistence.earlier_draws(
            drawn.levels[self.target], drawn.scores[self.target], rng
        )
        return self.populations.units[self.target].model.draw(levels, scores)

    def replicate(self, truth: Floats, seed: int, replicate: int) -> EarlierReplicate:
        """Observe the earlier sample in that population, and refit."""
        rng = stream(seed, "earlier refit", self.earlier.period, self.target, replicate)
        observed = self.populations.observe(self.data, Drawn({self.target: truth}, None), seed, replicate)
        block = replace(self.block, data={self.target: observed})
        refit = self.refits.fit(block, int(rng.integers(2**63)), replicate)[self.target]
        return EarlierReplicate(truth, replace(observed, unique=None).completed(refit.prediction))

    def totals(self, replicate: EarlierReplicate) -> tuple[Floats, Floats]:
        """The estimate and the truth in this round's cells."""
        estimate, truth = (
            self.earlier.for_cells(self.earlier.domains.sum(self.data.with_unique(values)))
            for values in (replicate.estimate, replicate.truth)
        )
        return estimate, truth

    def inform(
        self, observed: TargetData, real: TargetData, truth: Floats, before: EarlierReplicate
    ) -> TargetData:
        """This period's replicate, with its last answers and its past from the replicate `before`."""
        last = self.earlier.for_units(before.estimate)
        if real.past is not None:
            observed = replace(observed, past=replace(real.past, values=last))
        units = real.weighted_units
        if units.carried is None or not np.array_equal(observed.sample.rows, real.sample.rows):
            return observed
        y = observed.sample.y.copy()
        y[np.searchsorted(real.sample.rows, units.rows[units.carried])] = carried_again(units, truth, last)
        return replace(observed, sample=replace(observed.sample, y=y))
