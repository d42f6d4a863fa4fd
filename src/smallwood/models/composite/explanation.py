"""What the composite model chose and why, in words and as tables."""

import numpy as np
import pandas as pd

from smallwood.models.benchmarking import Gap
from smallwood.models.composite.baselines import AS_GOOD
from smallwood.models.composite.model import FEWEST_FOR_A_FOREST, WORTH_A_FOREST, Composite
from smallwood.survey.data import TargetData

DESCRIPTIONS = {
    "ratio": "a ratio to the size measure",
    "linear": "a robust linear regression",
    "log_linear": "a robust log-linear regression",
}


def candidates(model: Composite) -> pd.DataFrame:
    errors = np.array(list(model.errors.values()), float)
    best = errors.min(initial=np.inf)
    return pd.DataFrame(
        {
            "baseline": pd.array(list(model.errors), "str"),
            "relative_error": np.divide(
                errors, best, out=np.full(len(errors), np.nan), where=np.isfinite(errors)
            ),
            "chosen": np.array([name in model.specification.baselines for name in model.errors], bool),
        }
    )


def explanation(model: Composite, data: TargetData, gap: Gap, supplied: bool) -> list[str]:
    total = abs(data.completed(model.prediction).sum())
    moved = f"{gap.amount / total:+.1%}" if total else "nothing"
    aim = (
        "the total in the config"
        if supplied
        else "a design-consistent total, which restores the outliers' mass"
    )
    return [
        _baselines(model),
        _forest(model),
        _effects(model, data),
        f"The overall total was then moved by {moved} to {aim}. Each domain is the sum of its units, "
        "observed or predicted, so all breakdowns add up.",
    ]


def _baselines(model: Composite) -> str:
    chosen = [DESCRIPTIONS[name] for name in model.specification.baselines]
    what = chosen[0] if len(chosen) == 1 else f"the average of {', '.join(chosen[:-1])} and {chosen[-1]}"
    if not model.errors:
        return f"The baseline is {what}, as pinned."
    table = candidates(model)
    if table["relative_error"].isna().all():
        return f"The baseline is {what}: there are too few respondents to compare others."
    why = "it predicted the respondents best"
    if len(chosen) > 1:
        why = f"their cross-validated errors lie within {AS_GOOD:.0%} of each other"
    others = [
        f" The error of {DESCRIPTIONS[name]} was {error - 1:.0%} higher."
        if error > 0
        else f" There are too few respondents for {DESCRIPTIONS[name]}."
        for name, error, kept in table.itertuples(index=False)
        if not kept
    ]
    return f"The baseline is {what}, because {why}." + "".join(others)


def _forest(model: Composite) -> str:
    if model.trial is None:
        why = f"there are under {FEWEST_FOR_A_FOREST} respondents" if model.errors else "none is pinned"
        return f"No forest corrects it: {why}."
    explained = f"{model.trial.explained:.1%} of the remaining variance out of bag"
    if model.specification.forest:
        return f"A forest corrects it, and explains {explained}."
    return f"No forest corrects it: one explained {explained}, and {WORTH_A_FOREST:.0%} is asked."


def _effects(model: Composite, data: TargetData) -> str:
    domains, sd = (
        " by ".join(data.population.domain_labels.columns),
        np.sqrt(model.effects.model.effect_variance),
    )
    if not domains:
        return "There are no model domains, so no domain effects."
    if sd == 0:
        return f"The sample shows no further differences between the domains of {domains}."
    return f"Each domain of {domains} has an effect of its own, with a standard deviation of {sd:.1%}."
