"""A small round whose true values the tests know, and the way from tables or files to `Linked`."""

import numpy as np
import pandas as pd
import pytest
import yaml

from smallwood.config import load_config, parse_config
from smallwood.errors import InputError
from smallwood.inputs import read_inputs
from smallwood.stages.link import link
from smallwood.stages.validate import validate

N = 120
SETTINGS = {
    "design": {"strata": ["size_class"]},
    "targets": {"turnover": {"covariates": ["previous", "wages"]}},
    "breakdowns": {"by_nace": ["nace"], "by_region": ["region"]},
}


def tables():
    """The frame, the survey and a register, each in id order."""
    rng, unit = np.random.default_rng(1), np.arange(N)
    previous = np.round(rng.lognormal(8, 1.2, N), 2)
    frame = pd.DataFrame(
        {
            "id": [f"{number * 13 + 1:06d}" for number in unit],
            "nace": np.array(["01.1", "47.1", "47.10"])[unit % 3],
            "region": np.array(["NA", "Zürich", "Genève", "Bern", "Neuchâtel"])[unit % 5],
            "size_class": np.where(unit < 80, "1-9", "10+"),
            "previous": previous,
        }
    )
    survey = frame[["id"]].assign(turnover=np.round(previous * rng.uniform(0.9, 1.3, N), 2))
    survey = survey[(unit % 4 == 0) | (unit >= 100)].reset_index(drop=True)
    survey.loc[3, "turnover"] = np.nan
    tax = frame[["id"]].assign(wages=np.round(previous * rng.uniform(0.1, 0.4, N), 2))
    return frame, survey, tax[unit % 10 != 7].reset_index(drop=True)


def from_tables(frame_table, survey_table, tax, **settings):
    config = parse_config({**SETTINGS, **settings})
    return link(validate(read_inputs(config, frame_table, survey_table, {"tax": tax}), config), config)


def write_config(folder, ending="csv", each=None, **settings):
    def source(name, own):
        return {"path": f"{name}.{ending}", **(each or {}), **own}

    sources = {name: source(name, settings.pop(name, {})) for name in ["frame", "survey"]}
    sources["registers"] = {"tax": source("tax", settings.pop("tax", {}))}
    path = folder / "round.yaml"
    path.write_text(yaml.safe_dump({**SETTINGS, **sources, **settings}, sort_keys=False))
    return path


def write_tables(folder, ending="csv", write=lambda table, path: table.to_csv(path, index=False), given=None):
    for name, table in zip(["frame", "survey", "tax"], given or tables(), strict=True):
        write(table, folder / f"{name}.{ending}")


def from_files(folder, ending="csv", each=None, **settings):
    config = load_config(write_config(folder, ending, each, **settings))
    return link(validate(read_inputs(config), config), config)


def assert_same(linked, expected):
    for part in ["codes", "covariates", "selected", "answers"]:
        pd.testing.assert_frame_equal(getattr(linked, part), getattr(expected, part), check_exact=True)


def refusal(work, *arguments, **settings):
    with pytest.raises(InputError) as caught:
        work(*arguments, **settings)
    return str(caught.value)


def found(linked, code):
    return [finding for finding in linked.findings if finding.code == code]
