"""The linear population of Sanguiao's talk on the forest regression estimator (Q2018).

The talk gives no model. Here five independent normal covariates of falling importance explain 89% of the
variance, which is what its linear regression estimator achieves.
"""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats

COEFFICIENTS = 0.5 ** np.arange(5)


def covariates(units: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    """x1 to x5 with the fifths of x1 as strata, and their linear predictor, of variance 1."""
    x = rng.standard_normal((units, len(COEFFICIENTS)))
    table = pd.DataFrame({f"x{column + 1}": x[:, column] for column in range(x.shape[1])})
    table["size_class"] = np.ceil(5 * table["x1"].rank(pct=True)).astype(int)
    return table, (x * COEFFICIENTS).sum(axis=1) / np.linalg.norm(COEFFICIENTS)


def generate(units: int, rng: np.random.Generator) -> pd.DataFrame:
    """y has mean 100 and standard deviation 20."""
    table, predictor = covariates(units, rng)
    return table.assign(y=100 + 20 * (np.sqrt(0.89) * predictor + rng.normal(0, np.sqrt(0.11), units)))
