"""What a fitted learner of one target depends on, and how."""

import numpy as np
import pandas as pd

from smallwood.models.learners.interface import Ensemble
from smallwood.numerics.arrays import Ints

UNITS_AVERAGED = 250
GRID = np.linspace(0.025, 0.975, 20)
"""The quantiles of the sample at which a numeric covariate is shown."""
MAX_CATEGORIES = 20


def importance(ensemble: Ensemble, rng: np.random.Generator) -> pd.DataFrame:
    """The rise in weighted out-of-bag mean squared error when a covariate is shuffled (Breiman 2001)."""
    training = ensemble.training
    weight = training.weight / (training.weight.sum() or 1)
    donors = rng.permutation(training.rows)
    errors = [
        weight @ (training.y - ensemble.out_of_bag_with(column, donors)) ** 2
        for column in range(len(ensemble.features))
    ]
    rise = np.array(errors) - weight @ (training.y - ensemble.out_of_bag) ** 2
    gain = np.maximum(rise, 0)
    table = {"covariate": list(ensemble.features), "importance": rise, "share": gain / (gain.sum() or 1)}
    return pd.DataFrame(table).sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def partial_dependence(ensemble: Ensemble, rng: np.random.Generator) -> pd.DataFrame:
    """The mean prediction over sampled units when all are given one value of a covariate (Friedman 2001)."""
    rows = ensemble.training.rows
    units = rng.choice(rows, min(len(rows), UNITS_AVERAGED), replace=False)
    tables = []
    for position, (name, column) in enumerate(ensemble.features.items()):
        own = column.iloc[rows].set_axis(rows).dropna()
        if own.empty:
            continue
        categorical = isinstance(own.dtype, pd.CategoricalDtype)
        donors = _commonest(own) if categorical else _at_quantiles(own)
        predictions = ensemble.predict_with(np.tile(units, len(donors)), position, donors.repeat(len(units)))
        shown = own.loc[donors].to_numpy()
        table = {
            "covariate": name,
            "value": np.nan if categorical else shown,
            "category": shown.astype(str) if categorical else None,
            "prediction": predictions.reshape(len(donors), -1).mean(axis=1),
        }
        tables.append(pd.DataFrame(table))
    types = {"covariate": "str", "value": float, "category": "str", "prediction": float}
    return pd.concat(tables or [pd.DataFrame(columns=list(types))], ignore_index=True).astype(types)


def _at_quantiles(values: pd.Series) -> Ints:
    grid = values.sort_values(kind="stable").iloc[(GRID * len(values)).astype(int)]
    return grid.drop_duplicates().index.to_numpy()


def _commonest(values: pd.Series) -> Ints:
    examples = values.drop_duplicates()
    counts = np.bincount(pd.factorize(values)[0])
    return examples.iloc[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]].sort_values().index.to_numpy()
