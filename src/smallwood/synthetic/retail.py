"""Retailers shaped like the Italian study of Chasiotis, Tzavidis, Bocci and Smith (uRos 2024).

Revenue follows each firm from 2018 through 2019 to 2020, when every industry takes a shock of its own
(SD 0.15 on logs) that no covariate shows. Small firms are the more volatile, and a few take off.
"""

import numpy as np
import pandas as pd

from smallwood.synthetic.draws import effects, head_counts, heavy_tailed, labelled, uneven_groups

# The NACE classes of retail trade, without petrol stations.
CLASSES = {1: "19", 2: "1234569", 4: "123", 5: "12349", 6: "12345", 7: "123456789", 8: "129", 9: "19"}
INDUSTRIES = [f"47.{group}{digit}" for group, digits in CLASSES.items() for digit in digits]
REGIONS = {"North-West": 0.24, "North-East": 0.18, "Centre": 0.21, "South": 0.26, "Islands": 0.11}
TAX_COLUMNS = ["vat_turnover_2019", "wages_2019"]


def generate(units: int, rng: np.random.Generator) -> pd.DataFrame:
    """One row for each retailer, with its revenue in 2018 and 2020 and its tax data for 2019."""
    industries = len(INDUSTRIES)
    industry = uneven_groups(units, industries, 50, rng)
    region = rng.choice(len(REGIONS), units, p=list(REGIONS.values()))
    persons = head_counts(rng.uniform(0.9, 1.5, industries)[industry], 49, rng)
    productivity = effects(industries, 0.35, rng)[industry] + effects(len(REGIONS), 0.12, rng)[region]
    unusual = rng.normal(0, 0.55 + 0.35 / persons)
    revenue_2018 = 70_000 * persons**1.1 * np.exp(productivity + unusual)

    # Revenue that is unusual for the head count falls back a little each year.
    volatility = 0.08 + 0.17 / np.sqrt(1 + revenue_2018 / 100_000)
    revenue_2019 = revenue_2018 * np.exp(0.02 - 0.04 * unusual + 0.8 * volatility * heavy_tailed(units, rng))
    shock = effects(industries, 0.15, rng)[industry] + effects(len(REGIONS), 0.02, rng)[region]
    revenue_2020 = revenue_2019 * np.exp(
        -0.1 + shock - 0.04 * unusual + volatility * heavy_tailed(units, rng)
    )
    takes_off = (revenue_2018 < 30_000) & (rng.random(units) < 0.004)
    revenue_2020 *= np.where(takes_off, np.exp(rng.uniform(1.5, 4, units)), 1)

    vat_turnover = revenue_2019 * np.exp(0.06 * heavy_tailed(units, rng))
    wages = 21_000 * (persons - 1) * np.exp(0.5 * productivity + rng.normal(0, 0.25, units))
    # The smallest firms are the likeliest to file no return.
    files = rng.random(units) > np.where(revenue_2019 < 30_000, 0.12, 0.02)
    return pd.DataFrame(
        {
            "industry": labelled(industry, INDUSTRIES),
            "region": labelled(region, list(REGIONS)),
            "size_class": np.digitize(persons, [1, 2, 5, 10, 20]),
            "working_persons": persons,
            "revenue_2018": np.ceil(revenue_2018),
            "vat_turnover_2019": np.where(files, np.ceil(vat_turnover), np.nan),
            "wages_2019": np.where(files & (rng.random(units) > 0.02), np.ceil(wages), np.nan),
            "revenue_2020": np.ceil(revenue_2020),
        }
    )
