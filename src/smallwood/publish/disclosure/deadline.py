"""The time limit of disclosure control."""

import time

from smallwood.publish.release import AuditError


class Deadline:
    """Past the limit the round is refused, since a pattern that depended on the clock could not be redone."""

    def __init__(self, seconds: float, subject: str) -> None:
        self._end = time.monotonic() + seconds
        self._refusal = (
            f"{subject}: disclosure control did not finish in {seconds:g} seconds. Publish fewer or coarser"
            " breakdowns, or raise `publish.disclosure.time_limit`."
        )

    def left(self) -> float:
        """The seconds that are left. Raises `AuditError` if there are none."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise AuditError(self._refusal)
        return seconds
