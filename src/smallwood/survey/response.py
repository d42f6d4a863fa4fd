"""Who responded, and the weights that make up for those who did not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.collapse import collapse
from smallwood.survey.propensity import nonresponse_odds, response_features
from smallwood.survey.strata import Strata


@dataclass(frozen=True)
class Response:
    """The outcome for each selected unit, for one target or for several that an identity ties."""

    strata: Strata
    active: Bools
    responded: Bools
    """Active units that returned the form, perhaps with gaps."""
    complete: Bools
    """Those among them that left no gap."""
    size: Floats
    """The size measure of all N units."""
    covariates: pd.DataFrame | None
    """Those of all N units, or None to take response to be uniform within strata."""

    @cached_property
    def missing(self) -> Bools:
        """Unit non-respondents. They are taken to be active, so inactive units keep their design weight."""
        return self.active & ~self.responded

    @cached_property
    def odds(self) -> Floats:
        """The odds of not responding."""
        odds, strata, active = np.ones(len(self.active)), self.strata, self.active
        if self.covariates is not None and self.missing.any():
            rows = strata.selected[active]
            features = response_features(
                self.covariates.iloc[rows], self.size[rows], strata.design_weight[active]
            )
            odds[active] = nonresponse_odds(features, strata.of_selected[active], self.responded[active])
        return odds

    @cached_property
    def n_observed(self) -> Floats:
        """For each stratum, leaving out take-all units."""
        return self.strata.sum(~self.strata.certain & (self.complete | ~self.active))

    @cached_property
    def short(self) -> Bools:
        """The sampled strata that have too few respondents for a variance, or to stand for the others."""
        strata, sampled = self.strata, ~self.strata.certain
        too_few = (strata.sum(sampled & self.missing) > 0) & (strata.sum(sampled & self.complete) < 2)
        return (strata.sum(sampled) > 0) & (too_few | (self.n_observed < 2))

    @cached_property
    def head(self) -> Ints:
        """Each stratum's stratum for variance estimation."""
        return collapse(self.strata, self.short, self.n_observed, self.size)

    @cached_property
    def collapsed(self) -> Bools:
        return self.short | (np.bincount(self.head)[self.head] > 1)

    @cached_property
    def reweighted(self) -> Bools:
        """The non-respondents whose weight goes to others. Take-all ones and those of short strata stay."""
        return self.missing & ~self.strata.certain & ~self.short[self.strata.of_selected]

    @cached_property
    def weight(self) -> Floats:
        """d (1 + k odds) for respondents, with k such that each stratum keeps its sum of weights."""
        strata, design_weight = self.strata, self.strata.design_weight
        claim = design_weight * self.odds * (self.responded & ~strata.certain)
        lost, claims = strata.sum(design_weight * self.reweighted), strata.sum(claim)
        per_claim = np.divide(lost, claims, out=np.zeros(len(lost)), where=lost > 0)
        return np.where(self.reweighted, 0, design_weight + claim * per_claim[strata.of_selected])
