"""Stage 5: one shard of bootstrap replicates."""

from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators import build
from smallwood.estimators.base import Block
from smallwood.estimators.model_based import ModelEstimator
from smallwood.seeds import stream
from smallwood.stages.fit import Fitted
from smallwood.survey.redraw import redraw

COLUMNS = ["target", "indicator", "replicate", "cell", "estimate", "truth"]


def bootstrap(block: Block, entry: EstimatorEntry, fitted: Fitted, seed: int, replicates: range) -> pd.DataFrame:
    """Each replicate's estimate and true value in each cell. No rows where the error is analytic."""
    estimator = build(entry)
    assert isinstance(estimator, ModelEstimator)
    tables = []
    with threadpool_limits(1, "blas"):
        worlds = {name: estimator.world(data, fitted.fits[name]) for name, data in block.data.items()}
        for replicate in replicates:
            populations, samples = {}, {}
            for name, data in block.data.items():
                rng = stream(seed, "population", name, replicate)
                populations[name] = worlds[name].draw(rng.random(len(data.population)), rng, new_effects=True)
                samples[name] = redraw(data, populations[name], stream(seed, "sample", replicate))
            drawn = replace(block, data=samples)
            refit_seed = int(stream(seed, "refit", replicate).integers(2**63))
            fits = estimator.fit_block(drawn, refit_seed, fitted.fits)
            for (name, indicator), estimates in estimator.estimate(drawn, fits, refit_seed).items():
                total = block.domains.sum(populations[name])
                truth = total if indicator == "total" else total / block.domains.counts
                values = [name, indicator, replicate, np.arange(len(truth)), estimates.estimate, truth]
                tables.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
