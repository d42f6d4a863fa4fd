"""Findings as the reader meets them: each with what to do about it, and a link to its detail."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from textwrap import shorten

from smallwood.findings import Finding
from smallwood.page import Link, Notice
from smallwood.page.formats import count

NAMED_PLACES = 3
RESPONSE = "Response and imputation"
UNOBSERVED = Link("Influential units", table="Unobserved units with the largest predictions")
AGREEMENT = "Tests of agreement with the direct estimates"
DETAILS = {
    "collapsed_strata": Link(RESPONSE, table="Strata", filters={"Collapsed with": "not blank"}),
    "nonresponse_factors": Link(RESPONSE, table="Strata", filters={"Max factor": ">3"}),
    "disagrees_with_direct": Link("Estimators compared", table=AGREEMENT, filters={"Disagrees": "yes"}),
    "extrapolated": UNOBSERVED,
    "not_converged": Link("Model diagnostics", table="Convergence"),
    "specification_switch": Link("Choice of model"),
    "treatment": Link("Queries and treatments"),
    "unmodelled_effects": Link("Precision"),
}
"""By a finding's code, where its detail is, if that is not just the section of the stage that raised it."""
REMEDIES = {
    "births_out_of_scope": "If these units are in scope, correct their codes in the file of births.",
    "collapsed_strata": "Follow up the non-respondents there, or accept a slightly cautious error.",
    "exposed_by_release": "Check which units changed, and tell the office's confidentiality officer.",
    "exposed_by_supplied_total": "If that total is public, merge these domains or estimate without it.",
    "missing_code": "Fill in these codes, or accept that the units form a domain of their own.",
    "partial_sum": "Fill in the missing rows of the register, or accept sums that are too low.",
    "unmapped_code": "Add these codes to the mapping file.",
    "unused_register": "Or take the register out of the config.",
    "useless_covariate": "Check that the column was read as intended, or take it out of `covariates`.",
}
"""For the findings that bring no remedy of their own."""
LAST_RESORT = "Look at the detail. Correct the input or the config if this is not as intended, and run again."


@dataclass(frozen=True)
class Item:
    """A finding, and where the report shows what lies behind it."""

    finding: Finding
    link: Link


def placed(findings: Iterable[Finding], section: str, choices: Mapping[str, str] | None = None) -> list[Item]:
    """A stage's findings, which point to its `section` unless `DETAILS` knows better."""
    items = []
    for finding in findings:
        link = DETAILS.get(finding.code, Link(section))
        # The findings of a stage that serves all targets have theirs as the source.
        own = choices or ({"target": finding.source} if finding.source else {})
        items.append(Item(finding, replace(link, choices=own)))
    return items


def notices(items: Iterable[Item]) -> list[Notice]:
    """A notice for each item, but only one for a kind that many targets or estimators raised."""
    kinds: dict[tuple[str, str], list[Item]] = {}
    for item in items:
        kinds.setdefault((item.finding.level, item.finding.code), []).append(item)
    shown: list[Notice] = []
    for first, *others in kinds.values():
        if len(others) < NAMED_PLACES:
            shown += map(_notice, [first, *others])
        else:
            places = {shorten(_notice(own).text, 100): own.link for own in others[:NAMED_PLACES]}
            notice = _notice(first)
            detail = f"{notice.detail} There are {count(len(others))} more like this."
            shown.append(replace(notice, detail=detail, places=places))
    return shown


def _notice(item: Item) -> Notice:
    finding = item.finding
    remedy = finding.remedy or REMEDIES.get(finding.code, "" if finding.level == "note" else LAST_RESORT)
    return Notice(finding.level, str(replace(finding, remedy="")), remedy, item.link)


def in_place(findings: Iterable[Finding]) -> list[Notice]:
    """The notices for the section that holds their detail, so without links."""
    return [replace(notice, link=None, places={}) for notice in notices(placed(findings, ""))]
