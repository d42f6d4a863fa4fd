"""Generate the demo round's frame, survey and tax register."""

import argparse
from pathlib import Path

from smallwood.synthetic.rounds import write_demo

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go")
    write_demo(parser.parse_args().folder)
