"""Small regression problems and populations."""

import numpy as np
import pandas as pd

from smallwood.survey.data import Population


def friedman(n=600, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((n, columns))
    return x, 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + rng.normal(size=n)


def population_of(covariates, domain=None):
    domain = np.zeros(len(covariates), int) if domain is None else domain
    labels = pd.DataFrame({"industry": [f"d{code}" for code in range(domain.max() + 1)]})
    size = covariates.iloc[:, 0]
    return Population(covariates, size.fillna(size.median()).to_numpy(), size.name, domain, domain, labels)
