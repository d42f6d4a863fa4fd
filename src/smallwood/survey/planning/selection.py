"""Samples over time and across surveys, coordinated by permanent random numbers.

Each unit has a start on the circle [0, 1), and a stratum selects the units whose random numbers lie least
far beyond their starts. No start depends on a random number, so each sample is exactly simple random.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from smallwood.config.sampling import STRATUM, Sampling
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.planning.pieces import crossed, first_rows
from smallwood.survey.planning.plan import Plan, distinct, lowest

HISTORY = {
    "inclusion_probability": 0.0,
    "selection_start": np.nan,
    "selected": False,
    "rounds_in": 0,
    "rounds_out": 0,
    "due_to_rest": False,
    "selection_cohort": -1,
}
"""What a selection records of a unit besides its stratum, with the values for a unit that it did not know."""
PLACES = (1 / 2, 1 / 4, 3 / 4)
"""Where in the part of the circle that another survey leaves free a unit's interval may be put."""
BIRTHS = "births"


def aligned(selection: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """An earlier selection for a new frame. `rows` has each unit's row in it, or -1 for a new unit."""
    table = selection[[STRATUM, *HISTORY]].iloc[np.maximum(rows, 0)].reset_index(drop=True)
    known = rows >= 0
    columns = {name: np.where(known, table[name], unknown) for name, unknown in HISTORY.items()}
    return pd.DataFrame({STRATUM: table[STRATUM].where(known), **columns})


def select(
    plan: Plan,
    random_numbers: Floats,
    sampling: Sampling,
    previous: pd.DataFrame | None = None,
    others: Sequence[pd.DataFrame] = (),
    small: Bools | None = None,
) -> pd.DataFrame:
    """Draw the sample. The result has a row for each frame unit, and is the next round's `previous`.

    `previous` and the selections of the `others`, which are surveys to keep apart from, are `aligned`.
    `small` marks the units that `sampling.rest` applies to.
    """
    probability = plan.probabilities
    if previous is None:
        previous = pd.DataFrame(HISTORY, index=range(len(probability)))
    earlier = previous["inclusion_probability"].to_numpy()
    start = (previous["selection_start"].to_numpy() + sampling.rotation * earlier * (earlier < 1)) % 1
    start = _apart(start, probability, others, sampling.start)
    distance = (random_numbers - start) % 1
    selected = np.zeros(len(start), dtype=bool)
    selected[plan.select(distance)] = True

    rounds_in = previous["rounds_in"].to_numpy()
    rounds_out = previous["rounds_out"].to_numpy()
    histories = [plan.stratum, *(each["selection_cohort"].to_numpy() for each in [previous, *others])]
    burden = sum((other["selected"].to_numpy() for other in others), np.zeros(len(start)))
    due = np.zeros(len(start), dtype=bool)
    if sampling.rest and small is not None:
        rounds_in = np.where(rounds_out >= sampling.rest.rounds, 0, rounds_in)
        due = small & (rounds_in >= sampling.rest.after)
        burden += (len(others) + 1) * due
        histories.append(small)
    # Units that have always shared their strata are alike to the design. So a burdened one can hand its place
    # to the next of its cohort, and no inclusion probability changes (Rivière's microstrata).
    cohort = crossed(*histories)
    if burden.any():
        rows = lowest(burden + distance, cohort, np.bincount(cohort, selected).astype(int))
        selected = np.bincount(rows, minlength=len(start)) > 0
    return pd.DataFrame(
        {
            STRATUM: pd.Categorical(plan.names)[plan.stratum],
            "inclusion_probability": probability,
            "selection_start": start,
            "selected": selected,
            "rounds_in": rounds_in + selected,
            "rounds_out": np.where(selected, 0, rounds_out + 1),
            "due_to_rest": due,
            "selection_cohort": cohort,
        }
    )


def _apart(start: Floats, length: Floats, others: Sequence[pd.DataFrame], default: float) -> Floats:
    """Keep each start, unless another place lets the unit's interval overlap the other surveys' less."""
    intervals = [
        (other["selection_start"].fillna(0).to_numpy(), other["inclusion_probability"].to_numpy())
        for other in others
    ]

    def overlap(place: Floats) -> Floats:
        shared = np.zeros(len(place))
        for begin, extent in intervals:
            ahead = (place - begin) % 1
            shared += np.clip(extent - ahead, 0, length) + np.clip(ahead + length - 1, 0, extent)
        return shared.round(12)

    least = np.where(np.isnan(start), np.inf, overlap(start))
    start = np.where(np.isnan(start), default, start)
    for begin, extent in intervals:
        for share in PLACES:
            place = (begin + extent + share * np.maximum(1 - extent - length, 0)) % 1
            shared = overlap(place)
            start = np.where(shared < least, place, start)
            least = np.minimum(shared, least)
    return start


def topped_up(fresh: Plan, previous: pd.DataFrame, minimum: int, codes: pd.DataFrame) -> Plan:
    """The previous strata and sample, less the deaths, with strata of their own for the births.

    Births get about the probabilities that a `fresh` plan of the whole frame gives them: those within a
    factor of two share a stratum. No stratum cuts across the columns of `codes`.
    """
    probability = fresh.probabilities
    earlier = previous["inclusion_probability"].to_numpy()
    old = (earlier > 0) & (probability > 0)
    one_in = 2 ** np.ceil(-np.log2(np.where(probability > 0, probability, 1)) - 1e-12).astype(int)
    one_in *= probability > 0
    old_stratum, old_names = pd.factorize(previous[STRATUM].where(old))
    columns = [pd.factorize(codes[name])[0] for name in codes]
    stratum = crossed(old_stratum, one_in * ~old, *columns)
    first = first_rows(stratum)
    wanted = np.bincount(stratum, np.where(old, previous["selected"], probability)).round()
    counts = np.clip(wanted, minimum, None).clip(max=np.bincount(stratum) * (one_in[first] > 0))

    prefixes = {name.partition(" / ")[0] for name in previous[STRATUM].dropna().unique()}
    number = next(number for number in range(1, len(prefixes) + 2) if f"{BIRTHS} {number}" not in prefixes)
    names = distinct(
        [
            old_names[old_stratum[row]]
            if old[row]
            else f"{BIRTHS} {number} / " + (f"about 1 in {one_in[row]}" if one_in[row] else "take-none")
            for row in first
        ]
    )
    return Plan(stratum, counts.astype(int), fresh.response, names, list(codes), {STRATUM: names})


def overlaps(
    selection: pd.DataFrame,
    previous: pd.DataFrame | None,
    others: Sequence[pd.DataFrame],
    size: pd.Categorical,
) -> pd.DataFrame:
    """The counts of selected units that show what the coordination achieved, by `size` class."""
    selected = selection["selected"]
    counts = {"selected": selected}
    if previous is not None:
        counts["selected_before"] = previous["selected"]
        counts["kept"] = selected & previous["selected"]
        counts["births"] = selected & previous[STRATUM].isna()
    if selection["due_to_rest"].any():
        counts["denied_rest"] = selected & selection["due_to_rest"]
    if others:
        counts["in_another_survey"] = selected & np.any([other["selected"] for other in others], axis=0)
    return pd.DataFrame(counts).groupby(size, observed=True).sum().reset_index(names="size")
