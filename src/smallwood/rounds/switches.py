"""Warn where `final` has chosen another model than in the previous round."""

from smallwood.findings import Finding
from smallwood.rounds.specifications import Specifications


def switches(before: Specifications, after: Specifications, previous: str) -> list[Finding]:
    """A warning for each target whose model differs from that of the previous round."""
    return [
        Finding(
            "warning",
            "specification_switch",
            f"`{estimator}` uses another specification than in {previous}, so part of the change between the "
            f"two may come from the model. "
            f"Then: {' '.join(old['explanation'])} Now: {' '.join(new['explanation'])}",
            source=target,
            remedy=f"To keep the earlier one, set `series.pin` to {previous}.",
        )
        for estimator, targets in after.items()
        for target, new in targets.items()
        if (old := before.get(estimator, {}).get(target)) and old["specification"] != new["specification"]
    ]
