"""Users' names as file names."""

import hashlib
import re

PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def file_name(text: str) -> str:
    """A plain name stays as it is. Any other gets a digest, so that `Wages` and `wages` never meet."""
    if PLAIN.fullmatch(text):
        return text
    readable = "_".join(re.findall(r"[a-z0-9]+", text.lower()))[:27]
    return f"{readable}@{hashlib.sha256(text.encode()).hexdigest()[:12]}"
