"""`direct` and `greg` for 1,000 domains beside R's survey package."""

import numpy as np

from benchmarks.speed.bench import first_block
from benchmarks.speed.clock import seconds_of
from benchmarks.speed.comparison import Comparison
from smallwood.config import parse_config
from smallwood.config.sampling import Sampling
from smallwood.stages.fit import fit
from smallwood.stages.link import link
from smallwood.stages.validate import Inputs, validate
from smallwood.survey.planning.plan import Plan
from smallwood.synthetic import population

STRATA, COVARIATES = ["industry", "size_class"], ["revenue_2018", "working_persons"]
CONFIG = {
    "design": {"strata": STRATA},
    "targets": {"revenue_2020": {"covariates": COVARIATES, "indicators": ["total"]}},
    "breakdowns": {"fine": ["cell"]},
    "estimators": ["direct", "greg"],
}


def comparisons(bench):
    frame, sample = _tables()
    config = parse_config(CONFIG)
    linked = link(validate(Inputs(frame, sample[["id", "revenue_2020"]]), config), config)
    peer = bench.peers.run("domain_totals.R", [frame, sample]) or [None, None]

    def estimate(entry):
        """From linked tables to totals with their errors: weighting and numbering the domains count too."""
        fit(first_block(linked, config), entry, config.seed)

    for entry, theirs in zip(config.estimators, peer, strict=True):
        seconds = seconds_of(estimate, entry, repeats=3)
        yield Comparison(f"`{entry.name}` for 1,000 domains", seconds, {"R survey": theirs})


def _tables():
    units = population("retail")[["id", *STRATA, *COVARIATES, "revenue_2020"]].dropna(ignore_index=True)
    units["cell"] = np.random.default_rng(1).integers(1000, size=len(units))
    plan = Plan.of(units, units, Sampling(n=5000, strata=STRATA, allocation="neyman", size=COVARIATES[0]))
    sample = units.assign(stratum=plan.stratum, N=plan.frame_counts[plan.stratum]).iloc[plan.draw(1, 0)[0]]
    return units.drop(columns="revenue_2020"), sample
