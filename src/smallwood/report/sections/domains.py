"""Estimates and intervals by domain."""

from smallwood.flags import FLAGS
from smallwood.page import Block, Details, Facts, Section
from smallwood.report.views import View, switched

INTRO = (
    "Choose the target, indicator and breakdown in the bar at the top. Click a heading to sort, and type"
    " under it to filter, as in >20. The chart follows the rows on show."
)


def section(views: list[View]) -> Section:
    """The table and its chart, and the meaning of each flag that occurs."""
    blocks: list[Block] = [switched(views, lambda view: [view.widget("domainEstimates")])]
    combinations = {text for view in views for own in view.figures.values() for text in set(own["flags"])}
    used = {flag for text in combinations for flag in text.split(", ")}
    if meanings := {flag: meaning for flag, meaning in FLAGS.items() if flag in used}:
        blocks.append(Details("What the flags mean", [Facts(meanings)]))
    return Section("Estimates by domain", blocks, INTRO)
