"""The adjustment for unit non-response, as the variance and the replicate weights see it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.survey.cell_values import CellValues, group_means, membership
from smallwood.survey.selection import Selection


@dataclass(frozen=True)
class Reweighting:
    """Within each stratum, the weight that non-respondents lose goes to the respondents by their claims.

    Each array has an entry for each selected unit.
    """

    lost: Floats
    """The share of its design weight that a non-respondent gives up."""
    claim: Floats
    """A respondent's odds of not responding, in so far as it stands for others."""
    surprise: Floats
    """1 for a non-respondent and 0 for a respondent, less its modelled chance of not responding."""
    features: Floats
    """The response model's columns, in a basis in which its coefficients' error is surprise @ features."""

    def weight(self, selection: Selection, design_weight: Floats, claim: Floats | None = None) -> Floats:
        """d (1 + k claim) for a respondent, with k such that each stratum keeps its sum of weights."""
        stratum = selection.stratum
        claims = design_weight * (self.claim if claim is None else claim)
        lost = np.bincount(stratum, design_weight * self.lost)
        claimed = np.bincount(stratum, claims)
        per_claim = divide(lost, claimed, where=claimed > 0)
        return design_weight * (1 - self.lost) + claims * per_claim[stratum]

    def resample(self, selection: Selection, factors: Floats, rng: np.random.Generator) -> Floats:
        """The adjusted weights of a bootstrap replicate. The response model takes one Newton step.

        The factors leave out the share of the variance of response that the finite population correction
        takes off, so each respondent's weight gets that much noise of its own.
        """
        terms = _Terms(self, selection)
        noise = rng.choice([-1.0, 1.0], len(factors))
        step = (self.surprise * (factors - 1) - terms.model_noise * noise) @ self.features
        design_weight = selection.weight * factors
        # A trace of each claim remains, in case a replicate leaves out all respondents of a stratum.
        claim = self.claim * np.exp(self.features @ step)
        weight = self.weight(selection, np.maximum(design_weight, 1e-9), claim)
        change = terms.weight * terms.response_noise * noise
        return weight + change - terms.means.T @ np.bincount(selection.stratum, change)

    def linearised(self, selection: Selection, values: CellValues) -> tuple[CellValues, CellValues]:
        """The weighted values for the sampling variance, and those whose squares add to it.

        With z' the mean of z by claims in its stratum, a unit's weighted value is w z + (d - w) z', plus its
        pull on the response model. The sampling variance of that misses a share pi of the variance of
        response: the sum of pi (1 - d / w) w^2 (z - z')^2 over the respondents (Shao and Steel 1999).
        """
        terms = _Terms(self, selection)
        stratum = selection.stratum
        n_strata = terms.means.shape[0]
        own = terms.weight * terms.spread_correction
        sampling = values.mixed(own, membership(stratum, selection.weight - own, n_strata), terms.means)
        own = terms.weight * terms.response_noise
        response = values.mixed(own, membership(stratum, -own, n_strata), terms.means)
        if self.features.shape[1] == 0:
            return sampling, response
        gain = np.maximum(terms.weight - selection.weight, 0)
        centred = self.features - (terms.means @ self.features)[stratum]
        slopes = values.weighted_sums(centred.T * gain)
        return (
            sampling.plus(self.features * self.surprise[:, None], slopes),
            response.plus(-self.features * terms.model_noise[:, None], slopes),
        )


class _Terms:
    """What the variance and the replicates both need of an adjustment."""

    def __init__(self, reweighting: Reweighting, selection: Selection) -> None:
        self.reweighting = reweighting
        self.selection = selection
        self.weight = reweighting.weight(selection, selection.weight)
        claims = selection.weight * reweighting.claim
        self.means = group_means(selection.stratum, claims, np.bincount(selection.stratum, claims))
        self.gains = self.weight > selection.weight
        self.respondents = np.maximum(np.bincount(selection.stratum, self.gains), 2)[selection.stratum]

    @cached_property
    def spread_correction(self) -> Floats:
        """The sampling variance divides by n - 1, where r respondents about their own mean need r - 1."""
        stratum = self.selection.stratum
        r = self.respondents
        n = r + np.bincount(stratum, self.reweighting.lost)[stratum]
        return np.where(self.gains, np.sqrt(r / (r - 1) * (n - 1) / n), 1)

    @cached_property
    def response_noise(self) -> Floats:
        """The root of pi (1 - d / w) r / (r - 1)."""
        design_weight = self.selection.weight
        r = self.respondents
        missed = 1 - design_weight / np.where(self.gains, self.weight, design_weight)
        return np.sqrt(missed / design_weight * r / (r - 1))

    @cached_property
    def model_noise(self) -> Floats:
        """The root of pi times a respondent's modelled chance of not responding."""
        return np.sqrt(np.maximum(-self.reweighting.surprise, 0) / self.selection.weight)
