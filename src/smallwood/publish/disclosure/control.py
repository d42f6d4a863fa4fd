"""Disclosure control of a whole round: protect each group of tied measures in each scenario, then audit."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.contributors import supplied_totals
from smallwood.publish.disclosure.audit import audit
from smallwood.publish.disclosure.measures import Measure, shares_of, tied_totals
from smallwood.publish.disclosure.rules import SAFE
from smallwood.publish.disclosure.scenarios import Revision, assess_cells, scenarios_of
from smallwood.publish.disclosure.secondary import suppress
from smallwood.publish.disclosure.system import DOWN, UP, System
from smallwood.publish.release import AuditError, Microdata, Record

Marks = Mapping[Measure, Bools]
"""A mark on each cell of each measure."""


class Control:
    """`cells` holds each measure's assessment. `protect` fills in each hidden cell's `reason`."""

    def __init__(self, microdata: Microdata, released: Sequence[Record], config: Config) -> None:
        self._config = config
        self._shares = {target: shares_of(target, config) for target in config.targets}
        self._groups = tied_totals(config) + [[share] for shares in self._shares.values() for share in shares]
        measures = [measure for group in self._groups for measure in group]
        self.cells = {
            measure: assess_cells(measure, microdata, config.publish.disclosure) for measure in measures
        }
        supplied = [Measure(target) for target in supplied_totals(config)]
        for measure, cells in self.cells.items():
            cells["known"] = (cells.index == 0) & (measure in supplied)
        self._scenarios = scenarios_of(Revision(microdata, self.cells), released, config)
        sizes = microdata.cells.nunique().to_numpy()
        self._siblings = np.repeat(sizes, sizes)

    def hidden(self, measure: Measure) -> Bools:
        return (self.cells[measure]["reason"] != SAFE).to_numpy()

    def protect(self, withheld: Marks) -> None:
        """Cells that are `withheld` as unreliable cost nothing to hide, so they are the first choice."""
        for group in self._groups:
            for measure in group:
                self._hide(measure, self.hidden(Measure(measure.target)), "total_hidden")
                if len(self._scenarios) > 1:
                    self._hide(measure, self._scenarios[1].once_confidential(measure), "released_revision")
            loss = np.array([self._loss(measure, withheld[measure]) for measure in group])
            # The scenarios with released revisions leave the least choice, so they choose first.
            for _, system in reversed(list(self._systems(group))):
                hidden = suppress(system, np.array([self.hidden(measure) for measure in group]), loss)
                for measure, cells in zip(group, hidden, strict=True):
                    self._hide(measure, cells, "protects_others")
        for shares in self._shares.values():
            for share in shares:
                self._hide(share, np.any([self.hidden(other) for other in shares], axis=0), "protects_others")

    def audit(self, disclosed: Marks) -> list[Finding]:
        """Raise `AuditError` unless the protection is proven. Adds the proven `lower` and `upper`."""
        findings = []
        for group in self._groups:
            exposed = {}
            targets = ", ".join(measure.target for measure in group)
            for position, system in self._systems(group):
                verdict = audit(system, np.array([disclosed[measure] for measure in group]))
                if verdict.failed.any():
                    raise AuditError(
                        f"{targets}: the disclosure audit failed, so nothing is published. The figures would"
                        f" bound {verdict.failed.sum()} unsafe cells or differences of cells too narrowly."
                    )
                if position <= 1:
                    self._note_bounds(group, system, verdict.reach)
                exposed[position] = verdict.exposed.sum()
            # Otherwise a table on its own is exposed only where signs and identities fix a value beforehand.
            if exposed[0] and any(self.cells[measure]["known"].any() for measure in group):
                findings.append(_exposure_by_total(targets, int(exposed[0])))
            if exposed.get(1, 0) > exposed[0]:
                findings.append(_exposure(targets, int(exposed[1] - exposed[0])))
        return findings

    def _systems(self, group: list[Measure]) -> Iterator[tuple[int, System]]:
        for position, scenario in enumerate(self._scenarios):
            if (system := scenario.system(group)) is not None:
                yield position, system

    def _hide(self, measure: Measure, cells: Bools, reason: str) -> None:
        self.cells[measure].loc[cells & ~self.hidden(measure), "reason"] = reason

    def _loss(self, measure: Measure, withheld: Bools) -> Floats:
        """Readers miss each cell, a large one more, and one of a coarse breakdown most."""
        magnitude, finest = self.cells[measure]["magnitude"].to_numpy(), self._siblings.max()
        relative_size = finest * magnitude / (magnitude.max() or 1.0)
        return (1 + np.sqrt(relative_size)) * np.sqrt(finest / self._siblings) * np.where(withheld, 0.01, 1)

    def _note_bounds(self, group: list[Measure], system: System, reach: Floats) -> None:
        for measure, node, unit in zip(group, system.node, system.unit, strict=True):
            cells = self.cells[measure]
            value = cells["value"].where(cells["protection"] > 0)
            cells["lower"] = np.maximum(cells.get("lower", -np.inf), value - reach[DOWN, node] * unit)
            cells["upper"] = np.minimum(cells.get("upper", np.inf), value + reach[UP, node] * unit)


def _exposure_by_total(targets: str, count: int) -> Finding:
    return Finding(
        "warning",
        "exposed_by_supplied_total",
        f"The supplied overall total alone bounds {count} unsafe cells or differences of cells too narrowly."
        " Their values are hidden, but whoever knows that total can't be kept from the bounds.",
        source=targets,
        count=count,
    )


def _exposure(targets: str, count: int) -> Finding:
    return Finding(
        "warning",
        "exposed_by_release",
        f"Released revisions already bound {count} cells or differences of cells that are now unsafe."
        " This revision hides their new values, but can't take the released figures back.",
        source=targets,
        count=count,
    )
