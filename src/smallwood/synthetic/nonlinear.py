"""Firms whose growth is a strongly non-linear function of their covariates, with interactions.

The story is a year of upheaval: trade barriers, a move online and a credit squeeze. Industries differ
mainly through their mix of firms, and only a little (SD 0.03 on logs) through effects of their own.
"""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints
from smallwood.synthetic.draws import effects, head_counts, heavy_tailed, numbered, uneven_groups

INDUSTRIES = 60


def generate(units: int, rng: np.random.Generator) -> pd.DataFrame:
    """turnover = previous_turnover exp(growth + industry effect + noise)."""
    industry = uneven_groups(units, INDUSTRIES, 25, rng)
    employees = head_counts(rng.uniform(0.8, 1.4, INDUSTRIES)[industry], 99, rng)
    productivity = effects(INDUSTRIES, 0.3, rng)[industry] + rng.normal(0, 0.6, units)
    firms = pd.DataFrame(
        {
            "industry": numbered(industry, "I"),
            "size_class": np.digitize(employees, [1, 2, 5, 10, 20]),
            "employees": employees,
            "previous_turnover": np.ceil(80_000 * employees * np.exp(productivity)),
            "age": np.ceil(rng.gamma(1.5, rng.uniform(3, 14, INDUSTRIES)[industry])),
            "export_share": _shares(industry, rng),
            "online_share": _shares(industry, rng),
            "debt_ratio": _shares(industry, rng),
        }
    )
    noise = (0.08 + 0.12 / np.sqrt(employees)) * heavy_tailed(units, rng)
    growth = _log_growth(firms) + effects(INDUSTRIES, 0.03, rng)[industry] + noise
    return firms.assign(turnover=np.ceil(firms["previous_turnover"] * np.exp(growth)))


def _shares(industry: Ints, rng: np.random.Generator) -> Floats:
    """Fractions whose mean and concentration both differ by industry."""
    mean = rng.uniform(0.15, 0.75, INDUSTRIES)
    concentration = rng.uniform(2, 8, INDUSTRIES)
    return rng.beta((mean * concentration)[industry], ((1 - mean) * concentration)[industry]).round(3)


def _log_growth(firms: pd.DataFrame) -> Floats:
    online = firms["online_share"]
    debt = firms["debt_ratio"]
    young_firms_grow = 0.7 * np.exp(-firms["age"] / 4) * (1 - debt)
    # Exporters gain if they sell online and lose if they do not.
    trade = 0.6 * np.tanh(6 * (online - 0.45)) * (firms["export_share"] > 0.4)
    specialists_gain = 1.6 * (online - 0.5) ** 2
    credit_squeeze = -0.7 * ((debt > 0.6) & (firms["employees"] < 20))
    return (young_firms_grow + trade + specialists_gain + credit_squeeze - 0.15).to_numpy()
