"""Each estimator, indicator, file format and command, on a small and a large input."""

import json
import shutil
from functools import partial

import pandas as pd
import pyreadstat

from benchmarks.speed.clock import seconds_of, smallwood
from benchmarks.speed.page import machine, table
from smallwood import estimate
from smallwood.config import read_settings
from smallwood.config.estimators import METHODS
from smallwood.config.indicators import Indicator
from smallwood.rounds.launch import ROOT
from smallwood.rounds.trail import Trail

STUDY, TARGET = ROOT / "config" / "studies" / "nonlinear.yaml", "turnover"
OTHER = "wages"
"""A second target, for the ratio."""
SIZES = {"small": (0.1, 1_000), "large": (5, 15_000)}
"""The population's scale, and the sample's size."""
REPLICATES = 10
INDICATORS = [
    {"kind": "total"},
    {"kind": "mean"},
    {"kind": "mean_active"},
    {"kind": "quantile", "p": 0.5},
    {"kind": "share_above", "threshold": 100_000},
    {"kind": "gini"},
    {"kind": "ratio", "denominator": OTHER},
]
WRITERS = {
    "parquet": partial(pd.DataFrame.to_parquet, index=False),
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "csv.gz": partial(pd.DataFrame.to_csv, index=False, compression={"method": "gzip", "compresslevel": 1}),
    "xlsx": partial(pd.DataFrame.to_excel, index=False, engine="xlsxwriter"),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


def measure(bench):
    small, large = (dict(_timings(bench.folder / name, *size)) for name, size in SIZES.items())
    header = ["work", "command, small", "command, large", "`estimate`, small", "`estimate`, large"]
    rows = [
        [work, *(own.get((work, way)) for way in ("command", "estimate") for own in (small, large))]
        for work in dict.fromkeys(work for work, _ in small)
    ]
    return f"{table(header, rows)}\n\n{machine()}."


def _timings(folder, scale, n):
    shutil.rmtree(folder, ignore_errors=True)
    study = _set({"population.scale": scale, "sampling.n": n, "bootstrap": {"replicates": REPLICATES}})
    smallwood("trial", STUDY, folder, *study, *_set({"estimators": list(METHODS)}))
    survey = pd.read_parquet(folder / "survey.parquet")
    survey.assign(**{OTHER: survey[TARGET] ** 0.9}).to_parquet(folder / "survey.parquet")
    run = smallwood("run", folder / "round.yaml", "--cores", 1)
    jobs = Trail(folder / "results" / "nonlinear").done
    for name in METHODS:
        own = (job["cpu_seconds"] for path, job in jobs.items() if path.split("/")[2:3] == [name])
        yield (f"`{name}`", "command"), sum(own)
    yield from (((work, "estimate"), seconds) for work, seconds in _in_memory(folder))
    yield ("`run` with all estimators", "command"), run.seconds
    for work, stage in {"disclosure control": "protect", "the report": "report"}.items():
        yield (work, "command"), sum(job["cpu_seconds"] for job in jobs.values() if job["stage"] == stage)
    for work, words in [*_commands(folder, study), *_formats(folder)]:
        yield (work, "command"), smallwood(*words).seconds


def _in_memory(folder):
    frame, survey, register = (
        pd.read_parquet(folder / f"{name}.parquet") for name in ("frame", "survey", "register")
    )
    settings = read_settings(folder / "round.yaml")

    def seconds(estimators, indicators):
        targets = {TARGET: settings["targets"][TARGET] | {"indicators": indicators}}
        if any("denominator" in indicator for indicator in indicators):
            targets[OTHER] = settings["targets"][TARGET]
        config = settings | {"estimators": estimators, "targets": targets}
        return seconds_of(estimate, frame, survey, config, {"register": register})

    if len(survey) == SIZES["small"][1]:
        seconds(list(METHODS), INDICATORS)  # imports and compiled code
    for name in METHODS:
        yield f"`{name}`", seconds([name], INDICATORS[:1])
    for indicator in INDICATORS:
        yield (
            f"`{Indicator(**indicator).name}` by `direct` and `final`",
            seconds(["direct", "final"], [indicator]),
        )


def _commands(folder, study):
    config, results = folder / "round.yaml", folder / "results"
    files = [folder / f"{name}.parquet" for name in ("frame", "survey", "register")]
    other = {"round": "other", "estimators": ["direct", "final"], f"targets.{TARGET}.indicators": INDICATORS}
    other[f"targets.{OTHER}"] = read_settings(config)["targets"][TARGET]
    brief = {"samples": 2, "estimators": ["direct", "final"], "output": str(folder / "studies")}
    return {
        "`run` again": ["run", config, "--cores", 1],
        "`run` with `direct`, `final` and all indicators": ["run", config, "--cores", 1, *_set(other)],
        "`--help`": ["--help"],
        "`init`": ["init", *files, "--output", folder / "draft.yaml"],
        "`verify`": ["verify", config],
        "`diff`": ["diff", results / "nonlinear", results / "other"],
        "`release`": ["release", config],
        "`simulate`, 2 samples": ["simulate", STUDY, "--cores", 1, *study, *_set(brief)],
    }.items()


def _formats(folder):
    frame = pd.read_parquet(folder / "frame.parquet")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    for ending, write in WRITERS.items():
        path = folder / f"copy.{ending}"
        write(frame, path)
        yield (
            f"`check`, frame as {ending}",
            ["check", folder / "round.yaml", *_set({"frame.path": path.name})],
        )


def _set(settings):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in settings.items()}
    return [word for key, text in texts.items() for word in ("--set", f"{key}={text}")]
