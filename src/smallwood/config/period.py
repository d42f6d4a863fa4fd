"""The reference period of a round."""

import re
from dataclasses import dataclass

PER_YEAR = {"A": 1, "S": 2, "Q": 4, "M": 12}
"""By SDMX frequency: annual, half-yearly, quarterly and monthly."""
CHANGES = ("change", "change_year")
"""The indicators of change: on the period before, and on the year before."""
SPELLING = re.compile(
    r"(?P<year>(19|2\d)\d\d)([-_ ]?(?P<letter>[ASQM])(?P<number>\d\d?)|-(?P<month>\d\d))?", re.I
)


@dataclass(frozen=True, order=True)
class Period:
    """A year, or a half, a quarter or a month of one."""

    frequency: str
    year: int
    number: int = 1

    @classmethod
    def read(cls, text: str) -> "Period | None":
        """The period that `2018`, `2018-Q1`, `2018q1`, `2018-M03` or `2018-03` names, if any."""
        found = SPELLING.fullmatch(text)
        if not found:
            return None
        frequency = "M" if found["month"] else (found["letter"] or "A").upper()
        number = int(found["month"] or found["number"] or 1)
        return cls(frequency, int(found["year"]), number) if 1 <= number <= PER_YEAR[frequency] else None

    def __str__(self) -> str:
        """As SDMX spells it."""
        if self.frequency == "A":
            return str(self.year)
        return f"{self.year}-{self.frequency}{self.number:0{2 if self.frequency == 'M' else 1}}"

    @property
    def per_year(self) -> int:
        """The number of such periods in a year."""
        return PER_YEAR[self.frequency]

    def shifted(self, periods: int) -> "Period":
        """The period that many later, or earlier for a negative number."""
        years, position = divmod(self.number - 1 + periods, self.per_year)
        return Period(self.frequency, self.year + years, position + 1)

    def bases(self) -> dict[str, "Period"]:
        """The period that each indicator of change compares this one with."""
        return {"change": self.shifted(-1), "change_year": self.shifted(-self.per_year)}


def checked_period(text: str | None) -> str | None:
    """The period as SDMX spells it."""
    if text is None:
        return None
    period = Period.read(text)
    if period is None:
        raise ValueError(f"{text!r} is not a period. Write it like 2018, 2018-S1, 2018-Q1 or 2018-M03")
    return str(period)
