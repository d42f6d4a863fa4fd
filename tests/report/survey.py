"""A small real round: two targets, two periods, a revision, labels, a map, hidden cells and all grades."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.api import estimate_linked, rounds_before
from smallwood.config import parse_config
from smallwood.inputs import read_inputs
from smallwood.inputs.boundaries import read_boundaries
from smallwood.publish.files import write_publication
from smallwood.publish.prepare import prepare
from smallwood.report import Disclosure, render
from smallwood.stages.link import link
from smallwood.stages.validate import validate

INDUSTRIES = {"10": "Food", "20": "Chemicals", "30": "Ships", "40": "Trade", "50": "Transport"}
REGIONS = ["North", "East", "South", "West", "Islet"]
UNITS = 900


@dataclass
class Round:
    folder: Path
    estimates: pd.DataFrame
    first_release: pd.DataFrame
    record: object

    def published(self):
        return pd.read_csv(self.folder / "publish" / "estimates.csv", dtype={"industry": str})


def population():
    """One firm dominates the islet, and another the ships of the north."""
    rng = np.random.default_rng(3)
    units = pd.DataFrame(
        {
            "id": range(UNITS),
            "industry": rng.choice(list(INDUSTRIES), UNITS, p=[0.4, 0.3, 0.05, 0.2, 0.05]),
            "region": rng.choice(REGIONS[:4], UNITS, p=[0.4, 0.3, 0.2, 0.1]),
            "size": rng.lognormal(11, 0.8, UNITS).round(),
        }
    )
    units.loc[:5, ["industry", "region", "size"]] = ["10", "Islet", 5e4]
    units.loc[6, ["industry", "region"]] = ["30", "North"]
    units.loc[[0, 6], "size"] = [2e6, 4e6]
    units["stratum"] = np.where(units["size"] > 4e5, "large", units["industry"])
    for target, noise in {"turnover": 0.7, "wages": 0.3}.items():
        spread = np.where(units["size"] > 1e6, 0.01, noise)
        units[target] = (units["size"] * rng.lognormal(0, spread)).round()
    return units


def settings(folder):
    labels = pd.DataFrame(INDUSTRIES.items(), columns=["code", "label"])
    labels.to_csv(folder / "industries.csv", index=False)
    features = [
        {
            "properties": {"name": name},
            "geometry": {"type": "Polygon", "coordinates": [[[x, 50], [x + 1, 50], [x + 1, 51], [x, 51]]]},
        }
        for x, name in enumerate([*REGIONS, "Abroad"])
    ]
    (folder / "regions.geojson").write_text(json.dumps({"features": features}))
    return {
        "classifications": {"industry": {"path": folder / "industries.csv"}},
        "maps": {"region": {"path": folder / "regions.geojson", "property": "name"}},
        "design": {"strata": ["stratum"]},
        "targets": {target: {"covariates": ["size"]} for target in ["turnover", "wages"]},
        "breakdowns": {
            "by_industry": ["industry"],
            "by_region": ["region"],
            "by_both": ["industry", "region"],
        },
        "estimators": ["direct", "final"],
        "bootstrap": {"replicates": 12},
        "publish": {
            "titles": {"turnover": "Net turnover", "by_both": "Industry by region", "region": "Region"},
            "disclosure": {"dominance": [{"n": 1, "k": 70}]},
            "reliability": {"caution": 0.1, "unreliable": 0.2},
        },
    }


def revised_round(folder):
    """Writes the second release's report.html and publish/."""
    config = parse_config({**settings(folder), "round": "2021q2"})
    earlier_config = parse_config({**settings(folder), "round": "2021q1"})
    units = population()
    frame = units.drop(columns=list(config.targets))
    survey = units.loc[(units["stratum"] == "large") | (units["id"] % 4 == 0), ["id", *config.targets]]

    def estimated(answers, config, finished):
        linked = link(validate(read_inputs(config, frame, answers), config), config)
        return estimate_linked(linked, config, rounds_before(config, finished))

    noise = np.random.default_rng(4).lognormal(0, 0.03, len(survey))
    growth = np.where(units["industry"][survey.index] == "20", 0.8, 1.25) * noise
    base = estimated(survey.assign(turnover=(survey["turnover"] / growth).round()), earlier_config, {})
    finished = {earlier_config.reference_period(): base}
    first = estimated(survey.assign(wages=survey["wages"] * 0.9), config, finished)
    results = estimated(survey, config, finished)
    bases = {"change": prepare(base)[1]}
    publication, record = prepare(results, [prepare(first, bases=bases)[1]], bases=bases)
    boundaries = read_boundaries(config)
    write_publication(publication, folder / "publish", boundaries)
    disclosure = Disclosure.of(publication, record)
    page = render(results, {"revision": 2}, first.combined.estimates, disclosure, boundaries)
    (folder / "report.html").write_text(page, encoding="utf-8")
    return Round(folder, results.combined.estimates, first.combined.estimates, record)
