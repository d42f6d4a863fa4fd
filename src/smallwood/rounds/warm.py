"""Start a small round's jobs from one process that has imported pandas and the like already.

Importing those takes a second, which is more than most such jobs need for their work. A rule runs
`warm.py SCRIPT ARGUMENTS...`, which hands the script to the server if there is one, and else runs it itself.
The two talk through named pipes in a private folder. Only the standard library may be imported up here.
"""

# ruff: noqa: PTH123 (pathlib alone would double the time that a job waits for `call`)

import json
import os
import select
import sys

FOLDER_KEY = "SMALLWOOD_WARM"
THREAD_KEYS = ["NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]
PRELOADED = ["numba", "scipy.optimize", "scipy.stats", "smallwood.rounds.task"]
"""A job is rerun when code that it has loaded changes, so of Smallwood only what each job loads is here."""


def start() -> None:
    """Run a server for as long as this process lives."""
    import atexit
    import shutil
    import subprocess
    import tempfile

    folder = tempfile.mkdtemp(prefix="smallwood-")
    os.mkfifo(f"{folder}/requests")
    reading = os.open(f"{folder}/requests", os.O_RDONLY | os.O_NONBLOCK)
    writing = os.open(f"{folder}/requests", os.O_WRONLY)  # the server ends when this is closed
    os.set_blocking(reading, True)
    os.environ[FOLDER_KEY] = folder
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    server = subprocess.Popen(command, stdin=reading, env=os.environ | dict.fromkeys(THREAD_KEYS, "1"))
    os.close(reading)

    @atexit.register
    def stop() -> None:
        os.close(writing)
        server.wait()
        shutil.rmtree(folder, ignore_errors=True)


def serve() -> None:
    """Fork for each request that is named on standard input."""
    import gc
    from contextlib import suppress
    from importlib import import_module

    for name in PRELOADED:
        import_module(name)
    import_module("smallwood.rounds.code").source_digests()
    import_module("threadpoolctl").threadpool_info()  # it remembers where the libraries are
    gc.freeze()
    with suppress(KeyboardInterrupt, ChildProcessError):
        for request in sys.stdin:
            if os.fork() == 0:
                _run(f"{os.environ[FOLDER_KEY]}/{request.strip()}")
            os.waitpid(-1, os.WNOHANG)
        while True:
            os.wait()


def _run(request: str) -> None:
    """Run a script, with its output sent through the request's pipe, and leave its exit code in a file."""
    import runpy
    import traceback
    from pathlib import Path

    code: object = 1
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        pipe = os.open(request, os.O_WRONLY | os.O_NONBLOCK)  # fails if the caller has been stopped
        os.set_blocking(pipe, True)
        os.dup2(pipe, 1)
        os.dup2(pipe, 2)
        sys.argv = json.loads(Path(f"{request}.arguments").read_text())
        runpy.run_path(sys.argv[0], run_name="__main__")
        code = 0
    except SystemExit as stop:
        code = stop.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            Path(f"{request}.code").write_text(str(code))
        finally:
            os._exit(0)


def call(arguments: list[str]) -> int:
    """Run a script and return its exit code: on the server if there is one, and the job has one thread."""
    folder = os.environ.get(FOLDER_KEY)
    if not folder or os.environ.get("NUMBA_NUM_THREADS") != "1":
        os.execv(sys.executable, [sys.executable, *arguments])
    name = os.urandom(8).hex()
    request = f"{folder}/{name}"
    with open(f"{request}.arguments", "w") as file:
        json.dump(arguments, file)
    os.mkfifo(request)
    output = os.open(request, os.O_RDONLY | os.O_NONBLOCK)
    server = os.open(f"{folder}/requests", os.O_WRONLY | os.O_NONBLOCK)
    os.write(server, f"{name}\n".encode())
    waiting = select.poll()
    waiting.register(output, select.POLLIN)
    waiting.register(server, 0)  # reports only that the server has gone
    while output in dict(waiting.poll()) and (text := os.read(output, 2**16)):
        os.write(1, text)
    try:
        with open(f"{request}.code") as file:
            return int(file.read())
    except (OSError, ValueError):
        print("The job's process was killed.")
        return 1


if __name__ == "__main__":
    sys.exit(call(sys.argv[1:]))
