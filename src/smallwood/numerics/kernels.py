"""How kernels are compiled and cached."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba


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
