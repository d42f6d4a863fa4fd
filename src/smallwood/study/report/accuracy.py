"""The sections on the main design: accuracy, domains and error measures."""

import numpy as np
import pandas as pd

from smallwood.page import Block, Boxes, Column, Link, Notice, Notices, Row, Scatter, Section, Switch, Text
from smallwood.page.formats import count, percent
from smallwood.study.config import Study
from smallwood.study.report.views import (
    MISS_RATES,
    POOR,
    Tables,
    by_breakdown,
    domain_names,
    main_scenario,
    table_with_errors,
)

MOST_PLOTTED = 2_000
ESTIMATOR = Column("estimator")
ACCURACY = [
    ESTIMATOR,
    Column("rank", format="count"),
    Column("median_rrmse", "Median RRMSE", "percent"),
    Column("mean_rrmse", "Mean RRMSE", "percent"),
    Column("mean_relative_bias", "Mean relative bias", "percent"),
    Column("overall_bias", "Overall bias", "percent"),
    Column("disagrees_with_direct", "Samples flagged against direct", "percent"),
    Column("null_estimate_share", "Null estimates", "percent"),
    Column("tied_with"),
]
SINGLE_ACCURACY = [
    ESTIMATOR,
    Column("rank", format="count"),
    Column("mean_rrmse", "RRMSE", "percent"),
    Column("mean_relative_bias", "Relative bias", "percent"),
    Column("null_estimate_share", "Null estimates", "percent"),
    Column("tied_with"),
]
INTERVALS = [
    ESTIMATOR,
    Column("samples_with_error", "Samples"),
    Column("coverage", "Coverage", "percent"),
    Column("truth_above", format="percent"),
    Column("truth_below", format="percent"),
    Column("interval_score", format="percent"),
    Column("median_rmse_ratio", "Median estimated / true RMSE", "number"),
    Column("null_interval_share", "Null intervals", "percent"),
]
INTERVALS_NOTE = (
    "The truth should lie above the interval in 2.5% of cases, and below it in 2.5%. Figures that miss over"
    " twice as often as they should are highlighted. The interval score is the width plus 40 times the"
    " distance by which the truth is missed, as a share of the truth: the lower, the better."
)
COVERAGE = [
    ESTIMATOR,
    Column("overall_coverage", "Whole population", "percent"),
    Column("coverage_small", "Smallest third", "percent"),
    Column("coverage_middle", "Middle third", "percent"),
    Column("coverage_large", "Largest third", "percent"),
    Column("worst_coverage", "Worst domain", "percent"),
    Column("worst_covered", "The worst-covered domains"),
]
DOMAINS = [
    Column("domain"),
    ESTIMATOR,
    Column("n_population", "Units"),
    Column("n_sample", "Mean respondents"),
    Column("truth", "True value"),
    Column("relative_bias", "Relative bias", "percent"),
    Column("rrmse", "RRMSE", "percent"),
    Column("estimated_mse_bias", "Bias of MSE estimate", "percent"),
    Column("coverage", "Coverage", "percent"),
    Column("truth_above", format="percent"),
    Column("truth_below", format="percent"),
    Column("null_estimates"),
]
BOXES = {
    Column("rrmse", "RRMSE", "percent", log=True): None,
    Column("relative_bias", "Relative bias", "percent"): 0,
    Column("absolute_bias", "Absolute bias", log=True): None,
    Column("mse", "Mean squared error", log=True): None,
}
"""Each box plot's axis, and the value that it marks."""


def overview(tables: Tables) -> Section:
    """Each estimator's RRMSE and bias, summarised over the domains."""

    def blocks(rows: pd.DataFrame) -> list[Block]:
        rows = rows.sort_values(["rank", "mean_rrmse"], kind="stable")
        first = rows.iloc[0]
        if first["domains"] == 1:
            return [table_with_errors("Accuracy", rows, SINGLE_ACCURACY), *_null_notices(rows)]
        note = (
            f"Domains: {count(first['domains'])}, of which {count(first['enumerated_domains'])} are always "
            "fully enumerated. A domain whose true value is zero has no RRMSE."
        )
        return [table_with_errors("Accuracy over the domains", rows, ACCURACY, note), *_null_notices(rows)]

    intro = (
        "RRMSE is the root mean squared error over the samples, as a percentage of the true value, and for a "
        "change in percentage points. "
        "The figure after ± is the Monte Carlo standard error: more samples shrink it. The rank is by mean "
        "RRMSE. Estimators are tied if they differ by no more than two Monte Carlo errors of their"
        " difference."
    )
    return Section("Accuracy", [by_breakdown(main_scenario(tables["summary"], tables), blocks)], intro)


def _null_notices(rows: pd.DataFrame) -> list[Block]:
    notices = [
        Notice(
            "warning",
            f"{row.estimator} gave no estimate in {percent(row.null_estimate_share)} of the cases.",
            "Its measures cover only the estimates that it gave, so they do not compare with the others.",
        )
        for row in rows[rows["null_estimate_share"] > 0].itertuples()
    ]
    return [Notices(notices)] if notices else []


def by_domain(study: Study, tables: Tables) -> Section:
    """The spread of the domains' errors, and each domain's own."""

    def blocks(rows: pd.DataFrame) -> list[Block]:
        rows = _named(rows, study).assign(absolute_bias=rows["bias"].abs())
        if rows["cell"].nunique() == 1:
            return [table_with_errors("Each estimator", rows, DOMAINS)]
        boxes = Row(
            [Boxes(axis.label, rows, axis, ESTIMATOR, reference=line) for axis, line in BOXES.items()]
        )
        if rows["cell"].nunique() > MOST_PLOTTED:
            return [boxes, Text("This breakdown has too many domains to list here: see domains.parquet.")]
        return [boxes, _each_estimator(rows), table_with_errors("Each domain", rows, DOMAINS)]

    return Section("Domains", [by_breakdown(main_scenario(tables["domains"], tables), blocks)])


def _each_estimator(rows: pd.DataFrame) -> Block:
    """One estimator at a time, on scales that all share."""
    rows = rows.assign(empirical_rmse=np.sqrt(rows["mse"]), estimated_rmse=np.sqrt(rows["estimated_mse"]))

    def axis(name: str, label: str = "") -> Column:
        return Column(name, label, log=True, span=tuple(rows[name].agg(["min", "max"]).dropna()))

    truth = [axis("truth", "True value"), axis("mean_estimate", "Mean over the samples")]
    errors = [axis("empirical_rmse"), axis("estimated_rmse")]
    charts = {"True values and mean estimates": truth, "Estimated against empirical RMSE": errors}
    options = {
        name: [
            Row([Scatter(title, own, x, y, None, "domain", "diagonal") for title, (x, y) in charts.items()])
        ]
        for name, own in rows.groupby("estimator", sort=False)
    }
    return Switch("estimator", options)


def error_measures(tables: Tables) -> Section:
    """Coverage and its tails, and estimated against true errors."""

    def summary(rows: pd.DataFrame) -> list[Block]:
        notices = Notices([*_poor_coverage(rows), *_without_intervals(rows)])
        rows = rows[rows["coverage"].notna()]
        if rows.empty:
            return [notices]
        blocks: list[Block] = [notices, table_with_errors("95% intervals", rows, INTERVALS, INTERVALS_NOTE)]
        if rows["domains"].iloc[0] > 1:
            note = (
                "Thirds are of the domains by mean respondents. With few samples the worst domain is"
                " unlucky too."
            )
            blocks.append(table_with_errors("Where the intervals cover", rows, COVERAGE, note))
        return blocks

    def chart(rows: pd.DataFrame) -> list[Block]:
        if rows["cell"].nunique() == 1 or not rows["intervals"].any():
            return []
        axis = Column("coverage", format="percent")
        return [Boxes("Coverage by domain", rows, axis, ESTIMATOR, reference=0.95)]

    intro = (
        "Does an estimator know its own error? Fully enumerated domains are left out. The estimated RMSE is "
        "the root of the mean variance or bootstrap MSE estimate."
    )
    blocks = [
        by_breakdown(main_scenario(tables["summary"], tables), summary),
        by_breakdown(main_scenario(tables["domains"], tables), chart),
    ]
    return Section("Error measures", blocks, intro)


def _poor_coverage(rows: pd.DataFrame) -> list[Notice]:
    least = 1 - POOR * MISS_RATES["coverage"]
    poor = rows[rows["coverage"] < least]
    listed = ", ".join(f"{row.estimator} ({percent(row.coverage)})" for row in poor.itertuples())
    text = f"The 95% intervals cover less than {least:.0%} for {listed}."
    link = Link("Domains", table="Each domain", filters={"Coverage": f"<{100 * least:g}"})
    return [Notice("warning", text, "Don't publish these intervals as they are.", link)] if listed else []


def _without_intervals(rows: pd.DataFrame) -> list[Notice]:
    lacking = rows[rows["coverage"].isna()]
    unasked = lacking["samples_with_error"] == 0
    reasons = {
        "They need the bootstrap: see `bootstrap.replicates` and `bootstrap.estimators`.": lacking[unasked],
        "None could be computed for these domains, or all are fully enumerated.": lacking[~unasked],
    }
    return [
        Notice("note", f"There are no intervals for {', '.join(own['estimator'])}.", reason)
        for reason, own in reasons.items()
        if len(own)
    ]


def _named(rows: pd.DataFrame, study: Study) -> pd.DataFrame:
    names = domain_names(rows, study.variables_of(rows["breakdown"].iloc[0]))
    return rows.assign(domain=names).sort_values("domain", kind="stable")
