"""The public quality report, under the headings of the ESS Single Integrated Metadata Structure (SIMS 2.0).

It is made from the public figures and from counts for the whole survey. Strata, weights, the rules'
parameters and the reasons for suppression stay out.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from smallwood.page import Block, Bullets, Column, Facts, Heading, PlainTable, Section, Text, formats
from smallwood.publish import wording
from smallwood.publish.contributors import take_none_rows
from smallwood.publish.release import CONFIDENTIAL, PUBLISHED, Publication
from smallwood.stages.results import Results
from smallwood.survey.linked import INACTIVE, NONRESPONDENT, RESPONDENT, Linked


def quality_sections(
    publication: Publication, results: Results, revisions: Sequence[pd.DataFrame]
) -> list[Section]:
    """`revisions` holds, for each released revision, the totals that it and this one both publish."""
    return [
        Section("S.3 Statistical presentation", _presentation(publication, results.linked)),
        Section(
            "S.7 Confidentiality", _confidentiality(publication, results.config.publish.disclosure.enabled)
        ),
        Section("S.13 Accuracy and reliability", [*_sampling_error(publication), *_other_errors(results)]),
        Section("S.15 Coherence and comparability", _coherence(results)),
        Section("S.17 Data revision", _revision(revisions, publication)),
        Section("S.18 Statistical processing", _processing(results)),
    ]


def _presentation(publication: Publication, linked: Linked) -> list[Block]:
    measures = wording.measures(publication)
    described = {
        target: ", ".join(measure.name for key, measure in measures.items() if key[0] == target)
        for target in publication.indicators
    }
    variables = pd.DataFrame({"Variable": list(described), "Indicators": list(described.values())})
    if publication.units:
        variables["Unit of measure"] = variables["Variable"].map(publication.units).fillna("")
    facts = {
        "Round": publication.round,
        **({"Reference period": publication.period} if publication.period else {}),
        "Population": f"{formats.counted(len(linked.ids), 'unit')} in the frame",
        "Breakdowns": "; ".join(wording.table_name(publication, name) for name in publication.breakdowns)
        or "none",
    }
    notes = [Bullets(publication.notes)] if publication.notes else []
    variables["Variable"] = variables["Variable"].map(publication.title_of)
    return [Text(wording.METHOD), Facts(facts), PlainTable("Variables", variables), *notes]


def _by_table(
    publication: Publication, columns: dict[str, pd.Series], how: str | dict[str, str]
) -> pd.DataFrame:
    """Summarise the figures of each variable and breakdown."""
    figures = publication.figures
    groups = pd.DataFrame(columns).groupby([figures["target"], figures["breakdown"]], sort=False)
    table = groups.agg(how).rename_axis(["Variable", "Domains"]).reset_index()
    table["Domains"] = [wording.table_name(publication, name) for name in table["Domains"]]
    return table.assign(Variable=table["Variable"].map(publication.title_of))


def _confidentiality(publication: Publication, protected: bool) -> list[Block]:
    if not protected:
        return [Text("No disclosure control was applied to these figures.")]
    status = publication.figures["status"]
    table = _by_table(publication, {"Figures": status.notna(), "Confidential": status == CONFIDENTIAL}, "sum")
    table["Share"] = table["Confidential"] / table["Figures"]
    policy = (
        "A figure is left out if it could reveal the value of a single unit, or if it would allow such a"
        " figure to be worked out from the others. All these figures carry the same mark. Before release,"
        " an audit checked the protection against all breakdowns together and against any earlier releases"
        " of this round."
    )
    return [Text(policy), PlainTable("Confidential figures", table, [*table.columns[:-1], _percent("Share")])]


def _sampling_error(publication: Publication) -> list[Block]:
    opening: list[Block] = [Heading("S.13.2 Sampling error"), Text(wording.error_note(publication))]
    if not wording.is_graded(publication):
        return opening
    figures = publication.figures
    counts = {f"Grade {grade}": figures["grade"] == grade for grade in wording.grades(publication)}
    columns = {"Published": figures["status"] == PUBLISHED, **counts, "Median CV": figures["cv"]}
    table = _by_table(publication, columns, dict.fromkeys(columns, "sum") | {"Median CV": "median"})
    return [
        *opening,
        PlainTable("Reliability of the figures", table, [*table.columns[:-1], _percent("Median CV")]),
    ]


def _other_errors(results: Results) -> list[Block]:
    status = results.linked.selected["status"]
    eligible = int((status != INACTIVE).sum())
    responding = status == RESPONDENT
    gaps = results.linked.answers[responding.to_numpy()].isna()
    items = pd.DataFrame(
        {"Variable": gaps.columns.map(results.config.title_of), "Answers": (~gaps).sum().to_numpy()}
    )
    items["Item non-response rate"] = gaps.mean().to_numpy()
    response = {
        "Units selected": len(status),
        "Respondents": int(responding.sum()),
        "Unit non-response rate": formats.percent((status == NONRESPONDENT).sum() / max(eligible, 1)),
    }
    return [
        Heading("S.13.3.1 Coverage error"),
        Text(
            f"Of the selected units, {formats.percent((status == INACTIVE).mean())} were reported as closed"
            " or out of scope. Units that are missing from the frame are not covered by the estimates."
        ),
        *_cut_off(results),
        Heading("S.13.3.3 Non-response error"),
        Text("The rates are unweighted, and leave out units that were closed or out of scope."),
        Facts(response),
        PlainTable("Answers by variable", items, ["Variable", "Answers", _percent("Item non-response rate")]),
        Heading("S.13.3.5 Model assumption error"),
        Text(
            "The estimates assume that units without an answer resemble respondents with the same register"
            " data. A domain with few respondents leans on the pattern in other domains, and its estimate"
            " is biased if it departs from that pattern. The error measures do not cover mistakes in the"
            " answers."
        ),
    ]


def _cut_off(results: Results) -> list[Block]:
    count = max(len(take_none_rows(results, target)) for target in results.config.targets)
    text = (
        f"The survey leaves out {formats.percent(count / len(results.linked.ids))} of the frame's units by"
        " design. Their values are predicted from other units, and the error measures do not cover the bias"
        " that this may cause."
    )
    return [Text(text)] if count else []


def _coherence(results: Results) -> list[Block]:
    sentences = [
        "All totals of a variable are sums of the same unit values, so every breakdown adds up to the whole"
        " population and agrees with every other. Where figures are left out, the rest no longer add up.",
        wording.ROUNDING,
    ]
    for identity in results.config.identities:
        terms = [
            part if factor == 1 else f"{factor:g} \N{MULTIPLICATION SIGN} {part}"
            for part, factor in identity.parts.items()
        ]
        right = " + ".join([*terms, *([f"{identity.constant:g}"] if identity.constant else [])])
        sentences.append(
            f"The predicted values keep the identity {identity.total} = {right.replace('+ -', '- ')}."
        )
    return [Heading("S.15.4 Internal coherence"), *map(Text, sentences)]


def _revision(revisions: Sequence[pd.DataFrame], publication: Publication) -> list[Block]:
    if not revisions:
        return [Text("This is the first release of the round, so no figure has been revised.")]
    rows = []
    for number, totals in enumerate(revisions, 1):
        for target, pairs in totals.groupby("target", sort=False):
            change = (pairs["value"] - pairs["value_before"]) / pairs["value_before"].abs().replace(0, np.nan)
            change = change.round(12)
            sizes = change.mean(), change.abs().mean(), change.abs().max()
            rows.append((number, publication.title_of(target), len(pairs), *sizes))
    headings = ["Mean revision", "Mean absolute revision", "Largest"]
    table = pd.DataFrame(rows, columns=["Against release", "Variable", "Totals compared", *headings])
    return [
        Text(f"These figures replace {formats.counted(len(revisions), 'earlier release')} of the round."),
        PlainTable(
            "Relative revisions",
            table,
            [*table.columns[:3], *map(_percent, headings)],
            "Over the totals that both releases publish.",
        ),
    ]


def _processing(results: Results) -> list[Block]:
    config = results.config
    linked = results.linked
    design = "a stratified sample" if config.design.strata else "a sample"
    selected = (
        "a census of the frame" if len(linked.selected) == len(linked.ids) else f"{design} from the frame"
    )
    replicates = config.bootstrap.replicates
    errors = (
        f" Errors come from a bootstrap with {formats.counted(replicates, 'replicate')}."
        if replicates
        else ""
    )
    blocks: list[Block] = [Text(f"The survey is {selected}, linked to it unit by unit.{errors}")]
    if len(rates := linked.tables.get("link_rates", pd.DataFrame())):
        columns = [Column("source", "Register"), Column("rate", "Frame units found", "percent")]
        blocks.append(
            PlainTable("Linkage of registers", rates[rates["by"] == "overall"][["source", "rate"]], columns)
        )
    return blocks


def _percent(name: str) -> Column:
    return Column(name, name, "percent")
