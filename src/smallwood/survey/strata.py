"""The sampling design: strata, and the design weights of the selected units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.config.design import Design
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.domains import OVERALL, group_codes, group_labels
from smallwood.survey.linked import Linked

EXAMPLES = 5


@dataclass(frozen=True)
class Strata:
    code: Ints
    """Each population unit's stratum."""
    labels: pd.DataFrame
    take_none: Bools
    """For each stratum."""
    selected: Ints
    """The population positions of the selected units."""
    supplied_weight: Floats | None = None

    @classmethod
    def of(cls, linked: Linked, design: Design) -> "Strata":
        code = group_codes(linked.codes, design.strata)
        labels = group_labels(linked.codes, design.strata, code)
        take_none = np.zeros(len(labels), bool)
        for entry in design.take_none:
            take_none |= _matches(labels, entry)
        supplied = linked.selected.get("design_weight")
        weight = None if supplied is None else supplied.to_numpy(float)
        return cls(code, labels, take_none, linked.selected["unit"].to_numpy(), weight)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def of_selected(self) -> Ints:
        return self.code[self.selected]

    def sum(self, values: Floats | Bools) -> Floats:
        """Stratum sums of values that belong to the selected units."""
        return np.bincount(self.of_selected, values, len(self)).astype(float)

    @cached_property
    def n_population(self) -> Ints:
        return np.bincount(self.code, minlength=len(self))

    @cached_property
    def n_selected(self) -> Ints:
        return np.bincount(self.of_selected, minlength=len(self))

    @cached_property
    def design_weight(self) -> Floats:
        if self.supplied_weight is not None:
            return self.supplied_weight
        return self.n_population[self.of_selected] / self.n_selected[self.of_selected]

    @cached_property
    def certain(self) -> Bools:
        """The selected units that are take-all."""
        return self.design_weight == 1

    @cached_property
    def relative_weight(self) -> Floats:
        """A sampled unit's design weight over the mean in its stratum."""
        if self.supplied_weight is None:
            return np.ones(len(self.selected))
        mean = self.sum(self.design_weight * ~self.certain) / np.maximum(self.sum(~self.certain), 1)
        return self.design_weight / np.where(self.certain, 1, mean[self.of_selected])

    @cached_property
    def names(self) -> np.ndarray:
        return joined(self.labels)

    def listed(self, chosen: Bools) -> str:
        """The first few of these strata, for a message."""
        names = sorted(self.names[chosen])
        more = f" and {len(names) - EXAMPLES} more" if len(names) > EXAMPLES else ""
        columns = f" ({' / '.join(self.labels.columns)})" if len(self.labels.columns) else ""
        return "; ".join(names[:EXAMPLES]) + more + columns


def joined(labels: pd.DataFrame) -> np.ndarray:
    return np.array([" / ".join(codes) or OVERALL for codes in labels.to_numpy(object)], dtype=object)


def check_strata(strata: Strata, design: Design) -> list[Finding]:
    findings = []
    empty = (strata.n_selected == 0) & ~strata.take_none
    if empty.any():
        message = (
            f"Strata with no selected unit: {strata.listed(empty)}. "
            f"They hold {strata.n_population[empty].sum():,} of the frame's units."
        )
        remedy = (
            "The survey file needs a row for each selected unit, also for non-respondents. "
            "Declare strata that were deliberately left unsampled in `design.take_none`."
        )
        findings.append(Finding("error", "empty_stratum", message, count=int(empty.sum()), remedy=remedy))
    sampled = (strata.n_selected > 0) & strata.take_none
    if sampled.any():
        count = int(strata.n_selected[sampled].sum())
        message = (
            f"Strata of `design.take_none` hold {count:,} of the selected units: {strata.listed(sampled)}."
        )
        remedy = "Take these strata out of `design.take_none`, or these units out of the survey file."
        findings.append(Finding("error", "take_none_sampled", message, count=count, remedy=remedy))
    for entry in design.take_none:
        if not _matches(strata.labels, entry).any():
            message = f"The entry {entry} of `design.take_none` matches no stratum of the frame."
            findings.append(Finding("warning", "take_none_unused", message, remedy="Check its codes."))
    return findings


def _matches(labels: pd.DataFrame, entry: dict[str, list[str]]) -> Bools:
    return np.all([labels[column].isin(codes) for column, codes in entry.items()], axis=0)
