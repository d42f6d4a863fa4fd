"""Measure the accuracy and the errors of change, for the tables of docs/series.md.

Example: python -m benchmarks.series accuracy coverage --samples 50
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import smallwood
from benchmarks.accuracy import STUDIES, markdown
from smallwood.study.loading import load_study
from smallwood.study.reading import read_population
from smallwood.study.repeat import estimate_samples
from smallwood.study.scenarios import scenarios

POPULATIONS = Path(__file__).resolve().parents[2] / "shared" / "populations"
PLANNED = ["sampling.allocation=optimal", "sampling.strata=[]"]
TURBULENT = [
    "sampling.rotation=0.25",
    "sampling.nonresponse={size: turnover_2017q1, smallest: 0.8, largest: 0.8}",
]
QUARTERS = {"2017-Q2": "2017q2", "2017-Q3": "2017q3", "2017-Q4": "2017q4", "2018-Q1": "2018q1"}


def panel(samples, *settings, first=0):
    """Each sample's rows of the panel trial, with their true values."""
    study = load_study(STUDIES / "panel.yaml", list(settings))
    known = read_population(study)
    rows = estimate_samples(known, study, scenarios(study)[0], range(first, first + samples))
    return rows.merge(known.truth, on="cell")


def summary(rows):
    """Over the domains and quarters: the RMSE of change in points, and the RRMSE of the levels."""
    rows = rows[rows.breakdown != "overall"]
    error = (rows.estimate - rows.truth) / rows.truth.where(rows.indicator == "total", 1)
    rmse = 100 * (error**2).groupby([rows.estimator, rows.indicator, rows.cell]).mean() ** 0.5
    groups = rmse.groupby(["estimator", "indicator"])
    return groups.apply(lambda own: f"{own.median():.2f} / {own.mean():.2f}").unstack().reset_index()


def coverage_of(rows):
    rows = rows[(rows.rmse > 0) & rows.truth.notna()]
    covered = 100.0 * ((rows.lower <= rows.truth) & (rows.truth <= rows.upper))
    part = rows.breakdown.where(rows.breakdown == "overall", "domains")
    return covered.groupby([rows.estimator, rows.indicator, part]).mean().round(1).unstack().reset_index()


def accuracy(samples, first):
    for design, settings in {"Neyman": [], "planned": PLANNED}.items():
        yield design, summary(panel(samples, "bootstrap.replicates=0", *settings, first=first))


def coverage(samples, first):
    bootstrap = ["estimators=[final]", "bootstrap.replicates=30", "bootstrap.samples=200"]
    for name, settings in {"one sample": [], "25% rotation, 20% non-response": TURBULENT}.items():
        yield name, coverage_of(panel(samples, *bootstrap, *settings, first=first))


def aged(population, frames, samples, first, config, rotation, fractions):
    """A series on a frame for each period, sampled with permanent random numbers."""
    for sample in range(first, first + samples):
        numbers = pd.Series(np.random.default_rng([2029, sample]).random(len(population)), population.index)
        surveys = {}
        for position, (period, frame) in enumerate(frames.items()):
            strata = [frame[name] for name in config["design"]["strata"]]
            share = fractions(frame)
            rank = ((numbers[frame.index] - position * rotation * share) % 1).groupby(strata).rank()
            wanted = np.maximum((share * share.groupby(strata).transform("size")).round(), 2)
            surveys[period] = frame.loc[rank <= wanted, ["id", "y"]]
        units = {period: frame.drop(columns="y") for period, frame in frames.items()}
        yield smallwood.estimate_series(units, surveys, config | {"seed": sample})


def with_truth(table, frames, domain):
    totals = pd.DataFrame({period: frame.groupby(domain).y.sum() for period, frame in frames.items()})
    totals.loc["all"] = totals.sum()
    truth = pd.concat({"total": totals, "change": totals / totals.shift(axis=1) - 1}).stack()
    keys = pd.MultiIndex.from_frame(table.fillna({domain: "all"})[["indicator", domain, "round"]])
    return table.assign(truth=truth.reindex(keys).to_numpy())


def emissions(samples, first):
    """Each year's frame has the facilities that reported the year before, so 13 years give 12 rounds."""
    units = pd.read_parquet(POPULATIONS / "us-ghg-facilities.parquet").dropna(subset="naics3")
    units = units[units.groupby("naics3").emissions_2018.transform("count") >= 20]
    frames = {}
    for year in range(2012, 2024):
        frame = units[units[f"emissions_{year - 1}"] > 0]
        x = frame[f"emissions_{year - 1}"]
        y = frame[f"emissions_{year}"].fillna(0).clip(lower=0)
        frames[str(year)] = frame[["id", "naics3"]].assign(
            x=x, y=y, band=np.searchsorted([3e4, 1e5, 5e5, 2e6], x)
        )
    config = settings_of("naics3", ["x"], ["direct", "final"], 30)
    shares = np.array([0.03, 0.03, 0.08, 0.25, 0.7])
    tables = aged(
        units, frames, samples, first, config, 0.0, lambda frame: frame.band.map(shares.__getitem__)
    )
    rows = with_truth(pd.concat(tables, ignore_index=True), frames, "naics3")
    yield "emissions, 2012 to 2023", coverage_of(rows)


def variance(samples, first):
    """`direct`'s overall change between two frames, with births, deaths, stratum jumpers and rotation."""
    units = pd.read_parquet(POPULATIONS / "estonia-panel.parquet").query("section in ['G', 'M']")
    frames = {}
    for period, before in {"2017-Q3": "2017q2", "2017-Q4": "2017q3"}.items():
        frame = units[units[f"turnover_{before}"] > 0]
        x = frame[f"turnover_{before}"]
        y = frame[f"turnover_{QUARTERS[period]}"].fillna(0).clip(lower=0)
        frames[period] = frame[["id", "section"]].assign(
            x=x, y=y, band=np.searchsorted([5e3, 2e4, 1e5, 1e6], x)
        )
    shares = np.array([0.04, 0.04, 0.08, 0.3, 1.0])
    config = settings_of("section", ["x"], ["direct"], 0)
    tables = aged(
        units, frames, samples, first, config, 0.25, lambda frame: frame.band.map(shares.__getitem__)
    )
    rows = pd.concat(table.query("indicator == 'change' and breakdown == 'overall'") for table in tables)
    resamples = np.random.default_rng(1).integers(0, samples, (500, samples))
    ratios = (rows.rmse**2).to_numpy()[resamples].mean(axis=1) / rows.estimate.to_numpy()[resamples].var(
        axis=1
    )
    ratio = (rows.rmse**2).mean() / rows.estimate.var()
    yield "estimated over true variance", pd.DataFrame({"ratio": [f"{ratio:.3f} ± {ratios.std():.3f}"]})


def births(samples, first):
    """The frame of 2017-Q1 a year later, against all firms, with and without its births."""
    units = pd.read_parquet(POPULATIONS / "estonia-panel.parquet")
    units = units.assign(y=units.turnover_2018q1.fillna(0).clip(lower=0), tax=units.labour_tax_2018q1)
    is_old = units.turnover_2017q1 > 0
    frame = units[is_old].assign(x=units.turnover_2017q1)[["id", "division", "x"]]
    plan = smallwood.plan(
        frame,
        {
            "sampling": {"n": 5000, "allocation": "optimal", "size": "x"},
            "breakdowns": {"by_division": ["division"]},
        },
    )
    frame["band"] = plan.set_index(plan.id.astype(int)).stratum.reindex(frame.id).astype(str).to_numpy()
    share = plan.set_index(plan.id.astype(int)).inclusion_probability.reindex(frame.id).to_numpy()
    register = units[["id", "division", "tax"]].assign(
        band=np.searchsorted([1e3, 1e4], units.tax.fillna(0)).astype(str)
    )
    born = register[~is_old]
    rows = []
    for sample in range(first, first + samples):
        numbers = pd.Series(np.random.default_rng([2029, sample]).random(len(units)))
        strata = numbers[frame.index].groupby([frame.division, frame.band])
        old = frame.index[strata.rank() <= (share * strata.transform("size")).round()]
        strata = numbers[born.index].groupby([born.division, born.band])
        fraction = born.band.map({"0": 0.03, "1": 0.15, "2": 1.0})
        new = born.index[strata.rank() <= np.maximum((fraction * strata.transform("size")).round(), 2)]
        for name, chosen in {"left out": old, "modelled": old, "topped up": old.union(new)}.items():
            config = settings_of("division", ["x", "tax"], ["direct", "final"], 0)
            config["registers"] = {"tax": {"births": name != "left out"}}
            columns = ["id", "tax"] if name == "left out" else list(register)
            table = smallwood.estimate(
                frame, units.loc[chosen, ["id", "y"]], config, {"tax": register[columns]}
            )
            rows.append(table.query("breakdown == 'overall'").assign(births=name))
    table = pd.concat(rows).assign(bias=lambda table: 100 * (table.estimate / units.y.sum() - 1))
    yield (
        "bias of the overall total, in percent",
        table.groupby(["births", "estimator"]).bias.agg(["mean", "sem"]).round(2).reset_index(),
    )


def settings_of(domain, covariates, estimators, replicates):
    return {
        "design": {"strata": [domain, "band"]},
        "targets": {"y": {"covariates": covariates, "indicators": ["total"]}},
        "breakdowns": {"by_domain": [domain]},
        "estimators": estimators,
        "bootstrap": {"replicates": replicates},
    }


PARTS = {accuracy: 200, coverage: 20, emissions: 10, variance: 2000, births: 30}


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"default: {' '.join(parts)}")
    parser.add_argument("--samples", type=int, help="default: a number that suits each part")
    parser.add_argument("--first", type=int, default=0, help="the number of the first sample")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", smallwood.QueryWarning)
    for part in map(parts.__getitem__, arguments.parts):
        for title, table in part(arguments.samples or PARTS[part], arguments.first):
            print(f"{title}\n\n{markdown(table)}\n", flush=True)


if __name__ == "__main__":
    main()
