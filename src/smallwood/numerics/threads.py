"""Spreading a job's work over its threads. No result may depend on how many there are."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import pyarrow as pa

S = TypeVar("S")
T = TypeVar("T")

STEPS_FOR_A_THREAD = 200_000
MOST_COLUMNS_AT_ONCE = 4
"""Each column at work holds several copies of itself."""


def default_threads() -> int:
    """The cores that the job was given, or else all of them."""
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        outermost = os.environ.get(name, "").split(",")[0]
        if outermost.isdigit() and int(outermost) > 0:
            return int(outermost)
    return pa.cpu_count()


def in_parts(work: Callable[[slice], T], length: int, threads: int | None, steps: int) -> list[T]:
    """Give each thread a slice of `range(length)`.

    By default, work of few `steps` (units times trees) gets few threads, as starting them would take longer.
    """
    threads = max(1, min(threads or min(default_threads(), steps // STEPS_FOR_A_THREAD), length))
    cuts = [length * part // threads for part in range(threads + 1)]
    return _mapped(work, [slice(*ends) for ends in pairwise(cuts)], threads)


def for_each_column(work: Callable[[S], T], columns: Iterable[S], rows: int) -> list[T]:
    """The results in order. Long columns are worked on side by side, as NumPy and Arrow release the GIL."""
    return _mapped(work, columns, min(default_threads(), MOST_COLUMNS_AT_ONCE, rows // STEPS_FOR_A_THREAD))


def _mapped(work: Callable[[S], T], items: Iterable[S], threads: int) -> list[T]:
    if threads <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
