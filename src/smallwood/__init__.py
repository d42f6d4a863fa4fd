"""Small area estimation for business surveys."""

from typing import TYPE_CHECKING, Any

from smallwood.errors import InputError

if TYPE_CHECKING:
    from smallwood.api import estimate
    from smallwood.study.in_memory import plan

__all__ = ["InputError", "estimate", "plan"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the Snakefile start without pandas.
    if name == "estimate":
        from smallwood.api import estimate

        return estimate
    if name == "plan":
        from smallwood.study.in_memory import plan

        return plan
    raise AttributeError(f"module 'smallwood' has no attribute {name!r}")
