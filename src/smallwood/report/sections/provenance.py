"""What the round was made from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from smallwood.config import Config
from smallwood.config.templates import overridden
from smallwood.page import Block, Code, Details, Facts, Section
from smallwood.page.formats import words
from smallwood.report.diagnostics import any_table


def provenance_section(provenance: Mapping[str, Any], config: Config) -> Section:
    """Each entry of `provenance` as a fact, a fold or a table, and then the settings."""
    facts: dict[str, Any] = {}
    blocks: list[Block] = []
    for name, value in provenance.items():
        if name == "config":  # shown below, without its folders
            continue
        if isinstance(value, Mapping):
            blocks.append(Details(words(name), [Facts(value)]))
        elif isinstance(value, list) and all(isinstance(row, Mapping) for row in value):
            blocks += [any_table(words(name), pd.DataFrame(value))] if value else []
        else:
            # A seed or a revision is a name, and takes no thousands separator.
            facts[words(name)] = None if value is None else str(value)
    return Section(
        "Provenance", [Facts(facts), *blocks, Details("Settings, with defaults", [Code(_settings(config))])]
    )


def _settings(config: Config) -> str:
    """Without folders, so that a round gives the same report wherever it runs."""
    names = {f"{key}.path": Path(path).name for key, path in config.input_files().items()}
    settings = overridden(config.model_dump(mode="json", exclude={"output"}), names)
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)
