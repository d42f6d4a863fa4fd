"""Disclosure control of a whole round: protect each group of tied measures in each scenario, and audit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.numerics.arrays import Bools, Floats
from smallwood.publish.contributors import supplied_totals
from smallwood.publish.disclosure.audit import Verdict, audit
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.measures import RESPONDENTS, Measure, shares_of, tied_totals
from smallwood.publish.disclosure.releases import Release
from smallwood.publish.disclosure.rules import SAFE, assess_cells
from smallwood.publish.disclosure.scenarios import NEW, Scenario
from smallwood.publish.disclosure.secondary import suppress
from smallwood.publish.disclosure.system import DOWN, UP, System
from smallwood.publish.release import AuditError, Microdata

Marks = Mapping[Measure, Bools]
"""A mark on each cell of each measure."""

REASONS = {
    "protects_others": "protects other cells",
    "released_revision": "was confidential in an earlier release",
    "total_hidden": "the total is hidden",
    "release_difference": "the difference from an earlier release is close to one unit's answer",
}
ALONE = 0
WITH_RELEASES = 1
"""The scenarios that attack the new release come first."""
# Readers lose far less by a coarse error than by a hidden total, and nothing by a figure that is withheld.
_ERROR_TO_TOTAL = 0.01
_WITHHELD_TO_PUBLISHED = 0.01
# Below the last of these shares of its range, the released prediction is as good as the answer.
_LESSER_RANGES = (1 / 2, 1 / 8, 1 / 32, 1 / 128)


class Control:
    """`cells` holds each measure's assessment. `protect` fills in each hidden cell's `reason` and `rule`."""

    def __init__(self, microdata: Microdata, released: Sequence[Release], config: Config) -> None:
        self.findings: list[Finding] = []
        self.cells = {}
        supplied = [Measure(target) for target in supplied_totals(config)]
        for target in config.targets:
            for measure in [Measure(target), Measure(target, RESPONDENTS), *shares_of(target, config)]:
                cells = assess_cells(measure, microdata, config.publish.disclosure)
                self.cells[measure] = cells.assign(public=(cells.index == 0) & (measure in supplied))
        self._config = config
        self._releases = [Release(microdata, self.cells), *(release for release in released if release.cells)]
        self._scenarios = [Scenario(self._releases[:1], NEW, config)]
        if len(self._releases) > 1:
            self._scenarios += [Scenario(self._releases, each, config) for each in range(len(self._releases))]
        sizes = microdata.cells.nunique().to_numpy()
        self._siblings = np.repeat(sizes, sizes)

    def hidden(self, measure: Measure) -> Bools:
        """The cells that are confidential. For a sum over respondents, those whose errors must be coarse."""
        return (self.cells[measure]["reason"] != SAFE).to_numpy()

    def protect(self, withheld: Marks, has_error: Marks) -> None:
        """Hide cells, and raise `AuditError` unless the protection is proven.

        Cells that are `withheld` as unreliable are the first choice. `has_error` marks the respondents'
        sums that an error measure would give away.
        """
        with threadpool_limits(1, "blas"):
            for totals in tied_totals(self._config):
                names = ", ".join(total.target for total in totals)
                deadline = Deadline(self._config.publish.disclosure.time_limit * len(totals), names)
                self._protect_tied(totals, withheld, deadline)
                for total in totals:
                    self._protect_errors(total, withheld[total], has_error, deadline)
                # An identity carries one target's respondents' sum over to another.
                self._hide_alike([Measure(total.target, RESPONDENTS) for total in totals])
                for total in totals:
                    shares = shares_of(total.target, self._config)
                    for share in shares:
                        self._hide(share, self.hidden(total), "total_hidden")
                        self._protect_tied([share], withheld, deadline)
                    self._hide_alike(shares)

    def check(self, disclosed: Marks) -> None:
        """The audit holds for the figures that go out only if none of them bears on a hidden cell."""
        for measure, cells in disclosed.items():
            if (cells & self.hidden(measure)).any():
                raise AuditError(f"{measure.target}: the disclosure audit found a number in a hidden cell.")

    def _protect_tied(self, measures: list[Measure], withheld: Marks, deadline: Deadline) -> None:
        for scenario in self._scenarios[WITH_RELEASES : WITH_RELEASES + 1]:
            for measure in measures:
                self._hide(measure, scenario.once_confidential(measure), "released_revision")
        systems = [scenario.system(measures) for scenario in self._scenarios]
        loss = np.array([self._loss(measure, withheld[measure]) for measure in measures])
        for system, verdict in self._protect(measures, systems, loss, deadline)[: WITH_RELEASES + 1]:
            self._note_bounds(measures, system, verdict.reach)

    def _protect_errors(self, total: Measure, withheld: Bools, has_error: Marks, deadline: Deadline) -> None:
        respondents = Measure(total.target, RESPONDENTS)
        tables = [release.cells for release in self._releases if total in release.cells]
        exact = [has_error[respondents], *(cells[respondents]["public"] for cells in tables[1:])]
        if not any(
            (told & ~np.isclose(cells[respondents]["value"], cells[total]["value"], 1e-9, 0)).any()
            for told, cells in zip(exact, tables, strict=True)
        ):
            return  # The errors tell nothing that the totals don't.
        shown = has_error[respondents] & ~self.hidden(total)
        systems = [scenario.error_system(total.target, shown) for scenario in self._scenarios]
        # A coarse error is further from the true one, the more of the cell was observed.
        magnitude = self.cells[total]["magnitude"].to_numpy()
        observed = self.cells[respondents]["magnitude"].to_numpy()
        odds = observed / np.maximum(magnitude - observed, _ERROR_TO_TOTAL * magnitude + 1e-300)
        loss = self._loss(total, withheld)
        losses = np.array([loss * (0.1 + np.minimum(odds, 10)), loss / _ERROR_TO_TOTAL])
        self._protect([respondents, total], systems, losses, deadline)

    def _protect(
        self, measures: list[Measure], scenarios: list[System | None], loss: Floats, deadline: Deadline
    ) -> list[tuple[System, Verdict]]:
        """Search and audit in each scenario. What is hidden later only widens the ranges that are proven."""
        systems = [system for system in scenarios if system is not None]
        for system in systems[WITH_RELEASES : WITH_RELEASES + 1]:
            for measure, level in zip(measures, system.of_cells(system.protection.max(axis=0)), strict=True):
                unsafe = (level > 0) & ~self.hidden(measure)
                self.cells[measure].loc[unsafe, "protection"] = level[unsafe]
                self._hide(measure, unsafe, "release_difference")
        names = ", ".join(dict.fromkeys(measure.target for measure in measures))
        verdicts: list[Verdict] = []
        # The scenarios with earlier releases leave the least choice, so they choose first.
        for system in reversed(systems):
            verdict = self._search(measures, system, loss, deadline, names)
            if measures[0].indicator == RESPONDENTS and system is not systems[ALONE]:
                # A late answer near its released prediction can't get its full range, and must not be exact.
                for share in _LESSER_RANGES:
                    if verdict.exposed.any():
                        lesser = replace(system, protection=share * system.protection * verdict.exposed)
                        verdict = self._search(measures, lesser, loss, deadline, names)
            verdicts.insert(0, verdict)
        self._warn(measures, names, [int(verdict.exposed.sum()) for verdict in verdicts])
        return list(zip(systems, verdicts, strict=True))

    def _search(
        self, measures: list[Measure], system: System, loss: Floats, deadline: Deadline, names: str
    ) -> Verdict:
        hidden, witnesses = suppress(system, np.array(list(map(self.hidden, measures))), loss, deadline)
        for measure, cells in zip(measures, hidden, strict=True):
            self._hide(measure, cells, "protects_others")
        verdict = audit(system, ~np.array(list(map(self.hidden, measures))), witnesses, deadline)
        if verdict.failed.any():
            raise AuditError(
                f"{names}: the disclosure audit failed. The figures would bound"
                f" {verdict.failed.sum()} unsafe cells or differences of cells too narrowly."
            )
        return verdict

    def _warn(self, measures: list[Measure], names: str, exposed: list[int]) -> None:
        # Otherwise a table on its own is exposed only where signs and identities fix a value beforehand.
        if exposed[ALONE] and any(self.cells[measure]["public"].any() for measure in measures):
            self._add_warning(
                "exposed_by_supplied_total",
                f"The supplied overall total alone bounds {exposed[ALONE]} unsafe cells or differences of"
                " cells too narrowly. Their values are hidden, but whoever knows that total has the bounds.",
                names,
                exposed[ALONE],
            )
        if len(exposed) > 1 and (count := exposed[WITH_RELEASES] - exposed[ALONE]) > 0:
            self._add_warning(
                "exposed_by_release",
                f"Earlier releases already bound {count} cells or differences of cells that are now unsafe."
                " This one hides their new values, but can't take the released figures back.",
                names,
                count,
            )

    def _add_warning(self, code: str, message: str, source: str, count: int) -> None:
        if not any((finding.code, finding.source) == (code, source) for finding in self.findings):
            self.findings.append(Finding("warning", code, message, source=source, count=count))

    def _hide(self, measure: Measure, cells: Bools, reason: str) -> None:
        if (further := cells & ~self.hidden(measure)).any():
            self.cells[measure].loc[further, ["reason", "rule"]] = [reason, REASONS[reason]]

    def _hide_alike(self, measures: list[Measure]) -> None:
        hidden = np.any(list(map(self.hidden, measures)), axis=0)
        for measure in measures:
            self._hide(measure, hidden, "protects_others")

    def _loss(self, measure: Measure, withheld: Bools) -> Floats:
        """Readers miss each cell, a large one more, and one of a coarse breakdown most."""
        magnitude = self.cells[measure]["magnitude"].to_numpy()
        finest = self._siblings.max()
        size = 1 + np.sqrt(finest * magnitude / (magnitude.max() or 1.0))
        coarseness = np.sqrt(finest / self._siblings)
        return size * coarseness * np.where(withheld, _WITHHELD_TO_PUBLISHED, 1)

    def _note_bounds(self, measures: list[Measure], system: System, reach: Floats) -> None:
        reaches = zip(system.of_cells(reach[DOWN]), system.of_cells(reach[UP]), strict=True)
        needed = system.of_cells(system.protection.max(axis=0)) > 0
        for measure, unsafe, (down, up) in zip(measures, needed, reaches, strict=True):
            cells = self.cells[measure]
            value = cells["value"].where(unsafe & (cells["protection"] > 0))
            cells["lower"] = np.fmax(cells.get("lower", np.nan), value - down)
            cells["upper"] = np.fmin(cells.get("upper", np.nan), value + up)
