"""How kernels are compiled, cached and spread over threads."""

import hashlib
import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numba

T = TypeVar("T")

STEPS_FOR_A_THREAD = 200_000


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that releases the GIL, and cache it wherever Numba finds a writable folder.

    Numba notices a change only in the file that defines a kernel, not in those of the kernels it calls.
    So the cache entry is named after the sources of all kernels in the same folder.
    """
    function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # No folder is writable.
        return numba.njit(function, nogil=True, error_model="numpy")


@cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source)).hexdigest()[:12]


def default_threads() -> int:
    """The cores that the job was given, or else all of them."""
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        outermost = os.environ.get(name, "").split(",")[0]
        if outermost.isdigit() and int(outermost) > 0:
            return int(outermost)
    return numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]


def in_parts(work: Callable[[slice], T], length: int, threads: int | None, steps: int) -> list[T]:
    """Give each thread a slice of `range(length)`. No result may depend on where the cuts fall.

    By default, work of few `steps` (units times trees) gets few threads, as starting them would take longer.
    """
    threads = max(1, min(threads or min(default_threads(), steps // STEPS_FOR_A_THREAD), length))
    if threads == 1:
        return [work(slice(0, length))]
    cuts = [length * part // threads for part in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, [slice(*ends) for ends in pairwise(cuts)]))
