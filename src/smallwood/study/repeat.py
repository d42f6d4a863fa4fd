"""Draw samples from a known population and run a round on each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from smallwood.api import estimate_linked
from smallwood.config import Config
from smallwood.config.estimators import METHODS
from smallwood.config.period import Period
from smallwood.config.sampling import Sampling
from smallwood.errors import InputError
from smallwood.estimators.base import LEVEL_COLUMNS
from smallwood.numerics.arrays import Bools, Ints
from smallwood.numerics.seeds import stream
from smallwood.stages.earlier import rounds_before, still_needed
from smallwood.stages.results import Results
from smallwood.study.config import Study
from smallwood.study.known import Known, in_period, surveyed
from smallwood.study.planning import plan_of
from smallwood.study.scenarios import Scenario, bootstrapped_estimators, round_config, sample_seed
from smallwood.survey.linked import Linked
from smallwood.survey.planning.plan import Plan
from smallwood.survey.planning.selection import select

MEASURES = [*LEVEL_COLUMNS, "n_sample"]


def estimate_samples(known: Known, study: Study, scenario: Scenario, samples: range) -> pd.DataFrame:
    """One row for each sample, estimator and cell (row of `known.truth`)."""
    plan = plan_of(known.frame, study, scenario.sampling)
    census = plan.marked(known.frame.linked)
    config = round_config(study, plan.round_strata)
    keys = ["target", "indicator", "breakdown", *config.breakdown_variables()]
    tables = []
    for sample in samples:
        surveys = dict(zip(study.rounds, _draws(plan, study, scenario.sampling, sample), strict=False))
        bootstrapped = bootstrapped_estimators(study) if sample < scenario.bootstrapped_samples else []
        for part in _parts(config.model_copy(update={"seed": sample_seed(study, sample)}), bootstrapped):
            try:
                estimates = pd.concat(_rounds(census, surveys, study, part), ignore_index=True)
            except InputError as error:
                raise InputError(
                    f"The round on sample {sample} of {scenario.name} stopped.\n{error}"
                ) from None
            cells = estimates[keys].merge(known.truth[[*keys, "cell"]], how="left", validate="many_to_one")
            tables.append(_rows(estimates, cells["cell"], sample))
    return pd.concat(tables).sort_values(["sample", "estimator", "cell"], ignore_index=True)


def _draws(plan: Plan, study: Study, sampling: Sampling, sample: int) -> Iterator[tuple[Ints, Bools]]:
    """Each period's selected rows, and which of them respond."""
    if not study.periods:
        yield plan.draw(study.seed, sample)
        return
    random_numbers = stream(study.seed, "study", "selection", sample).random(len(plan.stratum))
    selection = None
    for period in study.rounds:
        selection = select(plan, random_numbers, sampling, selection)
        rows = np.flatnonzero(selection["selected"])
        chance = stream(study.seed, "study", "response", sample, str(period)).random(len(plan.stratum))
        yield rows, (chance < plan.response)[rows]


def _rounds(
    census: Linked, surveys: dict[Period | None, tuple[Ints, Bools]], study: Study, config: Config
) -> Iterator[pd.DataFrame]:
    """Each period's estimates, with each target named as its column of the population is."""
    finished: dict[Period, Results] = {}
    for period, columns in study.rounds.items():
        own = config.model_copy(update={"period": period and str(period)})
        linked = surveyed(in_period(census, columns), *surveys[period])
        results = estimate_linked(linked, own, rounds_before(own, finished))
        finished = still_needed(finished, period, results) if period else {}
        estimates = results.combined.estimates
        yield estimates.assign(target=estimates["target"].map(columns))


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
