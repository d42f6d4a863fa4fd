"""What changed between two rounds or revisions, and how far each estimate moved."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smallwood.errors import InputError
from smallwood.rounds.freshness import changed_outputs, unsound
from smallwood.rounds.specifications import read_specifications
from smallwood.rounds.trail import Trail
from smallwood.storage import layout
from smallwood.storage.digests import Digests
from smallwood.storage.documents import read_document
from smallwood.storage.parquet import read_table

KEYS = ["target", "indicator", "breakdown", "domain", "estimator"]
FIGURES = ["estimate", "rmse", "lower", "upper"]


def changes(before: Path, after: Path) -> dict[str, list[str]]:
    """A line for each difference, by subject."""
    old = _facts(before)
    new = _facts(after)
    return {subject: list(_lines(_flat(old[subject]), _flat(new[subject]))) for subject in old}


def moves(before: Path, after: Path) -> pd.DataFrame:
    """One row for each estimate of either round. `change_in_rmse` is in units of A's error."""
    table = _figures(before).merge(_figures(after), "outer", KEYS, suffixes=("_a", "_b"), indicator="present")
    change = table["estimate_b"] - table["estimate_a"]
    return table.assign(
        present=table["present"].astype("str").map({"left_only": "a", "right_only": "b", "both": "both"}),
        change=change,
        relative_change=change.mask(change != 0, change / table["estimate_a"].abs()),
        change_in_rmse=change.mask(change != 0, change / table["rmse_a"]),
    )


def moved(table: pd.DataFrame) -> pd.Series:
    """Which rows of `moves` are in one round only, or differ in any figure."""
    a, b = (table[[f"{figure}_{side}" for figure in FIGURES]].to_numpy() for side in "ab")
    same = ((a == b) | (np.isnan(a) & np.isnan(b))).all(axis=1)
    return (table["present"] != "both") | ~same


def describe_moves(table: pd.DataFrame, top: int) -> str:
    """Counts of the `moves`, and the `top` largest, as text."""
    shared = table[table["present"] == "both"]
    changed = shared[moved(shared)]
    counts = table["present"].value_counts()
    lines = [
        f"Estimates: {len(changed)} of the {len(shared)} in both have another value or error; "
        f"{counts.get('a', 0)} are only in A, {counts.get('b', 0)} only in B."
    ]
    if not changed.empty:
        lines += ["", _summary(shared), "", "Largest moves, in units of A's RMSE:", _largest(changed, top)]
    return "\n".join(lines)


def _summary(shared: pd.DataFrame) -> str:
    sizes = shared.assign(moved=moved(shared), size=shared["change_in_rmse"].abs())
    summary = sizes.groupby(["target", "estimator"]).agg(
        estimates=("moved", "size"),
        moved=("moved", "sum"),
        median_change_in_rmse=("size", "median"),
        beyond_2_rmse=("size", lambda size: int((size > 2).sum())),
    )
    return summary.reset_index().to_string(index=False, float_format="{:.2f}".format, na_rep="-")


def _largest(changed: pd.DataFrame, top: int) -> str:
    ordered = changed.sort_values(["change_in_rmse", "relative_change"], key=abs, ascending=False)
    columns = [*KEYS, "estimate_a", "estimate_b", "relative_change", "rmse_a", "rmse_b", "change_in_rmse"]
    formats = {"relative_change": "{:+.2%}".format, "change_in_rmse": "{:+.2f}".format}
    shown = ordered.head(top) if top > 0 else ordered
    return shown[columns].to_string(index=False, float_format="{:.6g}".format, formatters=formats, na_rep="-")


def _require_finished(folder: Path) -> None:
    """After a failed run, the estimates are those of other settings than the round's."""
    trail = Trail(folder)
    digests = Digests()
    jobs = trail.last_run.get("jobs", [layout.GATHERED])
    jobs = jobs[: jobs.index(layout.GATHERED) + 1]
    problems = list(unsound(folder, jobs, trail, digests))
    problems = problems or [
        f"{name}: has changed" for name in changed_outputs(folder, trail.done[layout.GATHERED], digests)
    ]
    if problems:
        raise InputError(f"{folder} holds no finished round ({problems[0]}).")


def _figures(folder: Path) -> pd.DataFrame:
    _require_finished(folder)
    table = read_table(folder / layout.ESTIMATES)
    domain = pd.Series("", table.index, dtype="str")
    for name, variables in read_document(folder / layout.SNAPSHOT)["config"]["breakdowns"].items():
        rows = table["breakdown"] == name
        for position, variable in enumerate(sorted(variables)):
            # The escape keeps two domains from ever getting the same text.
            label = table.loc[rows, variable].str.replace(";", ";;")
            domain[rows] += f"{'; ' if position else ''}{variable}=" + label
    return table.assign(domain=domain)[KEYS + FIGURES]


def _facts(folder: Path) -> dict[str, Any]:
    trail = Trail(folder)
    run = trail.last_run
    snapshot = read_document(folder / layout.SNAPSHOT)
    config = snapshot["config"]
    config["estimators"] = {entry.pop("name"): entry for entry in config["estimators"]}
    config["first breakdown"] = next(iter(config["breakdowns"]), None)  # the default model domain
    digests = trail.input_digests(snapshot["inputs"])
    chosen = read_specifications(folder / layout.SPECIFICATIONS)
    return {
        "Inputs": {key: f"sha256:{digest[:12]}" for key, digest in digests.items()},
        "Settings": config,
        "Chosen specifications": {
            name: {target: choice["specification"] for target, choice in targets.items()}
            for name, targets in chosen.items()
        },
        "Software": {"smallwood": run["smallwood"], "code": run["code"][:12], **run["libraries"]},
    }


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def _lines(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in old | new:
        a, b = (json.dumps(side[key], ensure_ascii=False) if key in side else "(none)" for side in (old, new))
        if a != b:
            yield f"{key}: {a} -> {b}"
