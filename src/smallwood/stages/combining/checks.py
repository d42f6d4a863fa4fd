"""What the combine stage tells the methodologist about an estimator."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats
from smallwood.stages.combining.agreement import Agreement, agreement
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.uncertainty.errors import Key, ReplicateErrors

REMEDY = "Check the model, and whether the breakdown's variables belong in `model_domain` or `covariates`."
FAR_BEYOND = 3
"""Firms do outgrow the largest respondent, but seldom by this factor."""
AGREEMENT = {
    "target": "str",
    "estimator": "str",
    "breakdown": "str",
    "statistic": float,
    "threshold": float,
    "disagrees": bool,
    "detail": "str",
}
MONTE_CARLO = {
    "target": "str",
    "indicator": "str",
    "estimator": "str",
    "replicates": int,
    "median_relative_error": float,
    "max_relative_error": float,
}


@dataclass(frozen=True)
class Checks:
    """Collects the findings and diagnostic tables of one block."""

    domains: Domains
    findings: list[Finding] = field(default_factory=list)
    _agreement: list[tuple[Any, ...]] = field(default_factory=list)
    _monte_carlo: list[tuple[Any, ...]] = field(default_factory=list)

    def disagreement(self, estimator: str, data: TargetData, prediction: Floats) -> Bools:
        """The cells of each breakdown that fails the test, and all cells if the overall total does."""
        failed = {}
        for breakdown in self.domains.breakdowns:
            test = agreement(data.sample, prediction, breakdown)
            failed[breakdown.name] = test.disagrees
            detail = f"{breakdown.name}: mean squared z over {test.domains:,} domain(s)"
            row = (
                data.name,
                estimator,
                breakdown.name,
                test.statistic,
                test.threshold,
                test.disagrees,
                detail,
            )
            self._agreement.append(row)
        if names := [name for name in failed if failed[name]]:
            message = (
                f"{estimator} disagrees with the direct estimates beyond sampling error ({', '.join(names)})."
            )
            self.findings.append(
                Finding("warning", "disagrees_with_direct", message, data.name, remedy=REMEDY)
            )
        marked = self.domains.repeat(list(failed.values()))
        return marked | marked[0]

    def extrapolation(self, estimator: str, data: TargetData, prediction: Floats) -> Bools:
        """The cells that hold a unit whose prediction is far beyond every respondent's value."""
        answers = data.completed(np.zeros(len(prediction)))
        beyond = np.flatnonzero(np.abs(data.completed(prediction)) > FAR_BEYOND * np.abs(answers).max())
        if len(beyond) and estimator == "final":
            message = f"Units predicted at over {FAR_BEYOND} times the largest respondent: {len(beyond):,}."
            remedy = "Check their covariates for a unit error or a missing-value code."
            self.findings.append(Finding("warning", "extrapolated", message, data.name, remedy=remedy))
        return self.domains.sum(rows=beyond) > 0

    def monte_carlo(self, estimator: str, key: Key, errors: ReplicateErrors) -> None:
        """Note how much an RMSE owes to the number of replicates."""
        relative = pd.Series(errors.monte_carlo_error).dropna()
        self._monte_carlo.append((*key, estimator, errors.count.max(), relative.median(), relative.max()))

    def unmodelled_effects(self, target: str, z: Floats, divides_domains: Bools) -> None:
        """Warn of each breakdown whose parts of model domains differ beyond chance. `z` is their gap."""
        tested = np.where(divides_domains, z, 0)
        for breakdown, own in zip(self.domains.breakdowns, self.domains.split(tested), strict=True):
            if Agreement.of(own[own != 0]).disagrees:
                message = (
                    f"The domains of {breakdown.name} differ in a way that final leaves out, so the errors"
                    " of those with few respondents may be too small."
                )
                self.findings.append(Finding("warning", "unmodelled_effects", message, target, remedy=REMEDY))

    def tables(self) -> dict[str, pd.DataFrame]:
        """The diagnostics for the report."""
        return {
            "agreement": pd.DataFrame(self._agreement, columns=list(AGREEMENT)).astype(AGREEMENT),
            "monte_carlo": pd.DataFrame(self._monte_carlo, columns=list(MONTE_CARLO)).astype(MONTE_CARLO),
        }
