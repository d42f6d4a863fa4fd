"""SDMX allows few characters in an id, so `47.11` becomes `47_11`, and `région` becomes `REGION`."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from smallwood.survey.linked import MISSING

CODE = re.compile(r"[A-Za-z0-9_@$-]+")
TOTAL = "_T"
UNKNOWN = "_U"
UNSPECIFIED = "_X"
_SIGNS = str.maketrans(
    {"+": " PLUS ", "<": " LT ", ">": " GT ", "≤": " LE ", "≥": " GE ", "ß": "ss", "\N{EN DASH}": "-"}
)


def code_ids(codes: Iterable[str]) -> dict[str, str]:
    """A distinct id for each code. It depends on the other codes only where two would get the same."""
    ids = {code: UNKNOWN if code == MISSING else _code_id(code) for code in codes}
    uses = Counter([TOTAL, *ids.values()])
    return {
        code: f"{id_}_{_mark(code)}" if id_ == TOTAL or (uses[id_] > 1 and id_ != code) else id_
        for code, id_ in ids.items()
    }


def component_id(name: str) -> str:
    """The id of a dimension or an attribute, which starts with a letter."""
    id_ = re.sub(r"[@$]", "_", _code_id(name)).upper()
    return id_ if id_[0].isalpha() else f"DOMAIN_{id_}"


def _code_id(code: str) -> str:
    if CODE.fullmatch(code):
        return code
    letters = unicodedata.normalize("NFKD", code.translate(_SIGNS))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = CODE.findall(plain)
    # Letters with no Latin base, as in Greek, leave nothing to tell one code from another.
    lost = not words or any(letter.isalnum() and not letter.isascii() for letter in plain)
    return "_".join([*words, _mark(code)] if lost else words)


def _mark(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()[:6].upper()
