"""The table of estimates, cut into what the reader chooses from: a target, an indicator and a breakdown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.numerics.arrays import Floats
from smallwood.page import Block, Switch, Widget
from smallwood.survey.domains import OVERALL

KEYS = ("target", "indicator", "breakdown")
MEASURES = ("estimate", "rmse", "lower", "upper")


@dataclass(frozen=True)
class View:
    """Each estimator's figures for the domains of one breakdown, all in the order of `domains`."""

    target: str
    indicator: str
    breakdown: str
    domains: pd.DataFrame
    """The breakdown's variables, and `n_population`."""
    figures: dict[str, dict[str, Any]]
    """By estimator, the leading one first: an array for each of `MEASURES`, `cv`, `n_sample` and `flags`."""
    direct: str | None
    """The estimator that the others are measured against."""
    totals: "View | None" = None
    """For means: the same domains' totals."""

    @property
    def key(self) -> tuple[str, str, str]:
        """The view's values of `KEYS`."""
        return self.target, self.indicator, self.breakdown

    @property
    def lead(self) -> str:
        """The estimator that the report leads with."""
        return next(iter(self.figures))

    def first_row(self, estimator: str) -> dict[str, Any]:
        """An estimator's figures for the first domain, which in the whole population is the only one."""
        figures = {name: values[0] for name, values in self.figures[estimator].items()}
        return {"target": self.target, "indicator": self.indicator, "estimator": estimator, **figures}

    def long(self, compute: Callable[[dict[str, Any]], Floats], without: str | None = None) -> pd.DataFrame:
        """`estimator` and `value`, computed from each estimator's figures."""
        names = [name for name in self.figures if name != without]
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.ravel([compute(self.figures[name]) for name in names])
        return pd.DataFrame({"estimator": np.repeat(names, len(self.domains)), "value": values})

    def widget(self, name: str, **frames: pd.DataFrame) -> Widget:
        """One of the widgets of scripts/, which all read the same stored figures."""
        source = self.totals if self.totals and self._follows_from_totals else self
        options = {"estimators": list(self.figures), "direct": self.direct, "perUnit": source is not self}
        return Widget(name, {"domains": self.domains, "figures": source._wide, **frames}, options)

    @cached_property
    def _wide(self) -> pd.DataFrame:
        columns = {
            f"{measure}:{name}": figures[measure]
            for measure in [*MEASURES, "flags"]
            for name, figures in self.figures.items()
        }
        return pd.DataFrame({"n_sample": self.figures[self.lead]["n_sample"], **columns})

    @cached_property
    def _follows_from_totals(self) -> bool:
        """Means that are totals over counts need not be stored, which halves a large report."""
        assert self.totals
        counts = self.domains["n_population"].to_numpy()
        return self.figures.keys() == self.totals.figures.keys() and all(
            np.array_equal(own["flags"], totals["flags"])
            and all(np.allclose(own[m] * counts, totals[m], 1e-11, 0, equal_nan=True) for m in MEASURES)
            for own, totals in zip(self.figures.values(), self.totals.figures.values(), strict=True)
        )


def estimator_order(config: Config) -> list[str]:
    """The estimator that the report leads with, then the others as configured."""
    names = [entry.name for entry in config.estimators]
    lead = "final" if "final" in names else names[-1]
    return [lead, *(name for name in names if name != lead)]


def cut(estimates: pd.DataFrame, config: Config) -> list[View]:
    """All views: targets and indicators as configured, and the whole population after the breakdowns."""
    cell = estimates.groupby(["breakdown", *config.breakdown_variables()], dropna=False, sort=False).ngroup()
    cells = estimates[~cell.duplicated().to_numpy()]
    names = sorted(cells["breakdown"].unique(), key=lambda name: name == OVERALL)
    breakdowns = {name: config.variables_of(name) for name in names}
    domains = {
        name: cells.loc[cells["breakdown"] == name, [*variables, "n_population"]].reset_index(drop=True)
        for name, variables in breakdowns.items()
    }
    columns = {
        name: estimates[name].to_numpy(float, na_value=np.nan) for name in [*MEASURES, "cv", "n_sample"]
    }
    columns["flags"] = np.array([", ".join(flags) for flags in estimates["flags"]], dtype=object)
    groups = estimates.groupby([*KEYS, "estimator"], sort=False).indices

    def figures_of(*key: str) -> dict[str, Any]:
        rows = groups[key][np.argsort(cell.to_numpy()[groups[key]])]
        return {name: values[rows] for name, values in columns.items()}

    views: dict[tuple[str, str, str], View] = {}
    order = estimator_order(config)
    directs = [entry.name for entry in config.estimators if entry.method == "direct"]
    direct = "direct" if "direct" in directs else next(iter(directs), None)
    for target, settings in config.targets.items():
        for indicator in (indicator.name for indicator in settings.indicators):
            for name in breakdowns:
                key = target, indicator, name
                figures = {estimator: figures_of(*key, estimator) for estimator in order}
                totals = views.get((target, "total", name)) if indicator == "mean" else None
                views[key] = View(*key, domains[name], figures, direct, totals)
    return list(views.values())


def switched(
    views: Iterable[View], build: Callable[[View], Sequence[Block]], keys: Sequence[str] = KEYS
) -> Switch:
    """What `build` makes of each view, behind a switch for each key."""
    grouped: dict[str, list[View]] = {}
    for view in views:
        grouped.setdefault(getattr(view, keys[0]), []).append(view)
    options = {
        option: [switched(members, build, keys[1:])] if keys[1:] else build(members[0])
        for option, members in grouped.items()
    }
    return Switch(keys[0], options)


def overall(views: Iterable[View]) -> list[View]:
    """The views of the whole population."""
    return [view for view in views if view.breakdown == OVERALL]


def first_indicator(views: Iterable[View]) -> list[View]:
    """The views of each target's first indicator, so that a domain's total and mean count as one."""
    first: dict[str, str] = {}
    return [view for view in views if first.setdefault(view.target, view.indicator) == view.indicator]


def joined(labels: pd.DataFrame) -> np.ndarray:
    """Each row's labels as one text."""
    return np.array([" / ".join(row) or "all" for row in labels.to_numpy().tolist()], dtype=object)
