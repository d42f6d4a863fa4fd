"""The units that a sample is drawn from, and the plans that a config gives for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.sampling import STRATUM, Sampling
from smallwood.config.targets import Target
from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains, group_codes, group_labels, joined, nests_in
from smallwood.survey.linked import Linked
from smallwood.survey.planning.error_model import ErrorModel, learn, planning_size
from smallwood.survey.planning.optimal import ONE_THREAD, Planner, Stratification
from smallwood.survey.planning.pieces import Expected, first_rows
from smallwood.survey.planning.plan import Plan, distinct, over_threshold, response_rates, unit_costs
from smallwood.survey.planning.selection import topped_up
from smallwood.survey.size import numeric_columns
from smallwood.survey.strata import Strata

Earlier = Mapping[str, TargetData]
"""An earlier round's data, by target."""


def numbers_of(linked: Linked, name: str) -> pd.Series:
    """A numeric column that is a target, or was linked as a covariate."""
    try:
        numbers = (linked.covariates if name in linked.covariates else linked.answers)[name].astype(float)
    except ValueError:
        raise InputError(f"The column {name} must hold numbers, but holds text.") from None
    if numbers.isna().all():
        raise InputError(f"The column {name} is empty.")
    return numbers


@dataclass(frozen=True)
class SamplingFrame:
    """The linked frame of a round, with the further columns that its sampling reads."""

    linked: Linked
    numbers: pd.DataFrame
    """The numeric columns that the designs use, in the order of the linked units."""

    @classmethod
    def of(cls, linked: Linked, targets: Mapping[str, Target], columns: list[str]) -> "SamplingFrame":
        """Set apart the numeric `columns`, and keep only the covariates of the `targets`."""
        used = {name for target in targets.values() for name in [*target.covariates, target.size]}
        numbers = {name: numbers_of(linked, name) for name in columns}
        covariates = linked.covariates.drop(columns=[name for name in linked.covariates if name not in used])
        return cls(
            replace(linked, covariates=covariates), pd.DataFrame(numbers, linked.ids.index, copy=False)
        )

    def plan(self, config: Config, sampling: Sampling, earlier: Earlier | None = None) -> Plan:
        """The strata and their sample sizes. `config` gives the targets, breakdowns and take-none strata."""
        if sampling.allocation != "optimal":
            return Plan.of(self.linked.codes, self.numbers, sampling, self.take_none(config))
        planner = self.planner(config, sampling, earlier)
        return self.plan_from(planner, planner.best(), config)

    def topped_up(self, fresh: Plan, previous: pd.DataFrame, config: Config, sampling: Sampling) -> Plan:
        """The `previous` selection, with births sampled about as the `fresh` plan of this frame would."""
        # A unit that has grown past a take-all threshold is selected as if it were new.
        grown = over_threshold(self.numbers, sampling) & (previous["inclusion_probability"] < 1)
        previous = previous.assign(inclusion_probability=previous["inclusion_probability"].mask(grown, 0))
        return topped_up(fresh, previous, sampling.minimum, self.linked.codes[_take_none_columns(config)])

    def small(self, sampling: Sampling) -> Bools | None:
        """The units that may rest, if any do."""
        rest = sampling.rest
        return None if rest is None else ~(self.numbers[rest.size] >= rest.below).to_numpy()

    def take_none(self, config: Config) -> Bools:
        """The units of the strata that are deliberately left unsampled."""
        if not config.design.take_none:
            return np.zeros(len(self.numbers), dtype=bool)
        columns = _take_none_columns(config)
        strata = Strata.of(self.linked, config.design.model_copy(update={"strata": columns}))
        return strata.take_none[strata.code]

    @ONE_THREAD
    def planner(self, config: Config, sampling: Sampling, earlier: Earlier | None = None) -> Planner:
        """What `allocation: optimal` works on. It leaves out take-none strata, and reads no target."""
        codes = self.linked.codes
        kept = ~self.take_none(config)
        rows = slice(None) if kept.all() else kept
        # Targets that share their covariates share this work.
        size_of = cache(self._size)
        targets = {}
        for name, target in config.targets.items():
            columns = config.model_domain(name)
            domain = group_codes(codes, columns)
            names = joined(group_labels(codes, columns, domain))
            model = self._error_model(name, sampling, earlier, domain, names, columns)
            size = size_of(target.size or sampling.size, tuple(target.covariates), tuple(columns))
            mean, variance = model.moments(size, domain, names)
            targets[name] = Expected(mean[rows], variance[rows], model)
        units = {
            "size": self.numbers[sampling.size].fillna(0),
            "stratum": group_codes(codes, sampling.strata),
            "certain": over_threshold(self.numbers, sampling),
            "cost": unit_costs(self.numbers, sampling),
            "response": response_rates(self.numbers, sampling),
        }
        domains = Domains.of(codes[rows], config.breakdowns)
        return Planner.of(sampling, targets, domains, pd.DataFrame(units, copy=False)[rows])

    def plan_from(self, planner: Planner, chosen: Stratification, config: Config) -> Plan:
        """The plan for all frame units, whose strata are named by their domains and their band."""
        codes = self.linked.codes
        sampling = planner.sampling
        take_none = self.take_none(config)
        first = planner.pieces.first[first_rows(chosen.stratum)]
        labels = [codes[sampling.strata].iloc[np.flatnonzero(~take_none)[first]].astype("str")]
        for place in chosen.breakdowns:
            breakdown = planner.domains.breakdowns[place]
            labels.append(breakdown.labels.iloc[breakdown.code[first]])
        variables = list(dict.fromkeys(name for each in labels for name in each))
        columns = dict.fromkeys(tuple(each[name].tolist()) for each in labels for name in each)
        table = pd.DataFrame(dict(enumerate(columns)), index=range(len(first)))
        band = pd.Series(chosen.band).groupby(chosen.group).rank().astype(int)
        table[STRATUM] = "band " + band.astype("str")

        stratum = np.empty(len(codes), dtype=np.int64)
        stratum[~take_none] = chosen.stratum[planner.pieces.of_unit]
        unsampled = group_codes(codes[take_none], sampling.strata)
        stratum[take_none] = len(table) + unsampled
        others = group_labels(codes[take_none], sampling.strata, unsampled).assign(**{STRATUM: "take-none"})
        names = distinct(np.concatenate([joined(table), joined(others)]))
        # The round joins a stratum that lacks respondents to one that differs in the last column only.
        outer = [name for name in variables if nests_in(stratum, codes[name].array.codes)]
        return Plan(
            stratum=stratum,
            sample_counts=np.concatenate([chosen.counts, np.zeros(len(others), dtype=int)]),
            response=response_rates(self.numbers, sampling),
            names=names,
            columns=outer,
            added={STRATUM: names},
        )

    def _size(self, column: str | None, covariates: Sequence[str], domain_columns: Sequence[str]) -> Floats:
        assert column
        size = (self.numbers[column] if column in self.numbers else numbers_of(self.linked, column)).abs()
        if not size.any():
            raise InputError(f"The size measure {column} is zero for every unit.")
        others = numeric_columns(self.linked.covariates[[name for name in covariates if name != column]])
        return planning_size(size.to_numpy(), others, group_codes(self.linked.codes, list(domain_columns)))

    def _error_model(
        self,
        target: str,
        sampling: Sampling,
        earlier: Earlier | None,
        domain: Ints,
        names: np.ndarray,
        columns: list[str],
    ) -> ErrorModel:
        if pair := sampling.proxies_of(target):
            size = self.numbers[pair.earlier].to_numpy()
            return learn(size, self.numbers[pair.later].to_numpy(), domain, names, "sampling.proxies")
        if earlier and target in earlier:
            return _learned_from(earlier[target], columns)
        if (sampling.cv or sampling.overall_cv) and not sampling.spread:
            raise InputError(
                "sampling: a frame alone does not say how far a target strays from its prediction, and a "
                "target CV depends on that. Give `earlier_round`, `proxies` or `spread`."
            )
        return ErrorModel.assumed(sampling.spread)


def _take_none_columns(config: Config) -> list[str]:
    return list(dict.fromkeys(name for entry in config.design.take_none for name in entry))


def _learned_from(data: TargetData, columns: list[str]) -> ErrorModel:
    population = data.population
    y = np.full(len(population), np.nan)
    y[data.sample.rows] = data.sample.y
    names = joined(population.domain_labels)
    model = learn(population.size, y, population.domain, names, f"sampling.earlier_round, {data.name}")
    if list(population.domain_labels) == columns:
        return model
    # Codes of another classification may look the same.
    return replace(model, slopes=pd.Series(), spread_factors=pd.Series())
