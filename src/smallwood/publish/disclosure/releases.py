"""What a release has told its readers, in the terms of the round that is being protected."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.publish.disclosure.measures import RESPONDENTS, SHARES, Measure
from smallwood.publish.disclosure.same_answers import answers_in, same_answers, unit_keys
from smallwood.publish.release import PRIMARY, SECONDARY, Microdata, Record


@dataclass(frozen=True)
class Release:
    """The new figures, or released ones."""

    microdata: Microdata
    cells: Mapping[Measure, pd.DataFrame]
    """Each cell's `value`, and whether it is `public` already. A released one also has `confidential`."""

    @classmethod
    def of(cls, record: Record, new: Microdata, is_revision: bool) -> "Release":
        """The record's targets take the name and the unit of measure that their answers have in `new`.

        In a revision of the same round, a target of the same name is the same whatever became of its answers.
        """
        old = record.microdata
        matches = {name: (name, 1.0) for name in new.values if is_revision and name in old.values}
        matches |= same_answers(answers_in(new), answers_in(old))
        values = {name: old.values[then] * factor for name, (then, factor) in matches.items()}
        observed = {name: old.observed[then] for name, (then, _) in matches.items()}
        microdata = Microdata(old.ids, old.units, old.cells, pd.DataFrame(values), pd.DataFrame(observed))
        by_target = dict(iter(record.cells.groupby("target")))
        cells = {}
        for name, (then, factor) in matches.items():
            for indicator, rows in by_target[then].sort_values("cell").groupby("indicator"):
                measure = Measure(name, str(indicator))
                if indicator == "total":
                    cells[measure] = _cells(rows["value"] * factor, rows["disclosed"], rows)
                    # Format 1 has no record of which errors were exact, so all are taken to have been.
                    exact = rows.get("exact_error", rows["disclosed"])
                    cells[Measure(name, RESPONDENTS)] = _cells(_respondents(name, microdata), exact, rows)
                elif measure.indicator.startswith(SHARES) and factor == 1:
                    cells[measure] = _cells(rows["value"], rows["disclosed"], rows)
        return cls(microdata, cells)

    @property
    def n_cells(self) -> int:
        """The number of cells in all breakdowns."""
        return len(next(iter(self.cells.values())))

    def rows_of(self, other: "Release") -> np.ndarray:
        """Where each of the other's units stands in this release, or -1."""
        if other.microdata.ids.equals(self.microdata.ids):
            return np.arange(len(self.microdata.ids))
        return unit_keys(self.microdata.ids).get_indexer(unit_keys(other.microdata.ids))


def _respondents(target: str, microdata: Microdata) -> Floats:
    rows = microdata.observed[target].to_numpy()
    cell = microdata.cells[rows].to_numpy()
    answers = microdata.values[target].to_numpy()[rows].repeat(cell.shape[1])
    return np.bincount(cell.ravel(), answers, microdata.cells.iloc[:, -1].max() + 1).astype(float)


def _cells(value: Floats | pd.Series, public: pd.Series, rows: pd.DataFrame) -> pd.DataFrame:
    confidential = rows["status"].isin([PRIMARY, SECONDARY])
    columns = {"value": value, "public": public.astype(bool), "confidential": confidential}
    return pd.DataFrame({name: np.asarray(column) for name, column in columns.items()})
