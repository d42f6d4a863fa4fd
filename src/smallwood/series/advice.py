"""What to rerun after an earlier period has been revised."""

import os
import shlex
from contextlib import suppress

from smallwood.config import load_config
from smallwood.errors import InputError
from smallwood.rounds.periods import PeriodRound
from smallwood.series.releases import Releases
from smallwood.storage import layout
from smallwood.storage.documents import read_document


def rerun_advice(releases: Releases) -> list[str]:
    """A sentence for each round, in the order in which they must run, with its command."""
    causes = {period: base for (period, _), base in reversed(releases.outdated.items())}
    advice = []
    for one in releases.to_rerun():
        cause = f"{one.period} rests on a round that must be rerun."
        if one.period in causes:
            cause = f"{one.period} did not use the last release of {causes[one.period]}."
            cause += " That change is left out."
        advice.append(
            f"{cause} Run `{_command(one, releases)}` with any other settings that it had, and release it."
        )
    return advice


def _command(one: PeriodRound, releases: Releases) -> str:
    """For the config's folder. It sets what tells the round from others of its config: names and files."""
    settings = {name: value for name, value in one.config.variables.items() if value is not None}
    own = {"round": one.config.round, "period": one.config.period}
    made_in = releases.stored.places[0] / one.folder.name
    for key, path in read_document(one.folder / layout.SNAPSHOT)["inputs"].items():
        own[f"{key}.path"] = os.path.relpath(made_in / path, one.config_file.parent)
    by_default = {}
    with suppress(InputError):
        config = load_config(one.config_file, {**settings, "round": one.config.round})
        paths = config.input_files()
        by_default = {f"{key}.path": os.path.relpath(paths[key], one.config_file.parent) for key in paths}
        by_default["period"] = config.period or ""
    settings |= {key: value for key, value in own.items() if value and value != by_default.get(key)}
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    words = ["smallwood", "rerun", one.config_file.name, "transform", *options]
    return shlex.join([*words, "--reason", "An earlier period has changed"])
