"""The linear programme that looks for a deviation, solved by HiGHS."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.publish.disclosure.circuits import Basis
from smallwood.publish.disclosure.deadline import Deadline
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import DOWN, UP, Deviation, Need, System
from smallwood.publish.release import AuditError

# The cost of moving a hidden node: small, and higher for one whose contributor would notice.
_EFFORT = 0.002
_EFFORT_IF_KNOWN = 0.01
_ANSWERS = (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible)
_OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",
    "solver": "simplex",
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 1,
    "primal_feasibility_tolerance": 1e-8,
}


class Programme:
    """Minimise cost @ |d| with relations @ d = 0, -down <= d <= up, and one node at its protection level.

    Each solve starts from the same basis, whose nodes move at no cost. The dual simplex method then only has
    to mend the bounds that the node's own circuit breaks, which takes few steps however large the table is.
    A node has one column for each direction, except in the basis, where one column serves both.
    """

    def __init__(
        self, system: System, room: Floats, basis: Basis, deadline: Deadline, price: Floats | None = None
    ) -> None:
        """Only nodes with `room` take part. `price` is the further cost of moving each beyond its slack."""
        self.iterations = 0
        self._system = system
        self._room = room.copy()
        self._deadline = deadline
        self._scale = 0.0
        self._price = np.zeros(len(system)) if price is None else price.copy()
        self._nodes = np.flatnonzero(room.any(axis=0))
        self._position = np.full(len(system), -1)
        self._position[self._nodes] = np.arange(len(self._nodes))
        self._is_basic = np.isin(np.arange(len(system)), list(basis.values()))
        self._limits = self._limits_of(self._nodes)
        self._known_to = defaultdict(list)
        for position, contributor in enumerate(system.sole[self._nodes].tolist()):
            if contributor != NOBODY:
                self._known_to[contributor].append(position)
        matrix = system.relations[:, self._nodes]
        rows, row = np.unique(matrix.indices, return_inverse=True)
        self._matrix = sparse.csc_array((matrix.data, row, matrix.indptr), (len(rows), len(self._nodes)))
        self._highs = _solver(self._matrix)
        self._highs.setOptionValue("time_limit", deadline.left())
        basic_columns = np.outer(self._is_basic[self._nodes], [False, True]).ravel()
        self._start = _start(basic_columns, ~np.isin(rows, list(basis))) if basis else None

    def waive_price(self, node: int) -> None:
        """From now on the node is hidden, and moving it costs readers nothing more."""
        self._price[node] = 0
        if self._scale:
            self._set_costs(np.array([node]))

    def set_room(self, node: int, room: Floats) -> None:
        """Change how far a node can move down and up."""
        self._room[:, node] = room
        if (position := self._position[node]) >= 0:
            self._limits[:, _pair(position)] = self._limits_of(np.array([node]))
            self._set_bounds(np.array(_pair(position), np.int32))

    def find(self, need: Need, attackers: Collection[int]) -> Deviation | None:
        """A cheap deviation that meets the need and that no attacker can rule out, if there is one."""
        node, direction = need
        level = float(self._system.protection[direction, node])
        position = self._position[node]
        known = [own for attacker in attackers for own in self._known_to.get(attacker, [])]
        if self._room[direction, node] < level or position in known:
            return None
        shift = level if direction == UP else -level
        entries = slice(*self._matrix.indptr[position : position + 2])
        rows = self._matrix.indices[entries].tolist()
        if not rows:
            return {node: shift}
        self._rescale(level)
        fixed = np.array([column for each in sorted([position, *known]) for column in _pair(each)], np.int32)
        self._highs.changeColsBounds(len(fixed), fixed, np.zeros(len(fixed)), np.zeros(len(fixed)))
        self._balance(rows, -shift / self._scale * self._matrix.data[entries])
        deviation = self._solve()
        self._balance(rows, np.zeros(len(rows)))
        self._set_bounds(fixed)
        return None if deviation is None else {**deviation, node: shift}

    def _solve(self) -> Deviation | None:
        self._highs.clearSolver()
        if self._start is not None:
            self._highs.setBasis(self._start)
        self._highs.run()
        self.iterations += int(self._highs.getInfoValue("simplex_iteration_count")[1])
        if (status := self._highs.getModelStatus()) not in _ANSWERS:
            self._highs.clearSolver()
            self._highs.run()
            status = self._highs.getModelStatus()
        self._deadline.left()
        # The audit takes "no deviation" as a fact, so a solver that gave up must not pass for one.
        if status not in _ANSWERS:
            raise AuditError(f"The solver of disclosure control stopped ({status.name}).")
        if status != highspy.HighsModelStatus.kOptimal:
            return None
        solution = np.fromiter(self._highs.getSolution().col_value, float, 2 * len(self._nodes))
        net = solution[UP::2] - solution[DOWN::2]
        moved = np.flatnonzero(np.abs(net) > 1e-8)
        nodes = self._nodes[moved]
        room = self._room[:, nodes]
        moves = np.minimum(np.maximum(net[moved] * self._scale, -room[DOWN]), room[UP])
        return {node: move for node, move in zip(nodes.tolist(), moves.tolist(), strict=True) if move}

    def _rescale(self, level: float) -> None:
        """Levels span ten orders of magnitude, while the solver's tolerances are absolute."""
        if not self._scale / 3 <= level <= 3 * self._scale:
            self._scale = level
            self._set_bounds(np.arange(2 * len(self._nodes), dtype=np.int32))
            self._set_costs(self._nodes)

    def _set_costs(self, nodes: Ints) -> None:
        """A node too small to carry the whole deviation costs more a unit, so that few nodes are used."""
        system = self._system
        room = system.room[:, nodes]
        carried = np.where(room.all(axis=0), room.min(axis=0), room.max(axis=0)) / self._scale
        beyond_slack = 1 - np.minimum(system.slack[nodes] / self._scale, 1)
        # Unequal efforts spare the simplex method long runs of ties.
        jitter = 1 + nodes * 0.618034 % 1
        effort = np.where(system.sole[nodes] == NOBODY, _EFFORT, _EFFORT_IF_KNOWN) * jitter
        cost = (effort + self._price[nodes] * beyond_slack) / np.clip(carried, 1e-3, 1)
        # Rounding keeps the choice between equally good cells the same when the currency is rescaled.
        cost = np.where(self._is_basic[nodes], 0, cost).astype(np.float32).astype(float)
        columns = np.array(_pair(self._position[nodes]), np.int32).T.ravel()
        self._highs.changeColsCost(len(columns), columns, np.repeat(cost, 2))

    def _limits_of(self, nodes: Ints) -> Floats:
        """The lower and the upper bound of each of the nodes' columns, before scaling."""
        lower = np.zeros((len(nodes), 2))
        upper = self._room[:, nodes].T.copy()
        basic = self._is_basic[nodes]
        lower[basic, UP] = -upper[basic, DOWN]
        upper[basic, DOWN] = 0
        return np.array([lower.ravel(), upper.ravel()])

    def _set_bounds(self, columns: NDArray[np.int32]) -> None:
        lower, upper = self._limits[:, columns] / (self._scale or 1.0)
        self._highs.changeColsBounds(len(columns), columns, lower, upper)

    def _balance(self, rows: list[int], sums: Floats) -> None:
        for row, value in zip(rows, sums.tolist(), strict=True):
            self._highs.changeRowBounds(row, value, value)


def _pair(position: Any) -> list[Any]:
    """The columns of the node, or nodes, at a position among those that take part."""
    return [2 * position + DOWN, 2 * position + UP]


def _solver(relations: sparse.csc_array) -> highspy.Highs:
    """Each node gets a column for moving down, and then one for moving up."""
    matrix = relations[:, np.arange(relations.shape[1]).repeat(2)]
    signs = np.tile([-1.0, 1.0], relations.shape[1]).repeat(np.diff(matrix.indptr))
    by_row = np.zeros(matrix.shape[0])
    by_column = np.zeros(matrix.shape[1])
    highs = highspy.Highs()
    for name, value in _OPTIONS.items():
        highs.setOptionValue(name, value)
    highs.addRows(len(by_row), by_row, by_row, 0, [], [], [])
    entries = matrix.nnz, matrix.indptr[:-1], matrix.indices, matrix.data * signs
    highs.addCols(len(by_column), by_column, by_column, by_column, *entries)
    return highs


def _start(basic_columns: Bools, basic_rows: Bools) -> highspy.HighsBasis:
    status = [highspy.HighsBasisStatus.kLower, highspy.HighsBasisStatus.kBasic]
    start = highspy.HighsBasis()
    start.col_status = [status[basic] for basic in basic_columns.tolist()]
    start.row_status = [status[basic] for basic in basic_rows.tolist()]
    start.valid = True
    start.alien = False
    return start
