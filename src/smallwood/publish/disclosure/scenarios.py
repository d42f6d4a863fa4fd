"""What an attacker may be after, and with what knowledge.

The first scenario is the new table on its own. Where revisions of the round have been released, there is
one more for each revision, the new one included: its unsafe cells under attack with all revisions at hand.
A figure of another revision then bounds the same units' total to within the amount by which they differ,
so a figure that did not change is known exactly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.publish import Disclosure
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.numerics.threads import for_each_column
from smallwood.publish.disclosure.layout import ABSENT, Layout
from smallwood.publish.disclosure.measures import SHARES, Measure
from smallwood.publish.disclosure.rules import NOBODY, assess
from smallwood.publish.disclosure.system import System, build_system
from smallwood.publish.release import PRIMARY, SECONDARY, Microdata, Record


@dataclass(frozen=True)
class Revision:
    microdata: Microdata
    cells: Mapping[Measure, pd.DataFrame]
    """Each cell's `value`, and whether it is `known` from elsewhere. A released revision has instead its
    `status` and whether it was `disclosed`."""

    @classmethod
    def released(cls, record: Record) -> "Revision":
        additive = record.cells[record.cells["indicator"].str.startswith(("total", *SHARES))]
        groups = additive.groupby(["target", "indicator"], sort=False)
        return cls(record.microdata, {Measure(*key): table.sort_values("cell") for key, table in groups})

    @property
    def n_cells(self) -> int:
        return len(next(iter(self.cells.values())))

    def cells_of(self, units: Microdata) -> list[Ints]:
        """For each breakdown, the cell that held each of `units` in this revision."""
        own = [column.to_numpy() for _, column in self.microdata.cells.items()]
        if units.ids.equals(self.microdata.ids):
            return own
        row = _keys(self.microdata.ids).get_indexer(_keys(units.ids))
        return [np.where(row < 0, ABSENT, cell[row]) for cell in own]


def _keys(ids: pd.DataFrame) -> pd.Index:
    first, *others = [column for _, column in ids.items()]
    return pd.Index(first.str.cat(others, sep="\x1f") if others else first)


def assess_cells(measure: Measure, microdata: Microdata, rules: Disclosure) -> pd.DataFrame:
    """The rules' verdict on each cell of all breakdowns."""
    breakdowns = [column.to_numpy() for _, column in microdata.cells.items()]

    def assessed(cell: Ints) -> pd.DataFrame:
        return assess(measure, microdata, np.subtract(cell, cell.min(), dtype=np.intp), rules)

    tables = for_each_column(assessed, breakdowns, len(microdata.cells))
    return pd.concat(tables, ignore_index=True)


@dataclass(frozen=True)
class Scenario:
    revisions: Sequence[Revision]
    """The new revision, then the released ones that the attacker has."""
    attacked: int
    config: Config

    @cached_property
    def layout(self) -> Layout:
        units = self.revisions[self.attacked].microdata
        tables = [revision.cells_of(units) for revision in self.revisions]
        return Layout.of(tables, [revision.n_cells for revision in self.revisions])

    def system(self, measures: Sequence[Measure]) -> System | None:
        """None if the attacked revision had none of the measures."""
        present = [measure for measure in measures if measure in self.revisions[self.attacked].cells]
        if not present:
            return None
        own = self.layout.node[0]
        cell_node = np.full((len(measures), len(own)), ABSENT)
        for position, measure in enumerate(present):
            cell_node[measures.index(measure), own != ABSENT] = (
                own[own != ABSENT] + position * self.layout.n_nodes
            )
        identities = [
            identity
            for identity in self.config.identities
            if all(Measure(target) in present for target in identity.targets)
        ]
        nodes = {measure: self._nodes(measure) for measure in present}
        return build_system(self.layout, nodes, cell_node, identities)

    def once_confidential(self, measure: Measure) -> Bools:
        """The new cells that hold the same units as a cell that a released revision kept confidential."""
        hidden = [
            node[revision.cells[measure]["status"].isin([PRIMARY, SECONDARY])]
            for revision, node in zip(self.revisions[1:], self.layout.node[1:], strict=True)
            if measure in revision.cells
        ]
        return np.isin(self.layout.node[0], np.concatenate([[ABSENT], *hidden]))

    def _nodes(self, measure: Measure) -> pd.DataFrame:
        """Atoms are assessed like cells, because a difference of published cells can lay one bare."""
        layout, rules = self.layout, self.config.publish.disclosure
        microdata = self.revisions[self.attacked].microdata
        atoms = assess(measure, microdata, layout.atom, rules)
        cells = assess_cells(measure, microdata, rules) if self.attacked else self.revisions[0].cells[measure]
        nodes = pd.DataFrame({name: layout.sum(atoms[name]) for name in ["value", "magnitude", "down", "up"]})
        assessed = np.concatenate([np.arange(layout.n_atoms), layout.node[self.attacked]])
        for name, otherwise in {"protection": 0.0, "largest": NOBODY, "sole": NOBODY}.items():
            column = np.full(len(nodes), otherwise)
            column[assessed] = np.concatenate([atoms[name], cells[name]])
            nodes[name] = column
        known = self._distance(0, measure, nodes, "known")
        for position in range(1, len(self.revisions)):
            known = np.minimum(known, self._distance(position, measure, nodes, "disclosed"))
        return nodes.assign(
            need_down=np.minimum(nodes["protection"], nodes["down"]),
            need_up=np.minimum(nodes["protection"], nodes["up"]),
            down=np.minimum(nodes["down"], known),
            up=np.minimum(nodes["up"], known),
            slack=self._distance(0, measure, nodes) if self.attacked else 0.0,
        )

    def _distance(self, position: int, measure: Measure, nodes: pd.DataFrame, only: str = "") -> Floats:
        """How far a revision's figures lie from the attacked one's values; infinite where it gives none.

        `only` names a column that marks the figures to use.
        """
        distance = np.full(len(nodes), np.inf)
        cells, node = self.revisions[position].cells.get(measure), self.layout.node[position]
        if cells is not None:
            given = (node != ABSENT) & (cells[only].to_numpy() if only else True)
            gap = np.abs(cells["value"].to_numpy()[given] - nodes["value"].to_numpy()[node[given]])
            np.minimum.at(distance, node[given], gap)
        return np.where(distance > 1e-9 * nodes["magnitude"], distance, 0.0)


def scenarios_of(new: Revision, released: Sequence[Record], config: Config) -> list[Scenario]:
    revisions = [new, *map(Revision.released, released)]
    pooled = [Scenario(revisions, attacked, config) for attacked in range(len(revisions))]
    return [Scenario([new], 0, config), *pooled] if released else pooled
