"""A draft as commented YAML."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from smallwood.inputs.draft.guess import Draft

BARE = re.compile(r"(?!(true|false|null)\Z)[\w.][\w./-]*", re.ASCII)
USUAL_ESTIMATORS = "# estimators: [direct, greg, rfre, eblup, ebp, merf, final]"
CLUSTER_ESTIMATORS = "estimators: [direct, greg]  # only design-based ones suit clusters"


def _quoted(name: str) -> str:
    return name if BARE.fullmatch(name) else json.dumps(name, ensure_ascii=not name.isprintable())


def _list(names: Iterable[str]) -> str:
    return f"[{', '.join(map(_quoted, names))}]"


def config_text(draft: Draft, paths: list[Path], output: Path) -> str:
    """`paths` are those of the frame, the survey and the registers."""
    folder = output.absolute().parent.resolve()
    frame, survey, *registers = (
        _quoted(
            str(path) if path.is_absolute() else os.path.relpath(path.parent.resolve() / path.name, folder)
        )
        for path in paths
    )
    lines = [
        "# Guessed from the files: go through the lines marked CHECK. docs/config.md lists all keys.",
        "round: first  # its results go to results/first/",
        "# period: 2018-Q1  # needed for change over time, and for SDMX",
        *["frame:", f"  path: {frame}", f"  id: {_quoted(draft.survey.frame_column)}"],
        *["survey:", f"  path: {survey}", f"  id: {_quoted(draft.survey.column)}"],
        *_survey(draft),
        *_registers(draft, registers),
        "design:",
        f"  strata: {_list(draft.strata)}  # CHECK against the sampling plan: the weights follow from it",
        *_design(draft),
        "targets:  # CHECK: delete those that you don't want",
        *(
            line
            for target, covariates in draft.covariates.items()
            for line in [f"  {_quoted(target)}:", f"    covariates: {_list(covariates)}"]
        ),
        *([f"  # Left out, as the frame holds them too: {_list(draft.copies)}"] if draft.copies else []),
        *_breakdowns(draft.classifications),
        CLUSTER_ESTIMATORS if draft.cluster else USUAL_ESTIMATORS,
        "# bootstrap: {replicates: 200}  # 0 gives point estimates only",
    ]
    return "\n".join(lines) + "\n"


def _survey(draft: Draft) -> Iterator[str]:
    for role, column in draft.survey_roles.items():
        if role == "status" and draft.unknown_statuses:
            yield f"  status:  # CHECK: sort its codes {_list(draft.unknown_statuses[:20])} into the lists"
            yield f"    column: {_quoted(column)}"
            yield from (
                "    respondent: []",
                "    nonrespondent: []",
                "    inactive: []  # dead or out of scope",
            )
        else:
            yield f"  {role}: {_quoted(column)}  # CHECK"


def _design(draft: Draft) -> Iterator[str]:
    if draft.cluster:
        yield f"  cluster: {_list([draft.cluster])}  # CHECK: the sample is whole groups of this column"
    if draft.survey_roles.keys() & {"weight", "inclusion_probability"}:
        yield "  # selection: fixed_size  # CHECK: or poisson; needed if the weights differ within strata"


def _registers(draft: Draft, paths: list[str]) -> Iterator[str]:
    if paths:
        yield "registers:"
    for (name, link), path in zip(draft.registers.items(), paths, strict=True):
        yield from (f"  {_quoted(name)}:", f"    path: {path}")
        if link is None:
            yield "    # CHECK: no column holds the frame's ids. Set `id`, and a `crosswalk` if they differ."
            continue
        yield f"    id: {_quoted(link.column)}"
        if link.repeated:
            yield "    # aggregate: sum  # CHECK: units have several rows; choose sum, mean, min, max or top"


def _breakdowns(columns: list[str]) -> Iterator[str]:
    if not columns:
        yield "# breakdowns: {by_industry: [industry]}"
        return
    yield "breakdowns:  # CHECK: the tables to estimate; the first carries the models' domain effects"
    for position, column in enumerate(columns[:5]):
        yield f"  {'# ' if position else ''}{_quoted(f'by_{column}')}: {_list([column])}"
