"""Give each unit its code at each level of a classification, and its side of each aggregate."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from smallwood.config import Config
from smallwood.config.classifications import Classification
from smallwood.config.messages import listing, suggestion
from smallwood.config.needs import Needs
from smallwood.errors import InputError
from smallwood.findings import Finding
from smallwood.inputs.cells import recoded
from smallwood.inputs.headers import columns_named
from smallwood.inputs.hierarchy import Hierarchy
from smallwood.inputs.tables import Table
from smallwood.survey.classifications import AGGREGATE, CODE, COLUMNS, REST
from smallwood.survey.domains import PART
from smallwood.survey.linked import MISSING


@dataclass
class Classified:
    """What all of a round's classifications add to the units' columns."""

    codes: dict[str, pd.Series]
    """`nace` in the classification's spelling, `nace:division` where the config names it, and the
    columns such as `nace::division` that `Domains` turns into breakdowns."""
    code_lists: pd.DataFrame
    findings: list[Finding]

    @classmethod
    def of(cls, codes: Mapping[str, pd.Series], tables: Mapping[str, Table], config: Config) -> "Classified":
        """`codes` holds the units' own columns, with their gaps."""
        needs = Needs.of(config)
        columns: dict[str, pd.Series] = {}
        rows: list[tuple] = []
        findings = []
        for name, settings in config.classifications.items():
            table = tables[f"classifications.{name}"]
            own = codes[settings.column or name].cat.remove_unused_categories()
            named = [each for each in [*needs.codes, *needs.covariates] if each.startswith(f"{name}:")]
            try:
                classifier = _Classifier(name, settings, Hierarchy.of(_rows(table, settings)), own)
                columns |= classifier.columns(named, expand=name in config.breakdown_variables())
                rows += classifier.code_list()
            except InputError as error:
                findings.append(Finding("error", "classification", str(error), table.name))
                columns |= dict.fromkeys([name, *named], own)  # Linkage goes on to look for other faults.
        return cls(columns, pd.DataFrame(rows, columns=COLUMNS), findings)


def _rows(table: Table, settings: Classification) -> pd.DataFrame:
    rows = pd.DataFrame({"code": table.ids.iloc[:, 0]})
    for role in ["parent", "label", "level"]:
        found = columns_named(settings.headers.get(role, role), table.text.columns)
        rows[role] = table.text[found[0]].astype("str") if found else ""
    return rows


class _Classifier:
    def __init__(self, name: str, settings: Classification, tree: Hierarchy, own: pd.Series) -> None:
        self.name = name
        self.settings = settings
        self.tree = tree
        found = tree.find_column(list(own.cat.categories))
        self.column = recoded(own, own.cat.categories.to_series().map(found).astype("str"))
        self.used = list(self.column.cat.categories)
        self.parents = {parent for path in tree.paths.values() for parent in path[:-1]}
        self.levels = tree.levels[: max((len(tree.paths[code]) for code in self.used), default=1)]

    def columns(self, named: list[str], expand: bool) -> dict[str, pd.Series]:
        columns = {self.name: self._at(len(self.levels) - 1)}
        columns |= {name: self._at(self._depth(name.removeprefix(f"{self.name}:"))) for name in named}
        depths = [self._depth(level) for level in self.settings.levels or self.levels]
        if depths != sorted(set(depths)):
            raise InputError(f"List its `levels` from the top down: {listing(self.levels)}.")
        parts = {self.levels[depth]: self._at(depth) for depth in depths}
        parts |= {code: self._aggregate(code) for code in self.settings.aggregates}
        if expand and (len(self.tree.levels) > 1 or self.settings.aggregates):
            columns |= {f"{self.name}{PART}{part}": column for part, column in parts.items()}
        return columns

    def _depth(self, level: str) -> int:
        if level in self.levels:
            return self.levels.index(level)
        cause = "The units' codes do not go down to" if level in self.tree.levels else "It does not have"
        raise InputError(f"{cause} the level `{level}`.{suggestion(level, self.levels)}")

    def _at(self, depth: int) -> pd.Series:
        """A code without parts stands for itself further down. One with parts is unspecified there."""

        def code_at(code: str) -> str:
            path = self.tree.paths[code]
            if depth < len(path):
                return path[depth]
            return _unspecified(code) if code in self.parents else code

        return recoded(self.column, pd.Series(map(code_at, self.used), dtype="str"))

    def _aggregate(self, code: str) -> pd.Series:
        if code in self.tree.paths or code in self.tree.levels:
            raise InputError(f"The aggregate `{code}` is named like one of its codes or levels. Rename it.")
        listed = self.settings.aggregates[code].codes
        found = self.tree.find(listed)
        if unknown := [member for member in listed if member not in found]:
            raise InputError(f"It lacks these codes of the aggregate `{code}`: {listing(unknown)}.")
        members = set(found.values())
        inside = {used for used in self.used if members.intersection(self.tree.paths[used])}
        above = {parent for member in members for parent in self.tree.paths[member][:-1]}
        if coarse := sorted(above.intersection(self.used) - inside):
            raise InputError(
                f"The aggregate `{code}` takes only a part of {listing(coarse)}, and some units have no "
                "finer code. Give them one, or build the aggregate from coarser codes."
            )
        sides = pd.Series([code if used in inside else _rest(code) for used in self.used], dtype="str")
        column = recoded(self.column, sides)
        return (
            column.cat.set_categories([code, _rest(code)]).fillna(_rest(code)).cat.remove_unused_categories()
        )

    def code_list(self) -> Iterator[tuple]:
        tree = self.tree
        unspecified = self.parents.intersection(self.used)
        for code, path in tree.paths.items():
            label = tree.labels[code] or code
            depth = len(path) - 1
            yield self.name, code, label, path[-2] if depth else "", tree.levels[depth], depth, CODE
            if code in unspecified and depth + 1 < len(self.levels):
                label = f"{label}, not further specified"
                yield self.name, _unspecified(code), label, code, tree.levels[depth + 1], depth + 1, CODE
        if self.column.hasnans:
            yield self.name, MISSING, "Not classified", "", tree.levels[0], 0, CODE
        for code, aggregate in self.settings.aggregates.items():
            label = aggregate.label or code
            yield self.name, code, label, "", None, 0, AGGREGATE
            yield self.name, _rest(code), f"All but: {label}", "", None, 0, REST


def _unspecified(code: str) -> str:
    return f"{code} (unspecified)"


def _rest(code: str) -> str:
    return f"(not {code})"
