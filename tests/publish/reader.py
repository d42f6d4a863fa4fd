"""What a well-informed reader can work out from the public files of all releases. It uses no Smallwood code.

The reader knows the frame, who answered, which values changed between releases, the multiple of a cell's
predicted part that its RMSE is, and whatever else `Reader.knows`. The true values serve only to say which
values are the same, and to judge the reader's bounds.
"""

from decimal import Decimal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

P = 0.1


def public_rows(folder, indicator="total"):
    table = pd.read_csv(folder / "estimates.csv", dtype=str, encoding="utf-8-sig")
    return table[(table["indicator"] == indicator) & table["estimate"].notna()]


def last_digit(text):
    """The unit to which a number may have been rounded."""
    return 10.0 ** Decimal(text).normalize().as_tuple().exponent


def inside(units, row):
    """`units` has a set of codes for each variable, since a unit lies in all levels above its own."""
    held = np.ones(len(units), dtype=bool)
    for variable in units.columns.difference(["value", "answered"]):
        if pd.notna(code := row.get(variable)):
            held &= [code in codes for codes in units[variable]]
    return held


class Reader:
    """Each distinct value that a unit has had in a period is one unknown."""

    def __init__(self, error_for_each_euro=None):
        self.unknowns = {}
        self._facts = []
        self._last_release = {}
        self._error_for_each_euro = error_for_each_euro

    def read(self, folder, units, period, bases=None):
        """`units` has the codes, `value` and `answered` by id. `bases` names each change's earlier period."""
        keys = zip([period] * len(units), units.index, units["answered"], units["value"], strict=True)
        unknown = np.array([self.unknowns.setdefault(key, len(self.unknowns)) for key in keys])
        for row in public_rows(folder).to_dict("records"):
            held = inside(units, row)
            self._add(unknown[held], row["estimate"], -0.5, 0.5)
            # A CV of whole percents may have been made coarse, and is then no use.
            if self._error_for_each_euro and last_digit(row["cv"] if pd.notna(row["cv"]) else "1") < 0.01:
                self._add(unknown[held & ~units["answered"]], row["rmse"], -1, 0, self._error_for_each_euro)
        for indicator, base in (bases or {}).items():
            earlier, then = self._last_release[base]
            for row in public_rows(folder, indicator).to_dict("records"):
                now = dict.fromkeys(unknown[inside(units, row)], 1.0)
                for side, limits in {-0.5: (0, np.inf), 0.5: (-np.inf, 0)}.items():
                    ratio = 1 + float(row["estimate"]) + side * last_digit(row["estimate"])
                    self._facts.append((now | dict.fromkeys(then[inside(earlier, row)], -ratio), *limits))
        self._last_release[period] = (units, unknown)

    def knows(self, terms, amount):
        """A further fact: the sum of these unknowns, each times its factor."""
        self._facts.append(({self.unknowns[key]: factor for key, factor in terms.items()}, amount, amount))

    def found(self, p=P):
        """The answers that the reader can bound within p, on both sides."""
        entries = [(row, *term) for row, (terms, _, _) in enumerate(self._facts) for term in terms.items()]
        if not entries:
            return []
        rows, columns, factors = zip(*entries, strict=True)
        facts = sparse.csr_array((factors, (rows, columns)), (len(self._facts), len(self.unknowns)))
        truth = np.array([value for *_, value in self.unknowns])
        # The solver needs numbers near 1, and a little slack.
        lower, upper = np.array([limits for _, *limits in self._facts]).T / truth.mean()
        truth /= truth.mean()
        constraint = LinearConstraint(facts, lower - 1e-5, upper + 1e-5)
        assert np.all(np.array(constraint.residual(truth)) >= 0), "the reader has a fact wrong"
        keys = list(self.unknowns)
        open_ = np.array([answered and value > 0 for _, _, answered, value in keys])
        for position in np.flatnonzero(open_):
            for sign in (-1, 1):
                if open_[position]:
                    aim = sign * (np.arange(len(truth)) == position)
                    other = milp(aim, constraints=constraint, bounds=Bounds(0, 10 * truth.sum())).x
                    open_ &= np.abs(other - truth) < p * truth * (1 - 1e-6)
        return [keys[position] for position in np.flatnonzero(open_)]

    def _add(self, unknowns, text, below, above, factor=1.0):
        limits = float(text) + np.array([below, above]) * last_digit(text)
        self._facts.append((dict.fromkeys(unknowns, factor), *limits))


def telling_differences(old_folder, new_folder, units, unit):
    """The differences between two releases' totals in the cells of `unit`."""
    old, new = public_rows(old_folder), public_rows(new_folder)
    variables = [
        name for name in units.columns.difference(["value", "answered"]) if name in old and name in new
    ]
    both = old.merge(new, on=["breakdown", *variables])
    own = [inside(units.loc[[unit]], row)[0] for row in both[variables].to_dict("records")]
    return (both["estimate_y"].astype(float) - both["estimate_x"].astype(float))[own].abs().to_numpy()
