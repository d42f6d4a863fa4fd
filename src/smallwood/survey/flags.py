"""The flags that follow from the data, whatever the estimator."""

from smallwood.numerics.arrays import Bools
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains


def data_flags(data: TargetData, domains: Domains) -> dict[str, Bools]:
    """The cells that hold an imputed unit, and those that hold a take-none one."""
    units = data.weighted_units
    marks = {"imputed": units.imputed, "take_none": units.take_none}
    return {flag: domains.sum(rows=units.rows[marked]) > 0 for flag, marked in marks.items()}
