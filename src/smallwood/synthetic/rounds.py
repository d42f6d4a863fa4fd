"""The input files of the demo round and of the national round."""

from pathlib import Path

import pandas as pd

from smallwood.config.sampling import Nonresponse, Sampling
from smallwood.survey.planning.plan import Plan
from smallwood.synthetic import national, population, retail
from smallwood.synthetic.round_files import split_round, write_round, write_tables

DEMO_FILES = {"frame": "frame.csv", "survey": "survey.csv", "tax": "tax.parquet"}
DEMO_SAMPLING = Sampling(
    n=5_000,
    strata=["industry", "size_class"],
    allocation="neyman",
    size="revenue_2018",
    nonresponse=Nonresponse(size="revenue_2018", smallest=0.85, largest=0.97),
)


def write_demo(folder: Path) -> None:
    """Write the files that config/demo.yaml reads."""
    tables = _tables(population("retail"), DEMO_SAMPLING, ["revenue_2020"], {"tax": retail.TAX_COLUMNS})
    write_tables({folder / DEMO_FILES[name]: table for name, table in tables.items()})


def write_national(folder: Path, scale: float = 1.0, replicates: int = 200) -> Path:
    """Write a round of `scale` times 4.5 million units, 100,000 of them sampled. Returns its config."""
    sampling = Sampling(
        n=round(100_000 * scale),
        strata=["division", "size_class"],
        allocation="neyman",
        size="previous_turnover",
    )
    tables = _tables(population("national", scale=scale), sampling, national.TARGETS, national.REGISTERS)
    covariates = [
        *national.FRAME_COVARIATES,
        *(name for names in national.REGISTERS.values() for name in names),
    ]
    config = {
        "round": "national",
        "frame": {"path": "frame.parquet", "id": "id"},
        "survey": {"path": "survey.parquet", "id": "id"},
        "registers": {name: {"path": f"{name}.parquet", "id": "id"} for name in national.REGISTERS},
        "design": {"strata": sampling.strata},
        "targets": {name: {"covariates": list(covariates)} for name in national.TARGETS},
        "breakdowns": {
            "by_industry": ["industry"],
            "by_region": ["region"],
            "by_industry_region": ["industry", "region"],
        },
        "bootstrap": {"replicates": replicates},
    }
    path = folder / "round.yaml"
    write_round(path, config, {folder / f"{name}.parquet": table for name, table in tables.items()})
    return path


def _tables(
    units: pd.DataFrame, sampling: Sampling, targets: list[str], registers: dict[str, list[str]]
) -> dict[str, pd.DataFrame]:
    rows, responds = Plan.of(units, units, sampling).draw(seed=1, sample=0)
    survey = units[["id", *targets]].iloc[rows].reset_index(drop=True)
    survey.loc[~responds, targets] = None
    return {"survey": survey, **split_round(units.drop(columns=targets), ["id"], registers)}
