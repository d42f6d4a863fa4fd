"""The report on an optimal plan: what it asks of whom, and what it is anticipated to give."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.numerics.arrays import Floats
from smallwood.page import (
    Block,
    Column,
    Figure,
    Figures,
    Lines,
    Notice,
    Notices,
    Page,
    PlainTable,
    Row,
    Scatter,
    Section,
    Switch,
    Table,
)
from smallwood.page.formats import count, percent
from smallwood.survey.domains import OVERALL
from smallwood.survey.planning.optimal import Planner, Stratification

CURVE = [1 / 4, 1 / 2, 2, 4]
"""The other sample sizes on the curve, as multiples of the plan's."""
PLANNED = "This plan"
NEYMAN = "Neyman"
TABLE = "Figures"
DOMAIN_COLUMNS = [
    Column("domain"),
    Column("units"),
    Column("sample", "Expected sample", "number"),
    Column("cv", "Anticipated CV", "percent"),
    Column("neyman_sample", "Sample under Neyman", "number"),
    Column("neyman_cv", "CV under Neyman", "percent"),
]


def anticipated(planner: Planner, chosen: Stratification) -> pd.DataFrame:
    """Each figure's expected sample and anticipated CV, under the plan and under Neyman's allocation."""
    probability, variances = planner.neyman(chosen.cost)

    def expected(probability: Floats) -> Floats:
        return np.tile(planner.pieces.by_domain(probability), len(planner.models))

    return planner.figures.assign(
        units=expected(np.ones(len(probability))).astype(int),
        sample=expected(chosen.probability).round(3),
        cv=np.sqrt(chosen.variances),
        neyman_sample=expected(probability).round(3),
        neyman_cv=np.sqrt(variances),
    )


def render(name: str, planner: Planner, chosen: Stratification, overlap: pd.DataFrame | None = None) -> str:
    """The page. `overlap` is the table of a sample that was coordinated with others."""
    figures = anticipated(planner, chosen)
    sampling = planner.sampling
    strata = " by ".join(sampling.strata) or "the first breakdown by five size classes"
    sections = [
        Section("Summary", _summary(planner, chosen, figures)),
        Section(
            "Domains",
            [_by_table(figures, _domains)],
            f"Neyman's allocation has the same cost and follows {sampling.size}. Its strata are {strata}.",
        ),
        Section("Sample size", [_by_table(_curve(planner, chosen), _against_n)]),
        Section("Response burden", [_burden(planner, chosen)]),
    ]
    if overlap is not None:
        sections[-1] = replace(sections[-1], blocks=[*sections[-1].blocks, PlainTable("Overlap", overlap)])
    subtitle = f"For {sampling.estimator}, from {count(planner.pieces.units.sum())} units"
    return Page(f"Sample plan: {name}", sections, subtitle, banner="Confidential", toolbar=[TABLE]).html()


def _summary(planner: Planner, chosen: Stratification, figures: pd.DataFrame) -> list[Block]:
    whole = planner.pieces.units @ (chosen.probability == 1)
    key = [Figure("Sample", count(chosen.counts.sum()), f"{count(len(chosen.counts))} strata")]
    key.append(Figure("Take-all units", count(whole)))
    if planner.sampling.cost:
        key.append(Figure("Cost", count(np.sum(planner.unit_cost * chosen.probability))))
    notices = [
        Notice(
            "warning",
            f"The CVs of {target} rest on an assumed spread of {percent(model.spread)}.",
            "They compare designs and domains, but their level may be far off. "
            "Give `earlier_round` or `proxies` to learn it.",
        )
        for target, model in planner.models.items()
        if not model.pairs
    ]
    summary = figures.groupby(["target", "breakdown"], sort=False, as_index=False).agg(
        domains=("cv", "size"),
        median=("cv", "median"),
        largest=("cv", "max"),
        neyman_median=("neyman_cv", "median"),
        neyman_largest=("neyman_cv", "max"),
    )
    labels = ["Median CV", "Largest CV", "Median under Neyman", "Largest under Neyman"]
    cvs = [Column(name, label, "percent") for name, label in zip(summary.columns[3:], labels, strict=True)]
    models = pd.DataFrame(
        {
            "target": target,
            "learned_from": f"{count(model.pairs)} units" if model.pairs else "nothing",
            "spread_of_a_median_unit": percent(model.spread),
            "power_of_size": model.power,
            "spread_of_domain_effects": percent(model.effect_sd),
        }
        for target, model in planner.models.items()
    )
    return [
        Figures(key),
        *([Notices(notices)] if notices else []),
        PlainTable("Anticipated errors", summary, ["target", "breakdown", "domains", *cvs]),
        PlainTable("The model of the errors", models),
    ]


def _by_table(rows: pd.DataFrame, blocks: Callable[[pd.DataFrame], list[Block]]) -> Switch:
    """One view for each target and breakdown, the overall totals last."""
    rows = rows.iloc[np.argsort(rows["breakdown"] == OVERALL, kind="stable")]
    tables = rows.groupby(rows["target"] + ", " + rows["breakdown"], sort=False)
    return Switch(TABLE, {str(name): blocks(table) for name, table in tables})


def _domains(rows: pd.DataFrame) -> list[Block]:
    chart = Scatter("Anticipated CVs", rows, DOMAIN_COLUMNS[5], DOMAIN_COLUMNS[3], None, "domain", "diagonal")
    return [
        *([chart] if len(rows) > 1 else []),
        Table("Sample and error by domain", rows.sort_values("domain"), DOMAIN_COLUMNS),
    ]


def _curve(planner: Planner, chosen: Stratification) -> pd.DataFrame:
    census = planner.pieces.cost.sum()
    others = [planner.resized(chosen, factor) for factor in CURVE if factor * chosen.cost < census]
    points = []
    for plan in filter(None, [chosen, *others]):
        probability, variances = planner.neyman(plan.cost)
        n = round(np.sum(planner.pieces.units * probability))
        points.append(planner.figures.assign(design=PLANNED, n=plan.counts.sum(), cv=np.sqrt(plan.variances)))
        points.append(planner.figures.assign(design=NEYMAN, n=n, cv=np.sqrt(variances)))
    tables = pd.concat(points).groupby(["target", "breakdown", "design", "n"], sort=False, as_index=False)
    return tables.agg(median=("cv", "median"), mean=("cv", "mean"))


def _against_n(rows: pd.DataFrame) -> list[Block]:
    rows = rows.sort_values("n", kind="stable")
    size = Column("n", "Sample size", "count", log=True)
    names = (
        {"mean": "CV"} if OVERALL in set(rows["breakdown"]) else {"median": "Median CV", "mean": "Mean CV"}
    )
    axes = [Column(name, label, "percent", log=True) for name, label in names.items()]
    return [Row([Lines(f"{axis.label} against sample size", rows, size, axis, "design") for axis in axes])]


def _burden(planner: Planner, chosen: Stratification) -> PlainTable:
    units = planner.pieces.units
    counts = {"units": units, "sample": units * chosen.probability}
    counts["neyman_sample"] = units * planner.neyman(chosen.cost)[0]
    table = pd.DataFrame(counts).groupby(planner.size_class, observed=True).sum()
    table = table.assign(
        share=table["sample"] / table["units"], neyman_share=table["neyman_sample"] / table["units"]
    )
    columns = [
        Column("size_class", str(planner.sampling.size)),
        Column("units", format="count"),
        Column("sample", "Expected sample", "count"),
        Column("share", "Share asked", "percent"),
        Column("neyman_sample", "Sample under Neyman", "count"),
        Column("neyman_share", "Share under Neyman", "percent"),
    ]
    return PlainTable("Who is asked", table.reset_index(names="size_class"), columns)
