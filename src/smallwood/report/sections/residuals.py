"""Residual plots. They need only the observed and predicted values, so every estimator gets them."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from smallwood.numerics.arrays import Floats, Ints
from smallwood.page import Block, Boxes, Column, Dots, Lines, Scatter
from smallwood.page.formats import count, rounded
from smallwood.report.statistics import Z_95, median, ratio
from smallwood.survey.data import TargetData

MAX_POINTS = 1000
EXTREMES = 100
BANDS = 10
SMALLEST_BAND = 10
BAND = Column("band", "Prediction")


def charts(data: TargetData, prediction: Floats) -> list[Block]:
    sample = data.sample
    predicted = prediction[sample.rows]
    order = np.argsort(predicted, kind="stable")
    order = order[(sample.active & np.isfinite(predicted))[order]]
    if not len(order):
        return []
    y, predicted, weight = sample.y[order], predicted[order], sample.weight[order]
    band, labels = _bands(predicted)
    standard = standardised(y - predicted, band)
    return [
        _observed_against_predicted(y, predicted),
        Dots(
            "Weighted residuals by size of prediction",
            balance(weight * (y - predicted), weight * predicted, band).assign(band=labels),
            x=Column("balance", "Sum of residuals over sum of predictions", "percent"),
            y=BAND,
            reference=0,
            bounds=("lower", "upper"),
            note="With rough 95% intervals. Right of the line, the model predicts too little.",
        ),
        Boxes(
            "Residuals by size of prediction",
            pd.DataFrame({"band": labels[band], "residual": standard}),
            x=Column("residual", "Standardised residual"),
            y=BAND,
            reference=0,
            note="Each residual is divided by its band's robust standard deviation. Whiskers hold 90%.",
        ),
        _normal_plot(standard),
    ]


def _bands(predicted: Floats) -> tuple[Ints, np.ndarray]:
    """About equally large bands of the ascending predictions, with ties kept together."""
    wanted = np.clip(len(predicted) // SMALLEST_BAND, 1, BANDS)
    starts = np.unique(predicted[np.arange(wanted) * len(predicted) // wanted])
    labels = [f"{position}: from {rounded(start)}" for position, start in enumerate(starts, start=1)]
    return np.searchsorted(starts, predicted, side="right") - 1, np.array(labels, dtype=object)


def balance(residual: Floats, predicted: Floats, band: Ints) -> pd.DataFrame:
    """Each band's relative bias, from weighted residuals and predictions. Units are taken as independent."""
    size = np.bincount(band, np.abs(predicted))
    bias = ratio(np.bincount(band, residual), size)
    margin = Z_95 * ratio(np.sqrt(np.bincount(band, residual**2)), size)
    return pd.DataFrame({"balance": bias, "lower": bias - margin, "upper": bias + margin})


def standardised(residual: Floats, band: Ints) -> Floats:
    """Over 1.4826 times the band's median absolute residual, which is the standard deviation if normal."""
    scale = np.array([1.4826 * median(np.abs(residual[band == own])) for own in range(band.max() + 1)])
    return ratio(residual, scale[band])


def _observed_against_predicted(y: Floats, predicted: Floats) -> Scatter:
    note, shown = "", np.arange(len(y))
    if len(y) > MAX_POINTS + EXTREMES:
        even = np.linspace(0, len(y) - 1, MAX_POINTS).astype(int)
        shown = np.union1d(even, np.argsort(np.abs(y - predicted), kind="stable")[-EXTREMES:])
        note = f"{count(MAX_POINTS)} of {count(len(y))} respondents, and the {EXTREMES} largest residuals."
    return Scatter(
        "Observed against predicted",
        pd.DataFrame({"predicted": predicted[shown], "observed": y[shown]}),
        x=Column("predicted", log=True),
        y=Column("observed", log=True),
        reference="diagonal",
        note=note,
    )


def _normal_plot(standard: Floats) -> Lines:
    finite, normal = standard[np.isfinite(standard)], np.linspace(-2.5, 2.5, 41)
    quantiles = np.quantile(finite, ndtr(normal)) if len(finite) else np.full(len(normal), np.nan)
    frame = pd.DataFrame(
        {
            "curve": np.repeat(["residuals", "normal"], len(normal)),
            "normal_quantile": np.tile(normal, 2),
            "residual": np.concatenate([quantiles, normal]),
        }
    )
    y = Column("residual", "Standardised residual")
    note = "The middle 99% of the residuals. Business data usually have heavier tails than the normal."
    return Lines("Residuals against the normal distribution", frame, "normal_quantile", y, "curve", note=note)
