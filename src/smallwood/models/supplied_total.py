"""Whether a supplied overall total can be that of the sample's population."""

import numpy as np

from smallwood.errors import InputError
from smallwood.numerics.arrays import Floats
from smallwood.survey.data import TargetData

BEYOND_CHANCE = 4
"""In standard errors. Those of a skewed target are too small just when its estimate is too low."""


def check_supplied_total(data: TargetData, prediction: Floats, total: float, tolerance: float) -> None:
    """Stop on a total in another unit, or of another population or period.

    The sample's total is the sum of the predictions and of the conditional biases B = (w - 1)(y - m), and its
    variance about sum B^2.
    """
    observed = data.sample.y
    if (observed >= 0).all() and total < observed.sum() + data.unique_excess:
        raise InputError(
            f"final: the supplied total of {data.name} is less than its respondents' sum. "
            "Correct it under `totals`."
        )
    values = data.completed(prediction)
    biases = data.sample.conditional_biases(prediction)
    estimate = values.sum() + biases.sum()
    error = np.sqrt(biases @ biases)
    if abs(total - estimate) > tolerance * np.abs(values).sum() + BEYOND_CHANCE * error:
        raise InputError(
            f"final: the supplied total of {data.name} is {total:,.0f}, and the sample gives {estimate:,.0f} "
            f"with a standard error of {error:,.0f}. Check its unit, its period and the population that it "
            "covers. If it is right, raise `total_tolerance` beside `totals`."
        )
