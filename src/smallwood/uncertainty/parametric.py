"""Populations from a linear model's own normal distributions (Gonzalez-Manteiga et al. 2008)."""

import numpy as np
from scipy.special import ndtr, ndtri

from smallwood.config.indicators import Indicator
from smallwood.indicators.definitions import is_beyond
from smallwood.models.linear.model import LinearModel
from smallwood.numerics.arrays import Floats
from smallwood.survey.domains import Domains


class ParametricModel:
    """The model's normal effects and errors, transformed back."""

    redraws_sample = False

    def __init__(self, fitted: LinearModel) -> None:
        self.fitted = fitted
        self.transformation = fitted.specification.transformation
        self.n_effects = len(fitted.model.effects)

    def draw(self, levels: Floats, scores: Floats | None = None) -> Floats:
        """With the fitted effects, a unit comes from its distribution given the sample, as in the EBP."""
        fitted = self.fitted
        if scores is None:
            return self.transformation.inverse(
                fitted.conditional + np.sqrt(fitted.conditional_variance) * ndtri(levels)
            )
        effects = np.sqrt(fitted.model.effect_variance) * scores
        return self.transformation.inverse(
            fitted.fixed + fitted.by_unit(effects) + fitted.error_sd * ndtri(levels)
        )

    def respondent_levels(self) -> Floats:
        """See `PopulationModel.respondent_levels`."""
        return ndtr(self.fitted.standardised_residuals())

    def share(self, indicator: Indicator, domains: Domains) -> Floats:
        """Each cell's expected share of units beyond the threshold, given the sample."""
        assert indicator.threshold is not None
        sample = self.fitted.data.sample
        beyond = self._probability_beyond(indicator.threshold, indicator.kind == "share_above")
        beyond[sample.rows] = is_beyond(sample.y, indicator)
        return domains.sum(beyond) / domains.counts

    def _probability_beyond(self, threshold: float, above: bool) -> Floats:
        mean = self.fitted.conditional
        sd = np.sqrt(self.fitted.conditional_variance)
        reaches_zero = not self.transformation.floor
        if self.transformation.nonnegative and (
            threshold < 0 or (threshold == 0 and not (above and reaches_zero))
        ):
            return np.full(len(mean), float(above))
        gap = (mean - self.transformation.forward(np.array([threshold]))) * (1 if above else -1)
        return ndtr(gap / sd) if sd.all() else (gap > 0).astype(float)
