"""Stage 2: link the survey and the registers to the frame."""

import numpy as np
import pandas as pd

from smallwood.config import Config
from smallwood.stages.validate import Inputs
from smallwood.survey.linked import NONRESPONDENT, RESPONDENT, Linked


def link(inputs: Inputs, config: Config) -> Linked:
    key = config.frame.id[0]
    units = inputs.frame.astype({key: "str"}).sort_values(key, ignore_index=True)
    for name, register in inputs.registers.items():
        register = register.rename(columns={config.registers[name].id[0]: key}).astype({key: "str"})
        units = units.merge(register, on=key, how="left")
    model_domains = [column for target in config.targets for column in config.model_domain(target)]
    code_columns = list(dict.fromkeys([*config.design.strata, *config.breakdown_variables(), *model_domains]))
    codes = units[code_columns].astype("str").fillna("(missing)").astype("category")
    covariates = pd.DataFrame(index=units.index)
    for target in config.targets.values():
        for name in filter(None, [*target.covariates, target.size]):
            numeric = pd.api.types.is_numeric_dtype(units[name]) and name not in codes
            covariates[name] = (
                units[name].astype(float) if numeric else units[name].astype("str").astype("category")
            )
    unit = pd.Index(units[key]).get_indexer(inputs.survey[config.survey.id[0]].astype("str"))
    answers = inputs.survey[list(config.targets)].astype(float).iloc[unit.argsort()].reset_index(drop=True)
    status = np.where(answers.notna().any(axis=1), RESPONDENT, NONRESPONDENT)
    return Linked(
        units[[key]], codes, covariates, pd.DataFrame({"unit": np.sort(unit), "status": status}), answers
    )
