"""The degrees of freedom of each cell's variance."""

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.domains import Domains
from smallwood.survey.selection import Selection


def satterthwaite(
    selection: Selection, informative: Ints, weighted: Floats, leverage: Floats, domains: Domains
) -> Floats:
    """(sum v)^2 / sum (v^2 / f) over the strata, or 0 for a cell without an `informative` unit.

    v is a stratum's part of the variance of the sum of these units' `weighted` values. f is the number of
    its sampling units in the cell, less one and less their leverage, but at least 1.
    """
    unit = selection.independent_unit[informative]
    stratum = selection.independent_stratum[informative]
    n_strata = stratum.max(initial=0) + 1
    n_in_stratum = np.bincount(stratum[np.unique(unit, return_index=True)[1]], minlength=n_strata)
    cells = domains.cells(selection.rows[informative])

    # A piece is what one sampling unit has in one cell.
    span = unit.max(initial=0) + 1
    pieces, first, piece = np.unique(cells * span + unit, return_index=True, return_inverse=True)
    member = first % max(len(informative), 1)
    totals = np.bincount(piece.ravel(), np.broadcast_to(weighted, cells.shape).ravel())

    # A part is what one stratum has in one cell.
    part, parts = pd.factorize(pieces // span * n_strata + stratum[member])
    n = n_in_stratum[parts % n_strata]
    squares = np.bincount(part, totals**2)
    if selection.fixed_size:
        squares = squares - (n > 1) * np.bincount(part, totals) ** 2 / n
    variance = np.maximum(squares, 0) * n / np.maximum(n - 1, 1)
    freedom = np.maximum(np.bincount(part, 1 - leverage[informative][member]) - 1, 1)

    def by_cell(of_parts: Floats) -> Floats:
        return np.bincount(parts // n_strata, of_parts, len(domains)).astype(float)

    combined = divide(by_cell(variance) ** 2, by_cell(variance**2 / freedom))
    return np.where(combined > 0, combined, by_cell(freedom))
