"""One indicator's rows of the estimates table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config.indicators import Indicator
from smallwood.estimators.base import Block, Estimates
from smallwood.flags import FLAGS
from smallwood.numerics.arrays import Bools, Floats
from smallwood.survey.flags import data_flags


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
        used, domains = [block.data[name] for name in (target, *indicator.other_targets)], block.domains
        counts = [domains.sum(rows=data.sample.rows) for data in used]
        marks = [data_flags(data, domains) for data in used]
        flags = {flag: np.any([each[flag] for each in marks], axis=0) for flag in marks[0]}
        flags["no_sample"] = counts[0] == 0
        nonnegative, share = (
            all((data.sample.y >= 0).all() for data in used),
            indicator.kind.startswith("share"),
        )
        lowest = 0 if nonnegative or share or indicator.kind == "gini" else -np.inf
        highest: Floats | float = 1 if share or (indicator.kind == "gini" and nonnegative) else np.inf
        if used[0].sample.is_binary and indicator.kind in ("total", "mean", "mean_active"):
            highest = domains.counts if indicator.kind == "total" else 1
        return cls(counts[0], np.min(counts, axis=0) == domains.counts, flags, lowest, highest)


def rows_of(estimates: Estimates, cells: Cells, multiple: Floats | float) -> pd.DataFrame:
    """The interval reaches `multiple` times the RMSE each way, within the indicator's range."""
    estimate = estimates.estimate
    rmse = np.where(np.isnan(estimate), np.nan, np.asarray(estimates.rmse))
    flags = {flag: estimates.flags.get(flag, False) | marked for flag, marked in cells.flags.items()}
    flags |= {"zero_estimate": (estimate == 0) & (rmse > 0), "out_of_range": estimate < cells.lowest}
    return pd.DataFrame(
        {
            "estimate": estimate,
            "rmse": rmse,
            "cv": np.where(rmse == 0, 0, rmse / np.where(estimate == 0, np.nan, np.abs(estimate))),
            "lower": np.maximum(
                estimate - multiple * rmse, np.where(estimate < cells.lowest, -np.inf, cells.lowest)
            ),
            "upper": np.minimum(
                estimate + multiple * rmse, np.where(estimate > cells.highest, np.inf, cells.highest)
            ),
            "n_sample": cells.n_sample.astype(np.int64),
            "flags": _flag_lists({**estimates.flags, **flags}),
        }
    )


def _flag_lists(flags: dict[str, Bools]) -> list[list[str]]:
    codes = sorted(flags, key=list(FLAGS).index)
    masks = np.sum([flags[code].astype(np.int64) << bit for bit, code in enumerate(codes)], axis=0).tolist()
    lists = {mask: [code for bit, code in enumerate(codes) if mask >> bit & 1] for mask in set(masks)}
    return [lists[mask].copy() for mask in masks]
