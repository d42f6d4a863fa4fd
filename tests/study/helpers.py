import numpy as np
import pandas as pd
import yaml

from smallwood.study.loading import load_study


def firms(units=400, seed=0):
    rng = np.random.default_rng(seed)
    size = np.exp(rng.normal(3, 1, units)).round(2)
    return pd.DataFrame(
        {
            "id": [f"{number:05d}" for number in range(units)],
            "industry": rng.choice(["01", "02", "47.10", "NA"], units, p=[0.5, 0.3, 0.15, 0.05]),
            "region": rng.choice(list("abcde"), units),
            "size": size,
            "staff": rng.poisson(3, units) + 1.0,
            "prn": rng.random(units),
            "sales": size * np.exp(rng.normal(0, 0.2, units)),
        }
    )


def study_file(folder, units=None, **settings):
    (firms() if units is None else units).to_parquet(folder / "firms.parquet")
    defaults = {
        "population": {"path": "firms.parquet"},
        "sampling": {"n": 80, "strata": ["industry"], "allocation": "neyman", "size": "size"},
        "targets": {"sales": {"covariates": ["size", "staff"]}},
        "breakdowns": {"by_industry": ["industry"]},
        "estimators": ["direct", "ratio"],
        "bootstrap": {"replicates": 0},
        "samples": 4,
    }
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump({**defaults, **settings}, sort_keys=False))
    return path


def study_in(folder, units=None, **settings):
    return load_study(study_file(folder, units, **settings))
