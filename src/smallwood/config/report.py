"""The methodologist's report, and maps."""

from pydantic import Field

from smallwood.config.base import FilePath, Settings


class Report(Settings):
    """The methodologist's report."""

    title: str | None = None
    """The report's title. Default: the round's name."""
    influential_units: int = Field(20, ge=1, le=1000)
    """How many units each list of the most influential ones names."""


class MapFile(Settings):
    """A GeoJSON file with a feature for each area."""

    path: FilePath
    """The file, relative to the config file."""
    property: str | None = None
    """The features' property that holds the variable's codes, or `id`. Default: named as the variable."""
