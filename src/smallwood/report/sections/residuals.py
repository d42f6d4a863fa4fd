"""Plots and tests of residuals. They need only the predictions, so every estimator gets them."""

import numpy as np
import pandas as pd
from scipy.special import ndtr
from statsmodels.nonparametric.smoothers_lowess import lowess
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import jarque_bera

from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import quotient
from smallwood.numerics.robust import robust_sd
from smallwood.page import Block, Column, Dots, Lines, Row, Scatter
from smallwood.page.formats import count, number, rounded
from smallwood.report.statistics import Z_95
from smallwood.survey.data import TargetData

MAX_POINTS = 1000
EXTREMES = 100
BANDS = 10
SMALLEST_BAND = 10
"""With fewer respondents a robust scale, a smooth and a test all say too little."""
STANDARDISED = Column("residual", "Standardised residual")


def blocks(data: TargetData, prediction: Floats) -> list[Block]:
    """The charts of the active respondents' residuals, if there are any."""
    sample = data.sample
    units = pd.DataFrame(
        {"observed": sample.y, "predicted": prediction[sample.rows], "weight": sample.weight}
    )
    units = units[sample.active & np.isfinite(units["predicted"])].sort_values("predicted", kind="stable")
    if units.empty:
        return []
    predicted = units["predicted"].to_numpy()
    residual = units["observed"].to_numpy() - predicted
    band, starts = _bands(predicted)
    charts = [_observed_against_predicted(units), _balance(units, band, starts)]
    standard = standardised(residual, band)
    known = np.isfinite(standard)
    if known.sum() >= SMALLEST_BAND and np.ptp(standard[known]) > 0:
        charts += [_smooth(standard[known], predicted[known], residual[known]), _normal_plot(standard[known])]
    return [Row(charts)]


def _bands(predicted: Floats) -> tuple[Ints, Floats]:
    """About equally large bands of the ascending predictions, with ties kept together, and their starts."""
    wanted = np.clip(len(predicted) // SMALLEST_BAND, 1, BANDS)
    starts = np.unique(predicted[np.arange(wanted) * len(predicted) // wanted])
    return np.searchsorted(starts, predicted, side="right") - 1, starts


def standardised(residual: Floats, band: Ints) -> Floats:
    """Each residual over the robust standard deviation of its band."""
    scale = np.array([robust_sd(residual[band == own]) for own in range(band.max() + 1)])
    return quotient(residual, scale[band])


def _observed_against_predicted(units: pd.DataFrame) -> Block:
    note = ""
    if len(units) > MAX_POINTS + EXTREMES:
        note = (
            f"{count(MAX_POINTS)} of {count(len(units))} respondents, and the {EXTREMES} largest residuals."
        )
        even = units.index[np.linspace(0, len(units) - 1, MAX_POINTS).astype(int)]
        units = units.loc[even.union((units["observed"] - units["predicted"]).abs().nlargest(EXTREMES).index)]
    axes = [Column(name, log=True) for name in ["predicted", "observed"]]
    return Scatter("Observed against predicted", units, axes[0], axes[1], reference="diagonal", note=note)


def _balance(units: pd.DataFrame, band: Ints, starts: Floats) -> Block:
    """Each band's sum of w (y - prediction) over its sum of w |prediction|. Units count as independent."""
    residual = units["weight"] * (units["observed"] - units["predicted"])
    size = np.bincount(band, units["weight"] * units["predicted"].abs())
    bias = quotient(np.bincount(band, residual), size)
    margin = Z_95 * quotient(np.sqrt(np.bincount(band, residual**2)), size)
    labels = [f"{position}: from {rounded(start)}" for position, start in enumerate(starts, start=1)]
    frame = pd.DataFrame({"prediction": labels, "bias": bias, "lower": bias - margin, "upper": bias + margin})
    axis = Column("bias", "Sum of residuals over sum of predictions", "percent")
    note = "With rough 95% intervals. Right of the line, the model predicts too little."
    title = "Weighted residuals by size of prediction"
    return Dots(title, frame, axis, "prediction", reference=0, bounds=("lower", "upper"), note=note)


def _smooth(standard: Floats, predicted: Floats, residual: Floats) -> Block:
    """Smoothed and tested over the ranks of the predictions, so that a few large units don't decide."""
    rank = np.linspace(0, 1, len(standard))
    curve = lowess(standard, rank, frac=0.4, delta=0.05, is_sorted=True, return_sorted=False)
    frame = pd.DataFrame({"prediction": predicted, "residual": curve}).iloc[:: 1 + len(rank) // 100]
    p_value = het_breuschpagan(residual, np.column_stack([np.ones(len(rank)), rank]))[1]
    note = (
        "A robust lowess, which is level if the model suits units of all sizes. Residuals are divided by the"
        f" robust standard deviation at their size. Breusch-Pagan test of a constant variance: {_p(p_value)}."
    )
    x = Column("prediction", log=True)
    y = Column("residual", STANDARDISED.label, span=(-1, 1))
    return Lines("The typical residual by size of prediction", frame, x, y, reference=0, note=note)


def _normal_plot(standard: Floats) -> Block:
    normal = np.linspace(-2.5, 2.5, 41)
    frame = pd.DataFrame({"normal_quantile": normal, "residual": np.quantile(standard, ndtr(normal))})
    _, p_value, skewness, kurtosis = jarque_bera(standard)
    note = (
        f"The middle 99% of the residuals. Their skewness is {number(skewness)} and their kurtosis"
        f" {number(kurtosis)}, where the normal has 0 and 3. Jarque-Bera test of normality: {_p(p_value)}."
    )
    title = "Residuals against the normal distribution"
    return Lines(title, frame, "normal_quantile", STANDARDISED, reference="diagonal", note=note)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
