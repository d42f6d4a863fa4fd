"""Guess the roles of the columns."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.config.consistency import RESULT_COLUMNS
from smallwood.config.inputs import Source, Status
from smallwood.errors import InputError
from smallwood.inputs.answers import status_codes
from smallwood.inputs.cells import as_codes, as_text
from smallwood.inputs.codes import without_gaps
from smallwood.inputs.draft.clusters import guess_cluster
from smallwood.inputs.draft.ids import HEAD, ID_NAME, Link, best_link, frame_keys
from smallwood.inputs.draft.strata import guess_strata
from smallwood.inputs.headers import columns_named, plain
from smallwood.inputs.numbers import NumberColumn
from smallwood.inputs.plan import Request
from smallwood.inputs.plausibility import rank_correlation
from smallwood.inputs.roles import survey_roles
from smallwood.inputs.tables import Raw
from smallwood.inputs.typed import is_amount, without_empty_rows
from smallwood.numerics.arrays import Ints
from smallwood.survey.domains import nests_in

MAX_LEVELS = 1000
MAX_CODE_COLUMNS = 10
"""Each pair of them is tried as the strata, which takes a pass over the frame."""
MAX_COVARIATES = 6
DESIGN_COLUMNS = ["pw", "fpc", "fpc1", "fpc2"]
"""What files made for R's survey package call their weights and population counts."""
MIN_CORRELATION = 0.15
"""Less than this can be chance in a sample of 200."""


@dataclass(frozen=True)
class Draft:
    """The guesses from which a config is written."""

    survey: Link
    survey_roles: dict[str, str]
    unknown_statuses: list[str]
    registers: dict[str, Link | None]
    strata: list[str]
    classifications: list[str]
    """Possible breakdowns, the likeliest first."""
    covariates: dict[str, list[str]]
    """By target."""
    cluster: str | None
    copies: list[str]
    """The survey's numeric columns that were left out because the frame holds them too."""


def guess(frame: Raw, survey: Raw, *others: Raw) -> Draft:
    """Find the ids, the strata, the targets and their covariates. `others` are registers."""
    frame, survey, *registers = map(_tidy, [frame, survey, *others])
    keys = frame_keys(frame)
    link = best_link(survey, keys)
    if link is None:
        raise InputError(
            f"{survey.name}: none of its columns holds the ids of {frame.name}. Give the frame first and the "
            "survey second. If they use different ids, write the config by hand with a `crosswalk`."
        )
    selected = link.unit[link.unit >= 0]
    codes = _code_columns(frame, link.frame_column)
    cluster = guess_cluster(frame.data.drop(columns=link.frame_column), np.unique(selected))
    codes = codes.drop(columns=[cluster] if cluster in codes else [])
    strata = _strata(codes, np.unique(selected), frame.data.get(cluster))
    names = _register_names(registers)
    links = {
        name: best_link(table, {link.frame_column: keys[link.frame_column]}) for name, table in names.items()
    }

    clusters = [cluster] if cluster else []
    roles = survey_roles(list(survey.data))
    answers = _amounts(
        survey,
        np.flatnonzero(link.unit >= 0),
        [link.column, *roles.values(), *codes, *clusters, *DESIGN_COLUMNS],
    )
    known = {"frame": _amounts(frame, selected, [link.frame_column, *strata, *clusters])}
    for name, found in links.items():
        if found:
            row_of_unit = np.full(len(frame.data) + 1, -1)
            row_of_unit[found.unit] = np.arange(len(found.unit))
            known[name] = _amounts(names[name], row_of_unit[selected], [found.column])
    predictors = _named_apart(known, [frame, *registers], list(answers))
    # A copy of a frame column is no survey variable, unless the frame is a population that holds them all.
    own = [
        target
        for target, y in answers.items()
        if not any(_is_copy(y, known["frame"][label]) for label in columns_named(target, known["frame"]))
    ]
    covariates = {target: _best_predictors(answers[target], predictors) for target in own or answers}
    if not covariates:
        raise InputError(f"{survey.name}: it has no numeric column to estimate.")
    copies = [target for target in answers if target not in covariates]
    unknown = _unknown_statuses(survey, roles)
    breakdowns = _classifications(frame, codes, strata)
    return Draft(link, roles, unknown, links, strata, breakdowns, covariates, cluster, copies)


def _strata(codes: pd.DataFrame, selected: Ints, cluster: pd.Series | None) -> list[str]:
    """Clusters are drawn in strata of clusters, so one unit stands for each."""
    if cluster is None:
        return guess_strata(codes, selected)
    group = pd.factorize(cluster, use_na_sentinel=False)[0]
    nested = [label for label in codes if nests_in(group, codes[label].cat.codes.to_numpy())]
    first = np.unique(group, return_index=True)[1]
    return guess_strata(codes[nested].iloc[first], np.unique(group[selected]))


def _tidy(raw: Raw) -> Raw:
    data = raw.data.rename(columns=str.strip)
    data = data.loc[:, ~data.columns.duplicated()]
    tidy = without_empty_rows(replace(raw, data=data), Request(list(data)))
    if tidy.data.empty:
        raise InputError(f"{raw.name}: it has no rows.")
    return tidy


def _register_names(registers: list[Raw]) -> dict[str, Raw]:
    names: dict[str, Raw] = {}
    for register in registers:
        name = re.sub(r"\W+", "_", register.name.split(".")[0]) or "register"
        while name in [*names, "frame", "survey", "crosswalk", "mapping"]:
            name += "_2"
        names[name] = register
    return names


def _code_columns(frame: Raw, key: str) -> pd.DataFrame:
    limit = min(MAX_LEVELS, len(frame.data) // 4)
    columns = {}
    for label in frame.data.columns.drop(key):
        if as_text(frame.data[label].iloc[: 2 * HEAD]).nunique() <= limit:
            codes = without_gaps(as_codes(as_text(frame.data[label])))
            if 1 < len(codes.cat.categories) <= limit:
                columns[label] = codes
    fewest = sorted(columns, key=lambda label: len(columns[label].cat.categories))[:MAX_CODE_COLUMNS]
    return pd.DataFrame({label: columns[label] for label in columns if label in fewest}, frame.data.index)


def _classifications(frame: Raw, codes: pd.DataFrame, strata: list[str]) -> list[str]:
    labels = [label for label in codes if label in strata or not is_amount(frame, label, Source())]
    labels.sort(key=lambda label: (label not in strata, -len(codes[label].cat.categories)))
    return [label for label in labels if label not in RESULT_COLUMNS]


def _unknown_statuses(survey: Raw, roles: dict[str, str]) -> list[str]:
    if "status" not in roles:
        return []
    found = as_text(survey.data[roles["status"]]).dropna().unique()
    known = status_codes(Status(column=""))
    return sorted(found) if any(code.lower() not in known for code in found) else []


def _amounts(table: Raw, rows: Ints, excluded: list[str]) -> pd.DataFrame:
    """The numeric columns at `rows`, of which -1 gives a gap."""
    part = replace(table, data=table.data.iloc[rows].reset_index(drop=True))
    amounts = {}
    for label in part.data:
        if (
            not columns_named(label, excluded)
            and not ID_NAME.search(plain(label))
            and is_amount(part, label, Source())
        ):
            column = NumberColumn.of(part.data[label], [])
            amounts[label] = np.where(rows >= 0, column.parsed(column.proven_mark() or "."), np.nan)
    numbers = pd.DataFrame(amounts)
    return numbers.loc[:, numbers.nunique() > 1]


def _named_apart(
    known: dict[str, pd.DataFrame], holders: list[Raw], targets: list[str]
) -> dict[str, pd.Series]:
    """A name that several tables share gets its table's name in front."""
    uses = Counter(plain(label) for labels in [*(raw.header for raw in holders), targets] for label in labels)
    return {
        f"{name}.{label}" if uses[plain(label)] > 1 else label: column
        for name, amounts in known.items()
        for label, column in amounts.items()
    }


def _is_copy(y: pd.Series, x: pd.Series) -> bool:
    """Whether y equals x wherever x is known. One of the files may hold single precision."""
    known = x.notna()
    return bool(known.any()) and np.allclose(y[known], x[known], rtol=1e-6, atol=0)


def _best_predictors(y: pd.Series, predictors: dict[str, pd.Series]) -> list[str]:
    # A population file may hold the target itself, and a model must not learn from that.
    fit = {
        name: abs(rank_correlation(x, y))
        for name, x in predictors.items()
        if not _is_copy(y.dropna(), x[y.notna()])
    }
    ranked = sorted(fit, key=fit.__getitem__, reverse=True)
    return [name for name in ranked if fit[name] >= MIN_CORRELATION][:MAX_COVARIATES] or ranked[:1]
