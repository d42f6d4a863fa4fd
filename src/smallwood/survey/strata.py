"""The frame's strata and clusters, and the design weights of the selected units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.config.design import Design
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.domains import group_codes, group_labels, joined
from smallwood.survey.linked import BIRTH, BORN, MISSING, Linked

EXAMPLES = 5


@dataclass(frozen=True)
class Strata:
    """What the frame and the list of selected units say of the design, whatever the target."""

    code: Ints
    """Each population unit's stratum."""
    labels: pd.DataFrame
    take_none: Bools
    """For each stratum."""
    selected: Ints
    """The population positions of the selected units."""
    supplied_weight: Floats | None = None
    cluster: Ints | None = None
    """Each population unit's cluster."""
    alone: Bools | None = None
    """The selected units that were found to stand for themselves alone."""

    @classmethod
    def of(cls, linked: Linked, design: Design) -> "Strata":
        """From the codes as they were when the sample was drawn."""
        codes = linked.design_codes
        columns = linked.strata_columns(design.strata)
        code = group_codes(codes, columns)
        labels = group_labels(codes, columns, code)
        take_none = np.zeros(len(labels), bool)
        for entry in design.take_none:
            take_none |= _matches(labels, entry)
        if BIRTH in labels:
            # Births are sampled or not as the survey file shows, whatever holds for the frame's own strata.
            unsampled = np.bincount(code[linked.selected["unit"]], minlength=len(labels)) == 0
            take_none = np.where(labels[BIRTH] == BORN, unsampled, take_none)
        supplied = linked.selected.get("design_weight")
        weight = None if supplied is None else supplied.to_numpy(float)
        cluster = _clusters(codes, design.cluster) if design.cluster else None
        return cls(code, labels, take_none, linked.selected["unit"].to_numpy(), weight, cluster)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def of_selected(self) -> Ints:
        """Each selected unit's stratum."""
        return self.code[self.selected]

    def sum(self, values: Floats | Bools) -> Floats:
        """Stratum sums of values that belong to the selected units."""
        return np.bincount(self.of_selected, values, len(self)).astype(float)

    @cached_property
    def n_population(self) -> Ints:
        """Each stratum's units in the frame."""
        return np.bincount(self.code, minlength=len(self))

    @cached_property
    def n_selected(self) -> Ints:
        """Each stratum's selected units."""
        return np.bincount(self.of_selected, minlength=len(self))

    @cached_property
    def n_primary(self) -> Ints:
        """Each stratum's first-stage sampling units in the frame: its clusters, or else its units."""
        if self.cluster is None:
            return self.n_population
        stratum = np.zeros(self.cluster.max() + 1, int)
        stratum[self.cluster] = self.code
        return np.bincount(stratum, minlength=len(self))

    @cached_property
    def primary_share(self) -> Floats:
        """Each selected unit's share of its sampling unit, so that summing these counts sampling units."""
        if self.cluster is None:
            return np.ones(len(self.selected))
        own = self.cluster[self.selected]
        return 1 / np.bincount(own)[own]

    @cached_property
    def within_weight(self) -> Floats:
        """M / m for a unit that is one of m selected from a cluster of M, and 1 without clusters."""
        if self.cluster is None:
            return np.ones(len(self.selected))
        own = self.cluster[self.selected]
        return np.bincount(self.cluster)[own] / np.bincount(own)[own]

    @cached_property
    def primary_weight(self) -> Floats:
        """For each selected unit, the weight of its first-stage sampling unit as drawn."""
        if self.supplied_weight is None:
            drawn = np.round(self.sum(self.primary_share))
            return self.n_primary[self.of_selected] / drawn[self.of_selected]
        if self.cluster is None:
            return self.supplied_weight
        own = self.cluster[self.selected]
        return np.bincount(own, self.supplied_weight)[own] / np.bincount(self.cluster)[own]

    @cached_property
    def drawn_weight(self) -> Floats:
        """One over each selected unit's inclusion probability."""
        if self.supplied_weight is None:
            return self.primary_weight * self.within_weight
        return self.supplied_weight

    @cached_property
    def design_weight(self) -> Floats:
        """The weights as drawn, but a unit that stands alone has 1 and the others make up for it."""
        weight = self.drawn_weight
        if self.alone is None:
            return weight
        sharing = weight * (~self.alone & (weight > 1))
        given_up = self.sum((weight - 1) * self.alone)
        growth = divide(given_up, self.sum(sharing))
        return np.where(self.alone, 1, weight + sharing * growth[self.of_selected])

    @cached_property
    def certain(self) -> Bools:
        """The selected units that are take-all."""
        return self.design_weight == 1

    @cached_property
    def selected_clusters(self) -> tuple[Ints, Floats] | tuple[None, None]:
        """Each selected unit's cluster, and each cluster's weight. A take-all unit is a cluster alone."""
        if self.cluster is None:
            return None, None
        own = pd.factorize(np.where(self.certain, -1 - self.selected, self.cluster[self.selected]))[0]
        weight = np.ones(own.max() + 1)
        weight[own] = np.where(self.certain, 1, self.primary_weight * self.design_weight / self.drawn_weight)
        return own, np.maximum(weight, 1)

    @cached_property
    def n_sampled(self) -> Floats:
        """Each stratum's first-stage sampling units that were drawn by chance."""
        cluster, weight = self.selected_clusters
        if cluster is None or weight is None:
            return self.sum(~self.certain)
        return np.round(self.sum((weight > 1)[cluster] / np.bincount(cluster)[cluster]))

    @cached_property
    def names(self) -> np.ndarray:
        """Each stratum's codes as one text."""
        return joined(self.labels)

    def listed(self, chosen: Bools) -> str:
        """The first few of these strata, for a message."""
        names = sorted(self.names[chosen])
        more = f" and {len(names) - EXAMPLES} more" if len(names) > EXAMPLES else ""
        columns = f" ({' / '.join(self.labels.columns)})" if len(self.labels.columns) else ""
        return "; ".join(names[:EXAMPLES]) + more + columns


def _clusters(codes: pd.DataFrame, columns: list[str]) -> Ints:
    """A unit that has no cluster code is a cluster of its own."""
    lacking = np.all([codes[column] == MISSING for column in columns], axis=0)
    return pd.factorize(np.where(lacking, -1 - np.arange(len(codes)), group_codes(codes, columns)))[0]


def check_strata(strata: Strata, design: Design) -> list[Finding]:
    """The ways in which the selected units and the frame contradict `design`."""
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
    if strata.cluster is not None:
        one_stratum = np.zeros(strata.cluster.max() + 1, int)
        one_stratum[strata.cluster] = strata.code
        if count := len(np.unique(strata.cluster[one_stratum[strata.cluster] != strata.code])):
            message = f"Clusters of `design.cluster` whose units lie in several strata: {count:,}."
            remedy = (
                "`design.strata` must be the strata in which the clusters were drawn. If the clusters' codes "
                "start again in each stratum, add the stratum columns to `design.cluster`."
            )
            findings.append(Finding("error", "cluster_spans_strata", message, count=count, remedy=remedy))
    return findings


def check_standing_alone(strata: Strata) -> list[Finding]:
    """A stratum needs a sampled unit that stands for its unobserved ones."""
    bereft = (strata.sum(strata.drawn_weight > 1) > 0) & (strata.sum(~strata.certain) == 0)
    if not bereft.any():
        return []
    message = f"Strata in which every sampled unit now stands for itself alone: {strata.listed(bereft)}."
    remedy = "Nobody is left to stand for their other units. Treat one of these units in another way."
    return [Finding("error", "nobody_represents", message, count=int(bereft.sum()), remedy=remedy)]


def _matches(labels: pd.DataFrame, entry: dict[str, list[str]]) -> Bools:
    return np.all([labels[column].isin(codes) for column, codes in entry.items()], axis=0)
