"""A row of the table beside the peers."""

from typing import NamedTuple

HEADER = ["work", "Smallwood, s", "peer", "its s", "times faster"]


class Comparison(NamedTuple):
    work: str
    seconds: float
    peers: dict
    """Each peer's seconds, or None where it is missing."""

    def rows(self):
        """One against the fastest peer, or none if all are missing."""
        timed = sorted((seconds, name) for name, seconds in self.peers.items() if seconds is not None)
        return [
            [self.work, self.seconds, name, seconds, seconds / self.seconds] for seconds, name in timed[:1]
        ]
