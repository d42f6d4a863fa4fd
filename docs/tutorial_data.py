"""Write the tutorial's files: synthetic retailers, as an office might export them."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.config.sampling import Nonresponse, Sampling
from smallwood.survey.planning.plan import Plan
from smallwood.synthetic import population

SAMPLING = Sampling(
    n=1_500,
    strata=["industry", "size_class"],
    allocation="neyman",
    size="revenue_2018",
    minimum=4,
    nonresponse=Nonresponse(size="revenue_2018", smallest=0.8, largest=0.95),
)
CLOSED_SHARE = 0.03
LATE_SHARE = 0.5
CHANGED_SHARE = 0.05
"""Of the firms that respond in just one of the two years."""


def monthly_vat(units: pd.DataFrame) -> pd.DataFrame:
    filers = units.dropna(subset="vat_turnover_2019")
    rows = filers[["id"]].assign(vat_sales=(filers["vat_turnover_2019"] / 12).round(2))
    return rows.merge(pd.DataFrame({"month": [f"2019-{month:02}" for month in range(1, 13)]}), how="cross")


def survey(selected: pd.DataFrame, responds: np.ndarray) -> pd.DataFrame:
    outcome = np.select([selected["closed"], responds], ["closed", "returned"], "no reply")
    revenue = selected["revenue_2020"].where(outcome == "returned")
    return pd.DataFrame({"id": selected["id"], "outcome": outcome, "revenue": revenue})


def write(folder: Path) -> None:
    rng = np.random.default_rng(1)
    units = population("retail", scale=0.125)
    units["closed"] = rng.random(len(units)) < CLOSED_SHARE
    rows, responds = Plan.of(units, units, SAMPLING).draw(seed=1, sample=0)
    late = rng.random(len(rows)) < LATE_SHARE

    frame = units[["id", "industry", "region", "size_class", "working_persons", "revenue_2018"]]
    frame.convert_dtypes().to_csv(folder / "frame.csv", sep=";", index=False)
    monthly_vat(units).to_csv(folder / "vat.csv", sep=";", decimal=",", index=False)
    survey(units.iloc[rows], responds).to_excel(folder / "survey.xlsx", index=False)
    survey(units.iloc[rows], responds | late).to_excel(folder / "survey-late.xlsx", index=False)
    next_year = units.assign(
        revenue_2020=(units["revenue_2020"] * rng.lognormal(0.04, 0.1, len(units))).round()
    )
    responds = responds ^ (rng.random(len(rows)) < CHANGED_SHARE)
    survey(next_year.iloc[rows], responds).to_excel(folder / "survey-2021.xlsx", index=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that doesn't exist yet")
    target = parser.parse_args().folder
    if target.exists():
        parser.error(f"{target} exists, and is left as it is. Name a new folder.")
    target.mkdir(parents=True)
    write(target)
