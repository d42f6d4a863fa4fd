"""Run the accuracy trials in config/studies/ and print the tables of docs/accuracy.md.

A finished trial is not run again. Example: python benchmarks/accuracy.py standard farms --set samples=50
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from smallwood.exits import exit_code_of
from smallwood.rounds.environment import keep_private
from smallwood.study.folder import folder_of
from smallwood.study.loading import load_study
from smallwood.study.simulation import simulate

STUDIES = Path(__file__).resolve().parents[1] / "config" / "studies"
TRIALS = [
    *["standard", "standard-rich", "standard-nonresponse", "all-firms", "season", "emissions", "farms"],
    *["schools", "municipalities", "municipalities-built", "retail", "nonlinear"],
]
PLANNED = ["sampling.allocation=optimal", "sampling.strata=[]"]
PUBLISHED = "final"


def percent(fraction: float, sign: str = "") -> str:
    """With one decimal, and empty where there is none."""
    return "" if pd.isna(fraction) else f"{100 * fraction:{sign}z.1f}"


def markdown(table: pd.DataFrame) -> str:
    """The table as the docs show it."""
    rows = [list(table.columns), ["---"] * table.shape[1], *table.fillna("").to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def rrmse_table(summary: pd.DataFrame) -> pd.DataFrame:
    """The first rank is in bold. A star marks an estimator whose figures leave out its null estimates."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in summary.itertuples():
        cells = rows.setdefault((row.trial, row.breakdown), {"trial": row.trial, "breakdown": row.breakdown})
        star = "\\*" if row.null_estimate_share else ""
        bold = "**" if row.rank == 1 else ""
        cells[row.estimator] = f"{bold}{percent(row.median_rrmse)} / {percent(row.mean_rrmse)}{bold}{star}"
    return pd.DataFrame(rows.values())


def detail_table(summary: pd.DataFrame) -> pd.DataFrame:
    """The bias, the intervals and the stated errors."""

    def with_error(row: pd.Series, name: str, sign: str = "") -> str:
        return "" if pd.isna(row[name]) else f"{percent(row[name], sign)} ± {percent(row[f'{name}_mce'])}"

    thirds = ["coverage_small", "coverage_middle", "coverage_large"]
    return pd.DataFrame(
        {
            "trial": row["trial"],
            "breakdown": row["breakdown"],
            "estimator": row["estimator"],
            "overall bias": with_error(row, "overall_bias", "+"),
            "above": with_error(row, "truth_above"),
            "below": with_error(row, "truth_below"),
            "by third": " / ".join(percent(share) for share in row[thirds].dropna()),
            "overall": percent(row["overall_coverage"]),
            "score": percent(row["interval_score"]),
            "RMSE ratio": "" if pd.isna(row["median_rmse_ratio"]) else f"{row['median_rmse_ratio']:.2f}",
        }
        for _, row in summary.iterrows()
    )


def main() -> int:
    """Run what is not yet done, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("trials", nargs="*", default=TRIALS, help=f"default: {' '.join(TRIALS)}")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    parser.add_argument("--planned", action="store_true", help="plan the samples, in place of Neyman's")
    parser.add_argument("--cores", default="all")
    parser.add_argument("--detail", nargs="+", default=[PUBLISHED], help="the estimators of the second table")
    parser.add_argument("--no-run", action="store_true", help="print the stored results, even if outdated")
    arguments = parser.parse_args()
    keep_private()
    summaries = []
    for trial in arguments.trials:
        planned = [*PLANNED, f"study={trial}-planned"] if arguments.planned else []
        study = load_study(STUDIES / f"{trial}.yaml", [*planned, *arguments.set])
        if not arguments.no_run and (
            code := simulate(study, ["--cores", arguments.cores, "--quiet", "rules"])
        ):
            return code
        summaries.append(pd.read_parquet(folder_of(study) / "summary.parquet").assign(trial=trial))
    summary = pd.concat(summaries).query("indicator == 'total' and breakdown != 'overall'")
    print("Median / mean RRMSE of the domain totals, in percent. \\* leaves out null estimates.\n")
    print(markdown(rrmse_table(summary)))
    print("\nIn percent but for the ratio of estimated to true RMSE, with Monte Carlo standard errors.\n")
    print(markdown(detail_table(summary[summary["estimator"].isin(arguments.detail)])))
    return 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
