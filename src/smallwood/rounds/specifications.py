"""The model that `final` chose for each target, as later rounds pin it or compare with it."""

from pathlib import Path
from typing import Any

from smallwood.storage.documents import read_document

PREVIOUS_SPECIFICATIONS = "previous_specifications.json"
Specifications = dict[str, dict[str, dict[str, Any]]]
"""By estimator and target: `specification`, and the sentences of its `explanation`."""


def read_specifications(path: Path) -> Specifications:
    return read_document(path)["specifications"]
