"""CPU time and suppression of disclosure control on a synthetic national table, or on 2,000 units.

Run from the repository's root: python -m benchmarks.disclosure [--table NAME] [--targets K] [--scale S]
or: python -m benchmarks.disclosure --two-way BREAKDOWNS [--targets K]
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

_REGIONS = [["industry"], ["region"], ["industry", "region"]]
_SIZES = [*_REGIONS, ["size_class"], ["industry", "size_class"]]
TABLES = {
    "regions": _REGIONS,
    "size-margin": [*_REGIONS, ["size_class"]],
    "sizes": _SIZES,
    "all-pairs": [*_SIZES, ["region", "size_class"]],
    "three-way": [*_SIZES, ["region", "size_class"], ["industry", "region", "size_class"]],
}


def population(scale, targets):
    """At scale 1, 4.5 million heavy-tailed values in 600 very unequal industries, 20 regions and 5 sizes."""
    rng, size = np.random.default_rng(1), round(4_500_000 * scale)
    codes = {}
    for name, count, spread in [("industry", round(600 * scale), 1.8), ("region", 20, 0.8)]:
        share = rng.lognormal(0, spread, count)
        codes[name] = pd.Categorical(rng.choice(count, size, p=share / share.sum()))
    level = rng.normal(10, 2, size)
    codes["size_class"] = pd.Categorical(np.digitize(level, [10, 12, 14, 16]))
    return pd.DataFrame(codes | {name: np.exp(level + rng.normal(0, 0.5, size)) for name in targets})


def small_population(variables, targets):
    """2,000 units with skewed values, and variables of six codes each."""
    rng = np.random.default_rng(1)
    codes = {name: rng.integers(6, size=2000) for name in variables}
    return pd.DataFrame(codes | {name: rng.lognormal(10, 1.2, 2000) for name in targets})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the units and industries")
    parser.add_argument("--targets", type=int, default=5)
    parser.add_argument("--table", choices=TABLES, default="regions")
    parser.add_argument("--two-way", type=int, help="this many crossings of other variables, on 2,000 units")
    arguments = parser.parse_args()
    targets = [f"target_{number}" for number in range(arguments.targets)]
    if arguments.two_way:
        crossings = [[f"row_{number}", f"column_{number}"] for number in range(arguments.two_way)]
        units = small_population(np.ravel(crossings).tolist(), targets)
    else:
        crossings = TABLES[arguments.table]
        units = population(arguments.scale, targets)
    results = results_of(units, {"_".join(variables): variables for variables in crossings}, targets)
    start = time.process_time()
    publication, record = prepare(results)
    prepared = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        write_publication(publication, Path(folder))
    print(record.summary.drop(columns="target").groupby("breakdown", sort=False).mean().to_string())
    print(record.summary[["cells", "primary", "secondary"]].sum().to_string())
    print(f"protection and audit {prepared - start:.1f} s, files {time.process_time() - prepared:.1f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
