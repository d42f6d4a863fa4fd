"""Make a study's population from a file that holds more units, or rougher values, than the study wants."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.errors import InputError
from smallwood.study.config import Study
from smallwood.survey.domains import group_codes
from smallwood.survey.linked import Linked
from smallwood.survey.planning.frame import numbers_of


def in_scope(linked: Linked, study: Study) -> Linked:
    """Apply the keys `positive`, `smallest_domain`, `size_classes` and `zero_floor` of `population`."""
    source = study.population
    kept = np.ones(len(linked.ids), dtype=bool)
    for name in source.positive:
        kept &= numbers_of(linked, name).to_numpy() > 0
    if source.smallest_domain > 1:
        domain = group_codes(linked.codes, next(iter(study.breakdowns.values()), []))
        kept &= np.bincount(domain, kept)[domain] >= source.smallest_domain
    if not kept.any():
        raise InputError("population: `positive` and `smallest_domain` leave no unit.")
    if not kept.all():
        linked = _only(linked, kept)
    for name, classes in source.size_classes.items():
        size = numbers_of(linked, classes.column).fillna(-np.inf)
        code = pd.Categorical(np.searchsorted(sorted(classes.cuts), size, side="right").astype(str))
        linked = replace(
            linked,
            codes=linked.codes.assign(**{name: code}),
            covariates=linked.covariates.assign(**{name: code}),
        )
    if source.zero_floor:
        linked = replace(linked, answers=linked.answers.fillna(0).clip(lower=0))
    return linked


def _only(linked: Linked, kept: np.ndarray) -> Linked:
    """The units that are `kept`, of a census or of a frame without a survey."""

    def rows(table: pd.DataFrame) -> pd.DataFrame:
        if table.index.empty:
            return table
        table = table[kept].reset_index(drop=True)
        categories = table.select_dtypes("category")
        return table.assign(**{name: categories[name].cat.remove_unused_categories() for name in categories})

    selected = rows(linked.selected)
    return replace(
        linked,
        ids=rows(linked.ids),
        codes=rows(linked.codes),
        covariates=rows(linked.covariates),
        selected=selected.assign(unit=selected.index),
        answers=rows(linked.answers),
    )
