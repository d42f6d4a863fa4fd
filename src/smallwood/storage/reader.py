"""Open a stored round."""

from collections.abc import Iterable
from pathlib import Path

from smallwood.config import Config
from smallwood.stages.earlier import FinishedRound, rounds_before
from smallwood.stages.results import Results
from smallwood.storage import layout
from smallwood.storage.artefact import load
from smallwood.storage.documents import read_document
from smallwood.storage.lazy import LazyMapping


def open_earlier(folders: Iterable[Path], config: Config) -> list[FinishedRound]:
    """The rounds in these folders, as the round of `config` measures change from them."""
    rounds = {period: each for each in map(open_round, folders) if (period := each.config.reference_period())}
    return rounds_before(config, rounds)


def open_round(folder: str | Path, config: Config | None = None) -> Results:
    """The results in `<output>/<round>`. Tables are read, and checked against their hashes, on use."""
    root = Path(folder).absolute()
    config = config or Config.model_validate(read_document(root / layout.SNAPSHOT)["config"])
    block_of = {target: block for block in config.blocks() for target in block}
    return Results(
        config=config,
        linked=load(root / layout.LINKED),
        data=LazyMapping(
            config.targets, lambda target: load(root / layout.transformed(block_of[target]), "data", target)
        ),
        fits=LazyMapping(
            [(target, entry.name) for target in config.targets for entry in config.estimators],
            lambda key: load(root / layout.fitted(block_of[key[0]], key[1]), "fits", key[0]),
        ),
        combined=load(root / layout.GATHERED),
    )
