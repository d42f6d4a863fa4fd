"""What leaves the office, and how it is protected."""

from smallwood.config.base import Settings


class Publish(Settings):
    """The contents of `publish/`."""
