"""What a process sets for itself and for the jobs that it starts."""

import ctypes
import os
import re
from pathlib import Path

from smallwood.errors import InputError

M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4
"""glibc's names for two settings of `mallopt`."""


def keep_private() -> None:
    """New files are for their owner alone, unless SMALLWOOD_UMASK lets in, say, the group (007)."""
    mask = os.environ.get("SMALLWOOD_UMASK", "077")
    if not re.fullmatch("0?0[0-7]{2}", mask):
        raise InputError(f"SMALLWOOD_UMASK is {mask!r}. Give a mask such as 077 or 007.")
    os.umask(int(mask, 8))


def prepare(threads: int) -> None:
    """Call this before Numba is imported. Snakemake limits the other thread pools itself."""
    os.environ["NUMBA_NUM_THREADS"] = str(threads)


def reuse_memory() -> None:
    """Have glibc keep freed arrays for the next ones. Fresh pages took a quarter of a large job's time."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, -1)


def ensure_cache(spare: Path) -> None:
    """Snakemake needs the user's cache folder, and so does Numba in a read-only install.

    A service account often has none that it may write to. It then gets `spare`.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()).absolute()
    nearest = next(folder for folder in [cache, *cache.parents] if os.access(folder, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        os.environ["XDG_CACHE_HOME"] = str(spare)
