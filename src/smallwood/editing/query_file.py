"""The open queries as people read them: in queries.csv, and on the console."""

import re
from pathlib import Path

import pandas as pd

from smallwood.config.inputs import File
from smallwood.errors import InputError
from smallwood.inputs.headers import columns_named
from smallwood.inputs.reading import read_table

DECISION = ["action", "new_value", "into", "reason"]
"""The columns that the methodologist fills in."""
LISTED = 20
CHANGED_BY_SPREADSHEETS = re.compile(
    r"""^(?= \s*[=+@'-] | [\t\r]                  # a formula
           | \d{12,}$ | \d+[eE][-+]?\d+$          # a number that would lose digits
           | \d{1,4}([-/]\d{1,4}){1,2}$ | \d+\.\d+\.\d+$ | \d+[.,]\d*0$  # a date, or a code like 1.10
        )""",
    re.VERBOSE,
)


def queries_csv(queries: pd.DataFrame) -> str:
    """The text of queries.csv. With `action` filled in it is a treatments file, also after a spreadsheet has
    saved it: text that one would run or change starts with an apostrophe."""
    text = queries[["id", "column", "target", "breakdown", "domain"]].map(
        lambda cell: CHANGED_BY_SPREADSHEETS.sub("'", cell)
    )
    numbers = {
        "value": [_unambiguous(value) for value in queries["value"]],
        "expected": [f"{float(f'{value:.4g}'):.15g}" for value in queries["expected"]],
        "effect": [f"{value:.4f}" for value in queries["effect"]],
    }
    table = text.assign(**numbers, **dict.fromkeys(DECISION, ""))
    order = ["id", "column", *numbers, *DECISION, "target", "breakdown", "domain"]
    return table[order].to_csv(index=False, lineterminator="\n")


def _unambiguous(value: float) -> str:
    """All digits, and never three decimals, which could be read as a thousands separator."""
    text = repr(float(value)).removesuffix(".0")
    return text + "0" if re.search(r"\.\d{3}$", text) else text


def has_decisions(path: Path) -> bool:
    """Whether someone may have written into this queries.csv, so that it must not be lost."""
    if not path.exists():
        return False
    try:
        raw = read_table(File(path=str(path)), path.name, ["id", *DECISION])
    except InputError:
        return True
    labels = [label for name in DECISION for label in columns_named(name, raw.header)]
    return any(raw.text_of(label).notna().any() for label in labels)


def describe(queries: pd.DataFrame) -> str:
    """A line for each of the largest queries, and what to do about them."""
    lines = [f"Open queries: {len(queries):,}. These values are implausible, and move a figure."]
    for row in queries[:LISTED].to_dict("records"):
        place = "overall" if row["breakdown"] == "overall" else f"in {row['domain']} ({row['breakdown']})"
        expected = _amount(float(f"{row['expected']:.3g}"))
        lines.append(
            f"  {row['id']}: {row['column']} is {_amount(row['value'])}, expected about "
            f"{expected}. Effect on {row['target']} {place}: {row['effect']:+,.1%}."
        )
    if len(queries) > LISTED:
        lines.append(f"  And {len(queries) - LISTED:,} more.")
    lines.append("Correct the data, or answer each query with an `action` in the `treatments` file.")
    return "\n".join(lines)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
