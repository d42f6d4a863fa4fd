"""Where things lie in a round's folder. A job is named after the folder of its artefact."""

import hashlib
import re
from collections.abc import Sequence

ESTIMATES = "estimates.parquet"
UNITS = "units.parquet"
REPORT = "report.html"
QUERIES = "queries.csv"
PUBLISH = "publish"
STATUS = "status.json"
SNAPSHOT = "round.json"
TRAIL = "audit/trail.jsonl"
SPECIFICATIONS = "gather/specifications.json"
HISTORY = "history"
EARLIER = "earlier/"
"""In the history, `earlier/<period>/` holds the parts of that period's round, laid out as they were."""
RELEASE = "release"
MANIFEST = "manifest.json"
WORK = ".work"
"""Locks and marks of the run in progress. Nothing in it is needed later."""

VALIDATED = "validate/inputs"
LINKED = "link/linked"
QUERIED = "query/queries"
GATHERED = "gather/combined"
PROTECTED = "protect/protection"
PUBLISHED = "protect/publication"
REPORTED = "report/provenance"


def file_name(text: str) -> str:
    """A plain name stays as it is. Any other gets a digest, so that `Wages` and `wages` never meet."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", text):
        return text
    readable = "_".join(re.findall(r"[a-z0-9]+", text.lower()))[:27]
    return f"{readable}@{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def block_name(targets: Sequence[str]) -> str:
    """The folder name of targets that are estimated together."""
    return file_name("\n".join(targets))


def transformed(targets: Sequence[str]) -> str:
    """A block's data."""
    return f"transform/{block_name(targets)}"


def fitted(targets: Sequence[str], estimator: str) -> str:
    """An estimator's fit to a block."""
    return f"fit/{block_name(targets)}/{file_name(estimator)}"


def shard(targets: Sequence[str], estimator: str, replicates: range) -> str:
    """Replicates of that fit, counted from 1 in the name."""
    return f"bootstrap/{block_name(targets)}/{file_name(estimator)}/{replicates.start + 1}-{replicates.stop}"


def combined(targets: Sequence[str]) -> str:
    """A block's estimates with their errors."""
    return f"combine/{block_name(targets)}"


def input_copy(key: str, name: str) -> str:
    """Where a release keeps an input. The file's own name tells its format."""
    return f"{RELEASE}/inputs/{file_name(key.replace('.', '-'))}/{name}"
