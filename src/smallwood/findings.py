"""What a stage noticed and the methodologist should know."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from smallwood.errors import InputError


@dataclass(frozen=True)
class Finding:
    """One error, warning or note, with where it was found and what to do about it."""

    level: Literal["error", "warning", "note"]
    code: str
    message: str
    source: str = ""  # a file, or a target
    column: str = ""
    count: int | None = None
    rows: tuple[int, ...] = ()  # the first few, numbered as the user's editor shows them
    remedy: str = ""

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.source, self.column and f"column {self.column}"]))
        rows = f"First rows: {', '.join(map(str, self.rows))}." if self.rows else ""
        return " ".join(filter(None, [place and f"{place}:", self.message, rows, self.remedy]))


def stop_on_errors(findings: Iterable[Finding]) -> None:
    """Raise one error that lists all the problems, so that they can be mended in one go."""
    errors = [str(finding) for finding in findings if finding.level == "error"]
    if errors:
        raise InputError("\n".join(errors))
