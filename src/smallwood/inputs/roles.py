"""Survey columns that are named like a response status or a weight."""

import re
from collections.abc import Iterator

from smallwood.config import Config
from smallwood.findings import Finding
from smallwood.inputs.headers import columns_named, plain
from smallwood.inputs.tables import Raw

SURVEY_ROLES = {
    "status": r"status|^response$|outcome",
    "weight": r"^(w|wgt|weight|gewicht|poids|peso)$|(design|sampl\w*|survey) ?weight",
    "inclusion_probability": r"^(pi|pik|prob)$|probability|inclusion",
}


def survey_roles(labels: list[str]) -> dict[str, str]:
    """By key of the config's `survey`, the first column that is named for it."""
    roles = {}
    for role, pattern in SURVEY_ROLES.items():
        found = [label for label in labels if re.search(pattern, plain(label))]
        if found and not (role == "inclusion_probability" and "weight" in roles):
            roles[role] = found[0]
    return roles


def unused_roles(survey: Raw, used: list[str], config: Config) -> Iterator[Finding]:
    """Left out of the config, either would change every total and raise no other finding."""
    settings = config.survey
    spare = [label for label in survey.header if not columns_named(label, used)]
    for role, label in survey_roles(spare).items():
        if role == "status" and not settings.status:
            instead = "Without it, a dead unit with no answer counts as a non-respondent."
        elif role != "status" and not settings.weight_columns:
            instead = "Without it, the weights follow from the stratum counts."
        else:
            continue
        message = f"It looks like the {role.replace('_', ' ')}, and is not used. {instead}"
        remedy = f"If it is, name it under `survey.{role}`."
        yield Finding("warning", "unused_role", message, survey.name, label, remedy=remedy)
