"""Who responded, and the weights that make up for those who did not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.collapse import collapse
from smallwood.survey.propensity import Propensity, response_features
from smallwood.survey.reweighting import Reweighting
from smallwood.survey.selection import LoneStrata, Selection
from smallwood.survey.strata import Strata

LIKELY = 0.5
NEARLY_CERTAIN = 0.75
"""A unit that was likely to be drawn stands more for itself than for others, and others can't stand for it.

Between these two inclusion probabilities, a non-respondent passes by degrees from reweighted to imputed.
"""


@dataclass(frozen=True)
class Response:
    """The outcome for each selected unit, for one target or for several that share their weights."""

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
    fixed_size: bool = True
    carried: Bools | bool = False
    """The units that would be imputed from their last answer."""

    @cached_property
    def missing(self) -> Bools:
        """Unit non-respondents. They are taken to be active, so inactive units keep their design weight."""
        return self.active & ~self.responded

    @cached_property
    def propensity(self) -> Propensity:
        """The response model, for the selected units."""
        if self.covariates is None or not self.missing.any():
            return Propensity.uniform(len(self.active))
        strata = self.strata
        active = self.active
        rows = strata.selected[active]
        features = response_features(
            self.covariates.iloc[rows], self.size[rows], strata.design_weight[active]
        )
        return Propensity.fit(features, strata.of_selected[active], self.responded[active]).among(active)

    @property
    def odds(self) -> Floats:
        """The odds of not responding."""
        return self.propensity.odds

    @cached_property
    def exchangeable(self) -> Floats:
        """How far a unit stands for non-respondents, and others for it: 0 if it was nearly certain."""
        return np.clip((NEARLY_CERTAIN - 1 / self.strata.design_weight) / (NEARLY_CERTAIN - LIKELY), 0, 1)

    @cached_property
    def n_observed(self) -> Floats:
        """For each stratum, leaving out take-all units."""
        return self.strata.sum(~self.strata.certain & (self.complete | ~self.active))

    @cached_property
    def lone(self) -> Bools:
        """The strata in which a single unit or cluster was drawn, which shows no variance."""
        return (self.strata.n_sampled == 1) & self.fixed_size

    @cached_property
    def short(self) -> Bools:
        """The sampled strata that have too few respondents for a variance, or to stand for the others."""
        strata = self.strata
        shared = self.exchangeable > 0
        too_few = (strata.sum(shared & self.missing) > 0) & (strata.sum(shared & self.complete) < 2)
        return (strata.sum(~strata.certain) > 0) & (too_few | (self.n_observed < 2) | self.lone)

    @cached_property
    def head(self) -> Ints:
        """For each stratum, the one that heads its collapsed group."""
        return collapse(
            self.strata,
            self.short,
            np.where(self.lone, np.minimum(self.n_observed, 1), self.n_observed),
            self.size,
        )

    @cached_property
    def lost(self) -> Floats:
        """The share of its weight that a unit gives to others. One that is imputed gives none."""
        return self.exchangeable * (self.missing & ~(self.short[self.strata.of_selected] | self.carried))

    @property
    def reweighted(self) -> Bools:
        """The non-respondents whose whole weight goes to others."""
        return self.lost == 1

    @cached_property
    def selection(self) -> Selection:
        """How the units were drawn."""
        strata = self.strata
        cluster, cluster_weight = strata.selected_clusters
        return Selection(
            strata.selected,
            strata.design_weight,
            strata.of_selected,
            cluster,
            cluster_weight,
            fixed_size=self.fixed_size,
            lone=self._lone_strata() if self.lone.any() else None,
        )

    @cached_property
    def reweighting(self) -> Reweighting | None:
        """None where no weight moves."""
        if not self.lost.any():
            return None
        claim = self.odds * self.exchangeable * self.responded
        surprise = self.active * (self.missing - self.odds / (1 + self.odds))
        return Reweighting(self.lost, claim, surprise, self.propensity.features)

    @cached_property
    def weight(self) -> Floats:
        """d (1 + k odds) for respondents, with k such that each stratum keeps its sum of weights."""
        if self.reweighting is None:
            return self.strata.design_weight
        return self.reweighting.weight(self.selection, self.strata.design_weight)

    def _lone_strata(self) -> LoneStrata:
        strata = self.strata
        cluster, weight = strata.selected_clusters
        by_chance = ~strata.certain if cluster is None or weight is None else weight[cluster] > 1
        in_frame = self.lone[strata.code]
        in_frame[strata.selected[~by_chance]] = False
        rows = np.flatnonzero(in_frame)
        # Units count by their stratum's mean size, which is steadier than their own and never zero.
        size = np.bincount(strata.code, np.abs(self.size)) / strata.n_population
        size = np.where(np.bincount(self.head, size == 0, len(size))[self.head] > 0, 1, size)
        own = strata.of_selected
        return LoneStrata(self.lone[own] & by_chance, self.head[own], size, rows, strata.code[rows])
