"""Where the frame, the survey and the registers are, and how they link."""

from smallwood.config.base import Settings


class Source(Settings):
    path: str | None = None
    """The file, relative to the config file. `smallwood.estimate` needs none."""
    id: str = "id"
    """The column that identifies a unit."""


class Frame(Source):
    """The business register: one row for each population unit."""


class Survey(Source):
    """One row for each selected unit."""


class Register(Source):
    """An administrative source whose columns become covariates."""
