"""A row of the table of targets."""

from typing import NamedTuple

HEADER = ["work", "Smallwood, s", "against", "its s", "times faster", "target", "met"]


class Comparison(NamedTuple):
    work: str
    seconds: float
    peers: dict
    """Each peer's seconds, or None where it is missing. The fastest counts."""
    target: float | None = None

    def row(self):
        timed = [seconds for seconds in self.peers.values() if seconds is not None]
        ratio = min(timed) / self.seconds if timed else None
        met = None if ratio is None or self.target is None else "yes" if ratio >= self.target else "**no**"
        times = ["skipped" if seconds is None else seconds for seconds in self.peers.values()]
        return [self.work, self.seconds, list(self.peers), times, ratio, self.target, met]
