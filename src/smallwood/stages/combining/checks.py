"""What the combine stage tells the methodologist about an estimator."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from smallwood.arrays import Bools, Floats
from smallwood.bootstrap.measures import Measures
from smallwood.findings import Finding
from smallwood.survey.agreement import agreement
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Breakdown, Domains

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
            remedy = "Check its model, or add the breakdown's variables to `model_domain` or `covariates`."
            self.findings.append(
                Finding("warning", "disagrees_with_direct", message, data.name, remedy=remedy)
            )
        marked = np.repeat(list(failed.values()), list(map(len, self.domains.breakdowns)))
        return marked | marked[0]

    def bootstrap(self, estimator: str, measures: Measures) -> None:
        for (target, indicator), errors in measures.errors.items():
            relative = pd.Series(errors.monte_carlo_error)
            replicates = errors.count.max()
            self._monte_carlo.append(
                (target, indicator, estimator, replicates, relative.dropna().median(), relative.max())
            )
        for (target, indicator), (adjustment, estimate) in measures.adjusted.items():
            if estimator == "final" and indicator == "total":
                rmse = measures.errors[target, indicator].rmse
                self._unmodelled(target, 2 * (adjustment.relative_sd * estimate) ** 2 > rmse**2)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "agreement": pd.DataFrame(self._agreement, columns=list(AGREEMENT)).astype(AGREEMENT),
            "monte_carlo": pd.DataFrame(self._monte_carlo, columns=list(MONTE_CARLO)).astype(MONTE_CARLO),
        }

    def _unmodelled(self, target: str, dominant: Bools) -> None:
        for breakdown, marks in self._by_breakdown(dominant):
            if marks.mean() > 0.5:
                message = (
                    f"Most of the error in {breakdown.name} comes from differences that the model leaves out."
                )
                remedy = "Add the breakdown's variables to `model_domain` or `covariates`."
                self.findings.append(Finding("warning", "unmodelled_effects", message, target, remedy=remedy))

    def _by_breakdown(self, values: Bools) -> Iterator[tuple[Breakdown, Bools]]:
        ends = np.cumsum(list(map(len, self.domains.breakdowns)))
        return zip(self.domains.breakdowns, np.split(values, ends[:-1]), strict=True)
