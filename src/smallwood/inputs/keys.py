"""Identifiers: their order, and linkage that forgives what spreadsheets do to them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from smallwood.config.messages import listing
from smallwood.numerics.arrays import Bools, Ints
from smallwood.numerics.sorting import dense_ranks

SEPARATOR = pa.scalar("\x1f", pa.large_string())


class Match(NamedTuple):
    """How each of some keys links to the known ones."""

    position: Ints
    """The row that each key links to, or -1."""
    mended: Bools
    """Linked only once normalised."""
    ambiguous: Bools
    """Could stand for more than one unit."""


def _flat(column: pd.Series) -> Any:
    cells = pa.array(column.astype("str"))
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _normalised(text: Any) -> Any:
    """`001234`, `1234.0` and `1 234` are all `1234`, and letter case does not count."""
    if not pc.all(pc.utf8_is_alnum(text)).as_py():
        text = pc.replace_substring_regex(text, r"^'", "")
        grouped = pc.match_substring_regex(text, r"^[1-9]\d{0,2}([ .,'\x{a0}\x{202f}]\d{3})+$")
        text = pc.if_else(grouped, pc.replace_substring_regex(text, r"\D", ""), text)
        text = pc.replace_substring_regex(text, r"^(\d+)[.,]0+$", r"\1")
    return pc.utf8_ltrim(pc.utf8_lower(text), "0")


def _joined(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else pc.binary_join_element_wise(*parts, SEPARATOR)


def exact_keys(ids: pd.DataFrame) -> Any:
    """One Arrow text for each row, also of a composite key."""
    return _joined([_flat(ids[column]) for column in ids])


def normalised_keys(ids: pd.DataFrame) -> Any:
    """The same, without what spreadsheets add to an id or take from it."""
    return _joined([_normalised(_flat(ids[column])) for column in ids])


def shown(ids: pd.DataFrame) -> pd.Series:
    """Keys as messages and tables give them."""
    return pd.Series(pd.array(pc.replace_substring(exact_keys(ids), "\x1f", " / "), dtype="str"), ids.index)


def examples(ids: pd.DataFrame) -> str:
    """The first few keys, for a message."""
    return listing(shown(ids.iloc[:10_000]).unique(), 10) if len(ids) else ""


def has_repeats(keys: pd.Series) -> bool:
    """Faster than pandas on millions of ids."""
    return bool(numbered(_flat(keys)).max() + 1 < len(keys))


def numbered(keys: Any) -> Ints:
    """Equal keys get equal numbers, counted from 0."""
    if (integers := _integers(keys)) is not None:
        return dense_ranks(integers)
    return np.asarray(keys.dictionary_encode().indices.fill_null(-1))


def _integers(keys: Any) -> Ints | None:
    """Keys of digits alone, as numbers that tell `012` from `12`. They are looked up several times faster."""
    length = pc.binary_length(keys)
    if keys.null_count or not pc.all(pc.ascii_is_decimal(keys)).as_py() or pc.max(length).as_py() > 18:
        return None
    return np.asarray(keys.cast(pa.int64())) + (10 ** np.arange(19))[np.asarray(length)]


def id_order(ids: pd.DataFrame) -> Ints:
    """Numbers in numeric order, so that an id's spelling does not move its unit and change random draws."""
    exact = [_flat(ids[column]) for column in ids]
    criteria = [criterion for text in exact for criterion in _criteria(_normalised(text))] + exact
    table = pa.table(criteria, names=[str(number) for number in range(len(criteria))])
    return np.asarray(
        pc.sort_indices(table, [(name, "ascending") for name in table.column_names]), dtype=np.int64
    )


def _criteria(text: Any) -> list[Any]:
    length = pc.binary_length(text)
    padded = pc.ascii_lpad(text, 1, "0")
    if pc.all(pc.ascii_is_decimal(padded)).as_py() and pc.max(length).as_py() <= 18:
        return [padded.cast(pa.int64())]  # The same order, several times faster.
    return [length, text]


def _positions(keys: Any, among: Any) -> Ints:
    wanted = _integers(keys)
    known = _integers(among)
    if wanted is not None and known is not None and (index := pd.Index(known)).is_unique:
        return index.get_indexer(wanted)
    return np.array(pc.index_in(keys, among, skip_nulls=True).fill_null(-1), dtype=np.int64)


def match(keys: pd.DataFrame, known: pd.DataFrame) -> Match:
    """Find each key among the distinct `known` ones: as it is written, or else normalised."""
    position = _positions(exact_keys(keys), exact_keys(known))
    mended = np.zeros(len(keys), dtype=bool)
    left = np.flatnonzero(position < 0)
    if len(left):
        normal = normalised_keys(known)
        position[left] = _positions(normalised_keys(keys.iloc[left]), normal)
        mended[left] = position[left] >= 0
    if not mended.any():
        return Match(position, mended, mended)
    # Once some keys have lost their spelling, even an exact `123` may have been the known `0123`.
    group = numbered(normal)
    has_twin = np.bincount(group)[group] > 1
    linked = position >= 0
    spellings = pd.DataFrame({"position": position, "key": numbered(exact_keys(keys))})[linked]
    spelt_twice = np.bincount(spellings.drop_duplicates()["position"], minlength=len(known)) > 1
    return Match(position, mended, linked & (has_twin | spelt_twice)[position])
