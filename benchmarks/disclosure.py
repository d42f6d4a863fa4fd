"""CPU time and suppression of disclosure control on a synthetic national table.

Run from the repository's root: python -m benchmarks.disclosure [--units N] [--targets K] [--size-classes]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from smallwood.publish.files import write_publication
from smallwood.publish.prepare import prepare
from tests.publish.rounds import results_of


def population(size, targets):
    """600 industries of very unequal size in 20 regions, with heavy-tailed values."""
    rng = np.random.default_rng(1)
    codes = {}
    for name, count, spread in [("industry", 600, 1.8), ("region", 20, 0.8)]:
        share = rng.lognormal(0, spread, count)
        codes[name] = pd.Categorical(rng.choice(count, size, p=share / share.sum()))
    scale = rng.normal(10, 2, size)
    codes["size_class"] = pd.Categorical(np.digitize(scale, [10, 12, 14, 16]))
    return pd.DataFrame(codes | {name: np.exp(scale + rng.normal(0, 0.5, size)) for name in targets})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=4_500_000)
    parser.add_argument("--targets", type=int, default=5)
    parser.add_argument("--size-classes", action="store_true", help="add a breakdown by size class")
    arguments = parser.parse_args()
    targets = [f"target_{number}" for number in range(arguments.targets)]
    breakdowns = {"industries": ["industry"], "regions": ["region"], "both": ["industry", "region"]}
    if arguments.size_classes:
        breakdowns["sizes"] = ["size_class"]
    results = results_of(population(arguments.units, targets), breakdowns, targets)
    start = time.process_time()
    publication, record = prepare(results)
    prepared = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        write_publication(publication, Path(folder))
    print(record.summary.to_string())
    print(f"protection and audit {prepared - start:.1f} s, files {time.process_time() - prepared:.1f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
