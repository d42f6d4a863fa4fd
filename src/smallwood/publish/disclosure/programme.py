"""The linear programme that looks for a deviation, kept warm in HiGHS from one question to the next."""

import highspy
import numpy as np
from scipy import sparse

from smallwood.arrays import Floats, Ints
from smallwood.publish.disclosure.circuits import Deviation
from smallwood.publish.disclosure.rules import NOBODY
from smallwood.publish.disclosure.system import DOWN, UP, Need, System

_Status = highspy.HighsModelStatus
_ANSWERS = (_Status.kOptimal, _Status.kInfeasible, _Status.kUnboundedOrInfeasible)


def effort(system: System) -> Floats:
    """The cost of moving a hidden node: small, and higher for one whose contributor would notice."""
    return np.where(system.sole == NOBODY, 0.002, 0.05)


class Programme:
    """Minimise cost @ |d| subject to relations @ d = 0, -down <= d <= up, and one node at its protection level.

    Only nodes with room at the start have columns: one for moving down, one for moving up.
    """

    def __init__(self, system: System, room: Floats) -> None:
        self._system = system
        self._nodes = np.flatnonzero(room.any(axis=0))
        self._position = np.full(len(system), -1)
        self._position[self._nodes] = np.arange(len(self._nodes))
        self._room = room[:, self._nodes].T.ravel()
        self._scale = np.inf
        matrix = system.relations[:, self._nodes]
        self._matrix = sparse.csc_array(matrix[np.unique(matrix.indices)])
        self._highs = _solver(sparse.kron(self._matrix, [[-1.0, 1.0]], format="csc"))
        self.set_cost(self._nodes, effort(system)[self._nodes])

    def set_cost(self, nodes: Ints, cost: Floats) -> None:
        cost = np.repeat(cost[self._position[nodes] >= 0], 2)
        self._highs.changeColsCost(len(cost), self._columns(nodes), cost)

    def set_room(self, node: int, room: Floats) -> None:
        columns = self._columns(np.array([node]))
        self._room[columns] = room[: len(columns)]
        self._bound(columns, self._room[columns])

    def find(self, need: Need, attacker: int) -> Deviation | None:
        """The cheapest deviation that meets the need and that the attacker can't rule out, if there is one."""
        node, direction = need
        level, position = float(self._system.protection[direction, node]), self._position[node]
        if position < 0 or self._room[2 * position + direction] < level:
            return None
        self._rescale(level)
        shift = level if direction == UP else -level
        entries = slice(*self._matrix.indptr[position : position + 2])
        rows = self._matrix.indices[entries].tolist()
        if not rows:
            return {node: shift}
        fixed = self._columns(np.union1d(self._system.known_to(attacker), [node]))
        self._bound(fixed, np.zeros(len(fixed)))
        self._balance(rows, -shift / self._scale * self._matrix.data[entries])
        deviation = self._solve()
        self._balance(rows, np.zeros(len(rows)))
        self._bound(fixed, self._room[fixed])
        return None if deviation is None else {**deviation, node: shift}

    def _solve(self) -> Deviation | None:
        self._highs.run()
        if self._highs.getModelStatus() not in _ANSWERS:
            # A basis that has gone bad over thousands of warm starts.
            self._highs.clearSolver()
            self._highs.run()
        if self._highs.getModelStatus() != _Status.kOptimal:
            return None
        solution = np.fromiter(self._highs.getSolution().col_value, float, len(self._room))
        moved = np.unique(np.flatnonzero(solution > 1e-7) // 2)
        moves = np.clip(solution.reshape(-1, 2)[moved] * self._scale, 0, self._room.reshape(-1, 2)[moved])
        net = moves[:, UP] - moves[:, DOWN]
        return dict(zip(self._nodes[moved[net != 0]].tolist(), net[net != 0].tolist(), strict=True))

    def _rescale(self, level: float) -> None:
        """Levels span ten orders of magnitude, while the solver's tolerances are absolute."""
        if not 1 <= level / self._scale <= 1e4:
            self._scale = level / 100
            self._bound(np.arange(len(self._room), dtype=np.int32), self._room)

    def _columns(self, nodes: Ints) -> Ints:
        position = self._position[nodes]
        return (2 * position[position >= 0, None] + [DOWN, UP]).ravel().astype(np.int32)

    def _bound(self, columns: Ints, room: Floats) -> None:
        upper = room / self._scale if np.isfinite(self._scale) else room
        self._highs.changeColsBounds(len(columns), columns, np.zeros(len(columns)), upper)

    def _balance(self, rows: list[int], sums: Floats) -> None:
        for row, value in zip(rows, sums.tolist(), strict=True):
            self._highs.changeRowBounds(row, value, value)


def _solver(matrix: sparse.csc_array) -> highspy.Highs:
    model = highspy.HighsLp()
    model.num_row_, model.num_col_ = matrix.shape
    model.col_cost_ = model.col_lower_ = model.col_upper_ = np.zeros(matrix.shape[1])
    model.row_lower_ = model.row_upper_ = np.zeros(matrix.shape[0])
    model.a_matrix_.start_, model.a_matrix_.index_ = matrix.indptr, matrix.indices
    model.a_matrix_.value_ = matrix.data
    highs = highspy.Highs()
    options = {
        "output_flag": False,
        "threads": 1,
        "presolve": "off",
        "solver": "simplex",
        "simplex_scale_strategy": 0,
        "simplex_dual_edge_weight_strategy": 1,
    }
    for name, value in options.items():
        highs.setOptionValue(name, value)
    highs.passModel(model)
    return highs
