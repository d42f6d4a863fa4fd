"""Model diagnostics: whatever a fit holds, with charts for the tables that many estimators share."""

import pandas as pd

from smallwood.estimators.base import Fit
from smallwood.page import Bars, Block, Column, Details, Dots, Facts, Heading, Lines, Row, Scatter, Text
from smallwood.page.formats import words
from smallwood.report.diagnostics import Known, all_tables, known_charts
from smallwood.report.sections import residuals
from smallwood.report.statistics import Z_95
from smallwood.survey.data import TargetData

INTRO = (
    "Each estimator has its own: those with a forest add variable importance and partial dependence."
    " Respondents' predictions are out of sample where the method allows, as a forest's are out of bag."
)
TITLE = "Model diagnostics"
FOREST_SETTINGS = ["leaf_size"]
MAX_LINES = 20
MAX_EFFECTS = 12
MAX_CURVES = 30


def blocks(data: TargetData, fit: Fit, has_model: bool) -> list[Block]:
    """One estimator's residuals, parameters and tables."""
    has_forest = fit.parameters.get("specification", {}).get("forest", True)
    unshown = ["explanation", *([] if has_forest else FOREST_SETTINGS)]
    parameters = {name: value for name, value in fit.parameters.items() if name not in unshown}
    nested = {words(name): value for name, value in parameters.items() if _is_nested(value)}
    simple = {words(name): value for name, value in parameters.items() if not _is_nested(value)}
    shown: list[Block] = [] if has_model else [Text("This estimator has no model.")]
    if has_model and (charts := residuals.blocks(data, fit.prediction)):
        shown += [Heading("Residuals"), *charts]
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
    variance = Column("variance", "Variance, on the model's scale")
    return [Bars("Variance components", table, variance, "component")]


def _importance(table: pd.DataFrame) -> list[Block]:
    share = Column("share", "Share of all importance", "percent")
    note = "How much the out-of-bag error rises when the covariate is shuffled."
    return [Bars("Variable importance", table.nlargest(MAX_LINES, "share"), share, "covariate", note=note)]


def _effects(table: pd.DataFrame) -> list[Block]:
    effect = Column("effect", "Effect, on the model's scale")
    margin = Z_95 * table.get("standard_error", float("nan"))
    table = table.assign(lower=table["effect"] - margin, upper=table["effect"] + margin)
    top = table.loc[table["effect"].abs().nlargest(MAX_EFFECTS).index].sort_values("effect", ascending=False)
    note = f"Lines reach {Z_95} standard errors to either side." if table["lower"].notna().any() else ""
    ends = ("lower", "upper")
    largest = Dots("The largest domain effects", top, effect, "domain", reference=0, bounds=ends, note=note)
    size = Column("n_sample", "Respondents", log=True)
    note = "The effects of domains with few respondents are shrunk towards zero."
    title = "Domain effects by sample size"
    return [largest, Scatter(title, table, size, effect, label="domain", reference=0, note=note)]


def _coefficients(table: pd.DataFrame) -> list[Block]:
    """Coefficients are in their covariates' units, so only their t values can share an axis."""
    t_value = table["estimate"] / table["standard_error"].where(table["standard_error"] > 0)
    strongest = table.assign(t_value=t_value).loc[t_value.abs().dropna().nlargest(MAX_LINES).index]
    axis = Column("t_value", "Estimate over standard error")
    return [Bars("The strongest coefficients", strongest, axis, "term")]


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
            rows = rows.head(MAX_LINES).sort_values("category")
            charts.append(Dots(str(name), rows, mean, "category", note=note))
    return charts


DEPENDENCE: Known = {"partial_dependence": ({"covariate", "value", "category", "prediction"}, _dependence)}
KNOWN: Known = {
    "domain_effects": ({"domain", "n_sample", "effect"}, _effects),
    "importance": ({"covariate", "share"}, _importance),
    "coefficients": ({"term", "estimate", "standard_error"}, _coefficients),
    "variance_components": ({"component", "variance"}, _variances),
    "convergence": ({"iteration", "largest_change"}, _convergence),
}
