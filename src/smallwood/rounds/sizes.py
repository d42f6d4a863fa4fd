"""How large a round's inputs are, and the shards that suit them."""

from collections.abc import Iterable
from pathlib import Path

from smallwood.config import Config
from smallwood.rounds.round import Round, inputs_of
from smallwood.storage.digests import files_in

TEXT_ENDINGS = {".csv", ".tsv", ".txt"}
PACKING = 3  # other formats are taken to be this much smaller than text
LARGE_MB = 100
SHARD_SIZE = 50
"""Quick replicates must outweigh the start of their job."""
LARGE_SHARD, LAST_SHARDS, LAST_SHARE = 20, 10, 0.2
"""Slow ones must spread evenly over the cores, so the last of them come in smaller shards still."""


def input_megabytes(paths: Iterable[Path]) -> float:
    files = [file for path in paths for file in files_in(path)]
    return sum(f.stat().st_size * (1 if f.suffix.lower() in TEXT_ENDINGS else PACKING) for f in files) / 1e6


def shard_ends(config: Config, earlier: Round | None) -> list[int]:
    """The last replicate of each shard. Earlier ends stay, so that only added replicates are computed."""
    replicates, given = config.bootstrap.replicates, config.bootstrap.shard_size
    ends = set(earlier.shard_ends if earlier and earlier.config.bootstrap.shard_size == given else [])
    if given or input_megabytes(inputs_of(config).values()) < LARGE_MB:
        ends.update(range(0, replicates, given or SHARD_SIZE))
    else:
        ends.update(range(0, replicates, LARGE_SHARD))
        ends.update(end for end in range(0, replicates, LAST_SHARDS) if end > (1 - LAST_SHARE) * replicates)
    return sorted(end for end in {*ends, replicates} if 0 < end <= replicates)
