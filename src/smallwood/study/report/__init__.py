"""The study's report: one self-contained page."""

from collections.abc import Mapping

import pandas as pd

from smallwood.page import Page
from smallwood.study.config import Study
from smallwood.study.report import accuracy, efficiency
from smallwood.study.report.views import BREAKDOWN, INDICATOR


def render(study: Study, tables: Mapping[str, pd.DataFrame]) -> str:
    """`tables` are those of `summarise`, and `designs`."""
    sections = [
        accuracy.overview(tables),
        accuracy.by_domain(study, tables),
        accuracy.error_measures(tables),
        efficiency.against_direct(study, tables),
        efficiency.curves(study, tables),
        efficiency.response_burden(study, tables),
        efficiency.designs(study, tables),
    ]
    design = tables["designs"].iloc[0]
    return Page(
        f"Simulation study: {study.study}",
        [section for section in sections if section],
        subtitle=f"{study.samples:,} samples of {design['n']:,} from {design['units']:,} units",
        banner="" if study.population.synthetic else "Confidential",
        toolbar=[INDICATOR, BREAKDOWN],
    ).html()
