"""The change of each total since an earlier period, with an error that allows for what the two share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators import build
from smallwood.estimators.base import LEVEL_COLUMNS, NORMAL_MULTIPLE, Block, Earlier, Estimates, Fit
from smallwood.estimators.design_based import DesignBased
from smallwood.estimators.design_total import DesignTotal
from smallwood.estimators.model_based import ModelEstimator
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide, quotient
from smallwood.stages.combining.births import births_error
from smallwood.stages.combining.rows import Cells, rows_of
from smallwood.stages.fit import Fitted
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains
from smallwood.survey.overlap import sampling_correlation
from smallwood.uncertainty.errors import Key
from smallwood.uncertainty.persistence import replicate_correlations

LARGEST_REACH = 5.0
"""An interval that reaches this far on logs says nothing, and a longer one would overflow."""


def change_rows(
    block: Block,
    entry: EstimatorEntry,
    fitted: Fitted,
    levels: dict[Key, pd.DataFrame],
    shards: Iterable[pd.DataFrame],
) -> dict[Key, pd.DataFrame]:
    """One estimator's rows for `change` and `change_year`, from its rows for the totals or the means."""
    tables: dict[Key, pd.DataFrame] = {}
    joint = replicate_correlations(shards, len(block.domains)) if block.earlier else {}
    for earlier in block.earlier:
        for target in earlier.data:
            now = _totals(levels, target, block.domains)
            if now is None:
                continue
            then = earlier.levels.get((target, entry.name), now[LEVEL_COLUMNS] * np.nan)
            if isinstance(build(entry), ModelEstimator):
                correlation = joint.get((target, earlier.period), np.full(len(now), np.nan))
            else:
                correlation = _design_correlation(block, earlier, entry, fitted, target)
            births = (
                births_error(block.data[target], block.domains),
                earlier.for_cells(births_error(earlier.data[target], earlier.domains)),
            )
            tables |= dict.fromkeys(
                ((target, name) for name in earlier.indicators), _rows(now, then, correlation, births)
            )
    return tables


def _totals(levels: dict[Key, pd.DataFrame], target: str, domains: Domains) -> pd.DataFrame | None:
    if (target, "total") in levels:
        return levels[target, "total"]
    means = levels.get((target, "mean"))
    return None if means is None else means.assign(**means[LEVEL_COLUMNS].mul(domains.counts, axis=0))


def _rows(
    now: pd.DataFrame, then: pd.DataFrame, correlation: Floats, births: tuple[Floats, Floats]
) -> pd.DataFrame:
    """R - 1 with R = T2 / T1, and Var R = (V2 + R^2 V1 - 2 R c sqrt(V1 V2)) / T1^2.

    `births` holds the part of each level's relative error that is due to modelled births. The same model
    makes it in both periods, whatever the samples share, so the difference of the two is left.
    """
    base = then["estimate"].where(then["estimate"] > 0).to_numpy()
    ratio = now["estimate"].to_numpy() / base
    births_now, births_then = (np.abs(ratio) * each for each in births)
    error_now = np.sqrt(np.maximum((now["rmse"].to_numpy() / base) ** 2 - births_now**2, 0))
    error_then = np.sqrt(np.maximum((ratio * then["rmse"].to_numpy() / base) ** 2 - births_then**2, 0))
    shared = np.where(error_now * error_then == 0, 0, correlation * error_now * error_then)
    rmse = np.sqrt(np.maximum(error_now**2 + error_then**2 - 2 * shared, 0) + (births_now - births_then) ** 2)
    is_exact = (now["rmse"].to_numpy() == 0) & (then["rmse"].to_numpy() == 0)
    no_variation = (rmse <= 1e-7 * error_now) & ~is_exact
    rmse[no_variation] = np.nan

    lower, upper = _limits(ratio, rmse * np.fmax(_multiple(now), _multiple(then)))
    flags = _marks(now["flags"], ~np.isnan(ratio))
    flags["census"] = is_exact & ~np.isnan(ratio)
    flags["no_variation"] = flags.get("no_variation", False) | no_variation
    flags["significant"] = (lower > 1) | (upper < 1)
    # The reason may lie with the earlier period, whose flags are not shown here.
    flags["undefined"] = np.isnan(ratio) | (np.isnan(rmse) & ~no_variation & now["rmse"].notna().to_numpy())
    cells = Cells(now["n_sample"].to_numpy(), is_exact, {}, -np.inf, np.inf)
    table = rows_of(Estimates(ratio - 1, rmse, flags, limits=(lower - 1, upper - 1)), cells)
    # A change near zero is no less reliable than a large one, so its error is set against the ratio.
    return table.assign(
        cv=quotient(rmse, np.abs(ratio)),
        flags=[[flag for flag in each if flag != "zero_estimate"] for each in table["flags"]],
    )


def _multiple(level: pd.DataFrame) -> Floats:
    """How many errors a level's interval reaches on its shorter side, since a change has no skew.

    A limit that was cut off at zero doesn't count.
    """
    above = level["upper"] - level["estimate"]
    reach = (level["estimate"] - level["lower"]).clip(upper=above).where(level["lower"] != 0, above)
    return np.fmax((reach / level["rmse"].where(level["rmse"] > 0)).to_numpy(), NORMAL_MULTIPLE)


def _limits(ratio: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """Symmetric on logs, so that a rise and the fall that undoes it are equally significant."""
    positive = ratio > 0
    factor = np.exp(np.minimum(reach / np.where(positive, ratio, np.inf), LARGEST_REACH))
    lower = np.where(positive, ratio / factor, ratio - reach)
    upper = np.where(positive, ratio * factor, ratio + reach)
    return lower, upper


def _marks(flags: pd.Series, kept: np.ndarray) -> dict[str, np.ndarray]:
    codes = flags.reset_index(drop=True).explode().dropna()
    return {
        code: kept & np.isin(np.arange(len(flags)), codes.index[codes == code]) for code in codes.unique()
    }


def _design_correlation(
    block: Block, earlier: Earlier, entry: EstimatorEntry, fitted: Fitted, target: str
) -> Floats:
    """Of the two totals' errors. What imputation adds to either is taken to be its own."""
    data = block.data[target]
    before = earlier.data[target]
    now = _design_total(entry, data, fitted.fits[target], block.domains)
    fit = fitted.earlier.get(earlier.period, {}).get(target)
    then = _design_total(earlier.entry_like(entry), before, fit, earlier.domains)
    correlation = sampling_correlation(
        (then.units.design, then.unit_values, before.population.stratum, earlier.domains),
        (now.units.design, now.unit_values, data.population.stratum, block.domains),
        earlier.unit,
        earlier.cell,
    )
    return correlation * np.sqrt(_sampling_share(now) * earlier.for_cells(_sampling_share(then)))


def _design_total(entry: EstimatorEntry, data: TargetData, fit: Fit | None, domains: Domains) -> DesignTotal:
    """An estimator that starts from the direct totals shares their correlation."""
    estimator = build(entry)
    if isinstance(estimator, DesignBased) and fit is not None:
        return estimator.total(data, fit, domains)
    return DesignTotal.of(data.weighted_units, Fit(np.zeros(len(data.population))), domains, assisted=False)


def _sampling_share(total: DesignTotal) -> Floats:
    added = divide(total.added_variance, total.variance, where=total.variance > 0)
    return np.clip(1 - added, 0, 1)
