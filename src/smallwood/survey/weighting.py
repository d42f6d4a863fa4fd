"""From the answers of the selected units to the weighted units and the sample of one target."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.config.design import CalibrationSettings
from smallwood.findings import stop_on_errors
from smallwood.numerics.arrays import Floats
from smallwood.numerics.division import divide
from smallwood.survey.calibration_terms import calibration_of
from smallwood.survey.data import Past, Population, Sample, Weighted
from smallwood.survey.design import Design
from smallwood.survey.linked import CALIBRATED_WEIGHT, INACTIVE, REPLICATE, RESPONDENT, Linked
from smallwood.survey.response import Response
from smallwood.survey.selection import Selection
from smallwood.survey.strata import Strata, check_standing_alone, check_strata
from smallwood.survey.supplied_weights import check_calibrated, check_selection, check_weights, has_fixed_size


class Weighting:
    """The steps from a round's selected units to a design: design weights, response and calibration."""

    def __init__(self, linked: Linked, config: Config) -> None:
        self.linked = _with_a_weight(linked, config) if CALIBRATED_WEIGHT in linked.selected else linked
        self.config = config
        self.strata = Strata.of(self.linked, config.design)
        self.findings = check_strata(self.strata, config.design)
        self.fixed_size = has_fixed_size(self.strata, linked.covariates, config)
        if CALIBRATED_WEIGHT in linked.selected:
            weight = self.linked.selected[CALIBRATED_WEIGHT].to_numpy(float)
            self.findings += check_calibrated(self.strata, weight, linked.covariates, config.design)
        elif self.strata.supplied_weight is not None:
            self.findings += check_weights(self.strata, config)
            self.findings += check_selection(self.strata, self.fixed_size, config)

    def of(
        self, answers: pd.DataFrame, population: Population, past: Past | None = None
    ) -> tuple[Response, Design]:
        """For the targets in `answers`. Calibrated weights are the same for all, and rest on none of them.

        A non-respondent with an answer in `past` keeps its weight, as that answer is carried forward.
        """
        linked = self.linked
        settings = self.config.design.calibration
        is_shared = settings is not None or CALIBRATED_WEIGHT in linked.selected
        strata = self.strata
        alone = linked.standing_alone(list(linked.answers if is_shared else answers))
        if alone.any():
            strata = replace(strata, alone=alone)
            stop_on_errors(check_standing_alone(strata))
        if not is_shared:
            response = self._own_response(strata, answers, population)
            if past is not None:
                response = replace(response, carried=past.usable(strata.selected, strata.certain))
            return response, _design(response, self._selection(response), np.ones(len(alone)))

        settings = settings or CalibrationSettings.model_construct(variables=[])
        response = self._shared_response(strata, settings.columns)
        supplied = linked.selected.get(CALIBRATED_WEIGHT)
        if supplied is not None:
            supplied = replace(strata, supplied_weight=supplied.to_numpy(float)).design_weight
        calibration = calibration_of(settings, linked.covariates, response, supplied)
        design = _design(response, self._selection(response), calibration.factors)
        return response, replace(design, calibration=calibration)

    def _own_response(self, strata: Strata, answers: pd.DataFrame, population: Population) -> Response:
        status = self.linked.selected["status"]
        answered = answers.notna().to_numpy()
        active = (status != INACTIVE).to_numpy()
        responded = active & answered.any(axis=1)
        # An inferred status depends on which other targets the config lists, and no estimate may.
        if self.config.survey.status is not None:
            responded |= (status == RESPONDENT).to_numpy()
        covariates = population.covariates if self.config.design.nonresponse == "propensity" else None
        complete = active & answered.all(axis=1)
        return Response(strata, active, responded, complete, population.size, covariates, self.fixed_size)

    def _shared_response(self, strata: Strata, columns: list[str]) -> Response:
        """It is modelled on the calibration variables, of which the first number serves as the size."""
        selected = self.linked.selected
        covariates = self.linked.covariates[columns]
        active = (selected["status"] != INACTIVE).to_numpy()
        responded = active & ((selected["status"] == RESPONDENT).to_numpy() | (CALIBRATED_WEIGHT in selected))
        numbers = covariates.select_dtypes(float)
        size = numbers.iloc[:, 0].fillna(0).to_numpy() if len(numbers.columns) else np.ones(len(covariates))
        modelled = covariates if self.config.design.nonresponse == "propensity" else None
        return Response(strata, active, responded, responded, size, modelled, self.fixed_size)

    def _selection(self, response: Response) -> Selection:
        settings = self.config.survey.replicate_weights
        selected = self.linked.selected
        if settings is None:
            return response.selection
        weight = selected[CALIBRATED_WEIGHT if CALIBRATED_WEIGHT in selected else "design_weight"].to_numpy()
        changes = selected.filter(like=REPLICATE).to_numpy(float).T / weight - 1
        if response.strata.alone is not None:
            changes *= ~response.strata.alone
        return replace(
            response.selection, replicates=changes, replicate_scales=np.array(settings.scales), lone=None
        )


def _with_a_weight(linked: Linked, config: Config) -> Linked:
    """Supplied calibrated weights already make up for the selected units that have none."""
    kept = (linked.selected[CALIBRATED_WEIGHT] > 0).to_numpy()
    selected = linked.selected[kept].reset_index(drop=True)
    if "design_weight" in selected:
        strata = Strata.of(linked, config.design)
        growth = divide(strata.sum(strata.drawn_weight), strata.sum(strata.drawn_weight * kept))
        selected["design_weight"] *= growth[strata.of_selected[kept]]
    unique = None if linked.unique is None else linked.unique[kept].reset_index(drop=True)
    return replace(
        linked, selected=selected, answers=linked.answers[kept].reset_index(drop=True), unique=unique
    )


def _design(response: Response, selection: Selection, factors: Floats) -> Design:
    """The selected units that keep a weight, and those of take-none strata with a weight of 1."""
    strata = response.strata
    is_weighted = strata.take_none[strata.code]
    is_weighted[strata.selected[~response.reweighted]] = True
    weight = np.ones(len(strata.code))
    weight[strata.selected] = response.weight * factors
    rows = np.flatnonzero(is_weighted)
    return Design(rows, weight[rows], selection, response.reweighting)


def weighted_units(design: Design, response: Response, answers: Floats) -> Weighted:
    """One target's values beside the weights. The values still to be imputed are NaN."""
    strata = response.strata
    y = design.of_weighted(np.where(response.active, answers, 0.0), np.nan)
    stratum = strata.code[design.rows]
    return Weighted(
        rows=design.rows,
        y=y,
        weight=design.weight,
        stratum=response.head[stratum].astype(np.int32),
        active=design.of_weighted(response.active.astype(float), 1.0),
        observed=~np.isnan(y),
        take_none=strata.take_none[stratum],
        collapsed=design.of_weighted(response.short[strata.of_selected] & ~strata.certain, False),
        full_design=design,
    )


def observed_sample(units: Weighted, with_carried: bool = False) -> Sample:
    """The observed units alone. Each donor takes on the weight with which it enters the imputed values."""
    weight = units.weight
    seen = units.observed | units.carried if with_carried and units.carried is not None else units.observed
    for model in units.imputations:
        imputed_size = np.bincount(model.group, units.weight * model.size * units.imputed * ~seen)
        weight = weight + model.share * imputed_size[model.group]
    # Calibration may take a weight below 1, but a model never counts a unit for less than itself.
    weight = np.maximum(weight[seen], 1)
    return Sample(units.rows[seen], units.y[seen], weight, units.stratum[seen], units.active[seen] > 0)
