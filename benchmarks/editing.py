"""Count the queries of clean rounds, and the planted errors that they find.

One value at a time is made a hundred or a thousand times too large or too small. The error counts if its
effect, w (value - truth) / total, is over 10% in a domain of the first breakdown. For the size measure of an
unsampled unit w is 1, and the value is taken to the target's scale. With --refit, it must also move an
estimate of `final` that much.

Example: python benchmarks/editing.py standard season --samples 20
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.api import estimate_linked
from smallwood.config import Config
from smallwood.editing.queries import find_queries
from smallwood.stages.transform import transform
from smallwood.study.known import surveyed
from smallwood.study.loading import load_study
from smallwood.study.planning import plan_of
from smallwood.study.reading import read_population
from smallwood.study.scenarios import round_config, scenarios
from smallwood.survey.domains import Domains
from smallwood.survey.linked import Linked
from smallwood.survey.strata import Strata

STUDIES = Path(__file__).resolve().parents[1] / "config" / "studies"
TRIALS = ["standard", "season", "all-firms", "emissions", "farms", "schools", "municipalities", "retail"]
FACTORS = [100, 1000, 0.01, 0.001]
MOVED = 0.1
ONLY_FINAL = ["estimators=[final]", "bootstrap={replicates: 0}"]


def planted(
    linked: Linked, census: Linked, config: Config, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, float, int, Linked]]:
    """For the answer and the size measure, and for each factor, `count` errors drawn from all that count."""
    target = next(iter(config.targets))
    size = transform(linked, config, [target])[target].population.size_name
    breakdown = Domains.of(census.codes, config.breakdowns).breakdowns[1]
    total = breakdown.sum(census.answers[target].to_numpy())[breakdown.code]
    selected = linked.selected["unit"].to_numpy()
    x = linked.covariates[size].to_numpy()
    shares = {"answer": np.zeros(len(x)), "size": x * census.answers[target].sum() / np.nansum(x)}
    shares["answer"][selected] = Strata.of(linked, config.design).design_weight * linked.answers[target]
    shares["size"][selected] = 0
    for kind, share in shares.items():
        for factor in FACTORS:
            eligible = np.flatnonzero(np.abs(share * (factor - 1)) > MOVED * total)
            for unit in rng.choice(eligible, min(count, len(eligible)), replace=False):
                answers = linked.answers.copy()
                covariates = linked.covariates.copy()
                if kind == "answer":
                    answers.loc[np.searchsorted(selected, unit), target] *= factor
                else:
                    covariates.loc[unit, size] *= factor
                yield kind, factor, unit, replace(linked, answers=answers, covariates=covariates)


def totals(linked: Linked, config: Config) -> pd.Series:
    return estimate_linked(linked, config).combined.estimates.query("indicator == 'total'")["estimate"]


def trial(name: str, arguments: argparse.Namespace) -> dict[str, str]:
    study = load_study(STUDIES / f"{name}.yaml", [*ONLY_FINAL, *arguments.set])
    known = read_population(study)
    plan = plan_of(known.frame, study, scenarios(study)[0].sampling)
    census = plan.marked(known.frame.linked)
    full = round_config(study, plan.round_strata)
    config = full.model_copy(update={"breakdowns": dict(list(full.breakdowns.items())[:1])})
    rng = np.random.default_rng(study.seed)
    counts = []
    outcomes = []
    for sample in range(arguments.samples):
        linked = surveyed(census, *plan.draw(study.seed, sample))
        counts.append([len(find_queries(linked, each)) for each in (config, full)])
        clean = totals(linked, config) if arguments.refit else None
        for kind, factor, unit, faulty in planted(linked, census, config, arguments.errors, rng):
            if clean is None or (totals(faulty, config) / clean - 1).abs().max() > MOVED:
                found = unit in find_queries(faulty, config)["unit"].to_numpy()
                outcomes.append((f"{kind} too {'large' if factor > 1 else 'small'}", found))
    found = pd.DataFrame(outcomes, columns=["kind", "found"]).groupby("kind")["found"]
    first, every = np.mean(counts, axis=0)
    row = {"trial": name, "queries": f"{first:.1f}", "with all breakdowns": f"{every:.1f}"}
    return row | {kind: f"{values.mean():.0%} of {len(values)}" for kind, values in found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("trials", nargs="*", default=TRIALS, help=f"default: {' '.join(TRIALS)}")
    parser.add_argument("--samples", type=int, default=20)
    parser.add_argument("--errors", type=int, default=3, help="for each sample, column and factor")
    parser.add_argument("--refit", action="store_true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    arguments = parser.parse_args()
    print(
        pd.DataFrame([trial(name, arguments) for name in arguments.trials]).to_string(index=False, na_rep="")
    )


if __name__ == "__main__":
    main()
