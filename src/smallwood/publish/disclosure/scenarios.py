"""What an attacker may be after, and with what knowledge.

The first scenario is the new table on its own. Where the same answers have been released before, there is
one more for each release, the new one included: its unsafe cells under attack with all releases at hand.
A figure of another release then bounds the same units' total to within the amount by which they differ,
so a figure that did not change is known exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smallwood.config import Config
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.publish.disclosure.differences import Differences, assess_differences
from smallwood.publish.disclosure.layout import ABSENT, Layout, Table, atoms_of
from smallwood.publish.disclosure.measures import RESPONDENTS, Measure, Units
from smallwood.publish.disclosure.releases import Release
from smallwood.publish.disclosure.rules import NOBODY, assess, assess_cells, prior_bounds
from smallwood.publish.disclosure.system import Nodes, System, build_system

NEW = 0
"""The new release's position."""


@dataclass(frozen=True)
class Scenario:
    """An attack on the unsafe cells of one release."""

    releases: Sequence[Release]
    """The new release, then the earlier ones that the attacker has."""
    attacked: int
    config: Config

    @cached_property
    def layout(self) -> Layout:
        """The cells of all releases, as sets of the attacked one's units."""
        tables = [
            [np.where(rows < 0, ABSENT, cell.to_numpy()[rows]) for _, cell in release.microdata.cells.items()]
            for release, rows in zip(self.releases, self._rows, strict=True)
        ]
        atom, examples = atoms_of(cell for table in tables for cell in table)
        by_atom = [np.array([cell[examples] for cell in table]) for table in tables]
        return Layout.of(atom, list(map(Table, by_atom, [release.n_cells for release in self.releases])))

    def system(self, measures: Sequence[Measure]) -> System | None:
        """The attack on tied totals, or on a share. None if the attacked release had none of them."""
        nodes = {measure: self._nodes(measure, self.layout) for measure in measures if self._has(measure)}
        if not nodes:
            return None
        starts = {measure: position * self.layout.n_nodes for position, measure in enumerate(nodes)}
        own = self.layout.node[NEW]
        cell_node = [
            np.where((own != ABSENT) & (measure in nodes), own + starts.get(measure, 0), ABSENT)
            for measure in measures
        ]
        identities = [tie for tie in self.config.identities if set(map(Measure, tie.targets)) <= set(nodes)]
        return build_system(self.layout, nodes, np.array(cell_node), identities)

    def error_system(self, target: str, has_error: Bools) -> System | None:
        """The attack on the respondents' sums, through the new cells that would have an error.

        The respondents of each cell are one more cell. The system's cells are these, and then the totals.
        """
        measure = Measure(target, RESPONDENTS)
        if not self._has(measure):
            return None
        observed = [self._units(measure, position).observed for position in range(len(self.releases))]
        atom, examples = atoms_of([self.layout.atom, *observed])
        totals = [Table(cell[:, self.layout.atom[examples]], size) for cell, size in self.layout.tables]
        respondents = [
            Table(np.where(answered[examples], cell, ABSENT), size)
            for answered, (cell, size) in zip(observed, totals, strict=True)
        ]
        layout = Layout.of(atom, respondents + totals)
        cell_node = [np.where(has_error, layout.node[NEW], ABSENT), layout.node[len(respondents)]]
        return build_system(layout, {measure: self._nodes(measure, layout)}, np.array(cell_node), [])

    def once_confidential(self, measure: Measure) -> Bools:
        """The new cells that hold the same units as a cell that an earlier release kept confidential."""
        hidden = [
            node[release.cells[measure]["confidential"]]
            for release, node in zip(self.releases[1:], self.layout.node[1:], strict=True)
            if measure in release.cells
        ]
        return np.isin(self.layout.node[NEW], np.concatenate([[ABSENT], *hidden]))

    @cached_property
    def _rows(self) -> list[Ints]:
        return [release.rows_of(self.releases[self.attacked]) for release in self.releases]

    def _has(self, measure: Measure) -> bool:
        return measure in self.releases[self.attacked].cells

    def _units(self, measure: Measure, position: int) -> Units:
        """What a release holds for each of the attacked one's units: NaN if it lacks the unit."""
        release = self.releases[position]
        rows = self._rows[position]
        if measure not in release.cells:
            release = self.releases[self.attacked]
            rows = np.full(len(rows), -1)
        units = measure.units(release.microdata)
        if position == self.attacked:
            return units
        units = units.take(rows)
        return units._replace(
            value=np.where(rows < 0, np.nan, units.value), observed=units.observed & (rows >= 0)
        )

    def _nodes(self, measure: Measure, layout: Layout) -> Nodes:
        """Atoms are assessed like cells, because a difference of published cells can lay one bare."""
        rules = self.config.publish.disclosure
        release = self.releases[self.attacked]
        units = self._units(measure, self.attacked)
        atoms = assess(measure, units, layout.atom, rules)
        cells = assess_cells(measure, release.microdata, rules) if self.attacked else release.cells[measure]
        assessed = np.concatenate([np.arange(layout.n_atoms), layout.node[self.attacked]])

        def verdict(name: str, otherwise: float) -> np.ndarray:
            # Empty cells are `ABSENT`, and land in the extra entry.
            column = np.full(layout.n_nodes + 1, otherwise)
            column[assessed] = np.concatenate([atoms[name], cells[name]])
            return column[:-1]

        value = layout.members @ np.bincount(layout.atom, units.value)
        magnitude = layout.members @ np.bincount(layout.atom, np.abs(units.value))
        prior = np.array([layout.members @ bound for bound in prior_bounds(measure, units, layout.atom)])
        known, slack = self._distances(measure, layout, value)
        known[known <= 1e-9 * magnitude] = 0
        slack[slack <= 1e-9 * magnitude] = 0
        protection = verdict("protection", 0.0)
        largest = verdict("largest", NOBODY)
        sole = verdict("sole", NOBODY)
        for differences in self._differences(measure, layout):
            needed = np.minimum(differences.protection, known)
            largest = np.where(needed > protection, differences.at_risk, largest)
            protection = np.maximum(protection, needed)
            sole = np.where((sole == NOBODY) & np.isfinite(known), differences.sole, sole)
        return Nodes(
            room=np.minimum(prior, known),
            slack=slack if self.attacked else np.zeros(len(slack)),
            protection=np.minimum(prior, protection),
            largest=largest,
            sole=sole,
            unit=float(magnitude[: layout.n_atoms].mean()) or 1.0,
        )

    def _distances(self, measure: Measure, layout: Layout, value: Floats) -> tuple[Floats, Floats]:
        """How far each node lies from the nearest figure that is public, and from the new one."""
        known = np.full(layout.n_nodes, np.inf)
        from_new = known.copy()
        kinds = [measure, Measure(measure.target)] if measure.indicator == RESPONDENTS else [measure]
        tables = [(position, kind) for kind in kinds for position in range(len(self.releases))]
        for (position, kind), node in zip(tables, layout.node, strict=True):
            if (cells := self.releases[position].cells.get(kind)) is None:
                continue
            held = node != ABSENT
            gap = np.abs(cells["value"].to_numpy() - value[node])
            public = held & cells["public"].to_numpy()
            np.minimum.at(known, node[public], gap[public])
            if position == NEW:
                np.minimum.at(from_new, node[held], gap[held])
        return known, from_new

    def _differences(self, measure: Measure, layout: Layout) -> Iterator[Differences]:
        """The verdicts on the new release's difference from each earlier one."""
        if self.attacked != NEW or measure.is_share:
            return
        for position, release in enumerate(self.releases[1:], 1):
            if measure in release.cells:
                then = measure.units(release.microdata)
                rows = self._rows[position]
                departed = then.observed.copy()
                departed[rows[rows >= 0]] = False
                new = self._units(measure, NEW)
                old = self._units(measure, position)
                yield assess_differences(
                    layout, new, old, then.value[departed], self.config.publish.disclosure.p
                )
