"""Small area estimation for business surveys."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from smallwood.errors import InputError, QueryWarning

if TYPE_CHECKING:
    from smallwood.api import estimate, estimate_series
    from smallwood.estimators.area_table import fay_herriot
    from smallwood.study.in_memory import plan

__all__ = ["InputError", "QueryWarning", "estimate", "estimate_series", "fay_herriot", "plan"]

_MODULES = {
    "estimate": "api",
    "estimate_series": "api",
    "fay_herriot": "estimators.area_table",
    "plan": "study.in_memory",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the Snakefile start without pandas.
    if name in _MODULES:
        return getattr(import_module(f"smallwood.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'smallwood' has no attribute {name!r}")
