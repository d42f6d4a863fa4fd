"""The units that samples are drawn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from smallwood.config.sampling import TAKE_ALL, Sampling
from smallwood.errors import InputError
from smallwood.study.config import Study
from smallwood.study.scope import numbers_of
from smallwood.survey.linked import Linked
from smallwood.survey.planning.plan import Plan, over_threshold
from smallwood.survey.strata import Strata


@dataclass(frozen=True)
class SamplingFrame:
    linked: Linked
    numbers: pd.DataFrame
    """The numeric columns that the designs use, in the order of the linked units."""

    @classmethod
    def of(cls, linked: Linked, study: Study, numeric_columns: list[str]) -> "SamplingFrame":
        """Set apart the `numeric_columns`, which are targets or were linked as if they were covariates."""
        numbers = pd.DataFrame({name: numbers_of(linked, name) for name in numeric_columns}, linked.ids.index)
        used = {name for target in study.targets.values() for name in [*target.covariates, target.size]}
        unused = [name for name in linked.covariates if name not in used]
        return cls(replace(linked, covariates=linked.covariates.drop(columns=unused)), numbers)

    def plan(self, study: Study, sampling: Sampling) -> Plan:
        strata = Strata.of(self.linked, study.design)
        return Plan.of(self.linked.codes, self.numbers, sampling, strata.take_none[strata.code])

    def stratified(self, sampling: Sampling) -> Linked:
        """The linked tables, with the column that sets apart the units over a take-all threshold."""
        if not sampling.take_all:
            return self.linked
        if TAKE_ALL in self.linked.codes or TAKE_ALL in self.linked.covariates:
            raise InputError(f"sampling: thresholds add a column `{TAKE_ALL}`, but that name is in use.")
        marks = pd.Categorical(np.where(over_threshold(self.numbers, sampling), "yes", "no"))
        return replace(self.linked, codes=self.linked.codes.assign(**{TAKE_ALL: marks}))
