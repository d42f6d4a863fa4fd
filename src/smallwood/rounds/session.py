"""One run of the workflow. Reading the Snakefile changes nothing: that begins with `Session.start`."""

import atexit
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from smallwood.errors import InputError
from smallwood.exits import BAD_INPUT, CRASH, DONE, QUERIES, BusyError, OpenQueriesError, exit_code_for
from smallwood.rounds import trail
from smallwood.rounds.code import library_versions, package_digest, version_of
from smallwood.rounds.environment import keep_private
from smallwood.rounds.freshness import FORCED, changed_outputs, output_digests, stale_jobs
from smallwood.rounds.jobs import COMPILE, Jobs, jobs_of
from smallwood.rounds.launch import REQUEST_KEY, ROOT, Request, request_in
from smallwood.rounds.locks import in_turn
from smallwood.rounds.resolve import Configured
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import Round, is_released
from smallwood.rounds.status import Status
from smallwood.storage import layout
from smallwood.storage.atomic import remove
from smallwood.storage.digests import Digests, files_in
from smallwood.storage.documents import read_document

DEMO = ROOT / "config" / "demo.yaml"
MODULE_KEY = "config_file"
"""In the config that another workflow gives this one as a module."""
STOPPED = "A job was stopped, or could not be started. See Snakemake's messages."


def request_of(config: Mapping[str, Any], configfiles: Sequence[Path], typed: Sequence[str]) -> Request:
    """What is asked for by another workflow, by `smallwood`, or by `snakemake --configfile`."""
    if MODULE_KEY in config:
        return Request(str(config[MODULE_KEY]), tuple(config.get("set", ())))
    if len(configfiles) + (REQUEST_KEY in config) > 1:
        raise InputError("Give one config file. Change single settings with --config KEY=VALUE.")
    if REQUEST_KEY in config:
        fields = request_in(config).items()
        return Request(**{key: tuple(value) if isinstance(value, list) else value for key, value in fields})  # type: ignore[arg-type]
    # The file is read afresh, as Snakemake's YAML reader turns a code such as 01 or NO into something else.
    return Request(str(configfiles[0] if configfiles else DEMO), tuple(typed))


@cache
class Session:
    """There is one for each request, as Snakemake reads a module again for each `use rule`."""

    def __init__(self, request: Request, scheduling: bool, as_module: bool) -> None:
        """A process that isn't `scheduling` is a cluster job, which only looks for its own rule."""
        self.request = request
        self.as_module = as_module
        self.configured = None
        self.sealed = False
        self.prepared = False
        self.due: dict[str, str] = {}
        self.status: Status | None = None
        """Only while the run is under way."""
        self.exit_code: int | None = None
        self.errors: list[str] = []
        self.has_report = False
        """Whether the run has ended with a report that is up to date."""
        self.fault: InputError | None = None
        """What is wrong with the config. A run still takes its round's lock, to record the failure."""
        if request.resolved:
            self.folder = Path(request.config)
            self.revisions = Revisions(self.folder.parent, self.round.config.round)
        else:
            self.configured = self._load()
            self.revisions = self.configured.revisions
            self.folder = self.configured.folder
        self.digests = Digests(self.revisions.digest_cache)
        if self.configured and not scheduling:
            self.configured = None
        if self.configured and is_released(self.folder):
            asked = request.rerun or request.take_over
            self.sealed = request.by_hand or (not asked and self.configured.is_as_released(self.digests))
            self.folder = self.revisions.folder(self.revisions.latest + (not self.sealed))

    def _load(self) -> Configured:
        try:
            return Configured.load(self.request.config, self.request.assignments)
        except InputError as error:
            self.fault = error
            if stand_in := Configured.named_by_faulty(self.request.config, self.request.assignments):
                return stand_in
            raise

    @cached_property
    def round(self) -> Round:
        """Until the run has opened a new revision, this has the folder of the released one."""
        return self.configured.working() if self.configured and not self.sealed else Round.open(self.folder)

    @cached_property
    def jobs(self) -> Jobs:
        """All the round's jobs, whether due or not."""
        return jobs_of(self.round)

    @cached_property
    def demo_files(self) -> list[Path]:
        """The files to generate. Snakemake deletes a job's outputs first, so none of them may exist."""
        if not self.configured or self.configured.file != DEMO:
            return []
        files = [Path(source.path or "") for source in self.configured.config.sources().values()]
        own = files == [Path(source.path or "") for source in Configured.load(DEMO).config.sources().values()]
        return files if own and not any(file.exists() for file in files) else []

    def plan(self, selectors: Collection[str]) -> None:
        """Find the jobs that are due. `selectors` name those that Snakemake was told to force."""
        if self.fault:
            raise self.fault
        if self.configured and not (self.demo_files or self.as_module):
            self.configured.check_inputs_exist()
        if self.sealed:
            return
        forced = [name for name, job in self.jobs.items() if any(map(job.is_named_by, selectors))]
        self.due = stale_jobs(self.round, self.jobs, self.digests, {*forced, *self.request.rerun})
        if COMPILE.name in self.request.rerun or any(self.jobs[name].estimator for name in self.due):
            self.due[COMPILE.name] = FORCED

    def start(self, selectors: Collection[str]) -> None:
        """Lock the round, open a revision if it needs one, fix it on disk, and record the run."""
        if self.status:  # by `smallwood run`, before Snakemake was loaded
            return
        keep_private()
        if self.configured:
            self.lock = self.configured.claim(self.request.take_over, shared=self.request.by_hand)
        status = Status(self.revisions)
        if self.sealed and (selectors or self.request.by_hand):
            raise InputError(f"{self.folder} is released. `smallwood rerun` opens a revision.")
        try:
            self.plan(selectors)
            self._record_start()
            if not (self.due or self.as_module) and (queries := self._open_queries()):
                raise OpenQueriesError(queries)
        except BusyError:
            raise
        except (InputError, OSError) as error:
            self.exit_code = exit_code_for(error)
            self.errors = [str(error)]
            self.has_report = self.exit_code == QUERIES
            status.fail(self.exit_code, self.errors)
            raise
        if self.sealed or not (self.due or self.as_module):
            status.write("done", DONE)
            self.exit_code = DONE
            self.has_report = True
        else:
            status.write("running")
            self.status = status
            # Snakemake calls no handler of a module, and none after an interruption.
            atexit.register(self.finish, succeeded=self.as_module, partial=True)

    def _record_start(self) -> None:
        self.digests.save()
        if self.sealed:
            return
        if is_released(self.round.folder):
            self.revisions.open_next()
            print(
                f"{self.round.folder.name} is released: this run makes {self.folder.name}.", file=sys.stderr
            )
            del self.round
        if self.round.folder != self.folder:
            raise BusyError(f"{self.folder} was released while this run started. Run it again.")
        with in_turn(self.folder / layout.WORK / "begin.lock"):
            # Outdated figures must not wait in publish/ for a run that may never get that far.
            if layout.PUBLISHED in self.due and layout.PUBLISHED in self._stale():
                remove(self.folder / layout.PUBLISH)
            # No job is affected when, say, the config file has moved. The trail should still know.
            if self.due or not self._is_saved():
                begin_run(self.round, self.jobs, self.due, self.request.reason)
            self.known_records = len(trail.Trail(self.folder).records)
            self.trail_size = (self.folder / layout.TRAIL).stat().st_size

    def refuse(self, message: str) -> None:
        """End a run that has started, before any of its jobs."""
        self.finish(succeeded=True, partial=True)
        raise InputError(message)

    def finish(self, succeeded: bool, partial: bool) -> int:
        """Write the status, and return the exit code. A `partial` run was asked for some jobs only."""
        status = self.status
        self.status = None
        if status is None:
            return DONE
        for path in files_in(self.revisions.control / ".snakemake" / "metadata"):
            with suppress(OSError):
                shutil.copymode(self.revisions.lock, path)  # Snakemake writes them past the umask
        stale = self._stale()
        self.exit_code, self.errors = self._outcome(succeeded, partial or bool(self.request.rerun), stale)
        self.has_report = layout.REPORTED not in stale
        if layout.PUBLISHED in stale:
            with suppress(OSError):
                remove(self.folder / layout.PUBLISH)
        if self.errors:
            status.fail(self.exit_code, self.errors, withdraw=False)
            print(*(f"error: {error}" for error in self.errors), sep="\n", file=sys.stderr)
        else:
            status.write("incomplete" if stale else "done", DONE)
        return self.exit_code

    def _outcome(self, succeeded: bool, partial: bool, stale: dict[str, str]) -> tuple[int, list[str]]:
        records = trail.Trail(self.folder).records[self.known_records :]
        latest = {record["job"]: record for record in records if record.get("event") == "job"}.values()
        refusals = list(dict.fromkeys(job["error"] for job in latest if job["outcome"] == "bad_input"))
        crashes = [
            f"{job['job']} crashed: {job['error']} See {self.folder / job['job']}.log"
            for job in latest
            if job["outcome"] == "crashed"
        ]
        if crashes or refusals:
            return CRASH if crashes else BAD_INPUT, refusals + crashes
        if set(stale) <= {layout.PUBLISHED} and (queries := self._open_queries()):
            return QUERIES, [queries]
        if not succeeded:
            return CRASH, [STOPPED]
        if stale and not partial:
            name = next(iter(stale))
            return CRASH, [f"{name} is due after the run, as {stale[name]}. Run the round again."]
        return DONE, []

    def _open_queries(self) -> str | None:
        if not (queries := trail.Trail(self.folder).open_queries):
            return None
        lines = [queries, f"The queries are in {self.folder / layout.QUERIES}."]
        for path in sorted(self.folder.glob("queries.answered-*.csv")):
            lines.append(f"Your answers are kept as {path.name}: move it out, and name it as `treatments`.")
        return "\n".join(lines)

    def _stale(self) -> dict[str, str]:
        return stale_jobs(self.round, self.jobs, self.digests)

    def _is_saved(self) -> bool:
        intact = not changed_outputs(self.folder, trail.Trail(self.folder).last_run, self.digests)
        return intact and read_document(self.folder / layout.SNAPSHOT) == self.round.snapshot()


def begin_run(round_: Round, jobs: Jobs, due: dict[str, str], reason: str | None) -> None:
    """Fix the round on disk, and record who starts it and why. `due` gives each job's cause."""
    round_.save()
    if layout.PUBLISHED not in jobs:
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
        "jobs": list(jobs),
        "due": due,
    }
    trail.append(round_.folder, "run", content)
