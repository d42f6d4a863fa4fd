"""The start of a run: the round is fixed on disk, and the trail says who started it and why."""

from collections.abc import Collection

from smallwood.rounds import trail
from smallwood.rounds.code import library_versions, package_digest, version_of
from smallwood.rounds.lineage import output_digests
from smallwood.rounds.plan import Plan
from smallwood.rounds.round import Round
from smallwood.storage import layout
from smallwood.storage.atomic import remove
from smallwood.storage.digests import Digests


def withdraw_publication(round_: Round, stale: Collection[str]) -> None:
    """Outdated figures must not wait in publish/ for a run that may never get that far."""
    if layout.PUBLISHED in stale:
        remove(round_.folder / layout.PUBLISH)


def begin_run(round_: Round, plan: Plan, due: dict[str, str], reason: str | None) -> trail.Record:
    """`due` names the jobs that are to run, each with its cause."""
    round_.save()
    if layout.PUBLISHED not in plan:
        remove(round_.folder / layout.PUBLISH)
        remove(round_.folder / layout.PROTECTED)
    content = {
        "round": round_.config.round,
        "revision": round_.revision,
        "reason": reason,
        "smallwood": version_of("smallwood"),
        "code": package_digest(),
        "libraries": library_versions(),
        "outputs": output_digests(round_.folder, [layout.SNAPSHOT, layout.HISTORY], Digests()),
        "jobs": list(plan),
        "due": due,
    }
    return trail.append(round_.folder, "run", content)
