"""Residual plots. They need only the observed and predicted values, so every estimator gets them."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from smallwood.arrays import Floats, Ints
from smallwood.report.page import Block, Boxes, Column, Dots, Lines, Scatter
from smallwood.report.page.formats import count, rounded
from smallwood.report.statistics import median, ratio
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
    balance = ratio(
        np.bincount(band, weight * (y - predicted)), np.bincount(band, weight * np.abs(predicted))
    )
    return [
        _observed_against_predicted(y, predicted),
        Dots(
            "Weighted residuals by size of prediction",
            pd.DataFrame({"band": labels, "balance": balance}),
            x=Column("balance", "Sum of residuals over sum of predictions", "percent"),
            y=BAND,
            reference=0,
            note="Right of the line the model predicts too little. The last bands carry most of a total.",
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


def standardised(residual: Floats, band: Ints) -> Floats:
    """Over 1.4826 times the band's median absolute residual, which is the standard deviation if normal."""
    scale = np.array([1.4826 * median(np.abs(residual[band == own])) for own in range(band.max() + 1)])
    return ratio(residual, scale[band])


def _observed_against_predicted(y: Floats, predicted: Floats) -> Scatter:
    note, shown = "", np.arange(len(y))
    if len(y) > MAX_POINTS + EXTREMES:
        even = np.linspace(0, len(y) - 1, MAX_POINTS).astype(int)
        shown = np.union1d(even, np.argsort(np.abs(y - predicted), kind="stable")[-EXTREMES:])
        note = f"An even selection of {count(MAX_POINTS)} of {count(len(y))} respondents, and the {EXTREMES} largest residuals."
    return Scatter(
        "Observed against predicted",
        pd.DataFrame({"predicted": predicted[shown], "observed": y[shown]}),
        x=Column("predicted", log=True),
        y=Column("observed", log=True),
        reference="diagonal",
        note=note,
    )


def _normal_plot(standard: Floats) -> Lines:
    ordered = np.sort(standard[np.isfinite(standard)])
    normal = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    # Even steps along the normal axis keep the tails, where points are few and matter most.
    shown = np.unique(np.searchsorted(normal, np.linspace(-5, 5, 101)).clip(max=len(normal) - 1))[
        : len(normal)
    ]
    curves = {"residuals": ordered[shown], "normal": normal[shown]}
    frame = pd.DataFrame(
        {
            "curve": np.repeat(list(curves), len(shown)),
            "normal_quantile": np.tile(normal[shown], 2),
            "residual": np.concatenate(list(curves.values())),
        }
    )
    note = "Business data have far heavier tails than the normal curve."
    y = Column("residual", "Standardised residual", log=True)
    return Lines("Residuals against the normal distribution", frame, "normal_quantile", y, "curve", note=note)
