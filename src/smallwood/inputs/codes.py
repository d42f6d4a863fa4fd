"""Classification codes: derived ones, gaps, near-duplicates, and those that the survey reports."""

from collections.abc import Iterator, Mapping

import pandas as pd

from smallwood.config import Config
from smallwood.config.inputs import DerivedCode
from smallwood.config.messages import listing
from smallwood.findings import Finding
from smallwood.inputs.cells import matches, recoded
from smallwood.inputs.headers import columns_named
from smallwood.inputs.keys import examples, match, normalised_keys, numbered
from smallwood.inputs.linkage import one_row_for_each_key
from smallwood.inputs.plan import comparable_codes, root_of
from smallwood.inputs.tables import Table, fault
from smallwood.numerics.arrays import Ints
from smallwood.survey.linked import MISSING


def derive(
    name: str, code: DerivedCode, column: pd.Series, mapping: Table | None
) -> tuple[pd.Series, list[Finding]]:
    """Work on the distinct codes, which are few, and spread the result over the units."""
    column = column.cat.remove_unused_categories()
    levels = column.cat.categories.to_series().reset_index(drop=True)
    findings: list[Finding] = []
    if code.width:
        levels = levels.str.rjust(code.width, "0")
    elif code.prefix and _lost_leading_zeros(levels):
        shortest = levels[levels.str.len().idxmin()]
        message = f"The codes differ in length and none starts with 0, so {shortest} may have lost a zero."
        remedy = "Set `width` to the full length of a code, or to 1 if the codes are right."
        findings.append(Finding("error", "lost_zeros", message, f"codes.{name}", code.column, remedy=remedy))
    levels = levels.str.slice(stop=code.prefix)
    if mapping is not None:
        levels = _translated(levels, one_row_for_each_key(mapping, findings), findings)
    return recoded(column, levels), findings


def _lost_leading_zeros(levels: pd.Series) -> bool:
    if not len(levels) or not matches(levels, r"[1-9]\d*(\..*)?").all():
        return False
    return levels.str.replace(r"\..*", "", regex=True).str.len().nunique() > 1


def _translated(levels: pd.Series, mapping: Table, findings: list[Finding]) -> pd.Series:
    keys = levels.to_frame(mapping.ids.columns[0])
    position, _, ambiguous = match(keys, mapping.ids)
    if ambiguous.any():
        message = f"These codes fit it only loosely, and not one to one: {examples(keys[ambiguous])}."
        remedy = "Spell each code alike in all files."
        findings.append(Finding("error", "ambiguous_code", message, mapping.name, remedy=remedy))
    if unmapped := sorted(set(levels[position < 0])):
        message = f"{len(unmapped):,} code(s) have no translation: {listing(unmapped)}. Add a row for each."
        findings.append(
            Finding("error", "unmapped_code", message, mapping.name, keys.columns[0], len(unmapped))
        )
    return mapping.text.iloc[:, 0].astype("str").reindex(position).reset_index(drop=True)


def without_gaps(column: pd.Series) -> pd.Series:
    """Units without a code get the code `MISSING`."""
    if column.hasnans:
        if MISSING not in column.cat.categories:
            column = column.cat.add_categories(MISSING)
        column = column.fillna(MISSING)
    return column


def code_findings(
    name: str, column: pd.Series, source: str, frame: Table, config: Config
) -> Iterator[Finding]:
    """`column` is a stratum or domain variable in the order of `frame`, still with its gaps."""
    lacking = fault("missing_code", f"have no code, and form the group {MISSING}", name, level="warning")
    yield from frame.about(column.isna(), lacking)
    levels = column.cat.categories.to_frame(index=False, name=0)
    alike = pd.Series(numbered(normalised_keys(levels))).duplicated(keep=False)
    if alike.any() and name not in config.frame.distinct_codes:
        message = f"These codes look alike, and would be kept apart: {listing(map(repr, levels[0][alike]))}."
        remedy = "If they are one, spell them alike. Otherwise list the column under `frame.distinct_codes`."
        # Split in two, a domain would be published with a part of its total.
        is_published = name in config.breakdown_variables()
        yield Finding(
            "error" if is_published else "warning", "similar_codes", message, source, name, remedy=remedy
        )


def code_differences(
    survey: Table, unit: Ints, codes: Mapping[str, pd.Series], config: Config
) -> tuple[pd.DataFrame, list[Finding]]:
    """Stratum jumpers and reported domain codes. The frame's codes hold: they decided the selection."""
    strata = {*config.design.strata, *(root_of(name, config) for name in config.design.strata)}
    counts = []
    findings = []
    for name in comparable_codes(config):
        for label in columns_named(config.survey.reported.get(name, name), survey.text.columns):
            reported = survey.text[label]
            own = normalised_keys(reported.to_frame()).to_pandas()
            in_frame = normalised_keys(codes[name].iloc[unit].to_frame()).to_pandas()
            different = reported.notna() & (own != in_frame)
            role = "stratum" if name in strata else "domain"
            counts.append((name, role, reported.count(), different.sum()))
            message = f"report another code than the frame's, and stay in the frame's {role}"
            code = "stratum_jumper" if role == "stratum" else "domain_code_differs"
            findings += survey.about(different, fault(code, message, label, level="warning"))
    return pd.DataFrame(counts, columns=["variable", "role", "compared", "different"]), findings
