"""Time Smallwood and its peers side by side, and write the tables into docs/speed.md."""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.speed.page import replace_section
from benchmarks.speed.peers import Peers

ROOT = Path(__file__).resolve().parents[2]
STUDIES = ROOT / "config" / "studies"
SECTIONS = ["compared", "refit", "sharing", "national"]
USUAL = SECTIONS[:3]
THREAD_LIMITS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"]


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: {', '.join(USUAL)})")
    add("--rscript", default=os.environ.get("RSCRIPT", "Rscript"), help="one with ranger, lme4 and survey")
    environment = os.environ.get("PEERS", Path(sys.prefix, "peers"))
    add("--peers", type=Path, default=environment, help="the Python peers' environment, made if missing")
    add("--study", type=Path, help="the study whose first sample is the trial (default: standard.yaml)")
    add("--folder", type=Path, help="keep the rounds here, and reuse the national ones that are here")
    add("--targets", type=int, default=5, choices=range(1, 6), help="how many the national round has")
    add("--page", type=Path, default=ROOT / "docs" / "speed.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    return arguments


def default_study():
    from smallwood.study.loading import load_study

    if Path(load_study(STUDIES / "standard.yaml", []).population.path).exists():
        return STUDIES / "standard.yaml"
    print("The standard trial's population is missing: the synthetic retail one stands in.", file=sys.stderr)
    return STUDIES / "retail.yaml"


def main():
    arguments = parse()
    # Before NumPy is imported. Idle threads spin, which would count against whoever has them.
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    from benchmarks.speed.bench import Bench

    with tempfile.TemporaryDirectory() as scratch:
        peers = Peers(arguments.peers.absolute(), arguments.rscript)
        folder = (arguments.folder or Path(scratch)).absolute()
        bench = Bench(peers, folder, arguments.study or default_study(), arguments.targets)
        for name in arguments.sections or USUAL:
            text = import_module(f"benchmarks.speed.{name}").measure(bench)
            print(f"\n{text}", flush=True)
            replace_section(arguments.page, name, text)


if __name__ == "__main__":
    main()
