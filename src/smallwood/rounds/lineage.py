"""Whether the files on disk are the ones that the trail vouches for."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from smallwood.rounds.trail import Record, Trail
from smallwood.storage.digests import Digests, files_in
from smallwood.storage.layout import MANIFEST


def input_digests(
    folder: Path, needs: Iterable[str], sources: Mapping[str, Path], digests: Digests
) -> dict[str, str | None]:
    """An artefact's manifest holds the hashes of its files, so its own hash stands for them all."""
    manifests = {f"{name}/{MANIFEST}": folder / name / MANIFEST for name in needs}
    return {name: digests(path) for name, path in {**sources, **manifests}.items()}


def output_digests(folder: Path, outputs: Iterable[str], digests: Digests) -> dict[str, str | None]:
    files = [file for output in outputs for file in files_in(folder / output)]
    return {file.relative_to(folder).as_posix(): digests(file) for file in files}


def changed_outputs(folder: Path, record: Record, digests: Digests) -> list[str]:
    return [name for name, digest in record["outputs"].items() if digests(folder / name) != digest]


def unsound(folder: Path, jobs: Iterable[str], trail: Trail, digests: Digests) -> Iterator[str]:
    """A sentence for each artefact that is missing, not its job's own, or made from one since replaced."""
    for job in jobs:
        record, manifest = trail.done.get(job), f"{job}/{MANIFEST}"
        if not (folder / manifest).is_file():
            yield f"{manifest}: missing"
        elif record is None:
            yield f"{job}: the trail has no record of it"
        elif digests(folder / manifest) != record["outputs"][manifest]:
            yield f"{manifest}: differs from its recorded hash"
        else:
            for name, digest in record["inputs"].items():
                if name.endswith(f"/{MANIFEST}") and digests(folder / name) != digest:
                    yield f"{job}: made from another {name.removesuffix(f'/{MANIFEST}')} than the present one"
