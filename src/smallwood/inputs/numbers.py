"""Numbers held as text, with a decimal point or comma and with or without thousands separators."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from smallwood.inputs.cells import as_numbers_and_text, matches
from smallwood.numerics.arrays import Floats

ALWAYS_MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", ".", "\\N"]
"""How R, SAS, Stata, Excel, pandas and databases export a missing number. In a code they are just text."""
SPACES = " \xa0\u202f\u2009'\u2019"
OTHER_MARK = {".": ",", ",": "."}
TWO_READINGS = "[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2}[.,][0-9]{3}"
NUMBER_LIKE = (
    rf"([^\pL\d]{{0,3}}|[A-Z]{{3}} )\d[\d.,{SPACES}]*([eE][-+]?\d+)?([^\pL\d]{{0,3}}| ?[A-Z]{{3}}| kr)"
)


def _pattern(mark: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{SPACES}]\d{{3}})+|[1-9]\d{{0,2}}([{OTHER_MARK[mark]}]\d{{3}})+"
    return rf"[-+\x{{2212}}]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"


@dataclass(frozen=True)
class NumberColumn:
    """A column on its way to numbers. The index of `text` is the position."""

    typed: Floats
    text: pd.Series

    @classmethod
    def of(cls, column: pd.Series, missing: list[str]) -> "NumberColumn":
        """Without the cells whose text stands for a missing value."""
        typed, text = as_numbers_and_text(column)
        gaps = text.isin([*ALWAYS_MISSING, *missing])
        return cls(typed, text[~gaps] if gaps.any() else text)

    def proven_mark(self) -> str | None:
        """The decimal mark with which more of the values are numbers."""
        head = self.text.iloc[:1000]
        for mark in ".,":
            # Spares a long column a full search. A stray value with the other mark still fails as no number.
            if (matches(head, rf"-?\d+[{mark}]\d+") & ~matches(head, TWO_READINGS)).sum() > 500:
                return mark
        marked = self.text[~matches(self.text, r"-?\d+")]
        point, comma = (matches(marked, _pattern(mark)).sum() for mark in ".,")
        return None if point == comma else "." if point > comma else ","

    def with_two_readings(self) -> pd.Series:
        """Cells such as `1.234`, whose mark may be decimal or separate thousands."""
        return self.text[matches(self.text, TWO_READINGS)]

    def parsed(self, mark: str) -> Floats:
        """NaN where a cell is empty or no number."""
        values = self.typed.copy()
        plain = matches(self.text, rf"-?\d+([{mark}]\d+)?")
        values[self.text.index[plain]] = _floats(pa.array(self.text[plain]), mark)
        rest = self.text[~plain]
        rest = rest[matches(rest, _pattern(mark))]
        bare = pc.replace_substring_regex(pa.array(rest), f"[{SPACES}{OTHER_MARK[mark]}]", "")
        values[rest.index] = _floats(pc.replace_substring(bare, "\u2212", "-"), mark)
        return values

    def looks_numeric(self) -> bool:
        """Whether a covariate is an amount. `01` is a code; `12 EUR` is an amount to be mended."""
        if matches(self.text, r"-?(0|[1-9]\d*)([.,]\d+)?").all():
            return True
        if matches(self.text, r"0\d.*").any():
            return False
        distinct = self.text.drop_duplicates()
        typed = np.unique(self.typed[~np.isnan(self.typed)]).size
        share = (matches(distinct, NUMBER_LIKE).sum() + typed) / (distinct.size + typed)
        return bool(share > 0.5)


def _floats(text: pa.Array, mark: str) -> Floats:
    return np.asarray((text if mark == "." else pc.replace_substring(text, mark, ".")).cast(pa.float64()))
