"""The methodologist's report."""

from pydantic import Field

from smallwood.config.base import Settings


class Report(Settings):
    title: str | None = None
    """The report's title. Default: the round's name."""
    influential_units: int = Field(20, ge=1, le=1000)
    """How many units each list of the most influential ones names."""
