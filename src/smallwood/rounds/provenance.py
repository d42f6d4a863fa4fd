"""What a round's report says about its origin. It holds no clock time, so equal rounds get equal reports."""

from typing import Any

from smallwood.rounds.code import library_versions, version_of
from smallwood.rounds.jobs import jobs_of
from smallwood.rounds.round import Round
from smallwood.rounds.trail import Record, Trail
from smallwood.storage import layout
from smallwood.storage.digests import Digests, files_in, json_digest


def provenance_of(round_: Round) -> dict[str, Any]:
    """The inputs, the software and the digests of each stage before the report."""
    jobs = [name for name, job in jobs_of(round_).items() if job.stage not in ("publish", "report")]
    done = Trail(round_.folder).done
    read = {key: digest for name in jobs for key, digest in done[name]["inputs"].items()}
    stages: dict[str, list[Record]] = {}
    for name in jobs:
        stages.setdefault(done[name]["stage"], []).append(done[name])
    return {
        "round": round_.config.round,
        "revision": round_.revision,
        "smallwood": version_of("smallwood"),
        "seed": round_.config.seed,
        "previous": round_.history.previous,
        "trail": layout.TRAIL,
        "inputs": [
            {
                "name": key,
                "path": path.name,
                "sha256": read.get(key) or Digests()(path),
                "bytes": sum(file.stat().st_size for file in files_in(path)),
            }
            for key, path in round_.inputs.items()
        ],
        "libraries": library_versions(),
        "stages": [
            {
                "stage": stage,
                "jobs": len(records),
                "code": json_digest([record["code"]["digest"] for record in records]),
                "outputs": json_digest([record["outputs"] for record in records]),
            }
            for stage, records in stages.items()
        ],
    }
