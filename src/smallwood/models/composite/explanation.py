"""What the composite model chose and why, in words."""

import numpy as np

from smallwood.models.composite.model import FEWEST_FOR_A_FOREST, WORTH_A_FOREST, Composite
from smallwood.survey.data import TargetData

DESCRIPTIONS = {
    "ratio": "a ratio to the size measure",
    "linear": "a robust linear regression",
    "log_linear": "a robust log-linear regression",
}


def explanation(model: Composite, data: TargetData, total: float, pinned: bool, supplied: bool) -> list[str]:
    """A sentence or two for each step. `total` is the overall total after benchmarking."""
    before = data.completed(model.prediction).sum()
    moved = f"{(total - before) / abs(before):+.1%}" if before else "nothing"
    aim = "to the total in the config" if supplied else "to restore the mass of the clipped outliers"
    return [
        _baselines(model, pinned),
        _forest(model, pinned),
        _effects(model, data),
        f"The overall total was then moved by {moved} {aim}. Each domain is the sum of its units, "
        "observed or predicted, so all breakdowns add up.",
    ]


def _baselines(model: Composite, pinned: bool) -> str:
    *others, last = (DESCRIPTIONS[name] for name in model.specification.baselines)
    what = f"the average of {', '.join(others)} and {last}" if others else last
    if pinned:
        return f"The baseline is {what}, as pinned."
    return (
        f"The baseline is {what}." if others else f"The baseline is {what}: the sample is too small for more."
    )


def _forest(model: Composite, pinned: bool) -> str:
    if model.forest is None:
        why = "none is pinned" if pinned else f"there are under {FEWEST_FOR_A_FOREST} respondents"
        return f"No forest corrects it: {why}."
    explained = f"{model.forest.explained:.1%} of the remaining variance out of bag"
    if model.specification.forest:
        return f"A forest corrects it, and explains {explained}."
    return f"No forest corrects it: one explained {explained}, and {WORTH_A_FOREST:.0%} is asked."


def _effects(model: Composite, data: TargetData) -> str:
    domains = " by ".join(data.population.domain_labels.columns)
    sd = np.sqrt(model.effects.effect_variance)
    if not domains:
        return "There are no model domains, so no domain effects."
    if sd == 0:
        return f"The sample shows no further differences between the domains of {domains}."
    return f"Each domain of {domains} has an effect of its own, with a standard deviation of {sd:.1%}."
