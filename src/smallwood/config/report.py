"""The methodologist's report."""

from smallwood.config.base import Settings


class Report(Settings):
    title: str | None = None
    """The report's title. Default: the round's name."""
