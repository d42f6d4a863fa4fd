"""Seal a round, so that it can be checked and recomputed whatever becomes of its source files."""

import stat
from pathlib import Path

import yaml

from smallwood.errors import InputError
from smallwood.exits import OpenQueriesError
from smallwood.rounds import trail
from smallwood.rounds.code import installed_requirements
from smallwood.rounds.freshness import stale_jobs
from smallwood.rounds.jobs import Jobs, jobs_of
from smallwood.rounds.register import enter_releases, register_lock
from smallwood.rounds.resolve import Configured
from smallwood.rounds.round import Round, is_released, with_paths
from smallwood.rounds.session import begin_run
from smallwood.rounds.status import Status
from smallwood.rounds.verify import verify
from smallwood.storage import layout
from smallwood.storage.atomic import copy, discard_partials, remove, replacing
from smallwood.storage.digests import Digests, files_in

WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def release(configured: Configured, reason: str | None) -> bool:
    """Seal the latest revision. False if that had been done already."""
    with configured.claim(), register_lock(configured.revisions.output):
        configured.check_inputs_exist()
        digests = Digests()
        folder = configured.folder
        if is_released(folder):
            if not configured.is_as_released(digests):
                raise InputError(
                    f"The round has changed since {folder} was released. Run it, then release it."
                )
            _make_read_only(folder)
            enter_releases(folder.parent)
            return False
        round_ = configured.working()
        jobs = jobs_of(round_)
        stale = stale_jobs(round_, jobs, digests)
        if layout.QUERIED not in stale and (queries := trail.Trail(folder).open_queries):
            raise OpenQueriesError(f"{folder} is not released.\n{queries}")
        for name, cause in stale.items():
            raise InputError(f"{folder} is not up to date: {name} is due, as {cause}. Run the round first.")
        # This also supersedes the record of a release that was cut short.
        begin_run(round_, jobs, {}, reason)
        if problems := verify(folder, configured.config):
            raise InputError("\n  ".join([f"{folder} does not verify, so it is not released:", *problems]))
        _drop_unplanned(folder, jobs)
        _seal(round_, reason)
        Status(configured.revisions).write("done", 0)
        _make_read_only(folder)
        enter_releases(folder.parent)
    return True


def _drop_unplanned(folder: Path, jobs: Jobs) -> None:
    """The results of a removed target, estimator or replicate are kept for reuse, but are never sealed."""
    for stage in ("transform", "fit", "bootstrap", "combine"):
        for manifest in list((folder / stage).rglob(layout.MANIFEST)):
            if manifest.parent.relative_to(folder).as_posix() not in jobs:
                remove(manifest.parent)


def _seal(round_: Round, reason: str | None) -> None:
    folder = round_.folder
    digests = Digests()
    for scratch in (layout.WORK, ".snakemake"):
        remove(folder / scratch)
    discard_partials(folder / layout.RELEASE)
    validated = trail.Trail(folder).input_digests(round_.inputs)
    copies = {
        key: Path(layout.input_copy(key, path.name)).relative_to(layout.RELEASE)
        for key, path in round_.inputs.items()
    }
    with replacing(folder / layout.RELEASE) as partial:
        for key, source in round_.inputs.items():
            copy(source, partial / copies[key])
            if digests(partial / copies[key]) != validated[key]:
                raise InputError(f"{source} changed while it was being copied. Run the round again.")
        (partial / "round.yaml").write_text(_standalone_config(round_, copies), encoding="utf-8")
        (partial / "requirements.txt").write_text(installed_requirements(), encoding="utf-8")
        outputs = {
            f"{layout.RELEASE}/{file.relative_to(partial).as_posix()}": digests(file)
            for file in files_in(partial)
        }
        trail.append(folder, "release", {"revision": round_.revision, "reason": reason, "outputs": outputs})


def _standalone_config(round_: Round, copies: dict[str, Path]) -> str:
    """The resolved config on the copies of the inputs, with any pinned specification written out."""
    config = with_paths(round_.config, copies, output="../../recomputed")
    estimators = [round_.entry_for(entry, list(config.targets)) for entry in config.estimators]
    settings = config.model_copy(update={"estimators": estimators}).model_dump(
        mode="json", exclude={"series"}
    )
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def _make_read_only(folder: Path) -> None:
    for file in files_in(folder):
        if not file.relative_to(folder).parts[0].startswith("."):
            file.chmod(stat.S_IMODE(file.stat().st_mode) & ~WRITABLE)
