"""Draw samples from a known population and run a round on each."""

import numpy as np
import pandas as pd

from smallwood.api import estimate_linked
from smallwood.config import Config
from smallwood.config.estimators import METHODS
from smallwood.errors import InputError
from smallwood.study.config import Study
from smallwood.study.known import Known, surveyed
from smallwood.study.planning import plan_of
from smallwood.study.scenarios import Scenario, bootstrapped_estimators, round_config, sample_seed

MEASURES = ["estimate", "rmse", "lower", "upper", "n_sample"]


def estimate_samples(known: Known, study: Study, scenario: Scenario, samples: range) -> pd.DataFrame:
    """One row for each sample, estimator and cell (row of `known.truth`)."""
    plan = plan_of(known.frame, study, scenario.sampling)
    census = plan.marked(known.frame.linked)
    config = round_config(study, plan.round_strata)
    keys = ["target", "indicator", "breakdown", *config.breakdown_variables()]
    tables = []
    for sample in samples:
        linked = surveyed(census, *plan.draw(study.seed, sample))
        bootstrapped = bootstrapped_estimators(study) if sample < scenario.bootstrapped_samples else []
        for part in _parts(config.model_copy(update={"seed": sample_seed(study, sample)}), bootstrapped):
            try:
                estimates = estimate_linked(linked, part).combined.estimates
            except InputError as error:
                raise InputError(
                    f"The round on sample {sample} of {scenario.name} stopped.\n{error}"
                ) from None
            estimates = estimates[estimates["estimator"].isin([entry.name for entry in part.estimators])]
            cells = estimates[keys].merge(known.truth[[*keys, "cell"]], how="left", validate="many_to_one")
            tables.append(_rows(estimates, cells["cell"], sample))
    return pd.concat(tables).sort_values(["sample", "estimator", "cell"], ignore_index=True)


def _parts(config: Config, bootstrapped: list[str]) -> list[Config]:
    """The round, split in two if only some estimators get replicates. None depends on the others."""
    without = [
        entry
        for entry in config.estimators
        if entry.name not in bootstrapped and (not bootstrapped or METHODS[entry.method].bootstrapped)
    ]
    rest = [entry for entry in config.estimators if entry not in without]
    no_bootstrap = config.bootstrap.model_copy(update={"replicates": 0})
    parts = [
        config.model_copy(update={"estimators": without, "bootstrap": no_bootstrap}),
        config.model_copy(update={"estimators": rest}),
    ]
    return [part for part in parts if part.estimators]


def _rows(estimates: pd.DataFrame, cell: pd.Series, sample: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "sample": np.int32(sample),
            "estimator": estimates["estimator"].to_numpy(),
            "cell": cell.astype(np.int32).to_numpy(),
            **{name: estimates[name].to_numpy(float, na_value=np.nan) for name in MEASURES},
            "disagrees": ["disagrees_with_direct" in flags for flags in estimates["flags"]],
        }
    )
