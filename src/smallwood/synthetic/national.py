"""A whole business register: 600 industries in 60 divisions, 20 regions, 20 covariates and 5 targets."""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.synthetic.draws import effects, head_counts, heavy_tailed, labelled, numbered, uneven_groups

INDUSTRIES = [f"{division}.{digit}" for division in range(10, 70) for digit in range(10)]
DIVISIONS = [str(division) for division in range(10, 70)]
REGIONS = 20
LEGAL_FORMS = ["sole trader", "partnership", "company", "cooperative"]
FRAME_COVARIATES = ["previous_turnover", "persons", "age", "local_units", "size_class", "legal_form"]
REGISTERS = {
    "vat": ["vat_q1", "vat_q2", "vat_q3", "vat_q4", "vat_purchases", "vat_exports"],
    "payroll": ["wages", "contributions", "paid_hours", "part_time_share"],
    "accounts": ["assets", "depreciation", "inventories", "profit"],
}
COVERAGE = {"vat": 0.97, "payroll": 0.95, "accounts": 0.85}
TARGETS = ["turnover", "purchases", "personnel_costs", "investment", "value_added"]


def generate(units: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each amount is an earlier one times lognormal factors for the industry and for the unit."""
    industry = uneven_groups(units, len(INDUSTRIES), 100, rng)

    def industry_factor(sd: float) -> Floats:
        by_division = np.repeat(effects(len(DIVISIONS), sd, rng), 10)
        return np.exp(by_division + effects(len(INDUSTRIES), sd / 2, rng))[industry]

    def noise(sd: float | Floats) -> Floats:
        return np.exp(sd * heavy_tailed(units, rng))

    region = uneven_groups(units, REGIONS, 20, rng)
    persons = head_counts(rng.uniform(1.05, 1.6, len(INDUSTRIES))[industry], 20_000, rng)
    previous = 75_000 * persons * industry_factor(0.4) * np.exp(rng.normal(0, 0.7, units))
    volatility = 0.08 + 0.2 / np.sqrt(persons)
    activity = (
        previous * industry_factor(0.08) * np.exp(effects(REGIONS, 0.03, rng))[region] * noise(volatility)
    )
    bought = activity * 0.5 * industry_factor(0.2) * noise(0.2)
    wages = 26_000 * (persons - 1) * industry_factor(0.15) * noise(0.2)
    assets = previous * industry_factor(0.5) * noise(0.4)
    turnover = activity * industry_factor(0.05) * noise(0.6 * volatility)
    purchases = bought * industry_factor(0.05) * noise(volatility)
    invests = rng.random(units) < 1 - 0.7 / np.sqrt(persons)
    amounts = {
        "previous_turnover": previous,
        **{f"vat_q{quarter}": activity / 4 * noise(0.25) for quarter in range(1, 5)},
        "vat_purchases": bought * noise(0.15),
        "vat_exports": activity * rng.beta(1, 3, units) * (rng.random(units) < 0.5 - 0.45 / np.sqrt(persons)),
        "wages": wages,
        "contributions": 0.3 * wages * noise(0.1),
        "paid_hours": 1_600 * (persons - 1) * noise(0.12),
        "assets": assets,
        "depreciation": 0.08 * assets * noise(0.3),
        "inventories": 0.15 * bought * noise(0.5),
        "profit": previous * (0.06 + 0.12 * heavy_tailed(units, rng)),
        "turnover": turnover,
        "purchases": purchases,
        "personnel_costs": 1.35 * wages * industry_factor(0.04) * noise(0.1),
        "investment": 0.06 * assets * invests * industry_factor(0.2) * np.exp(rng.normal(0, 1, units)),
        "value_added": turnover - purchases,
    }
    columns = {
        "division": labelled(industry // 10, DIVISIONS),
        "industry": labelled(industry, INDUSTRIES),
        "region": numbered(region, "R"),
        "size_class": np.digitize(persons, [1, 2, 5, 10, 50, 250]),
        "legal_form": labelled(rng.binomial(3, 0.6 - 0.45 / persons), LEGAL_FORMS),
        "persons": persons,
        "age": np.ceil(rng.gamma(1.5, 8, units)),
        "local_units": 1 + rng.poisson((persons - 1) / 25),
        "part_time_share": rng.beta(1, 3, units).round(2),
        **{name: amount.round() for name, amount in amounts.items()},
    }
    for register, names in REGISTERS.items():
        absent = rng.random(units) > COVERAGE[register]
        for name in names:
            columns[name][absent] = np.nan
    return pd.DataFrame(columns, copy=False)
