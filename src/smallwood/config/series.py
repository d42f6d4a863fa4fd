"""How a round relates to the earlier ones of its series."""

from smallwood.config.base import Settings


class Series(Settings):
    previous: str | None = None
    """The round to compare with. Default: the last released revision of this round, or else
    the finished round of the same config whose name comes last before this one's."""
    pin: str | None = None
    """An earlier round in the same output folder, whose choice of specification `final` keeps."""
