"""Which code and which libraries a job ran on."""

import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from smallwood.rounds.launch import PACKAGE, PACKAGED, ROOT
from smallwood.storage.digests import file_digest, json_digest

BOOKKEEPING = {"cli", "rounds"}
"""Packages that decide when a job runs, not what it computes."""
AUTHORS = {"smallwood/rounds/provenance.py", "smallwood/rounds/specifications.py"}
"""The modules among them whose words do reach an output."""

LIBRARIES = {
    "chardet": "chardet",
    "clevercsv": "clevercsv",
    "great_expectations": "great-expectations",
    "highspy": "highspy",
    "jinja2": "jinja2",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "pydantic": "pydantic",
    "pyreadstat": "pyreadstat",
    "pysdmx": "pysdmx",
    "python_calamine": "python-calamine",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "statsmodels": "statsmodels",
    "xlsxwriter": "xlsxwriter",
}
"""The distributions that can change an output, by the name of their module."""


@cache
def source_digests() -> dict[str, str]:
    """Each file of the package and each script, as it was when this process first asked."""
    files = {f"scripts/{path.name}": path for path in (ROOT / "scripts").glob("*.py")}
    for path in PACKAGE.rglob("*"):
        if "__pycache__" not in path.parts and PACKAGED not in path.parents and path.is_file():
            files[f"smallwood/{path.relative_to(PACKAGE).as_posix()}"] = path
    return {name: file_digest(path) for name, path in files.items()}


def code_digest(files: Iterable[str]) -> str:
    """One hash for these files of `source_digests`."""
    return json_digest({name: source_digests().get(name) for name in files})


def package_digest() -> str:
    """One hash for all of Smallwood."""
    return code_digest(source_digests())


def loaded_code(script: str) -> list[str]:
    """The script, the modules imported so far, and the templates and other data in their packages."""
    paths = [module.__file__ for name, module in sys.modules.items() if name.split(".")[0] == "smallwood"]
    modules = {f"smallwood/{Path(path).resolve().relative_to(PACKAGE).as_posix()}" for path in paths if path}
    packages = {name.split("/")[1] for name in modules}
    data = {name for name in source_digests() if name.split("/")[1] in packages and not name.endswith(".py")}
    files = {script, *modules, *data}
    return sorted(name for name in files if name in AUTHORS or name.split("/")[1] not in BOOKKEEPING)


@cache
def version_of(distribution: str) -> str | None:
    """The installed version of a distribution or of `python`, if there is one."""
    if distribution == "python":
        return platform.python_version()
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def library_versions(modules: Iterable[str] = LIBRARIES) -> dict[str, str | None]:
    """The versions of Python and of the `LIBRARIES` among these modules."""
    names = ["python", *sorted(LIBRARIES[module] for module in modules if module in LIBRARIES)]
    return {name: version_of(name) for name in names}


def installed_requirements() -> str:
    """All installed distributions, as `pip install -r` reads them."""
    pins = {
        f"{found.name}=={found.version}" for found in metadata.distributions() if found.name != "smallwood"
    }
    header = f"# Python {version_of('python')}, Smallwood {version_of('smallwood')}"
    return "\n".join([header, *sorted(pins, key=str.lower), ""])
