"""The table of a round's units, with their weights and values, for colleagues inside the office."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.estimators import EstimatorEntry
from smallwood.config.messages import listing
from smallwood.errors import InputError
from smallwood.estimators import build
from smallwood.estimators.base import Fit
from smallwood.estimators.design_based import DesignBased
from smallwood.inputs.keys import shown
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.seeds import stream
from smallwood.survey.data import TargetData
from smallwood.survey.domains import PART
from smallwood.survey.linked import Linked
from smallwood.survey.strata import Strata

NOT_SELECTED = "not_selected"
BATCH_CELLS = 10_000_000
"""Units times targets that are held at once, in five columns: 400 MB."""
MAX_REPLICATE_CELLS = 200_000_000
"""Units times replicate weights: 1.6 GB."""


@dataclass(frozen=True)
class Units:
    """The mappings may read from disk at each look-up, so they are used one target at a time."""

    config: Config
    linked: Linked
    data: Mapping[str, TargetData]
    final: Mapping[str, Fit]
    """By target. Empty if the round has no estimator named `final`."""
    estimator: EstimatorEntry | None
    """That estimator."""

    def batches(self) -> Iterator[pd.DataFrame]:
        """The rows of `units.parquet`, one for each frame unit."""
        n_units = len(self.linked.ids)
        described = self._described()
        step = BATCH_CELLS // len(self.data)
        for start in range(0, n_units, step):
            yield self._table(described, np.arange(start, min(start + step, n_units)))

    def with_replicates(self, count: int) -> pd.DataFrame:
        """The weighted units alone, with each target's completed values and bootstrap replicate weights."""
        targets = list(self.data)
        if self.config.survey.replicate_weights:
            raise InputError(
                "The round's errors come from the replicate weights in its survey file. Use those."
            )
        if not self._share_weights():
            raise InputError(
                f"The targets {listing(targets)} differ in their non-response, and so in their weights. "
                "Name one with --target, or set `design.calibration`, which gives all the same weights."
            )
        design = self.data[targets[0]].weighted_units.design
        if count * len(design.rows) > MAX_REPLICATE_CELLS:
            raise InputError(f"Replicates times units may be at most {MAX_REPLICATE_CELLS:,}. Ask for fewer.")
        table = self._table(self._described(), design.rows)
        completed = [(name, _completed(self.data[name])[design.rows]) for name in targets]
        replicates = design.replicate_weights(count, stream(self.config.seed, "replicate_weights"))
        weights = {f"replicate_{number}": weight for number, weight in enumerate(replicates, start=1)}
        return _named_apart([*table.items(), *completed, ("weight", design.weight), *weights.items()])

    def replicate_caveats(self) -> Iterator[str]:
        """What the replicate weights are, and where their errors will depart from the round's."""
        yield "The replicates are bootstrap weights: the variance is that of the replicates' estimates."
        for name, data in self.data.items():
            units = data.weighted_units
            if not units.observed.all():
                yield f"{name}: imputed values count as observed, so the errors of their domains are too low."
        if units.design.selection.lone is not None:
            yield "A stratum's only unit is compared with zero, so the errors of its domains are too high."

    def _described(self) -> pd.DataFrame:
        """The columns that concern no one target."""
        linked = self.linked
        config = self.config
        strata = Strata.of(linked, config.design)
        status = pd.Categorical([NOT_SELECTED, *linked.selected["status"]])
        status_codes = np.full(len(strata.code), status.codes[0])
        status_codes[strata.selected] = status.codes[1:]
        names = pd.Categorical(strata.names)
        variables = {*config.breakdown_variables(), *config.design.cluster}
        codes = [
            (name, column)
            for name, column in linked.codes.items()
            if str(name).partition(PART)[0] in variables
        ]
        own = {
            "stratum": names.take(strata.code),
            "status": pd.Categorical.from_codes(status_codes, status.categories),
            "treatment": _treatments(linked),
            "design_weight": self._of_all(strata.selected, strata.drawn_weight),
            "response_weight": np.nan,
            "calibration_weight": np.nan,
        }
        if self._share_weights():
            design = self.data[next(iter(self.data))].weighted_units.design
            own["response_weight"] = self._of_all(
                design.rows, design.of_weighted(design.response_weight, 1.0)
            )
            own["calibration_weight"] = self._of_all(design.rows, design.weight)
        return _named_apart([*linked.ids.items(), *own.items(), *codes])

    def _table(self, described: pd.DataFrame, rows: Ints) -> pd.DataFrame:
        columns = list(described.iloc[rows].reset_index(drop=True).items())
        for name in self.data:
            columns += [(f"{name}_{part}", values[rows]) for part, values in self._of_target(name)]
        return _named_apart(columns)

    def _of_target(self, name: str) -> Iterator[tuple[str, Floats]]:
        data = self.data[name]
        units = data.weighted_units
        reported = np.full(len(self.linked.ids), np.nan)
        reported[data.sample.rows] = data.sample.y
        reported = data.with_unique(reported)
        unobserved = np.isnan(reported)
        yield "weight", self._of_all(units.rows, units.weight)
        yield "reported", reported
        yield "imputed", np.where(unobserved, _completed(data), np.nan)
        if self.estimator is not None:
            fit = self.final[name]
            yield "predicted", np.where(unobserved, data.completed(fit.prediction), np.nan)
            estimator = build(self.estimator)
            yield (
                "final",
                estimator.contributions(data, fit)
                if isinstance(estimator, DesignBased)
                else data.completed(fit.prediction),
            )

    def _of_all(self, rows: Ints, weight: Floats) -> Floats:
        """These units' weights, and 0 for the rest of the frame."""
        return np.bincount(rows, weight, len(self.linked.ids)).astype(float)

    def _share_weights(self) -> bool:
        others = (data.weighted_units for data in self.data.values())
        first = next(others)
        return all(
            np.array_equal(first.rows, each.rows) and np.array_equal(first.weight, each.weight)
            for each in others
        )


def _completed(data: TargetData) -> Floats:
    """For all N units: the reported or imputed value that design-based estimators use, or else NaN."""
    values = np.full(len(data.population), np.nan)
    values[data.weighted_units.rows] = data.weighted_units.y
    return data.with_unique(values)


def _treatments(linked: Linked) -> pd.Categorical:
    """Each unit's applied actions, as in `confirm, unique`."""
    table = linked.tables.get("treatments", pd.DataFrame(columns=["id", "action", "outcome"]))
    applied = table[table["outcome"] == "applied"]
    if applied.empty:
        return pd.Categorical.from_codes(np.zeros(len(linked.ids), np.int8), pd.Index([""], dtype="str"))
    actions = applied.groupby("id")["action"].agg(lambda own: ", ".join(sorted(set(own))))
    return pd.Categorical(shown(linked.ids).map(actions).fillna(""))


def _named_apart(columns: Iterable[tuple[object, object]]) -> pd.DataFrame:
    """Of two columns with one name, as where a breakdown is called `status`, the later gets an underscore."""
    table: dict[str, object] = {}
    for label, values in columns:
        name = str(label)
        while name in table:
            name += "_"
        table[name] = values
    return pd.DataFrame(table, copy=False)
