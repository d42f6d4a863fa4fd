"""The sections that compare designs and sample sizes."""

import pandas as pd
import yaml

from smallwood.page import Block, Code, Column, Details, Lines, Row, Section, Table
from smallwood.page.formats import percent
from smallwood.study.burden import AT_MOST, BEYOND
from smallwood.study.config import MAIN, Study
from smallwood.study.report.views import Tables, by_breakdown, by_indicator, domain_names, table_with_errors

RELATIVE = [
    Column("design"),
    Column("estimator"),
    Column("relative_bias", "Bias, % of the true value", "number"),
    Column("variance", "Variance", "number"),
    Column("estimated_mse_bias", "Bias of the variance estimate", "percent"),
    Column("estimated_mse_variance", "Variance of the variance estimate", "number"),
]
DESIGNS = [
    Column("design"),
    Column("n", "Sample size"),
    Column("samples"),
    Column("bootstrapped_samples"),
    Column("strata"),
    Column("strata_with_two", "Strata with n = 2"),
    Column("take_all_units", "Take-all units"),
    Column("largest_weight"),
]
SIZE = Column("n", "Sample size", "count", log=True)


def relative_to_direct(rows: pd.DataFrame, direct: str) -> pd.DataFrame:
    """One cell's rows of `domains`, with the variances of the first `direct` row as 100."""
    reference = rows[rows["estimator"] == direct].iloc[0]
    scales = {name: reference[name] / 100 for name in ["variance", "estimated_mse_variance"]}
    scales["relative_bias"] = 0.01
    return rows.assign(
        **{name + part: rows[name + part] / scale for name, scale in scales.items() for part in ["", "_mce"]}
    )


def against_direct(study: Study, tables: Tables) -> Section | None:
    """Variances relative to the direct estimator's, if the study has one."""
    direct = next((entry.name for entry in study.estimators if entry.method == "direct"), None)
    if direct is None:
        return None
    compared = tables["designs"].iloc[: len(study.designs)][["design", "n"]]
    overall = tables["domains"].query("breakdown == 'overall'").merge(compared)

    def blocks(rows: pd.DataFrame) -> list[Block]:
        return [table_with_errors("The overall figure", relative_to_direct(rows, direct), RELATIVE)]

    intro = f"Both variances are 100 for {direct} under the main design."
    return Section("Efficiency", [by_indicator(overall, blocks)], intro)


def curves(study: Study, tables: Tables) -> Section | None:
    """Errors against the sample size, if the study has a `curve`."""
    if not study.curve:
        return None

    def rrmse(rows: pd.DataFrame) -> list[Block]:
        axes = [
            Column(f"{name.lower()}_rrmse", f"{name} RRMSE", "percent", True) for name in ["Median", "Mean"]
        ]
        charts = [Lines(f"{y.label} against sample size", rows, SIZE, y, "estimator") for y in axes]
        return [Row(charts)] if rows["domains"].iloc[0] > 1 else [charts[0]]

    def variance(rows: pd.DataFrame) -> list[Block]:
        # This is the population variance behind each estimator, had the sample been simple random.
        rows = rows.assign(
            unit_variance=rows["variance"] * rows["n"] / (1 - rows["n"] / rows["n_population"])
        )
        scaled = Column("unit_variance", "Variance times n / (1 - n / N)", log=True)
        note = "Under simple random sampling a line is level once an estimator has stopped learning."
        charts = [
            Lines("Variance of the overall figure", rows, SIZE, Column("variance", log=True), "estimator"),
            Lines("The same, for each sampled unit", rows, SIZE, scaled, "estimator", note=note),
        ]
        return [Row(charts)]

    summary = tables["summary"].query(f"design == {MAIN!r}").sort_values("n", kind="stable")
    domains = (
        tables["domains"]
        .query(f"design == {MAIN!r} and breakdown == 'overall'")
        .sort_values("n", kind="stable")
    )
    return Section("Sample size", [by_breakdown(summary, rrmse), by_indicator(domains, variance)])


def response_burden(study: Study, tables: Tables) -> Section | None:
    """The sample size that meets the target CV, if the study has one."""
    if not study.burden:
        return None
    needs = tables["burden"]
    domains = tables["burden_domains"]
    bounds = needs["n_needed_is"].map({BEYOND: "more than", AT_MOST: "at most"}).fillna("about")
    needs = needs.assign(bound=bounds, n_needed=needs["n_needed"].fillna(needs["largest_n"]))
    size = Column("n_needed", "Sample size", "count")
    beyond = Column("domains_beyond_curve", "Domains that miss at the largest size")
    domains = domains.assign(domain=domain_names(domains, study.variables_of(study.burden_breakdown)))
    blocks: list[Block] = [
        Table(
            "What each estimator needs",
            needs,
            ["target", "estimator", Column("bound", "Needs"), size, "domains", beyond],
        ),
        Table(
            "What each domain needs",
            domains,
            ["domain", "target", "estimator", Column("cv", "Target CV", "percent"), size],
            "Sizes are of the whole sample. None is given where the largest simulated size was too small.",
        ),
    ]
    intro = (
        f"The sample size at which {percent(study.burden.share)} of the domains of {study.burden_breakdown} "
        f"have a true RRMSE of the {study.burden.indicator} of at most {percent(study.burden.cv)}"
        f"{', or their own target' if study.burden.exceptions else ''}. "
        "It is read between the simulated sizes, and never beyond them."
    )
    return Section("Response burden", blocks, intro)


def designs(study: Study, tables: Tables) -> Section:
    """The designs that were simulated, and the config."""
    settings = study.model_dump(mode="json", exclude_defaults=True, exclude={"output", "shard_size"})
    config = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return Section(
        "Set-up", [Table("Designs", tables["designs"], DESIGNS), Details("Config", [Code(config)])]
    )
