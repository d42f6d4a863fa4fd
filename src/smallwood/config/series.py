"""How a round relates to the earlier ones of its series."""

from pydantic import Field

from smallwood.config.base import Names, Settings
from smallwood.config.inputs import Source


class Series(Settings):
    """The earlier rounds that a round builds on, and the series that they make together."""

    previous: str | None = None
    """The round to compare with. Default: the last released revision of this round, or else
    the finished round of the same config whose name comes last before this one's."""
    pin: str | None = None
    """An earlier round in the same output folder, whose choice of specification `final` keeps."""
    change: bool = True
    """Whether a round with a period estimates its change on the period and on the year before."""
    use_past: bool = True
    """Whether last answers impute non-respondents and `final` borrows from the period before, where these
    answers predict better than the frame."""
    # These three are no part of any round, so that changing one opens no revision.
    base_year: int | None = Field(None, exclude=True)
    """For `smallwood series`: the year whose mean is 100 in the index. Default: the first whole year."""
    stocks: Names = Field([], exclude=True)
    """For `smallwood series`: the targets, such as employees, whose annual figure is a mean and not a sum."""
    benchmarks: Source | None = Field(None, exclude=True)
    """For `smallwood series`: a file of annual figures, with `year`, a column for each target to benchmark,
    and optionally the variables of one breakdown."""
    archives: list[str] = []
    """Further folders with released rounds that this one must be protected with, such as an archive or
    another config's `output`. They are relative to the config file."""
