"""Selective editing: the values that are implausible, and that move a published figure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config import Config
from smallwood.editing.effects import Level, influential
from smallwood.editing.expectation import expectation
from smallwood.editing.suspects import covariate_suspects, suspects, with_oddness
from smallwood.editing.values import covariate_labels
from smallwood.inputs.keys import shown
from smallwood.numerics.arrays import Floats, Ints
from smallwood.survey.domains import Domains, group_codes
from smallwood.survey.linked import INACTIVE, Linked
from smallwood.survey.size import candidates_at, ranked, size_errors
from smallwood.survey.strata import Strata, joined

COLUMNS = ["id", "column", "value", "expected", "effect", "target", "breakdown", "domain", "unit"]
LEAST_SHARE = 0.1
"""Some estimator may give any covariate this much of a prediction."""
CLEARLY_ODDER = 1.0
"""In spreads. A value is not blamed for contradicting one that is this much odder."""
SPREAD_TO_SD = 1 / 1.645
"""Nine in ten normal deviations are below 1.645 standard deviations."""


def find_queries(linked: Linked, config: Config, last_answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """The open queries, the largest effect first.

    `last_answers` is shaped like `linked.answers`, and holds what the units reported in an earlier round.
    """
    with threadpool_limits(1, "blas"):
        review = Review.of(linked, config)
        found = [review.of_target(name, last_answers) for name in config.targets]
    table = pd.concat(found, ignore_index=True).sort_values("score", ascending=False, kind="stable")
    table = table.drop_duplicates(["unit", "column"])
    # Only now, so that answering one query never raises another in its place.
    table = table.assign(id=shown(linked.ids.iloc[table["unit"]]).to_numpy())
    table = table[~_decided(table, linked)]
    domains = review.domains
    names = np.concatenate([joined(breakdown.labels) for breakdown in domains.breakdowns])
    table = table.assign(
        breakdown=domains.labels["breakdown"].to_numpy()[table["cell"]], domain=names[table["cell"]]
    )
    table = table.sort_values("effect", key=np.abs, ascending=False, kind="stable", ignore_index=True)
    return table[COLUMNS].astype(dict.fromkeys(["id", "column", "target", "breakdown", "domain"], "str"))


def _decided(queries: pd.DataFrame, linked: Linked) -> np.ndarray:
    record = linked.tables.get("treatments")
    if record is None:
        return np.zeros(len(queries), bool)
    record = record[
        (record["outcome"] == "applied") & record["action"].isin(["confirm", "correct", "unique"])
    ]
    decided = pd.MultiIndex.from_frame(queries[["id", "column"]]).isin(
        record.set_index(["id", "column"]).index
    )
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
    """The stratum variables and the model domains, within which units are alike."""
    covariates: dict[str, Floats]
    """The numeric ones, by label."""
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
        covariates = {
            label: linked.covariates[name].to_numpy() for label, name in covariate_labels(linked).items()
        }
        inactive = (linked.selected["status"] == INACTIVE).to_numpy()
        answers = {name: np.where(inactive, np.nan, linked.answers[name]) for name in config.targets}
        doubted = {
            label: covariate_suspects(label, covariates, answers, strata.selected, groups)
            for label in covariates
        }
        domains = Domains.of(linked.codes, config.breakdowns)
        return cls(linked, config, strata, domains, groups, covariates, answers, doubted)

    def of_target(self, target: str, last_answers: pd.DataFrame | None) -> pd.DataFrame:
        """The answers and covariates that matter to the totals of one target."""
        selected, y = self.strata.selected, self.answers[target]
        settings = self.config.targets[target]
        names = covariate_labels(self.linked)
        labels = [label for label in names if names[label] in [*settings.covariates, settings.size]]
        witnesses = {label: self.covariates[label][selected] for label in labels}
        if last_answers is not None and target in last_answers:
            witnesses["last answer"] = last_answers[target].to_numpy(float)
        groups = [group[selected] for group in self.groups]
        expected = expectation(y, witnesses, groups)
        answers = with_oddness(suspects(y, expected), y, groups)
        answers = answers.set_axis(selected[answers.index])

        ones = np.ones(len(self.linked.ids))
        weight = ones.copy()
        weight[selected] = self._weights(target)
        observed = np.zeros(len(weight), bool)
        observed[selected] = self.linked.answers[target].notna()
        # Gross errors have no say in the level.
        sound = pd.Series(np.abs(self.linked.answers[target].to_numpy()), selected)
        sound.update(_gross(answers))
        sound = sound.dropna()
        size = self._size_label(target, labels)
        magnitude = self._stratum_means(sound, weight)
        parts = [_scored(answers, target, 1.0, weight, ~answers["gross"])]
        for label in labels:
            x = self._sound_covariate(label)
            known = sound.index[x[sound.index] > 0]
            ratio = (weight[known] @ sound[known]) / max(weight[known] @ x[known], 1e-300)
            doubted = self.doubted[label]
            if label == size:
                magnitude = np.where(x > 0, ratio * x, magnitude)
            else:
                ratio *= max(abs(expected.slopes.get(label, 0)), LEAST_SHARE)
            in_level = (label == size) & ~observed[doubted.index] & ~doubted["gross"]
            # Where a weight magnifies a respondent's wrong size, its answer is a suspect for that reason.
            parts.append(_scored(doubted, label, ratio, ones if label == size else weight, in_level))
        magnitude[sound.index] = sound
        spread = expected.spread[~np.isnan(expected.spread)]
        level = Level(magnitude, observed, SPREAD_TO_SD * float(np.median(spread)) if len(spread) else np.inf)

        table = pd.concat(parts, ignore_index=True).sort_values("oddness", ascending=False, kind="stable")
        oddest = table.drop_duplicates("unit").set_index("unit")
        cleared = table["oddness"] < table["unit"].map(oddest["oddness"]) - CLEARLY_ODDER
        table = table[~cleared | (table["column"] == target)].reset_index(drop=True)
        table = influential(table, level, self.domains, self.config.editing)
        # A unit gets one query, on its oddest value.
        effects = table.drop_duplicates("unit")[["unit", "effect", "cell", "score"]]
        return effects.join(oddest, on="unit").assign(target=target)

    def _weights(self, target: str) -> Floats:
        """The design weights, raised for non-response in the stratum, and 1 for units without an answer."""
        strata = self.strata
        answered = self.linked.answers[target].notna().to_numpy()
        sampled = (strata.design_weight > 1) & ~self.linked.standing_alone([target])
        factor = strata.sum(sampled) / np.maximum(strata.sum(sampled & answered), 1)
        return np.where(sampled & answered, strata.design_weight * factor[strata.of_selected], 1)

    def _size_label(self, target: str, labels: list[str]) -> str | None:
        names = covariate_labels(self.linked)
        declared = [label for label in labels if names[label] == self.config.targets[target].size]
        y = self.linked.answers[target].to_numpy()
        known = ~np.isnan(y)
        table = pd.DataFrame({label: self.covariates[label] for label in labels}, copy=False)
        candidates = candidates_at(table, self.strata.code, self.strata.selected[known])
        return next(
            iter(declared or ranked(size_errors(candidates, y[known], self.strata.design_weight[known]))),
            None,
        )

    def _sound_covariate(self, label: str) -> Floats:
        x = np.abs(self.covariates[label])
        gross = _gross(self.doubted[label])
        x[gross.index] = gross
        return x

    def _stratum_means(self, sound: pd.Series, weight: Floats) -> Floats:
        """For each unit, the mean of its stratum's answers, or else of all."""
        stratum = self.strata.code
        own = weight[sound.index]
        count = np.bincount(stratum[sound.index], own, len(self.strata))
        sums = np.bincount(stratum[sound.index], own * sound, len(self.strata))
        overall = np.full(len(count), sums.sum() / max(count.sum(), 1))
        return np.divide(sums, count, out=overall, where=count > 0)[stratum]


def _gross(table: pd.DataFrame) -> pd.Series:
    """The expected magnitudes of the gross values."""
    return table["expected"][table["gross"]].abs()


def _scored(
    table: pd.DataFrame, column: str, ratio: float, weight: Floats, in_level: pd.Series
) -> pd.DataFrame:
    """A value's amount is w r (value - expected), where r takes its column to the target's scale."""
    amount = ratio * (table["value"] - table["expected"])
    excess = ratio * (table["value"].abs() - table["expected"].abs()) * in_level
    return table.assign(unit=table.index, column=column, amount=weight[table.index] * amount, excess=excess)
