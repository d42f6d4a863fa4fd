"""Rebuild a round in a scratch folder, and compare it with the stored one."""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from smallwood.config import Config
from smallwood.rounds.launch import Request, flags_of, run_round
from smallwood.rounds.round import Round, inputs_of, is_released
from smallwood.rounds.trail import Trail
from smallwood.storage import layout


def recompute(folder: Path, config: Config | None, arguments: argparse.Namespace) -> list[str]:
    """What comes out differently."""
    stored = Round.open(folder)
    if config and not is_released(folder):
        stored = replace(stored, inputs=inputs_of(config))
    with tempfile.TemporaryDirectory(prefix="smallwood-", dir=arguments.scratch) as name:
        scratch = Path(name).resolve()
        rebuilt = replace(stored, folder=scratch / stored.config.round)
        rebuilt.save()
        if run_round(Request(str(rebuilt.folder), resolved=True), scratch, flags_of(arguments)):
            return ["the round could not be recomputed; see the messages above"]
        return _differences(folder, rebuilt.folder)


def _differences(stored: Path, rebuilt: Path) -> list[str]:
    before = Trail(stored)
    after = Trail(rebuilt)
    old_run = before.last_run
    new_run = after.last_run
    same_software = old_run["jobs"] == new_run["jobs"] and all(
        before.done[job]["code"] == after.done[job]["code"] for job in old_run["jobs"]
    )
    if same_software and old_run["libraries"] == new_run["libraries"]:
        return [
            f"{name}: recomputing gives another file"
            for job in old_run["jobs"]
            for name, digest in before.done[job]["outputs"].items()
            if after.done[job]["outputs"].get(name) != digest
        ]
    # Files carry the versions of what wrote them, so only the figures can be expected to agree.
    from smallwood.rounds.diff import moved, moves

    print(
        "The code or a library has changed since the round ran: only the figures are compared.",
        file=sys.stderr,
    )
    table = moves(stored, rebuilt)
    differing = table[moved(table)].groupby(["target", "estimator"]).size()
    return [
        f"{layout.ESTIMATES}: recomputing changes {count} rows of {estimator} for {target}"
        for (target, estimator), count in differing.items()
    ]
