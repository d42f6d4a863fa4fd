"""Compare two rounds or revisions: their inputs, their settings, and how far each estimate moved."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The two rounds, and what to list or write."""
    parser.add_argument("a", metavar="A", help="a round's folder, or a config file for its latest revision")
    parser.add_argument("b", metavar="B", help="the same for the later round")
    parser.add_argument("--estimator", help="only this estimator")
    parser.add_argument(
        "--top", type=int, default=20, help="moves to list, largest first (default: 20; 0: all)"
    )
    parser.add_argument("--output", type=Path, help="write each estimate's move to this Parquet file")


def run(arguments: argparse.Namespace) -> int:
    """Print the differences."""
    from smallwood.errors import InputError
    from smallwood.rounds.diff import changes, describe_moves, moves
    from smallwood.rounds.resolve import round_folders
    from smallwood.storage.atomic import replacing
    from smallwood.storage.parquet import write_table

    before, after = (round_folders(argument)[-1] for argument in (arguments.a, arguments.b))
    output = arguments.output
    if output and (output.suffix != ".parquet" or output.exists()):
        raise InputError(f"--output {output}: name a new file that ends in .parquet.")
    table = moves(before, after)
    if arguments.estimator:
        table = table[table["estimator"] == arguments.estimator]
        if table.empty:
            raise InputError(f"Neither round has the estimator `{arguments.estimator}`.")
    print(f"A: {before}\nB: {after}")
    for subject, lines in changes(before, after).items():
        print(f"\n{subject}:{'' if lines else ' the same'}", *lines, sep="\n  ")
    print(f"\n{describe_moves(table, arguments.top)}")
    if output:
        with replacing(output) as partial:
            write_table(table.reset_index(drop=True), partial)
    return 0
