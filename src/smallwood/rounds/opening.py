"""How the Snakefile finds its round, whether `snakemake` or `smallwood` started it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from smallwood.errors import InputError
from smallwood.exits import BAD_INPUT, DONE, exit_code_of
from smallwood.rounds.environment import keep_private
from smallwood.rounds.launch import REQUEST_KEY, ROOT, request_in
from smallwood.rounds.locks import exclusive
from smallwood.rounds.plan import jobs_named, plan_of
from smallwood.rounds.resolve import Configured
from smallwood.rounds.revisions import Revisions
from smallwood.rounds.round import Round, inputs_of, is_released
from smallwood.rounds.session import Session
from smallwood.rounds.starting import Request
from smallwood.rounds.status import Status
from smallwood.storage.digests import Digests

DEMO = ROOT / "config" / "demo.yaml"


def open_session(
    configfiles: Sequence[Path], config_args: Sequence[str], dry_run: bool, remote: bool
) -> Session:
    """Lock the round, work out what is due, and move into its folder. Bad input ends the process."""
    sessions = []

    def start() -> None:
        keep_private()
        request = _request(configfiles, config_args)
        sessions.append(_remote(request) if remote else _open(request, dry_run))

    if code := exit_code_of(start):
        sys.exit(code)
    session = sessions[0]
    if dry_run and is_released(session.directory):
        # Even a dry run of Snakemake would leave files there.
        print(f"{session.round.folder.name} is released: a run would make a new revision.", file=sys.stderr)
        sys.exit(DONE)
    # Snakemake's `workdir:` would give way to `--directory`.
    session.directory.mkdir(parents=True, exist_ok=True)
    os.chdir(session.directory)
    return session


def _request(configfiles: Sequence[Path], config_args: Sequence[str]) -> Request:
    # Snakemake's own `config` is not used: its YAML reader turns a code such as 01 or NO into something else.
    typed = dict(argument.partition("=")[::2] for argument in config_args)
    if len(configfiles) + (REQUEST_KEY in typed) > 1:
        raise InputError("Give one config file. Change single settings with --config KEY=VALUE.")
    if REQUEST_KEY in typed:
        return Request(**request_in(typed))
    return Request(str(configfiles[0] if configfiles else DEMO), list(config_args))


def _resolved(folder: Path) -> Session:
    round_ = Round.open(folder)
    return Session(round_, Revisions(folder.parent, round_.config.round), Digests())


def _remote(request: Request) -> Session:
    """A cluster job reads the Snakefile again, only to find its own rule."""
    path = Path(request.config)
    return _resolved(path if path.is_dir() else Configured.load(path, request.assignments).folder)


def _open(request: Request, dry_run: bool) -> Session:
    if Path(request.config).is_dir():
        session = _resolved(Path(request.config))
        session.lock = exclusive(session.revisions.lock, f"{request.config} is already running.")
    else:
        configured = Configured.load(request.config, request.assignments)
        lock = None if dry_run else configured.lock()
        configured.check_folder()
        if not request.take_over:
            configured.check_claim()
        try:
            session = _configured(configured, request, dry_run)
        except InputError as error:
            if not dry_run:
                Status(configured.revisions).fail("bad_input", BAD_INPUT, [str(error)])
            raise
        session.lock = lock
    session.schedule(dry_run)
    return session


def _lacks_demo_data(configured: Configured) -> bool:
    """Snakemake deletes a job's outputs first, so no file that exists may be among the generator's."""
    inputs = set(inputs_of(configured.config).values())
    if configured.file != DEMO or any(path.exists() for path in inputs):
        return False
    from smallwood.synthetic.rounds import DEMO_FILES

    return inputs == {(ROOT / "data").resolve() / name for name in DEMO_FILES.values()}


def _configured(configured: Configured, request: Request, dry_run: bool) -> Session:
    demo = _lacks_demo_data(configured)
    if not demo:
        configured.check_inputs_exist()
    digests = Digests(configured.revisions.digest_cache)
    if not (request.rerun or request.take_over) and (released := configured.as_released(digests)):
        return Session(released, configured.revisions, digests, sealed=True)
    round_ = configured.working()
    forced = jobs_named(plan_of(round_), request.rerun) if request.rerun else []
    if is_released(round_.folder) and not dry_run:
        configured.revisions.open_next()
        print(f"{round_.folder.name} is released: this run makes {configured.folder.name}.", file=sys.stderr)
        round_ = configured.working()
    return Session(round_, configured.revisions, digests, forced=forced, reason=request.reason, demo=demo)
