"""Stage 3: turn the linked tables into what the estimators see of each target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from smallwood.config import Config
from smallwood.estimators.base import Block
from smallwood.findings import Finding, stop_on_errors
from smallwood.numerics.seeds import stream
from smallwood.stages.earlier import FinishedRound, matched
from smallwood.stages.fit import block_of
from smallwood.survey import diagnostics
from smallwood.survey.carry_forward import carry_forward, predicts_better
from smallwood.survey.data import Past, Population, TargetData, Weighted
from smallwood.survey.domains import Domains
from smallwood.survey.identities import Identities, tied_groups, with_deductions
from smallwood.survey.imputation import impute_by_ratio, keep_identities
from smallwood.survey.linked import RESPONDENT, Linked
from smallwood.survey.population import joint_population, population_of, size_findings
from smallwood.survey.response import Response
from smallwood.survey.supplied_weights import weights_table
from smallwood.survey.unique import unique_tables, with_stand_ins
from smallwood.survey.weighting import Weighting, observed_sample, weighted_units


def prepared_block(
    linked: Linked,
    config: Config,
    targets: list[str],
    domains: Domains,
    finished: Sequence[FinishedRound] = (),
) -> Block:
    """One of `config.blocks()`, with the `finished` rounds that its change is measured from."""
    earlier = [matched(each, linked, domains, targets) for each in finished]
    earlier = [each for each in earlier if each.data]
    before = [each for each in earlier if "change" in each.indicators and config.series.use_past]
    pasts = {name: each.past(name) for each in before for name in each.data}
    return replace(block_of(transform(linked, config, targets, pasts), domains, config), earlier=earlier)


def transform(
    linked: Linked, config: Config, targets: list[str], pasts: Mapping[str, Past] = {}
) -> dict[str, TargetData]:
    """Weight and impute these targets. `pasts` holds their answers of the period before."""
    weighting = Weighting(linked, config)
    stop_on_errors(weighting.findings)
    linked = weighting.linked
    linked = replace(linked, answers=with_deductions(linked.answers, config.identities))
    data: dict[str, TargetData] = {}
    # Threaded BLAS sums in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        for names in tied_groups(targets, config.identities):
            data |= _transform_tied(linked, config, names, weighting, pasts)
    for each in data.values():
        each.findings.extend(weighting.findings)
    return {name: data[name] for name in targets}


def _transform_tied(
    linked: Linked, config: Config, names: list[str], weighting: Weighting, pasts: Mapping[str, Past]
) -> dict[str, TargetData]:
    """Targets that an identity ties share their weights, so that their estimates keep it."""
    populations, size_tables = zip(
        *(population_of(linked, config, name, weighting.strata) for name in names), strict=True
    )
    identities = Identities.of(names, config.identities)
    answers = with_stand_ins(linked, names, populations[0], identities)
    selected = weighting.strata.selected
    pasts = {
        name: pasts[name]
        for name, population in zip(names, populations, strict=True)
        if name in pasts and predicts_better(pasts[name], population, selected, answers[name].to_numpy())
    }
    response, design = weighting.of(answers, joint_population(populations), next(iter(pasts.values()), None))
    targets = []
    for name, population in zip(names, populations, strict=True):
        units = weighted_units(design, response, answers[name].to_numpy())
        stop_on_errors(_obstacles(units, population, name))
        units = impute_by_ratio(units, response, population)
        if config.design.imputation == "forest" and units.imputation is not None:
            from smallwood.models.forest_imputation import impute_by_forest

            units = impute_by_forest(units, population, stream(config.seed, "imputation", name))
        targets.append(carry_forward(units, pasts[name], population) if name in pasts else units)
    if len(names) > 1:
        targets = keep_identities(targets, identities)
    unique = dict(zip(names, unique_tables(linked, names, targets, identities), strict=True))

    data = {}
    for name, population, units, sizes in zip(names, populations, targets, size_tables, strict=True):
        tables = _tables(response, units, population, config.design.imputation) | {"size": sizes}
        findings = size_findings(population, sizes, name)
        findings += diagnostics.response_findings(response, tables["imputation"], name)
        findings += diagnostics.calibration_findings(design, name)
        findings += _undeclared_items(linked, response, name)
        findings += _carried_note(units, name)
        data[name] = TargetData(
            name, population, observed_sample(units), tables, findings, units, unique=unique[name]
        )
        extended = None if units.carried is None else observed_sample(units, with_carried=True)
        data[name] = replace(data[name], extended_sample=extended, follows_past=name in pasts)
    return data


def _carried_note(units: Weighted, name: str) -> list[Finding]:
    count = 0 if units.carried is None else int(units.carried.sum())
    message = (
        f"Units that were imputed from their own last answer and the movement of their class: {count:,}."
    )
    return [Finding("note", "carried_forward", message, name, count=count)] if count else []


def _undeclared_items(linked: Linked, response: Response, name: str) -> list[Finding]:
    count = int(((linked.selected["status"] == RESPONDENT).to_numpy() & response.missing).sum())
    message = f"Units that answered only other targets, and count as non-respondents for this one: {count:,}."
    remedy = "With a `survey.status` column that marks them as respondents, their answers are imputed."
    return [Finding("note", "undeclared_items", message, name, count=count, remedy=remedy)] if count else []


def _obstacles(units: Weighted, population: Population, name: str) -> list[Finding]:
    if not units.observed.all() and not np.any(units.observed * units.active):
        return [Finding("error", "no_respondents", "No active unit reported this target.", name)]
    if units.take_none.any() and population.size_name is None:
        message = "Take-none strata are estimated by a ratio to the size measure, and this target has none."
        return [Finding("error", "take_none_needs_size", message, name, remedy="Name one as its `size`.")]
    return []


def _tables(
    response: Response, units: Weighted, population: Population, method: str
) -> dict[str, pd.DataFrame]:
    tables = {
        "strata": diagnostics.strata_table(response, units, population),
        "response": diagnostics.response_table(response),
        "imputation": diagnostics.imputation_table(response, units, method),
    }
    if response.strata.supplied_weight is not None:
        tables["supplied_weights"] = weights_table(response.strata)
    return tables
