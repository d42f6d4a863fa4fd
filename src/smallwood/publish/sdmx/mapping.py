"""From the round's own names and codes to those of the SDMX structure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd
from pysdmx.model import Role

from smallwood.config.messages import listing, suggestion
from smallwood.config.publish import Sdmx
from smallwood.errors import InputError
from smallwood.publish.sdmx.columns import Column
from smallwood.publish.sdmx.ids import CODE, TOTAL, UNKNOWN, code_ids, component_id
from smallwood.publish.sdmx.structure import Structure

RESERVED = ["STRUCTURE", "STRUCTURE_ID", "STRUCTURE_NAME", "ACTION", "SERIES_KEY", "OBS_KEY", "DATAFLOW"]
AMOUNTS = ["OBS_VALUE", "rmse", "lower", "upper"]
OMITTED = "(omitted)"
"""In place of a code whose rows are left out."""


def mapped(columns: list[Column], settings: Sdmx, given: Structure | None) -> list[Column]:
    """The columns under their SDMX ids and with SDMX codes. One that is left out gets an empty name."""
    _check_keys(columns, settings)
    factor = 10 ** int(settings.constants.get("UNIT_MULT", 0))
    result = []
    for column, id_ in zip(columns, _ids(columns, settings), strict=True):
        if column.name in AMOUNTS:
            column = replace(column, values=column.values / factor)
        total = settings.ref_area if id_ == "REF_AREA" else TOTAL
        allowed = given.codes_of(id_) if given else None
        column = _recoded(column, settings.codes.get(column.name, {}), total, allowed)
        result.append(replace(column, name=id_))
    return [*result, *_constants(settings.constants, columns[0].values.index)]


def _check_keys(columns: list[Column], settings: Sdmx) -> None:
    names = [column.name for column in columns]
    for section, keys in {"names": [*settings.names], "codes": [*settings.codes]}.items():
        for key in keys:
            if key not in names:
                raise InputError(
                    f"publish.sdmx.{section}: there is no column `{key}`.{suggestion(key, names)}"
                )
    for column in columns:
        known = [*column.labels, *column.values.dropna().astype("str").unique(), TOTAL]
        for code in settings.codes.get(column.name, {}):
            # A code that only a classification or the round's own config can have is known in advance.
            if code not in known and (column.parents or not column.total):
                raise InputError(
                    f"publish.sdmx.codes.{column.name}: no code `{code}`.{suggestion(code, known)}"
                )


def _ids(columns: list[Column], settings: Sdmx) -> Iterator[str]:
    """A name from the config displaces our own. A variable that is named like a column gets a prefix."""
    chosen = [*filter(None, settings.names.values()), *settings.constants]
    taken = [*RESERVED, *chosen, *(component_id(column.name) for column in columns if not column.total)]
    for column in columns:
        id_ = component_id(column.name)
        if column.name in settings.names:
            id_ = settings.names[column.name] or ""
        elif column.total:
            while id_ in taken:
                id_ = f"DOMAIN_{id_}"
            taken.append(id_)
        elif id_ in chosen:
            id_ = ""
        yield id_


def _recoded(
    column: Column, chosen: Mapping[str, str | None], total: str, allowed: list[str] | None
) -> Column:
    spelt = {code: id_ or OMITTED for code, id_ in chosen.items()}
    if not column.labels:
        return replace(column, values=column.values.replace(spelt)) if spelt else column
    ids = code_ids(column.labels) | _found_in(allowed or [], column) | spelt
    values = column.values.map(ids)
    labels = {ids[code]: label for code, label in column.labels.items()}
    total = spelt.get(TOTAL, total) if column.total else ""
    if total:
        values = values.fillna(total)
        labels = {total: "Total", **labels}
    labels.pop(OMITTED, None)
    parents = {
        ids[code]: ids.get(parent, "") for code, parent in column.parents.items() if ids[code] in labels
    }
    return replace(column, values=values, labels=labels, parents=parents, total=total)


def _found_in(allowed: list[str], column: Column) -> dict[str, str]:
    """A given code list may spell `47.11` as `4711` or, with its section in front, as `G4711`."""

    def bare(code: str) -> str:
        return code.replace("_", "").casefold()

    by_key = defaultdict(list)
    for id_ in allowed:
        by_key[bare(id_)].append(id_)
    found = {}
    own = code_ids(column.labels)
    for code, own_id in own.items():
        top = code
        while column.parents.get(top):
            top = column.parents[top]
        candidates = by_key[bare(own[top] + own_id)] if top != code else []
        candidates = candidates or [id_ for id_ in by_key[bare(own_id)] if not id_.startswith("_")]
        if len(candidates) == 1 and own_id not in [*by_key[bare(own_id)], UNKNOWN]:
            found[code] = candidates[0]
    return found


def _constants(constants: Mapping[str, str], index: pd.Index) -> Iterator[Column]:
    for id_, value in constants.items():
        is_code = CODE.fullmatch(value) and id_ not in ("UNIT_MULT", "UNIT_MEASURE", "DECIMALS")
        role = Role.DIMENSION if is_code else Role.ATTRIBUTE
        yield Column(id_, id_, role, pd.Series(value, index), {value: value} if is_code else {})


def table_of(columns: list[Column], structure: Structure, skip_unlisted: bool) -> pd.DataFrame:
    """The rows and columns that the structure has room for, in its order."""
    table = pd.DataFrame({column.name: column.values for column in columns if column.name})
    wanted = pd.Series(True, table.index)
    unplaced = []
    for column in columns:
        wanted &= column.values != OMITTED
        if column.name not in structure.components and column.total:
            wanted &= column.values == column.total  # Only its total has a place.
        elif column.name not in structure.components and column.role == Role.DIMENSION:
            unplaced.append(column)
        elif skip_unlisted and column.total and (allowed := structure.codes_of(column.name)):
            wanted &= column.values.isin(allowed)
    for column in unplaced:
        if len(codes := column.values[wanted].unique()) > 1:
            raise InputError(
                f"publish.sdmx: the structure has no dimension for the {column.title.lower()}, and so cannot "
                f"tell {listing(codes)} apart. Name one under `names`, or keep only one under `codes`."
            )
    if not wanted.any():
        raise InputError("publish.sdmx: no figure has a place in the structure. Check `names` and `codes`.")
    return table.loc[wanted, [id_ for id_ in structure.components if id_ in table]]
