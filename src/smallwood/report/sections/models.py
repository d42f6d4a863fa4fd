"""Model diagnostics: whatever a fit holds, with charts for the tables that many estimators share."""

import pandas as pd

from smallwood.estimators.base import Fit
from smallwood.page import (
    Bars,
    Block,
    Callout,
    Column,
    Details,
    Dots,
    Facts,
    Heading,
    Lines,
    Row,
    Scatter,
    Text,
)
from smallwood.page.formats import words
from smallwood.report.diagnostics import Known, all_tables, any_table, known_charts
from smallwood.report.sections import residuals
from smallwood.report.statistics import Z_95
from smallwood.survey.data import TargetData

INTRO = (
    "Each estimator has its own: those with a forest add variable importance and partial dependence."
    " Respondents' predictions are out of sample where the method allows, as a forest's are out of bag."
)
MAX_LINES = 20
MAX_EFFECTS = 12
MAX_CURVES = 30


def choice(target: str, estimator: str, fit: Fit) -> list[Block]:
    """What an estimator that chooses among models says of its choice."""
    explanation = fit.parameters.get("explanation")
    if not explanation:
        return []
    sentences = [explanation] if isinstance(explanation, str) else explanation
    blocks: list[Block] = [Callout(f"How {estimator} estimates {target}, and why", sentences)]
    if len(fit.tables.get("candidates", ())):
        blocks.append(
            Details("The candidates that were compared", [any_table("Candidates", fit.tables["candidates"])])
        )
    return blocks


def blocks(data: TargetData, fit: Fit, has_model: bool) -> list[Block]:
    parameters = {name: value for name, value in fit.parameters.items() if name != "explanation"}
    nested = {words(name): value for name, value in parameters.items() if _is_nested(value)}
    simple = {words(name): value for name, value in parameters.items() if not _is_nested(value)}
    shown: list[Block] = [] if has_model else [Text("This estimator has no model.")]
    if has_model and (charts := residuals.charts(data, fit.prediction)):
        shown += [Heading("Residuals"), Row(charts)]
    if (charts := known_charts(fit.tables, KNOWN)) or simple:
        shown += [Heading("The fitted model"), Facts(simple), Row(charts)]
    if charts := known_charts(fit.tables, DEPENDENCE):
        shown += [Heading("Partial dependence"), Row(charts)]
    if nested or fit.tables:
        shown.append(Details("The fit's tables", [*all_tables(fit.tables, {}), Facts(nested)]))
    return shown


def _is_nested(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and len(value) > MAX_LINES)


def _convergence(table: pd.DataFrame) -> list[Block]:
    change = Column("largest_change", "Largest change of an effect, in residual SDs", log=True)
    return [Lines("Convergence", table, x="iteration", y=change)]


def _variances(table: pd.DataFrame) -> list[Block]:
    return [
        Bars(
            "Variance components",
            table,
            x=Column("variance", "Variance, on the model's scale"),
            y="component",
        )
    ]


def _importance(table: pd.DataFrame) -> list[Block]:
    share = Column("share", "Share of all importance", "percent")
    note = "How much the out-of-bag error rises when the covariate is shuffled."
    return [
        Bars("Variable importance", table.nlargest(MAX_LINES, "share"), x=share, y="covariate", note=note)
    ]


def _with_intervals(title: str, table: pd.DataFrame, x: Column, y: str) -> Dots:
    margin = Z_95 * table.get("standard_error", float("nan"))
    frame = table.assign(lower=table[x.name] - margin, upper=table[x.name] + margin)
    note = f"Lines reach {Z_95} standard errors to either side." if frame["lower"].notna().any() else ""
    return Dots(title, frame, x, y, reference=0, bounds=("lower", "upper"), note=note)


def _effects(table: pd.DataFrame) -> list[Block]:
    effect = Column("effect", "Effect, on the model's scale")
    largest = table.loc[table["effect"].abs().nlargest(MAX_EFFECTS).index].sort_values(
        "effect", ascending=False
    )
    respondents = Column("n_sample", "Respondents", log=True)
    note = "The effects of domains with few respondents are shrunk towards zero."
    return [
        _with_intervals("The largest domain effects", largest, effect, "domain"),
        Scatter(
            "Domain effects by sample size",
            table,
            respondents,
            effect,
            label="domain",
            reference=0,
            note=note,
        ),
    ]


def _coefficients(table: pd.DataFrame) -> list[Block]:
    """Coefficients are in their covariates' units, so only their t values can share an axis."""
    t_value = table["estimate"] / table["standard_error"].where(table["standard_error"] > 0)
    strongest = table.assign(t_value=t_value).loc[t_value.abs().dropna().nlargest(MAX_LINES).index]
    return [
        Bars(
            "The strongest coefficients", strongest, Column("t_value", "Estimate over standard error"), "term"
        )
    ]


def _dependence(table: pd.DataFrame) -> list[Block]:
    """All on one scale, so that a covariate which hardly matters looks flat."""
    table = table.dropna(subset="prediction")
    span = table["prediction"].min(), table["prediction"].max()
    mean = Column("prediction", "Mean prediction, on the model's scale", span=span)
    charts: list[Block] = []
    for name, rows in list(table.groupby("covariate", sort=False))[:MAX_CURVES]:
        if rows["value"].notna().any():
            is_skewed = rows["value"].abs().max() > 5 * rows["value"].abs().median()
            charts.append(Lines(str(name), rows, Column("value", str(name), log=bool(is_skewed)), mean))
        else:
            note = f"The first {MAX_LINES} of {len(rows)} categories." if len(rows) > MAX_LINES else ""
            charts.append(
                Dots(str(name), rows.head(MAX_LINES).sort_values("category"), mean, "category", note=note)
            )
    return charts


DEPENDENCE = {"partial_dependence": Known({"covariate", "value", "category", "prediction"}, _dependence)}
KNOWN = {
    "domain_effects": Known({"domain", "n_sample", "effect"}, _effects),
    "importance": Known({"covariate", "share"}, _importance),
    "coefficients": Known({"term", "estimate", "standard_error"}, _coefficients),
    "variance_components": Known({"component", "variance"}, _variances),
    "convergence": Known({"iteration", "largest_change"}, _convergence),
}
