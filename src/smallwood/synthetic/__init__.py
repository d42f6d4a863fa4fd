"""Seeded synthetic populations whose targets are known for every unit. A new one is one line of `UNITS`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

UNITS = {
    "retail": 71_568,
    "nonlinear": 50_000,
    "linear": 10_000,
    "loglinear": 10_000,
    "national": 4_500_000,
}
"""Each population's number of units. Its module, of the same name, has `generate(units, rng)`."""


def population(name: str, seed: int = 1, scale: float = 1.0) -> "pd.DataFrame":
    """One row for each unit, with a running `id`. `scale` multiplies the number of units."""
    # Imported here, so that a config can be checked against `UNITS` without NumPy.
    from smallwood.numerics.seeds import stream

    units = max(round(UNITS[name] * scale), 1)
    table = import_module(f"{__name__}.{name}").generate(units, stream(seed, "synthetic", name))
    table.insert(0, "id", range(1, units + 1))
    return table
