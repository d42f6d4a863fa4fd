"""Markdown tables, and their places in docs/speed.md."""

import os
import platform
import re
from pathlib import Path


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(shown, line)) + " |" for line in lines)


def shown(value):
    """Timings vary by some percent, so more than two or three digits would be noise."""
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def machine():
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    processor = names[0] if names else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def replace_section(page, name, text):
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    before, rest = page.read_text().split(start)
    page.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}")
