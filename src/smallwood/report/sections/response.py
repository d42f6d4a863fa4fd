"""Response, weighting and imputation."""

import pandas as pd

from smallwood.findings import Finding
from smallwood.page import Bars, Block, Column, Details, Figure, Figures, Link, Row, Scatter, Section, Text
from smallwood.page.formats import count, percent
from smallwood.report.diagnostics import Known, all_tables, any_table, known_charts
from smallwood.report.items import RESPONSE, Item
from smallwood.survey.data import TargetData
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, RESPONDENT, Linked

WARNING_SHARE = 0.2
"""Beyond this, a tenth of bias in the imputed values moves the total by more than its usual error."""
RATE = Column("response_rate", format="percent")
TITLES = {
    "response": "Response by size",
    "strata": "Strata",
    "imputation": "Imputation",
    "size": "Candidates for the size measure",
    "supplied_weights": "Supplied weights against the frame",
}


def response_rate(linked: Linked) -> float:
    """Respondents among the selected units that are not known to be inactive."""
    status = linked.selected["status"]
    return float((status[status != INACTIVE] == RESPONDENT).mean())


def section(linked: Linked, by_target: Block) -> Section:
    """The counts of the whole survey, followed by each target's `blocks`."""
    counts = linked.selected["status"].value_counts()
    rate = percent(response_rate(linked))
    figures = [
        Figure("Selected", count(len(linked.selected)), f"of {count(len(linked.ids))} frame units"),
        Figure("Responded", count(counts.get(RESPONDENT, 0)), f"{rate} of those not inactive"),
        Figure("Did not respond", count(counts.get(NONRESPONDENT, 0))),
        Figure("Inactive", count(counts.get(INACTIVE, 0)), "dead or out of scope, counted as zero"),
    ]
    return Section(RESPONSE, [Figures(figures), *_items(linked), by_target])


def _items(linked: Linked) -> list[Block]:
    """Response to each target, where some respondents left one empty."""
    status = linked.selected["status"].to_numpy()
    answered = linked.answers[status == RESPONDENT].notna().sum()
    if (answered == (status == RESPONDENT).sum()).all():
        return []
    table = answered.rename_axis("target").reset_index(name="answered")
    table["response_rate"] = table["answered"] / (status != INACTIVE).sum()
    return [any_table("Response by target", table)]


def blocks(data: TargetData) -> list[Block]:
    """One target's response rates, imputation and weights."""
    tables = dict(data.tables)
    imputation = all_tables({"imputation": tables.pop("imputation", pd.DataFrame())}, TITLES)
    folded = [Details("Strata, weights and the size measure", all_tables(tables, TITLES))] if tables else []
    is_complete = "strata" in tables and not (tables["strata"]["response_rate"] < 1).any()
    charts = Text("All selected units responded.") if is_complete else Row(known_charts(tables, KNOWN))
    return [charts, *(imputation or [Text("No value was imputed.")]), *folded]


def items(data: TargetData) -> list[Item]:
    """A warning if much of the direct total is imputed."""
    table = data.tables.get("imputation", pd.DataFrame())
    share = table["share"].abs().sum() if len(table) else 0
    message = f"Imputed and take-none units make up {percent(share)} of the direct total."
    remedy = "That part rests on a model in every estimator. Follow up the largest non-respondents."
    finding = Finding("warning", "much_imputed", message, data.name, remedy=remedy)
    return (
        [Item(finding, Link(RESPONSE, {"target": data.name}, "Imputation"))] if share > WARNING_SHARE else []
    )


def _by_size(table: pd.DataFrame) -> list[Block]:
    return [Bars("Response rate by size band, smallest first", table, x=RATE, y="size_band")]


def _by_stratum(table: pd.DataFrame) -> list[Block]:
    selected = Column("n_selected", "Selected units", log=True)
    return [Scatter("Response rate by stratum", table, x=selected, y=RATE, series="kind", label="stratum")]


KNOWN: Known = {
    "response": ({"size_band", "response_rate"}, _by_size),
    "strata": ({"stratum", "kind", "n_selected", "response_rate"}, _by_stratum),
}
