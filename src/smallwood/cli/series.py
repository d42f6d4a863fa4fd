"""Gather a config's released rounds into time series, with indices, annual totals and vintages."""

import argparse
from pathlib import Path

from smallwood.rounds.launch import add_config_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The config, and where the series goes."""
    add_config_arguments(parser, "the config file that the rounds were run with")
    parser.add_argument("--folder", type=Path, help="where to write (default: series/ beside the rounds)")


def run(arguments: argparse.Namespace) -> int:
    """Write the series, and say what must be rerun."""
    from smallwood.config import parse_overrides
    from smallwood.config.loading import load_series_settings
    from smallwood.series.files import write_series
    from smallwood.series.releases import Releases
    from smallwood.storage import layout

    file = Path(arguments.config).parent.resolve() / Path(arguments.config).name
    settings = load_series_settings(file, parse_overrides(arguments.set))
    releases = Releases.of(settings, file)
    folder = arguments.folder or Path(settings.output) / "series"
    advice = write_series(file, releases, settings.series, folder.absolute())
    first = releases.rounds[0].period
    last = releases.rounds[-1].period
    print(f"The series has {len(releases.rounds)} released round(s), from {first} to {last}.")
    for line in advice:
        print(f"warning: {line}")
    print(f"The report is {folder / layout.REPORT}")
    return 0
