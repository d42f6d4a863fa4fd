"""A small round whose truth is known."""

import warnings

import numpy as np
import pandas as pd

import smallwood
from smallwood.config import parse_config
from smallwood.editing.queries import find_queries
from smallwood.errors import QueryWarning
from smallwood.inputs import read_inputs
from smallwood.stages.link import link
from smallwood.stages.validate import validate

SETTINGS = {
    "design": {"strata": ["division", "size_class"]},
    "targets": {"sales": {"covariates": ["earlier", "staff"], "indicators": ["total"]}},
    "breakdowns": {"by_division": ["division"]},
    "estimators": ["direct"],
    "bootstrap": {"replicates": 0},
}


def firms(n=1500, seed=0):
    """A frame that holds each firm's `truth`, and a stratified sample with the large firms taken whole."""
    rng = np.random.default_rng(seed)
    staff = np.ceil(rng.lognormal(1.4, 1.0, n))
    earlier = np.round(staff * 40_000 * rng.lognormal(0, 0.4, n))
    division = rng.integers(1, 7, n)
    frame = pd.DataFrame(
        {
            "id": [f"{number:06}" for number in range(n)],
            "division": [f"0{code}" for code in division],
            "section": np.where(division <= 3, "A", "B"),
            "county": rng.choice(list("KLMNOPQRST"), n),
            "size_class": np.select([staff < 5, staff < 20], ["S", "M"], "L"),
            "staff": staff,
            "earlier": earlier,
            "truth": np.round(earlier * 1.05 * rng.lognormal(0, 0.15, n)),
        }
    )
    fraction = frame["size_class"].map({"S": 0.12, "M": 0.3, "L": 1})
    rank = pd.Series(rng.random(n)).groupby([frame["division"], frame["size_class"]]).rank(pct=True)
    survey = frame.loc[rank <= fraction, ["id", "truth"]].rename(columns={"truth": "sales"})
    return frame, survey


def pick(frame, survey, size_class, sampled=True, division="01"):
    """The rows of such firms."""
    chosen = (frame["size_class"] == size_class) & (frame["id"].isin(survey["id"]) == sampled)
    return frame.index[chosen & (frame["division"] == division)]


def linked(frame, survey, treatments=None, registers=None, /, **settings):
    config = parse_config(SETTINGS | settings)
    inputs = validate(read_inputs(config, frame, survey, registers), config)
    return link(inputs, config, None if treatments is None else pd.DataFrame(treatments)), config


def queries(frame, survey, /, treatments=None, **settings):
    return find_queries(*linked(frame, survey, treatments, **settings))


def estimates(frame, survey, /, treatments=None, **settings):
    """By estimator and division, with `all` for the overall figure."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", QueryWarning)
        table = None if treatments is None else pd.DataFrame(treatments)
        result = smallwood.estimate(frame, survey, SETTINGS | settings, treatments=table)
    return result.fillna({"division": "all"}).set_index(["estimator", "division"])
