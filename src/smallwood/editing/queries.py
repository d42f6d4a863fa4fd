"""Selective editing: the values that are implausible, and that move a published figure."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config import Config
from smallwood.editing.effects import Level, influential
from smallwood.editing.expectation import Expectation, closest, expectation, log_magnitude
from smallwood.editing.suspects import covariate_suspects, suspects
from smallwood.inputs.keys import shown
from smallwood.numerics.arrays import Floats, Ints
from smallwood.numerics.division import divide
from smallwood.survey.domains import Domains, group_codes, joined
from smallwood.survey.linked import INACTIVE, Linked
from smallwood.survey.size import candidates_at, numeric_columns, ranked, size_errors
from smallwood.survey.strata import Strata

COLUMNS = ["id", "column", "value", "expected", "effect", "target", "breakdown", "domain", "unit"]
LEAST_SHARE = 0.1
"""Some estimator may give any covariate this much of a prediction."""
WITNESSES = 6
"""A covariate is compared with this many others, and answers, so that the work grows in step with them."""
CLEARLY_ODDER = 1.0
"""In spreads. A covariate is not blamed for contradicting a value that is this much odder."""


def find_queries(linked: Linked, config: Config, last_answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """The open queries, the largest effect first.

    `last_answers` is shaped like `linked.answers`, and holds what the units reported in an earlier round.
    """
    with threadpool_limits(1, "blas"):
        review = Review.of(linked, config)
        found = [review.of_target(name, last_answers) for name in config.targets]
    table = pd.concat(found, ignore_index=True).sort_values("score", ascending=False, kind="stable")
    table = table.drop_duplicates(["unit", "column"])
    names = np.concatenate([joined(breakdown.labels) for breakdown in review.domains.breakdowns])
    table = table.assign(
        id=shown(linked.ids.iloc[table["unit"]]).to_numpy(),
        breakdown=review.domains.labels["breakdown"].to_numpy()[table["cell"]],
        domain=names[table["cell"]],
    )
    # Only now, so that confirming one query never raises another in its place.
    table = table[~_decided(table, linked)]
    table = table.sort_values("effect", key=np.abs, ascending=False, kind="stable", ignore_index=True)
    return table[COLUMNS].astype(dict.fromkeys(["id", "column", "target", "breakdown", "domain"], "str"))


def _decided(queries: pd.DataFrame, linked: Linked) -> np.ndarray:
    record = linked.tables.get("treatments")
    if record is None:
        return np.zeros(len(queries), bool)
    record = record.query("outcome == 'applied' and action in ['confirm', 'correct', 'unique']")
    keys = ["id", "column"]
    decided = queries.set_index(keys).index.isin(record.set_index(keys).index)
    whole = queries["id"].isin(record["id"][record["column"] == ""]) & queries["column"].isin(linked.answers)
    return decided | whole.to_numpy()


@dataclass(frozen=True)
class Review:
    """What the review of all targets shares."""

    linked: Linked
    config: Config
    strata: Strata
    domains: Domains
    groups: list[Ints]
    """The model domains and the stratum variables, within which units are alike."""
    covariates: dict[str, Floats]
    """The numeric ones."""
    answers: dict[str, Floats]
    """With gaps for inactive units, whose zeros are no answers."""
    doubted: dict[str, pd.DataFrame]
    """Each covariate's suspects."""

    @classmethod
    def of(cls, linked: Linked, config: Config) -> "Review":
        """Judge the covariates."""
        strata = Strata.of(linked, config.design)
        model_domains = [name for target in config.targets for name in config.model_domain(target)]
        variables = dict.fromkeys([*model_domains, *config.design.strata])
        groups = [group_codes(linked.codes, [name]) for name in variables]
        covariates = numeric_columns(linked.covariates)
        inactive = (linked.selected["status"] == INACTIVE).to_numpy()
        answers = {name: np.where(inactive, np.nan, linked.answers[name]) for name in config.targets}
        sampled = {name: values[strata.selected] for name, values in covariates.items()}
        predictors = {target: closest(log_magnitude(y), sampled) for target, y in answers.items()}
        uses = Counter(name for names in predictors.values() for name in names)
        witnesses = sorted(covariates, key=lambda name: -uses[name])[:WITNESSES]
        doubted = {}
        for name, values in covariates.items():
            others = {other: covariates[other] for other in witnesses if other != name}
            related = [target for target in answers if name in predictors[target]][:WITNESSES]
            own_answers = {target: answers[target] for target in related}
            doubted[name] = covariate_suspects(values, others, own_answers, strata.selected, groups)
        domains = Domains.of(linked.codes, config.breakdowns)
        return cls(linked, config, strata, domains, groups, covariates, answers, doubted)

    def of_target(self, target: str, last_answers: pd.DataFrame | None) -> pd.DataFrame:
        """The units that matter to one target's totals, each with the oddest of its suspect values."""
        settings = self.config.targets[target]
        names = [name for name in self.covariates if name in [*settings.covariates, settings.size]]
        selected = self.strata.selected
        witnesses = {name: self.covariates[name][selected] for name in names}
        if last_answers is not None and target in last_answers:
            witnesses[target] = last_answers[target].to_numpy(float)
        groups = [group[selected] for group in self.groups]
        expected = expectation(self.answers[target], witnesses, groups)
        any_size = self.strata.certain | self.linked.standing_alone([target])
        answers = suspects(self.answers[target], expected, groups, any_size)
        parts = [answers.assign(unit=selected[answers["unit"]], column=target)]
        parts += [self.doubted[name].assign(column=name) for name in names]
        table = pd.concat(parts, ignore_index=True).sort_values("oddness", ascending=False, kind="stable")

        oddest = table.drop_duplicates("unit").set_index("unit")
        cleared = table["oddness"] < table["unit"].map(oddest["oddness"]) - CLEARLY_ODDER
        table = table[~cleared | (table["column"] == target)].reset_index(drop=True)
        table, level = self._scored(target, names, table, expected)
        effects = influential(table, level, self.domains, self.config.editing).drop_duplicates("unit")
        return effects[["unit", "effect", "cell", "score"]].join(oddest, on="unit").assign(target=target)

    def _scored(
        self, target: str, names: list[str], table: pd.DataFrame, expected: Expectation
    ) -> tuple[pd.DataFrame, Level]:
        """The suspects with their amounts, w r (value - expected), and the level that these are set against.

        r takes a covariate to the target's scale. Unless it is the size measure, it counts by its elasticity.
        """
        selected = self.strata.selected
        y = self.linked.answers[target].to_numpy()
        weight = self._weights(target)
        sound = ~np.isnan(y) & ~np.isin(selected, table["unit"])
        size = self._size_name(target, names)
        magnitude = self._stratum_means(np.where(sound, np.abs(y), 0), weight * sound)
        scale = {target: 1.0}
        for name in names:
            x = np.abs(self.covariates[name][selected])
            known = sound & (x > 0)
            scale[name] = weight[known] @ np.abs(y[known]) / (weight[known] @ x[known] or np.inf)
            if name == size:
                x = np.abs(self.covariates[name])
                magnitude = np.where(x > 0, scale[name] * x, magnitude)
            else:
                scale[name] *= max(abs(expected.slopes.get(name, 0)), LEAST_SHARE)
        observed = np.zeros(len(magnitude), bool)
        observed[selected] = ~np.isnan(y)
        magnitude[observed] = np.abs(y[~np.isnan(y)])

        ratio = table["column"].map(scale).astype(float)
        unit_weight = table["unit"].map(pd.Series(weight, selected)).fillna(1)
        # Where a weight magnifies a respondent's wrong size, its answer is a suspect for that reason.
        amount = unit_weight.mask(table["column"] == size, 1) * ratio * (table["value"] - table["expected"])
        in_level = np.where(observed[table["unit"]], table["column"] == target, table["column"] == size)
        excess = (ratio * table["expected"].abs()).rsub(magnitude[table["unit"]]) * in_level
        # A gross error is taken out of the level at once, unless another of its unit's values is to blame.
        is_blamed = ~table["unit"].duplicated()
        np.subtract.at(magnitude, table["unit"], excess * (table["gross"] & is_blamed))
        table = table.assign(amount=amount, excess=excess * (~table["gross"] & is_blamed))
        return table, Level(magnitude, observed, expected.typical_sd)

    def _weights(self, target: str) -> Floats:
        """The design weights, raised for non-response in the stratum, and 1 for units without an answer."""
        strata = self.strata
        answered = self.linked.answers[target].notna().to_numpy()
        sampled = (strata.design_weight > 1) & ~self.linked.standing_alone([target])
        factor = strata.sum(sampled) / np.maximum(strata.sum(sampled & answered), 1)
        return np.where(sampled & answered, strata.design_weight * factor[strata.of_selected], 1)

    def _size_name(self, target: str, names: list[str]) -> str | None:
        y = self.linked.answers[target].to_numpy()
        known = ~np.isnan(y)
        strata = self.strata
        candidates = candidates_at(self.linked.covariates[names], strata.code, strata.selected[known])
        errors = size_errors(candidates, y[known], strata.design_weight[known])
        return self.config.targets[target].size or next(iter(ranked(errors)), None)

    def _stratum_means(self, values: Floats, weight: Floats) -> Floats:
        """For each of the N units, the weighted mean of its stratum's selected units, or else of all."""
        sums = self.strata.sum(weight * values)
        count = self.strata.sum(weight)
        overall = sums.sum() / max(count.sum(), 1)
        return divide(sums, count, overall)[self.strata.code]
