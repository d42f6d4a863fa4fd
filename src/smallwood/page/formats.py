"""Values as people read them. scripts/format.js does the same for what the browser draws."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

MISSING = "\N{EN DASH}"
SIGNIFICANT_DIGITS = 4


def number(value: float) -> str:
    """Every whole digit, and decimals up to four significant digits."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if math.isnan(value) or value == 0:
        return MISSING if value else "0"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.2e}"
    decimals = max(0, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(value))))
    return f"{value:,.{decimals}f}"


def count(value: float) -> str:
    """A whole number, with thousands separators."""
    return f"{value:z,.0f}" if math.isfinite(value) else number(value)


def percent(fraction: float) -> str:
    """One decimal, or one significant digit where a small share would otherwise read as none."""
    if not math.isfinite(fraction):
        return number(fraction)
    if 1e-6 <= abs(fraction) < 1e-3:
        return f"{100 * fraction:.1g}%"
    return f"{100 * fraction:z,.1f}%"


def rounded(value: float) -> str:
    """A large figure in words, such as 4.512 billion."""
    for name, unit in {"trillion": 1e12, "billion": 1e9, "million": 1e6}.items():
        if unit <= abs(value) < math.inf:
            return f"{number(value / unit)} {name}"
    return number(value)


def counted(how_many: float, noun: str) -> str:
    """A count with its noun, such as 1 unit or 2 units."""
    return f"{count(how_many)} {noun}{'' if how_many == 1 else 's'}"


def words(name: str) -> str:
    """One of our own snake_case names as a label."""
    text = " ".join(word.upper() if word in ("cv", "rmse", "mse", "sd") else word for word in name.split("_"))
    return text[:1].upper() + text[1:]


def labelled(codes: pd.DataFrame, labels: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """Each code followed by its label, where `labels` has one for that column and code."""

    def column(own: pd.Series) -> pd.Series:
        label = own.map(labels.get(str(own.name), {})).astype("str").fillna("")
        return own.mask((label != "") & (label != own), own + " " + label)

    return pd.DataFrame({name: column(own.astype("str")) for name, own in codes.items()}, codes.index)


def shown(value: Any) -> str:
    """Any JSON-like value on one line."""
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {shown(item)}" for key, item in value.items()) or MISSING
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(shown, value)) or MISSING
    if pd.isna(value):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    return number(float(value)) if isinstance(value, Real) else str(value)
