"""The frame's units with their columns, wherever these come from."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.needs import Needs
from smallwood.findings import Finding
from smallwood.inputs.classify import Classified
from smallwood.inputs.codes import code_findings, derive, without_gaps
from smallwood.inputs.plan import code_columns, root_of
from smallwood.inputs.registers import LinkedRegister
from smallwood.inputs.tables import Table, Validated
from smallwood.numerics.arrays import Ints
from smallwood.numerics.threads import for_each_column


@dataclass
class UnitColumns:
    """Each column by its name in the config, in the frame's order and with its gaps."""

    codes: dict[str, pd.Series]
    numbers: dict[str, pd.Series]
    sources: dict[str, str]
    findings: list[Finding]
    classified: Classified = field(init=False)

    @classmethod
    def of(cls, validated: Validated, units: dict[str, Ints], config: Config) -> "UnitColumns":
        """`units` holds, for each register, the frame position of its rows."""
        columns = cls({}, {}, {}, [])
        frame = validated.tables["frame"]
        for name, (key, label) in validated.places.items():
            columns.sources[name] = validated.tables[key].name
            if key == "frame" and name in validated.numeric:
                columns.numbers[name] = frame.numbers[label]
            if key == "frame" and label in frame.text:
                columns.codes[name] = frame.text[label]
        for register, unit in units.items():
            columns._add_register(f"registers.{register}", unit, validated, config)
        for name, code in config.codes.items():
            mapping = validated.tables.get(f"codes.{name}.mapping")
            columns.codes[name], findings = derive(name, code, columns.codes[code.column], mapping)
            columns.sources[name] = columns.sources[root_of(name, config)]
            columns.findings.extend(findings)
        columns.codes.update({name: _used_levels(column) for name, column in columns.codes.items()})
        columns._add_classifications(validated, config)
        columns._add_findings(frame, config)
        return columns

    def _add_register(self, key: str, unit: Ints, validated: Validated, config: Config) -> None:
        table = validated.tables[key]
        register = LinkedRegister.of(table, unit, len(validated.tables["frame"]), config.register_keys()[key])
        labels = {name: label for name, (holder, label) in validated.places.items() if holder == key}
        codes = code_columns(config)
        for name, label in labels.items():
            if name in validated.numeric:
                self.numbers[name] = register.numbers(label)
            if name in codes or name not in validated.numeric:
                self.codes[name] = register.codes(label)
        self.findings.extend(register.findings)
        if not labels:
            message = "None of its columns is used. List some among a target's `covariates`."
            self.findings.append(Finding("warning", "unused_register", message, table.name))

    def _add_classifications(self, validated: Validated, config: Config) -> None:
        self.classified = Classified.of(self.codes, validated.tables, config)
        self.findings.extend(self.classified.findings)
        for name, column in self.classified.codes.items():
            self.codes.setdefault(name, column)  # The survey's codes are compared with the frame's spelling.
            self.sources[name] = self.sources[root_of(name, config)]

    def _add_findings(self, frame: Table, config: Config) -> None:
        needs = Needs.of(config)
        codes = self.codes | self.classified.codes
        for name in needs.domain_variables:
            self.findings.extend(code_findings(name, codes[name], self.sources[name], frame, config))
        for name in needs.covariates:
            column = self.covariate(name)
            if (empty := column.isna().all()) or (not column.hasnans and (column == column.iloc[0]).all()):
                message = f"This covariate is {'empty' if empty else 'constant'}, and predicts nothing."
                self.findings.append(
                    Finding("warning", "useless_covariate", message, self.sources[name], name)
                )

    def domain_codes(self, needs: Needs) -> dict[str, pd.Series]:
        """The columns of `Linked.codes`."""
        codes = {name: self.codes[name] for name in needs.codes} | self.classified.codes
        return {name: without_gaps(column) for name, column in codes.items()}

    def covariate(self, name: str) -> pd.Series:
        """As numbers, or else as codes."""
        return self.numbers[name] if name in self.numbers else self.codes[name]

    def summary(self, needs: Needs) -> pd.DataFrame:
        """How each column was understood."""
        uses = [(name, "code", self.codes[name]) for name in needs.codes]
        uses += [
            (name, "number" if name in self.numbers else "category", self.covariate(name))
            for name in needs.covariates
        ]

        def described(use: tuple[str, str, pd.Series]) -> tuple[object, ...]:
            name, kind, column = use
            return name, self.sources[name], kind, column.isna().sum(), _distinct(column)

        rows = for_each_column(described, uses, len(uses[0][2]) if uses else 0)
        return pd.DataFrame(rows, columns=["column", "source", "used_as", "missing", "distinct"])


def _distinct(column: pd.Series) -> int:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return len(column.cat.categories)
    return len(np.unique(column.dropna().to_numpy()))  # Sorting beats hashing where most values differ.


def _used_levels(column: pd.Series) -> pd.Series:
    counts = column.value_counts(sort=False)
    return column if counts.all() else column.cat.set_categories(column.cat.categories[counts.to_numpy() > 0])
