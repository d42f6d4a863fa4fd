"""What the sections share: the peers, a scratch folder, the trial and the yardstick."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.speed.clock import seconds_of, smallwood
from benchmarks.speed.peers import Peers
from smallwood.config import load_config
from smallwood.config.estimators import DEFAULT_ESTIMATORS
from smallwood.editing.queries import find_queries
from smallwood.inputs import read_inputs
from smallwood.numerics.quantiles import typical_magnitude
from smallwood.stages.fit import block_of
from smallwood.stages.link import link
from smallwood.stages.transform import transform
from smallwood.stages.validate import validate
from smallwood.survey.domains import Domains

TREES = 500
"""In the yardstick fit, and in SAEforest's forests."""


@dataclass
class Bench:
    peers: Peers
    folder: Path
    study: Path
    targets: int
    """Of the national round."""

    @cached_property
    def round_file(self):
        """The study's first sample as a round, with the default estimators and replicates."""
        names = ", ".join(entry.name for entry in DEFAULT_ESTIMATORS)
        file = self.folder / "trial" / "round.yaml"
        settings = ["--set", f"estimators=[{names}]", "--set", "bootstrap={replicates: 200}"]
        if not file.exists():
            smallwood("trial", self.study, file.parent, *settings)
            confirm_queries(file)
        return file

    @cached_property
    def block(self):
        return block_in(self.round_file)

    @property
    def data(self):
        return next(iter(self.block.data.values()))

    @cached_property
    def respondents(self):
        """Their covariates as numbers, their `domain`, and the log of the target as `y`."""
        population, sample = self.data.population, self.data.sample
        covariates = population.covariates.iloc[sample.rows]
        numbers = covariates.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
        y = np.log(np.maximum(sample.y, typical_magnitude(sample.y, 0)))
        return pd.DataFrame(numbers).fillna(0).assign(y=y, domain=population.domain[sample.rows])

    @cached_property
    def yardstick(self):
        """CPU seconds of scikit-learn's forest on the trial's sample."""
        forest = RandomForestRegressor(TREES, min_samples_leaf=5, oob_score=True, random_state=1)
        x = self.respondents.drop(columns=["y", "domain"])
        return seconds_of(forest.fit, x, self.respondents["y"], repeats=2)


def confirm_queries(round_file):
    """Answer the round's queries, so that it runs to its end."""
    config = load_config(round_file)
    queries = find_queries(link(validate(read_inputs(config), config), config), config)
    confirmed = queries[["id", "column", "value"]].assign(action="confirm", reason="as in the population")
    confirmed.to_csv(round_file.with_name("treatments.csv"), index=False)
    with round_file.open("a") as settings:
        settings.write("treatments: {path: treatments.csv}\n")


def block_in(round_file):
    config = load_config(round_file)
    return first_block(link(validate(read_inputs(config), config), config), config)


def first_block(linked, config):
    data = transform(linked, config, config.blocks()[0])
    return block_of(data, Domains.of(linked.codes, config.breakdowns), config)
