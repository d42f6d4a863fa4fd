"""One indicator's rows of the estimates table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block, Estimates
from smallwood.flags import FLAGS
from smallwood.numerics.arrays import Bools, Floats
from smallwood.numerics.division import quotient
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains


@dataclass(frozen=True)
class Cells:
    """What holds for an indicator's cells under each estimator."""

    n_sample: Floats
    census: Bools
    flags: dict[str, Bools]
    lowest: float
    highest: Floats | float

    @classmethod
    def of(cls, block: Block, target: str, indicator: Indicator) -> "Cells":
        """For one indicator of one target."""
        domains = block.domains
        used = [block.data[name] for name in (target, *indicator.other_targets)]
        counts = [domains.sum(rows=data.sample.rows) for data in used]
        marks = [data_flags(data, domains) for data in used]
        flags = {flag: np.any([each[flag] for each in marks], axis=0) for flag in marks[0]}
        flags["no_sample"] = counts[0] == 0
        census = np.min(counts, axis=0) == domains.counts
        return cls(counts[0], census, flags, *_possible_range(block, target, indicator))


def data_flags(data: TargetData, domains: Domains) -> dict[str, Bools]:
    """The cells that hold an imputed unit, and those that hold a take-none one."""
    units = data.weighted_units
    marks = {"imputed": units.imputed, "take_none": units.take_none}
    return {flag: domains.sum(rows=units.rows[marked]) > 0 for flag, marked in marks.items()}


def _possible_range(block: Block, target: str, indicator: Indicator) -> tuple[float, Floats | float]:
    """The least and the greatest value that the indicator can take, by its kind and the respondents."""
    y, *others = (block.data[name].sample.y for name in (target, *indicator.other_targets))
    if indicator.kind.startswith("share"):
        return 0, 1
    if any((values < 0).any() for values in (y, *others)):
        return (0 if indicator.kind == "gini" else -np.inf), np.inf
    if indicator.denominator is not None:
        return 0, 1 if _is_part(block, target, indicator.denominator) else np.inf
    is_fraction = y.any() and (y <= 1).all()
    if indicator.kind == "total":
        return 0, block.domains.counts if is_fraction else np.inf
    return 0, 1 if is_fraction or indicator.kind == "gini" else np.inf


def _is_part(block: Block, name: str, whole: str) -> bool:
    """Whether an identity makes one target a part of the other, beside parts that are never negative."""
    return any(
        identity.total == whole
        and identity.parts.get(name, 0) >= 1
        and identity.constant >= 0
        and all((factor * block.data[part].sample.y >= 0).all() for part, factor in identity.parts.items())
        for identity in block.identities
    )


def rows_of(estimates: Estimates, cells: Cells) -> pd.DataFrame:
    """The interval is the estimator's own, or reaches Student's multiple of the RMSE each way.

    It is cut to the indicator's range, unless the estimate itself lies outside that.
    """
    estimate = estimates.estimate
    rmse = np.where(np.isnan(estimate), np.nan, np.asarray(estimates.rmse))
    multiple = stdtrit(np.inf if estimates.freedom is None else estimates.freedom, 0.975)
    lower, upper = estimates.limits or (estimate - multiple * rmse, estimate + multiple * rmse)
    too_low = estimate < cells.lowest
    too_high = estimate > cells.highest * (1 + 1e-12)
    flags = {flag: estimates.flags.get(flag, False) | marked for flag, marked in cells.flags.items()}
    flags |= {"zero_estimate": (estimate == 0) & (rmse > 0), "out_of_range": too_low | too_high}
    return pd.DataFrame(
        {
            "estimate": estimate,
            "rmse": rmse,
            "cv": np.where(rmse == 0, 0, quotient(rmse, np.abs(estimate))),
            "lower": np.maximum(lower, np.where(too_low, -np.inf, cells.lowest)),
            "upper": np.minimum(upper, np.where(too_high, np.inf, np.maximum(cells.highest, estimate))),
            "n_sample": cells.n_sample.astype(np.int64),
            "flags": _flag_lists({**estimates.flags, **flags}),
        }
    )


def _flag_lists(flags: dict[str, Bools]) -> list[list[str]]:
    codes = sorted(flags, key=list(FLAGS).index)
    masks = np.sum([flags[code].astype(np.int64) << bit for bit, code in enumerate(codes)], axis=0).tolist()
    lists = {mask: [code for bit, code in enumerate(codes) if mask >> bit & 1] for mask in set(masks)}
    return [lists[mask].copy() for mask in masks]
