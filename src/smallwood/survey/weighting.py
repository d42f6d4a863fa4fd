"""From the answers of the selected units to the weighted units and the sample of one target."""

from dataclasses import replace

import numpy as np

from smallwood.numerics.arrays import Floats
from smallwood.survey.data import Sample, Weighted
from smallwood.survey.response import Response


def weighted_units(response: Response, answers: Floats) -> Weighted:
    """The units that keep a weight, in the frame's order. The values still to be imputed are NaN."""
    strata, kept = response.strata, ~response.reweighted
    unsampled = np.flatnonzero(strata.take_none[strata.code])
    rows = np.concatenate([strata.selected[kept], unsampled])
    order = np.argsort(rows)

    def column(of_selected: np.ndarray, of_take_none: float) -> np.ndarray:
        return np.concatenate([of_selected[kept], np.full(len(unsampled), of_take_none)])[order]

    y, stratum = column(np.where(response.active, answers, 0), np.nan), strata.code[rows[order]]
    return Weighted(
        rows=rows[order],
        y=y,
        weight=column(response.weight, 1.0),
        stratum=response.head[stratum].astype(np.int32),
        active=column(response.active, 1.0),
        observed=~np.isnan(y),
        take_none=strata.take_none[stratum],
        collapsed=column(response.collapsed[strata.of_selected] & ~strata.certain, False),
        relative_weight=column(strata.relative_weight, 1.0),
    )


def observed_sample(units: Weighted) -> Sample:
    """The observed units alone. Each donor takes on the weight with which it enters the imputed values."""
    if units.imputation is not None:
        group = units.imputation.group
        imputed_size = np.bincount(group, units.weight * units.imputation.size * units.imputed)
        units = replace(units, weight=units.weight + units.imputation.share * imputed_size[group])
    seen = units.observed
    return Sample(
        units.rows[seen], units.y[seen], units.weight[seen], units.stratum[seen], units.active[seen] > 0
    )
