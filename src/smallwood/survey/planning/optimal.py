"""`allocation: optimal`: choose the strata, the take-all units and the allocation together.

First each piece of the frame gets the inclusion probability that it would best have. Then the pieces of a
domain are joined into bands of like probability, and the sample is allocated again, to those strata.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config.messages import suggestion
from smallwood.config.sampling import Sampling
from smallwood.errors import InputError
from smallwood.numerics.arrays import Bools, Floats, Ints
from smallwood.survey.domains import OVERALL, Domains, joined, nests_in
from smallwood.survey.planning.error_model import ErrorModel
from smallwood.survey.planning.pieces import Expected, Pieces, crossed, first_rows
from smallwood.survey.planning.plan import check_size
from smallwood.survey.planning.solver import Aim, Allocation

OVERALL_MARGIN = 1.25
"""By default an overall total's CV may be this many times the least that any design of that cost gives."""
LEAST_MARGIN = 1.05
"""Where the minimum of each stratum rules that out, the domains still get this much room."""
MAIN_PRIORITY = 4.0
"""The first breakdown is the main table. A further one may cost it 1% only to gain 4%."""
SIZE_CLASSES = [0.5, 0.8, 0.95, 0.99]
"""The quantiles that cut size classes for the report, and for Neyman's allocation where `strata` has none."""
NEARLY_ALL = 0.75
"""Units with a higher probability form the top band. The allocation mostly takes it whole."""
PER_BAND = 4
"""The respondents that a band should have, so that its variance can still be estimated if some fail."""
MOST_BANDS = 16
"""More bands would gain next to nothing, and leave less to estimate each variance from."""
WITHIN_BAND = 0.25
"""The CV of the sizes within a band, as it is assumed before the bands are cut."""
ROUNDING = 1.02
"""Whole sample sizes that keep to a budget may pass `overall_cv` by this factor."""
NO_MINIMUM = 1e-6
"""A least sample that is as good as none, and still leaves every variance finite."""
ONE_THREAD = threadpool_limits.wrap(limits=1, user_api="blas")
"""Threaded BLAS sums in an order that depends on the number of cores."""
DOMAIN_BONUS = 0.1
"""Strata follow the first breakdown unless that costs over a tenth, as it assures each domain a sample."""


@dataclass(frozen=True)
class Stratification:
    """Strata with their sample sizes."""

    stratum: Ints
    """Each piece's stratum."""
    group: Ints
    """Each stratum's group, which is a set of domains that no stratum cuts across."""
    band: Ints
    """Each stratum's place in its group, which rises with the inclusion probability."""
    counts: Ints
    cost: float
    probability: Floats
    """Each piece's inclusion probability."""
    variances: Floats
    """Each figure's anticipated squared CV."""
    score: float
    """What was minimised, on logs."""
    breakdowns: tuple[int, ...] = ()
    """Those that define the groups, by their place among the domains' breakdowns."""


@dataclass(frozen=True)
class Planner:
    """A frame with what is expected of its targets, from which plans of any size follow."""

    sampling: Sampling
    models: Mapping[str, ErrorModel]
    """By target."""
    domains: Domains
    pieces: Pieces
    given: Ints
    """Each piece's stratum by `sampling.strata`."""
    certain: Bools
    """Whether a piece is over a take-all threshold."""
    reference: Ints
    """Each piece's stratum under Neyman's allocation."""
    reference_sd: Floats
    """The standard deviation of size in each of those strata."""
    size_class: pd.Categorical
    unit_cost: Floats
    """Each piece's cost by `sampling.cost`, also where `n` counts all units alike."""

    @classmethod
    def of(
        cls,
        sampling: Sampling,
        targets: Mapping[str, Expected],
        domains: Domains,
        units: pd.DataFrame,
    ) -> "Planner":
        """`units` has each unit's `size`, `stratum`, `certain`, `cost` and `response`."""
        size = units["size"].to_numpy()
        given = units["stratum"].to_numpy()
        certain = units["certain"].to_numpy()
        size_class = size_classes(size)
        usual = [*(breakdown.code for breakdown in domains.breakdowns[:2]), size_class.codes]
        reference = crossed(*([given] if sampling.strata else usual), certain)
        cost = np.ones(len(size)) if sampling.n else units["cost"].to_numpy()
        pieces = Pieces.of(
            targets, domains, [reference, size_class.codes], cost, units["response"].to_numpy()
        )
        return cls(
            sampling=sampling,
            models={name: target.model for name, target in targets.items()},
            domains=domains,
            pieces=pieces,
            given=given[pieces.first],
            certain=certain[pieces.first],
            reference=reference[pieces.first],
            reference_sd=units["size"].groupby(reference).std().fillna(0).to_numpy(),
            size_class=size_class[pieces.first],
            unit_cost=np.bincount(pieces.of_unit, units["cost"]).astype(float),
        )

    @ONE_THREAD
    def best(self) -> Stratification:
        """The plan with the least error for `n` or `budget`, or the cheapest that meets the target CVs."""
        budget = self.sampling.n or self.sampling.budget
        if self.sampling.n:
            check_size(self.sampling.n, 0, self.pieces.units.sum())
        floor = self._allocation(crossed(self.given, self.certain))
        if budget and budget < floor.cost @ floor.least:
            raise InputError(
                f"sampling: {budget:,g} is too small. The take-all units and each stratum's minimum need "
                f"{floor.cost @ floor.least:,g}. Raise it or the thresholds, or use fewer strata."
            )
        aim = self._aim(budget, self.sampling.overall_cv)
        ideal = self._ideal.solve(aim, rough=True) / self._ideal.units
        best = self._banded((), ideal, aim) or self._banded((), 0 * ideal, aim)
        assert best
        families = [breakdown.name.partition(":")[0] for breakdown in self.domains.breakdowns]
        for place in range(1, len(families)):
            if nests_in(best.group[best.stratum], self.pieces.domains[place]):
                continue
            finer = self._banded((*best.breakdowns, place), ideal, aim)
            if finer and finer.score < best.score + DOMAIN_BONUS * (families[place] == families[1]):
                best = finer
        if budget and self.sampling.overall_cv and np.any(best.variances > ROUNDING**2 * aim.limits):
            reached = np.sqrt(best.variances[self._overall].max())
            raise InputError(f"sampling.overall_cv: a sample of this size gives {reached:.2g} at best.")
        return best

    def resized(self, plan: Stratification, factor: float) -> Stratification | None:
        """A plan like this one that costs `factor` times as much, if its strata's minimum allows that."""
        aim = self._aim(factor * plan.cost, None)
        return self._banded(plan.breakdowns, self._ideal.solve(aim, rough=True) / self._ideal.units, aim)

    def neyman(self, budget: float) -> tuple[Floats, Floats]:
        """Each piece's inclusion probability and each figure's squared CV under Neyman's allocation.

        Where the budget does not cover the minimum of each of its strata, that is left out.
        """
        allocation = self._reference
        if allocation.cost @ allocation.least > budget:
            allocation = self._allocation(self.reference, NO_MINIMUM)
        # A stratum of equal sizes would get nothing, even from a budget that covers all the others.
        sd = self.reference_sd + 1e-3 * (self.reference_sd.mean() or 1)
        shares = allocation.units * sd / np.sqrt(allocation.cost * allocation.anticipation.response)
        fraction = allocation.scaled(shares, budget) / allocation.units
        return fraction[self.reference], allocation.anticipation.variances(fraction)

    @cached_property
    def figures(self) -> pd.DataFrame:
        """The `target`, `breakdown` and `domain` of each figure, in the order of the variances."""
        names = np.concatenate([joined(breakdown.labels) for breakdown in self.domains.breakdowns])
        cells = pd.DataFrame({"breakdown": self.domains.labels["breakdown"], "domain": names})
        return pd.DataFrame({"target": list(self.models)}).merge(cells, how="cross")

    @cached_property
    def _overall(self) -> Bools:
        return (self.figures["breakdown"] == OVERALL).to_numpy()

    def _least_overall(self, allocation: Allocation, budget: float) -> Floats:
        """The squared CVs of the overall totals if the plan served only them, and infinity for the others."""
        totals = replace(allocation, anticipation=allocation.anticipation.of_figures(self._overall))
        count = len(self.models)
        sizes = totals.solve(Aim(np.full(count, np.inf), np.arange(count), np.ones(count), budget))
        least = np.full(len(self._overall), np.inf)
        least[self._overall] = totals.anticipation.variances(sizes / totals.units) + np.finfo(float).eps
        return least

    @cached_property
    def _ideal(self) -> Allocation:
        """Each piece as a stratum that needs no sample."""
        return self._allocation(np.arange(len(self.given)), NO_MINIMUM, WITHIN_BAND**2)

    @cached_property
    def _reference(self) -> Allocation:
        return self._allocation(self.reference)

    def _allocation(
        self, stratum: Ints, minimum: float | None = None, unexplained: float = 0.0
    ) -> Allocation:
        units = np.bincount(stratum, self.pieces.units).astype(int)
        certain = np.bincount(stratum, self.certain) > 0
        least = np.where(certain, units, np.minimum(minimum or self.sampling.minimum, units))
        anticipation = self.pieces.anticipation(stratum, self.sampling.estimator, unexplained)
        return Allocation(anticipation, units, least, np.bincount(stratum, self.pieces.cost) / units)

    def _banded(self, breakdowns: tuple[int, ...], probability: Floats, aim: Aim) -> Stratification | None:
        """The plan with bands within the domains of these breakdowns, unless their minimum costs too much."""
        group = crossed(self.given, *(self.pieces.domains[place] for place in breakdowns))
        respondents = max(PER_BAND, self.sampling.minimum)
        band = _bands(group, probability, probability * self.pieces.response / respondents)
        band[self.certain] = MOST_BANDS + 1
        stratum = crossed(group, band)
        allocation = self._allocation(stratum)
        if aim.budget is not None and allocation.cost @ allocation.least > aim.budget:
            return None
        feasible = aim
        if aim.budget and not aim.is_binding:
            least = LEAST_MARGIN**2 * self._least_overall(allocation, aim.budget)
            feasible = replace(aim, limits=np.maximum(aim.limits, least))
        counts = allocation.rounded(allocation.solve(feasible), feasible)
        variances = allocation.anticipation.variances(counts / allocation.units)
        score = float(np.log(allocation.cost @ counts))
        if aim.budget is not None:
            score = aim.error(variances)[0] + np.log(max(np.max(variances / aim.limits), 1)) / 2
        first = first_rows(stratum)
        return Stratification(
            stratum=stratum,
            group=group[first],
            band=band[first],
            counts=counts,
            cost=float(allocation.cost @ counts),
            probability=(counts / allocation.units)[stratum],
            variances=variances,
            score=score,
            breakdowns=breakdowns,
        )

    def _aim(self, budget: float | None, overall_cv: float | None) -> Aim:
        figures = self.figures
        overall = self._overall
        limits = np.full(len(figures), np.inf) if budget else self._target_cvs() ** 2
        if overall_cv:
            limits[overall] = overall_cv**2
        elif budget and not overall.all():
            limits = OVERALL_MARGIN**2 * self._least_overall(self._ideal, budget)
        census = self._reference.anticipation.variances(np.ones(len(self.reference_sd)))
        for row in figures.assign(cv=np.sqrt(census))[census > limits].nlargest(1, "cv").itertuples():
            raise InputError(
                f"With the expected response, even a census misses {np.sum(census > limits):,} target CVs. "
                f"For {row.target} in {row.domain} of {row.breakdown} it gives {row.cv:.3f}."
            )
        tables = figures.groupby(["target", "breakdown"], sort=False)
        priorities = self._priorities(tables.head(1))
        return Aim(limits, tables.ngroup().to_numpy(), priorities, budget, is_binding=bool(overall_cv))

    def _priorities(self, tables: pd.DataFrame) -> Floats:
        given = self.sampling.priorities
        family = _families(tables)
        names = [*self.models, *family[family != OVERALL]]
        for name in given.keys() - set(names):
            raise InputError(
                f"sampling.priorities: `{name}` is no target or breakdown.{suggestion(name, names)}"
            )
        if self._overall.all():
            return tables["target"].map(given).fillna(1).to_numpy(float)
        of_breakdown = family.map({OVERALL: 0, family.iloc[1]: MAIN_PRIORITY, **given}).fillna(1)
        # The levels of one classification share its priority.
        levels = family.groupby([tables["target"], family]).transform("size")
        return (of_breakdown / levels * tables["target"].map(given).fillna(1)).to_numpy(float)

    def _target_cvs(self) -> Floats:
        figures = self.figures
        names = figures.assign(family=_families(figures))
        cvs = np.full(len(figures), np.inf)
        for entry in self.sampling.cv:
            wanted = {
                "target": entry.target,
                "breakdown" if ":" in (entry.breakdown or "") else "family": entry.breakdown,
                "domain": entry.domain and " / ".join(entry.domain),
            }
            chosen = names
            for column, value in wanted.items():
                if value and value not in set(chosen[column]):
                    raise InputError(
                        f"sampling.cv: there is no `{value}`.{suggestion(value, chosen[column])}"
                    )
                chosen = chosen[chosen[column] == value] if value else chosen
            cvs[chosen.index] = entry.cv
        return cvs


def size_classes(size: Floats) -> pd.Categorical:
    """Classes of size that are named by their lower limits, which are quantiles to two digits."""
    limits = np.unique([float(f"{limit:.2g}") for limit in np.quantile(size, SIZE_CLASSES)])
    names = [f"under {limits[0]:,.12g}", *(f"from {limit:,.12g}" for limit in limits)]
    return pd.Categorical.from_codes(np.searchsorted(limits, size, side="right"), pd.Index(names))


def _families(figures: pd.DataFrame) -> pd.Series:
    """The config's name of each breakdown. One by a classification has parts, like `by_nace:division`."""
    return figures["breakdown"].str.partition(":")[0]


def _bands(group: Ints, probability: Floats, worth: Floats) -> Ints:
    """Cut each group, in the order of `probability`, into bands whose `worth` is equal and at least 1."""
    top = probability > NEARLY_ALL
    worth = np.where(top, 0, worth)
    order = np.lexsort((probability.round(12), group))
    totals = np.bincount(group, worth)
    before = np.empty(len(group))
    before[order] = np.cumsum(worth[order]) - worth[order] / 2
    position = (before - (np.cumsum(totals) - totals)[group]) / np.maximum(totals, 1e-300)[group]
    bands = np.clip(totals.astype(int), 1, MOST_BANDS)[group]
    return np.where(top, MOST_BANDS, np.clip(position * bands, 0, bands - 1)).astype(int)
