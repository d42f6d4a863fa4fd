"""A classification file as a tree, and the search for the units' codes in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from smallwood.config.messages import listing
from smallwood.errors import InputError

SEPARATORS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Hierarchy:
    """Each dict has the codes in reading order: a parent, then its parts in the order of the file."""

    paths: dict[str, tuple[str, ...]]
    """Each code's ancestors from the top, and the code itself."""
    labels: dict[str, str]
    levels: list[str]
    """The name of each depth."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Hierarchy":
        """From the columns `code`, `parent`, `label` and `level`. Raises an error unless they form a tree."""
        rows = rows.drop_duplicates().fillna("")
        if len(twice := rows["code"][rows["code"].duplicated()].unique()):
            raise InputError(f"These codes have several rows that differ: {listing(twice)}.")
        if orphans := sorted(set(rows["parent"]) - {"", *rows["code"]}):
            raise InputError(f"These parents have no row of their own: {listing(orphans)}.")
        parts = defaultdict(list)
        for code, parent in zip(rows["code"], rows["parent"], strict=True):
            parts[parent].append(code)
        paths = {}
        pending: list[tuple[str, ...]] = [(code,) for code in reversed(parts[""])]
        while pending:
            path = pending.pop()
            paths[path[-1]] = path
            pending += [(*path, code) for code in reversed(parts[path[-1]])]
        if circular := [code for code in rows["code"] if code not in paths]:
            raise InputError(f"The parents of these codes lead in a circle: {listing(circular)}.")
        by_depth = rows["level"].groupby(rows["code"].map(paths).map(len))
        levels = [Counter(names).most_common(1)[0][0] for _, names in by_depth]
        if len(set(levels) - {""}) < len(levels):
            levels = [str(depth + 1) for depth in range(len(levels))]
        return cls(paths, dict(zip(rows["code"], rows["label"], strict=True)), levels)

    def find(self, spellings: list[str]) -> dict[str, str]:
        """The code that each spelling stands for, whatever its separators and letter case."""
        found = _look_up(spellings, self.paths, _spellings_of, _separated)
        if not any(SEPARATORS.search(code) for code in self.paths):
            found = _look_up(spellings, self.paths, _spellings_of, _bare)
        return found | {spelling: spelling for spelling in spellings if spelling in self.paths}

    def find_column(self, spellings: list[str]) -> dict[str, str]:
        """The same for a column's codes, which may have been stored as numbers and so lost their zeros.

        Zeros are restored only if that puts all the codes on one level, since `620` may be 62.0 or 06.20.
        """
        written = self.find(spellings)
        depths = {len(self.paths[code]) for code in written.values()}
        complete = len(written) == len(spellings)
        if complete and (len(depths) <= 1 or any(re.match(r"0\d", each) for each in spellings)):
            return written
        if complete:
            padded = self.find([f"0{spelling}" for spelling in spellings])
            if doubtful := [
                (each[1:], code) for each, code in padded.items() if each[1:] != written[each[1:]]
            ]:
                both = (f"{spelling} ({written[spelling]} or {code})" for spelling, code in doubtful)
                raise InputError(
                    f"These codes may have lost a leading zero: {listing(both)}. Spell them as the "
                    "classification does, or restore the zeros with `width` under `codes`."
                )
        readings = [
            _look_up(spellings, codes, _as_numbers, lambda each: _separated(each).lstrip("0"))
            for codes in self._by_level()
        ]
        whole = [reading for reading in readings if len(reading) == len(spellings)]
        if len(whole) == 1:
            return whole[0]
        if complete:
            return written
        best = written if whole else max([written, *readings], key=len)
        unknown = [spelling for spelling in spellings if spelling not in best]
        raise InputError(
            f"It lacks {len(unknown):,} of the units' codes: {listing(unknown)}. Correct them, or add a row "
            "for each."
        )

    def _by_level(self) -> Iterator[list[str]]:
        for depth in range(len(self.levels)):
            yield [code for code, path in self.paths.items() if len(path) == depth + 1]


def _separated(code: str) -> str:
    return SEPARATORS.sub(".", code.casefold()).strip(".")


def _bare(code: str) -> str:
    return SEPARATORS.sub("", code.casefold())


def _spellings_of(code: str) -> set[str]:
    return {_separated(code), _bare(code)}


def _as_numbers(code: str) -> set[str]:
    """What is left of `01.10` as a number: `110` or `1.1`."""
    decimal = re.sub(r"^(\d+)(?:(\.\d*[1-9])|\.)0*$", r"\1\2", _separated(code))
    return {spelling.lstrip("0") for spelling in [*_spellings_of(code), decimal]}


def _look_up(
    spellings: list[str], codes: Iterable[str], keys_of: Callable[[str], set[str]], key: Callable[[str], str]
) -> dict[str, str]:
    """The spellings whose key belongs to exactly one code."""
    owners = defaultdict(list)
    for code in codes:
        for each in keys_of(code):
            owners[each].append(code)
    return {spelling: owners[key(spelling)][0] for spelling in spellings if len(owners[key(spelling)]) == 1}
