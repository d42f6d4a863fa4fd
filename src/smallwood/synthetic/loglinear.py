"""The population of Sanguiao's talk (Q2018) that is linear on logarithms.

The talk gives no model. Here log y is the linear population's predictor, of variance 1, plus a little noise.
A straight line then explains about 1 / (e - 1) = 58% of the variance of y, as in the talk.
"""

import numpy as np
import pandas as pd

from smallwood.synthetic.linear import covariates


def generate(units: int, rng: np.random.Generator) -> pd.DataFrame:
    """y = 100 exp(predictor + e), where e has standard deviation 0.1."""
    table, predictor = covariates(units, rng)
    return table.assign(y=100 * np.exp(predictor + rng.normal(0, 0.1, units)))
