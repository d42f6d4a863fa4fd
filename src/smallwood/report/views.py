"""The table of estimates, cut into what the reader chooses from: a target, an indicator and a breakdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.period import CHANGES
from smallwood.estimators.base import LEVEL_COLUMNS
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import quotient
from smallwood.page import Block, Switch, Widget
from smallwood.page.columns import Format
from smallwood.page.formats import labelled
from smallwood.survey.domains import OVERALL

KEYS = ("target", "indicator", "breakdown")
PUBLICATION = ["status", "grade", "rmse", "cv", "rule", "contributors", "lower", "upper"]


@dataclass(frozen=True)
class Cells:
    """The domains of one breakdown, which all its views share."""

    domains: pd.DataFrame
    """The breakdown's variables, and `n_population`."""
    names: pd.DataFrame
    """The variables under their titles, with each code followed by its label."""

    @cached_property
    def stored(self) -> pd.DataFrame:
        """As scripts/view.js reads them."""
        columns = {"n_population": self.domains["n_population"]}
        for place in range(self.names.shape[1]):
            columns[f"code {place}"] = self.domains.iloc[:, place]
            columns[f"name {place}"] = self.names.iloc[:, place]
        return pd.DataFrame(columns)


@dataclass(frozen=True)
class View:
    """Each estimator's figures for the domains of one breakdown, all in the order of `domains`."""

    target: str
    indicator: str
    breakdown: str
    titles: dict[str, str]
    """What readers call each of `KEYS`."""
    cells: Cells
    figures: dict[str, dict[str, Any]]
    """By estimator, the leading one first: arrays of the `LEVEL_COLUMNS`, `cv`, `n_sample` and `flags`."""
    published: pd.DataFrame
    """The leading estimator's `status` and `grade`, its published `rmse` and `cv` where they were raised, and
    for a hidden cell the `rule`, the `contributors`, and the `lower` and `upper` bound that can be proved."""
    direct: str | None
    """The estimator that the others are measured against."""
    totals: "View | None" = None
    """For means: the same domains' totals."""

    @property
    def domains(self) -> pd.DataFrame:
        """The breakdown's variables, and `n_population`."""
        return self.cells.domains

    @property
    def codes(self) -> pd.DataFrame:
        """The breakdown's variables."""
        return self.domains.drop(columns="n_population")

    @property
    def names(self) -> pd.DataFrame:
        """`codes` as readers see them."""
        return self.cells.names

    @property
    def is_change(self) -> bool:
        """Whether the figures are changes since an earlier period, as fractions."""
        return self.indicator in CHANGES

    @property
    def format(self) -> Format:
        """How the estimates and their errors are shown."""
        return "percent" if self.is_change else "number"

    @property
    def leading(self) -> dict[str, Any]:
        """The leading estimator's figures."""
        return self.figures[self.lead]

    def difference(self, values: Floats, base: Floats) -> Floats:
        """(values - base) / |base|. Changes are fractions already, so they are only subtracted."""
        return values - base if self.is_change else quotient(values - base, np.abs(base))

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
        return {**self.titles, "estimator": estimator, **figures}

    def long(self, compute: Callable[[dict[str, Any]], Floats], without: str | None = None) -> pd.DataFrame:
        """`estimator` and `value`, computed from each estimator's figures."""
        names = [name for name in self.figures if name != without]
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.ravel([compute(self.figures[name]) for name in names])
        return pd.DataFrame({"estimator": np.repeat(names, len(self.domains)), "value": values})

    def widget(self, name: str, frames: Mapping[str, pd.DataFrame] | None = None, **options: Any) -> Widget:
        """One of the widgets of scripts/, which all read the same stored figures."""
        source = self.totals if self.totals and self._follows_from_totals else self
        options |= {"estimators": list(self.figures), "direct": self.direct, "perUnit": source is not self}
        options |= {"format": self.format, "isChange": self.is_change, "variables": list(self.names)}
        stored = {"domains": self.cells.stored, "figures": source._wide, "published": self._publication}
        return Widget(name, {**stored, **(frames or {})}, options)

    @cached_property
    def _publication(self) -> pd.DataFrame:
        return self.published[PUBLICATION[:4]]

    @cached_property
    def _wide(self) -> pd.DataFrame:
        columns = {
            f"{measure}:{name}": figures[measure]
            for measure in [*LEVEL_COLUMNS, "flags"]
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
            and all(np.allclose(own[m] * counts, totals[m], 1e-11, 0, equal_nan=True) for m in LEVEL_COLUMNS)
            for own, totals in zip(self.figures.values(), self.totals.figures.values(), strict=True)
        )


def estimator_order(config: Config) -> list[str]:
    """The estimator that the report leads with, then the others as configured."""
    names = [entry.name for entry in config.estimators]
    lead = "final" if "final" in names else names[-1]
    return [lead, *(name for name in names if name != lead)]


def cut(
    estimates: pd.DataFrame,
    config: Config,
    labels: Mapping[str, Mapping[str, str]] | None = None,
    published: pd.DataFrame | None = None,
) -> list[View]:
    """All views: targets and indicators as configured, and the whole population after the breakdowns.

    `labels` are by variable and code, and `published` is `Disclosure.figures`.
    """
    variables = config.breakdown_variables()
    cell = estimates.groupby(["breakdown", *variables], dropna=False, sort=False).ngroup().to_numpy()
    cells = _cells(estimates[~pd.Series(cell).duplicated().to_numpy()], config, labels or {})
    columns = {
        name: estimates[name].to_numpy(float, na_value=np.nan) for name in [*LEVEL_COLUMNS, "cv", "n_sample"]
    }
    columns["flags"] = np.array([", ".join(flags) for flags in estimates["flags"]], dtype=object)
    groups = estimates.groupby([*KEYS, "estimator"], sort=False).indices
    groups = {key: rows[np.argsort(cell[rows])] for key, rows in groups.items()}
    order = estimator_order(config)
    publication = _publication(estimates[estimates["estimator"].to_numpy() == order[0]], published, config)
    publication.index = np.flatnonzero(estimates["estimator"] == order[0])
    directs = [entry.name for entry in config.estimators if entry.method == "direct"]
    views: dict[tuple[str, str, str], View] = {}
    for target, settings in config.targets.items():
        indicators = dict.fromkeys([*(indicator.name for indicator in settings.indicators), *CHANGES])
        for key in product([target], indicators, cells):
            if (*key, order[0]) not in groups:
                continue
            rows = {name: groups[*key, name] for name in order if (*key, name) in groups}
            figures = {name: {m: values[rows[name]] for m, values in columns.items()} for name in rows}
            titles = dict(zip(KEYS, [config.title_of(target), key[1], config.title_of(key[2])], strict=True))
            own = publication.loc[rows[order[0]]].reset_index(drop=True)
            direct = next((name for name in ["direct", *directs] if name in directs and name in rows), None)
            totals = views.get((target, "total", key[2])) if key[1] == "mean" else None
            views[key] = View(*key, titles, cells[key[2]], figures, own, direct, totals)
    return list(views.values())


def _cells(rows: pd.DataFrame, config: Config, labels: Mapping[str, Mapping[str, str]]) -> dict[str, Cells]:
    """By breakdown, from a row for each cell."""
    cells = {}
    for name in sorted(rows["breakdown"].unique(), key=lambda name: name == OVERALL):
        variables = config.variables_of(name)
        domains = rows.loc[rows["breakdown"] == name, [*variables, "n_population"]].reset_index(drop=True)
        cells[name] = Cells(domains, labelled(domains[variables], labels).rename(columns=config.title_of))
    return cells


def _publication(rows: pd.DataFrame, published: pd.DataFrame | None, config: Config) -> pd.DataFrame:
    """`View.published` for the leading estimator's rows. If nothing is published, grades follow the CV."""
    if published is None:
        limits = config.publish.reliability
        cv = rows["cv"].to_numpy(float, na_value=np.nan)
        grade = np.select([cv > limits.unreliable, cv > limits.caution, cv >= 0], ["C", "B", "A"], "")
        table = pd.DataFrame({"grade": grade}).reindex(columns=PUBLICATION)
    else:
        variables = config.breakdown_variables()
        keys = rows[[*KEYS, *variables]].astype("str")
        theirs = [*(f"published {key}" for key in KEYS), *variables]
        published = published.astype(dict.fromkeys(theirs, "str"))
        table = keys.merge(published, how="left", left_on=list(keys), right_on=theirs)
        table = table[[f"published {name}" for name in PUBLICATION]].set_axis(PUBLICATION, axis=1)
        table["status"] = table["status"].fillna("not published")
    return table.astype(dict.fromkeys(["status", "grade", "rule"], "str"))


def switched(
    views: Iterable[View],
    build: Callable[[View], Sequence[Block]],
    keys: Sequence[str] = KEYS,
    renamed: Mapping[str, str] | None = None,
) -> Switch:
    """What `build` makes of each view, behind a switch for each key. A `renamed` one moves on its own."""
    grouped: dict[str, list[View]] = {}
    for view in views:
        grouped.setdefault(getattr(view, keys[0]), []).append(view)
    options = {
        option: [switched(members, build, keys[1:], renamed)] if keys[1:] else build(members[0])
        for option, members in grouped.items()
    }
    labels = {option: members[0].titles[keys[0]] for option, members in grouped.items()}
    return Switch((renamed or {}).get(keys[0], keys[0]), options, labels)


def by_target(config: Config, build: Callable[[str], Sequence[Block]]) -> Switch:
    """What `build` makes of each target."""
    labels = {target: config.title_of(target) for target in config.targets}
    return Switch("target", {target: build(target) for target in config.targets}, labels)


def overall(views: Iterable[View]) -> list[View]:
    """The views of the whole population."""
    return [view for view in views if view.breakdown == OVERALL]


def first_indicator(views: Iterable[View]) -> list[View]:
    """The views of each target's first indicator, so that a domain's total and mean count as one."""
    first: dict[str, str] = {}
    return [view for view in views if first.setdefault(view.target, view.indicator) == view.indicator]
