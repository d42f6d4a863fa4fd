"""How the sample was drawn, and how it is weighted."""

from smallwood.config.base import Settings


class Design(Settings):
    strata: list[str] = []
    """Frame columns whose combinations are the strata. None means a simple random sample."""
