"""The model that `final` chose for each target, as later rounds pin it or compare with it."""

from pathlib import Path
from typing import Any

from smallwood.findings import Finding
from smallwood.storage.documents import read_document

PREVIOUS_SPECIFICATIONS = "previous_specifications.json"
Specifications = dict[str, dict[str, dict[str, Any]]]
"""By estimator and target: `specification`, and the sentences of its `explanation`."""


def read_specifications(path: Path) -> Specifications:
    """Those that a round has stored."""
    return read_document(path)["specifications"]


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
