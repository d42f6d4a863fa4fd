"""What the design-based estimators share: predictions summed over the frame, plus weighted residuals."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from smallwood.estimators.base import Block, BlockEstimates, Estimator, Fit, Fits
from smallwood.estimators.design_indicators import estimate_indicator
from smallwood.estimators.design_total import WINSORISED, DesignTotal, unit_contributions
from smallwood.findings import Finding
from smallwood.numerics.arrays import Floats
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.identities import Identities, tied_groups
from smallwood.survey.linearised import Regression
from smallwood.survey.winsorisation import kept_share, winsorisation_table


class DesignBased(Estimator):
    """T_d = sum over the domain of m + sum over its sample of w (y - m). A subclass fits m."""

    assisted: ClassVar[bool] = True
    """Whether it has a model. Then a domain without sample still has an estimate."""

    def fit_block(self, block: Block, seed: int, tuned: Fits | None = None) -> Fits:
        """Targets that identities tie are fitted together."""
        fits: dict[str, Fit] = {}
        for names in tied_groups(list(block.data), block.identities):
            fits |= self.fit_tied(replace(block, data={name: block.data[name] for name in names}), seed)
        return {name: fits[name] for name in block.data}

    def fit_tied(self, block: Block, seed: int) -> dict[str, Fit]:
        """One target, or several that identities tie. Their values keep these, so their predictions must."""
        fits = dict(zip(block.data, self.fit_targets(block, seed), strict=True))
        if len(fits) == 1 or not self.assisted:
            return fits
        predictions = np.column_stack([fit.prediction for fit in fits.values()])
        spread = np.abs(predictions).mean(axis=0)
        identities = Identities.of(list(fits), block.identities)
        predictions = identities.reconcile(predictions, spread if spread.any() else spread + 1).T.copy()
        return {
            name: replace(fits[name], prediction=row) for name, row in zip(fits, predictions, strict=True)
        }

    def fit_targets(self, block: Block, seed: int) -> list[Fit]:
        """A fit for each target, before they are reconciled."""
        return [self.fit(data, stream(seed, "fit", name)) for name, data in block.data.items()]

    def total(self, data: TargetData, fit: Fit, domains: Domains) -> DesignTotal:
        """The total in each cell, from which the indicators and their errors follow."""
        return DesignTotal.of(
            data.weighted_units, fit, domains, self.assisted, self.regression(data, domains)
        )

    def contributions(self, data: TargetData, fit: Fit) -> Floats:
        """What each of the N units adds to the totals: m, and in the sample m + w (y - m)."""
        units = data.weighted_units
        y = fit.arrays.get(WINSORISED, units.y)
        return data.with_unique(unit_contributions(fit.prediction, units.rows, y, units.weight))

    def regression(self, data: TargetData, domains: Domains) -> Regression | None:
        """What the variance must know of a model whose residuals are not out of sample."""
        return None

    def estimate(self, block: Block, fits: Fits, seed: int) -> BlockEstimates:
        """Each indicator, with its error from the design."""
        totals = {
            name: with_unique(self.total(data, fits[name], block.domains), data)
            for name, data in block.data.items()
        }
        return {
            (name, indicator.name): estimate_indicator(indicator, totals[name], totals)
            for name in block.data
            for indicator in block.indicators[name]
        }


def with_unique(total: DesignTotal, data: TargetData) -> DesignTotal:
    """The total with the real answers of unique outliers, which count once and add no variance."""
    if data.unique is None:
        return total
    rows = data.unique["unit"].to_numpy()
    y = total.units.y.copy()
    y[np.searchsorted(total.units.rows, rows)] = data.unique["answer"]
    estimate = total.estimate + total.domains.sum(data.unique["excess"].to_numpy(), rows)
    return replace(total, estimate=estimate, units=replace(total.units, y=y))


class Winsorisable(DesignBased):
    """A design-based estimator that can winsorise its residuals."""

    winsorise: bool = False
    """Whether to cut back the values that add most to the error, at the price of a downward bias."""

    def fit_tied(self, block: Block, seed: int) -> dict[str, Fit]:
        """The fits, with the winsorised values and their effect."""
        fits = super().fit_tied(block, seed)
        if not self.winsorise:
            return fits
        units = {name: data.weighted_units for name, data in block.data.items()}
        # A unit's tied values shrink alike, so that they keep their identities.
        share = np.min(
            [kept_share(units[name], fits[name].prediction[units[name].rows]) for name in fits], axis=0
        )
        for name, origin in zip(fits, Identities.of(list(fits), block.identities).origin, strict=True):
            fit = fits[name]
            y = units[name].y
            values = y - (1 - share) * (y - origin)
            before = block.domains.sum(self.contributions(block.data[name], fit))
            table = winsorisation_table(units[name], values, before, block.domains)
            findings = [
                Finding("note", "winsorised", _EFFECT.format(**row), name, count=row["n_winsorised"])
                for row in table[:1].to_dict("records")
            ]
            arrays = fit.arrays | {WINSORISED: values}
            tables = fit.tables | {"winsorisation": table}
            fits[name] = replace(fit, arrays=arrays, tables=tables, findings=fit.findings + findings)
        return fits


_EFFECT = "Winsorised units: {n_winsorised:,}. They change the overall total by {relative_effect:+.2%}."
