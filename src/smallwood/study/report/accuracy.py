"""The sections on the main design: accuracy, domains and error measures."""

import numpy as np
import pandas as pd

from smallwood.page import Block, Boxes, Column, Dots, Notice, Notices, Row, Scatter, Section, Table, Text
from smallwood.page.formats import count, percent
from smallwood.study.config import Study
from smallwood.study.performance import THIRDS
from smallwood.study.report.views import Tables, by_breakdown, domain_names, main_scenario, table_with_errors

MOST_DOTS = 160
MOST_PLOTTED = 2_000
ESTIMATOR = Column("estimator")
ACCURACY = [
    ESTIMATOR,
    Column("median_rrmse", "Median RRMSE", "percent"),
    Column("mean_rrmse", "Mean RRMSE", "percent"),
    Column("mean_relative_bias", "Mean relative bias", "percent"),
    Column("overall_bias", "Overall bias", "percent"),
    Column("disagrees_with_direct", "Samples flagged against direct", "percent"),
    Column("null_estimate_share", "Null estimates", "percent"),
]
SINGLE_ACCURACY = [
    ESTIMATOR,
    Column("mean_rrmse", "RRMSE", "percent"),
    Column("mean_relative_bias", "Relative bias", "percent"),
    Column("null_estimate_share", "Null estimates", "percent"),
]
INTERVALS = [
    ESTIMATOR,
    Column("samples_with_error", "Samples"),
    Column("coverage", "Coverage", "percent"),
    Column("coverage_small", "Smallest third", "percent"),
    Column("coverage_middle", "Middle third", "percent"),
    Column("coverage_large", "Largest third", "percent"),
    Column("median_rmse_ratio", "Median estimated / true RMSE", "number"),
    Column("null_interval_share", "Null intervals", "percent"),
]
DOMAINS = [
    Column("domain"),
    ESTIMATOR,
    Column("n_population", "Units"),
    Column("n_sample", "Mean respondents"),
    Column("truth", "True value"),
    Column("relative_bias", "Relative bias", "percent"),
    Column("relative_bias_mce", "± bias", "percent"),
    Column("rrmse", "RRMSE", "percent"),
    Column("rrmse_mce", "± RRMSE", "percent"),
    Column("estimated_mse_bias", "Bias of MSE estimate", "percent"),
    Column("coverage", "Coverage", "percent"),
    Column("null_estimates"),
]
BOXES = {
    Column("rrmse", "RRMSE", "percent"): None,
    Column("relative_bias", "Relative bias", "percent"): 0,
    Column("absolute_bias", "Absolute bias", log=True): None,
    Column("mse", "Mean squared error", log=True): None,
}
"""Each box plot's axis, and the value that it marks."""


def overview(study: Study, tables: Tables) -> Section:
    """Each estimator's RRMSE and bias, summarised over the domains."""

    def blocks(rows: pd.DataFrame) -> list[Block]:
        first = rows.iloc[0]
        if first["domains"] == 1:
            return [table_with_errors("Accuracy", rows, SINGLE_ACCURACY), *_null_notices(rows)]
        note = (
            f"Domains: {count(first['domains'])}, of which {count(first['enumerated_domains'])} are always "
            "fully enumerated. A domain whose true value is zero has no RRMSE."
        )
        return [table_with_errors("Accuracy over the domains", rows, ACCURACY, note), *_null_notices(rows)]

    intro = (
        "RRMSE is the root mean squared error over the samples, as a percentage of the true value. "
        "The figure after ± is the Monte Carlo standard error: more samples shrink it."
    )
    return Section("Accuracy", [by_breakdown(main_scenario(tables["summary"], tables), study, blocks)], intro)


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
            return [Table("Each estimator", rows, DOMAINS)]
        boxes = Row(
            [Boxes(axis.label, rows, axis, ESTIMATOR, reference=line) for axis, line in BOXES.items()]
        )
        if rows["cell"].nunique() > MOST_PLOTTED:
            return [boxes, Text("This breakdown has too many domains to list here: see domains.parquet.")]
        return [boxes, _against_truth(rows), Table("Each domain", rows, DOMAINS)]

    return Section("Domains", [by_breakdown(main_scenario(tables["domains"], tables), study, blocks)])


def _against_truth(rows: pd.DataFrame) -> Block:
    title = "True values and mean estimates"
    mean = Column("mean_estimate", "Mean over the samples", log=True)
    if len(rows) > MOST_DOTS:
        truth = Column("truth", "True value", log=True)
        return Scatter(title, rows, truth, mean, series="estimator", label="domain", reference="diagonal")
    truths = rows.drop_duplicates("cell").assign(estimator="true value", mean_estimate=rows["truth"])
    points = pd.concat([truths, rows]).sort_values(["truth", "cell"], ascending=False, kind="stable")
    return Dots(title, points, mean, "domain", series="estimator")


def error_measures(study: Study, tables: Tables) -> Section | None:
    """Coverage, and estimated against true errors. None if no estimator has an error measure."""
    summary = main_scenario(tables["summary"], tables)
    measured = summary.loc[summary["samples_with_error"] > 0, "estimator"].unique()
    if not len(measured):
        return None

    def table(rows: pd.DataFrame) -> list[Block]:
        has_thirds = rows[THIRDS].notna().any(axis=None)
        columns = [column for column in INTERVALS if has_thirds or column.name not in THIRDS]
        note = "Thirds are of the domains by mean respondents." if has_thirds else ""
        return [table_with_errors("95% intervals", rows, columns, note)]

    def charts(rows: pd.DataFrame) -> list[Block]:
        if rows["cell"].nunique() == 1 or not rows["intervals"].any():
            return []
        rows = _named(rows[rows["intervals"] > 0], study)
        axis = Column("coverage", format="percent")
        coverage = Boxes("Coverage by domain", rows, axis, ESTIMATOR, reference=0.95)
        if rows["cell"].nunique() > MOST_PLOTTED:
            return [coverage]
        rows = rows.assign(empirical_rmse=np.sqrt(rows["mse"]), estimated_rmse=np.sqrt(rows["estimated_mse"]))
        x = Column("empirical_rmse", log=True)
        y = Column("estimated_rmse", log=True)
        errors = Scatter("Estimated against empirical RMSE", rows, x, y, "estimator", "domain", "diagonal")
        return [Row([errors, coverage])]

    intro = (
        "Does an estimator know its own error? Fully enumerated domains are left out. The estimated RMSE is "
        "the root of the mean variance or bootstrap MSE estimate."
    )
    blocks = [
        by_breakdown(summary[summary["estimator"].isin(measured)], study, table),
        by_breakdown(main_scenario(tables["domains"], tables), study, charts),
    ]
    return Section("Error measures", blocks, intro)


def _named(rows: pd.DataFrame, study: Study) -> pd.DataFrame:
    names = domain_names(rows, study.breakdowns.get(rows["breakdown"].iloc[0], []))
    return rows.assign(domain=names).sort_values("domain", kind="stable")
