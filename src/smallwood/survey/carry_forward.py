"""Imputing a non-respondent from its own last answer and the movement of its class."""

from dataclasses import replace

import numpy as np

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.numerics.robust import huber_weights, median_ratio
from smallwood.survey.data import Past, Population, Weighted
from smallwood.survey.imputation import SPREAD_POWER, ratio_imputation
from smallwood.survey.size import floored, size_errors

FEWEST_DONORS = 5
"""With fewer, a class's own link is noisier than the differences between classes."""
OUTLYING = 6.0
"""Robust standard deviations of growth beyond which a donor counts for less, so that one windfall is not
passed on to the giants of its class."""


def predicts_better(past: Past, population: Population, rows: Ints, y: Floats) -> bool:
    """Whether their last answers predict these units' values `y` better than the size measure does."""
    twice = past.answered[rows] & ~np.isnan(y)
    rows = rows[twice]
    last = past.values[rows]
    # A ratio of sums is no measure of movement for a balance, such as profit.
    if np.count_nonzero((last > 0) & (y[twice] > 0)) < FEWEST_DONORS or last.sum() < 0.9 * np.abs(last).sum():
        return False
    if np.isin(y[twice], [0, 1]).all():  # a yes or no has no growth
        return False
    errors = size_errors({"last": last, "frame": population.size[rows]}, y[twice], np.full(len(rows), 2.0))
    return errors["last"] < errors["frame"]


def carry_forward(units: Weighted, past: Past, population: Population) -> Weighted:
    """Replace imputed values by the last answer times the link, sum y_t / sum y_(t-1) in the class."""
    carried = units.imputed & past.usable(units.rows, units.design.take_all)
    if not carried.any() or units.imputation is None:
        return units
    donor = units.observed & (units.active > 0) & past.answered[units.rows]
    last = np.where(carried | donor, past.values[units.rows], 0)
    y = np.where(donor, units.y, 0)
    group = _classes(population.domain[units.rows], donor & (last > 0))
    claim = donor * _trust(y, last, donor)
    fitted, model = ratio_imputation(y, last, group, claim, carried)
    by_frame = units.imputation
    return replace(
        units,
        y=np.where(carried, fitted, units.y),
        imputation=replace(by_frame, size=by_frame.size * ~carried, error=by_frame.error * ~carried),
        carried=carried,
        link=model,
    )


def carried_again(units: Weighted, values: Floats, last: Floats) -> Floats:
    """The carried units' imputed values if all N units had these values now and in the period before."""
    assert units.link is not None and units.carried is not None
    share = units.link.share
    group = units.link.group
    last = np.nan_to_num(last[units.rows])
    above = np.bincount(group, share * values[units.rows])
    below = np.bincount(group, share * last)
    link = divide(above, below, 1, where=below > 0)
    return (last * link[group])[units.carried]


def _classes(domain: Ints, donor: Bools) -> Ints:
    """The model domains. Those with few donors share a class, or if that has too few, join the largest."""
    is_small = (np.bincount(domain, donor) < FEWEST_DONORS)[domain]
    if is_small.any() and donor[is_small].sum() < FEWEST_DONORS:
        largest = np.bincount(domain, donor).argmax()
        return np.where(is_small, largest, domain)
    return np.where(is_small, domain.max() + 1, domain)


def _trust(y: Floats, last: Floats, donor: Bools) -> Floats:
    growth = median_ratio(y[donor], last[donor], np.abs(last[donor]))
    residual = (y - growth * last) / floored(last, donor) ** SPREAD_POWER
    # A fall is bounded by the last answer, and a rise is not.
    return huber_weights(residual, donor, OUTLYING) ** (residual > 0)
