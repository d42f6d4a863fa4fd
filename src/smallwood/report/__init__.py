"""The methodologist's report: one confidential HTML file for a round."""

from smallwood.report.assemble import render, report_page, warnings_of
from smallwood.report.sections.disclosure import Disclosure

__all__ = ["Disclosure", "render", "report_page", "warnings_of"]
