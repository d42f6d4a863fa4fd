"""One config for a series of rounds."""

from smallwood.config.base import Settings


class Series(Settings):
    variables: dict[str, str | None] = {}
    """Values for `{placeholders}` in the round's name, the paths and the report's title.
    `--set name=value` overrides one; null means that it must be given."""
    previous: str | None = None
    """The round to compare with. Default: the last released revision of this round, or else
    the finished round of the same config whose name comes last before this one's."""
    pin: str | None = None
    """An earlier round in the same output folder, whose choice of specification `final` keeps."""
