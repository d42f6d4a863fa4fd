"""Coefficients of variation, and the gain over the direct estimates."""

from typing import Any

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import quotient
from smallwood.page import Block, Boxes, Column, Row, Section, Table
from smallwood.report.statistics import median
from smallwood.report.views import View, switched

INTRO = (
    "The CV is the estimated root mean squared error (RMSE) as a share of the estimate, and for a"
    " change as a share of 1 + the change. The gain"
    " is the direct estimate's variance over an estimator's MSE: with a gain of 4, a direct"
    " estimate would need about four times the sample to be as precise."
)
CAVEAT = (
    "These errors are estimates too, so don't rank estimators by them. A model's is only as good as the"
    " model. A design-based one is usually too small in a small, skewed domain, whose sample tends to miss"
    " the outliers."
)


def section(views: list[View], config: Config) -> Section:
    """The CVs against the limits of the reliability grades."""
    limits = config.publish.reliability
    blocks = [switched(views, lambda view: _blocks(view, limits.caution, limits.unreliable))]
    return Section("Precision", blocks, INTRO)


def gain(view: View, figures: dict[str, Any]) -> Floats:
    """(direct RMSE / RMSE)^2. NaN where either error is missing or zero."""
    direct = view.figures[view.direct]["rmse"] if view.direct else np.full(len(view.domains), np.nan)
    return quotient(np.where(direct > 0, direct, np.nan), figures["rmse"]) ** 2


def grades(view: View, caution: float, unreliable: float) -> pd.DataFrame:
    """For each estimator: the median CV, the domains in each band of CV, and the median gain."""
    rows = []
    for name, figures in view.figures.items():
        cv = figures["cv"]
        bands = [cv <= caution, (cv > caution) & (cv <= unreliable), cv > unreliable, np.isnan(cv)]
        rows.append((name, median(cv), *(band.sum() for band in bands), median(gain(view, figures))))
    return pd.DataFrame(rows, columns=["estimator", "cv", "good", "caution", "unreliable", "unknown", "gain"])


def _blocks(view: View, caution: float, unreliable: float) -> list[Block]:
    low = f"{100 * caution:g}%"
    high = f"{100 * unreliable:g}%"
    columns = [
        Column("estimator"),
        Column("cv", "Median CV", "percent"),
        Column("good", f"CV up to {low}"),
        Column("caution", f"{low} to {high}"),
        Column("unreliable", f"Above {high}"),
        Column("unknown", "No CV"),
        *([Column("gain", "Median gain")] if view.direct else []),
    ]
    table = Table("Domains by CV", grades(view, caution, unreliable), columns, CAVEAT)
    if len(view.domains) == 1:
        return [table]
    spread = Boxes(
        "CV over the domains",
        view.long(lambda figures: figures["cv"]),
        x=Column("value", "CV", "percent"),
        y="estimator",
        reference=unreliable,
        note=f"The box holds the middle half of the domains, and the whiskers 90%. The line is at {high}.",
    )
    gains = [view.widget("gainByDomain")] if view.direct not in (None, view.lead) else []
    return [table, Row([spread, view.widget("cvBySample")]), *gains]
