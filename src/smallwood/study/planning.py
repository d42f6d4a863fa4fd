"""The plan that a study's config gives for a frame."""

from pathlib import Path

from smallwood.config.messages import listing
from smallwood.config.sampling import Sampling
from smallwood.errors import InputError
from smallwood.storage import layout
from smallwood.storage.reader import open_round
from smallwood.study.config import Study
from smallwood.study.scenarios import round_config
from smallwood.survey.planning.frame import Earlier, SamplingFrame
from smallwood.survey.planning.plan import Plan


def plan_of(frame: SamplingFrame, study: Study, sampling: Sampling | None = None) -> Plan:
    """The strata and sample sizes of one of the study's designs, by default the main one."""
    sampling = sampling or study.sampling
    return frame.plan(round_config(study, sampling.strata), sampling, earlier_data(study, sampling))


def earlier_data(study: Study, sampling: Sampling) -> Earlier:
    """For each target, the earlier round's target of the same name, or else its only one."""
    if sampling.earlier_round is None:
        return {}
    folder = Path(sampling.earlier_round)
    if not (folder / layout.ESTIMATES).is_file():
        raise InputError(f"sampling.earlier_round: {folder} holds no finished round.")
    data = open_round(folder).data
    wanted = [name for name in study.targets if not sampling.proxies_of(name)]
    if len(data) == 1 == len(study.targets):
        return dict(zip(wanted, data.values(), strict=False))
    if missing := [name for name in wanted if name not in data]:
        raise InputError(
            f"sampling.earlier_round: it has the targets {listing(data)}, but not {listing(missing)}. "
            "Name the targets as that round does, or give `proxies` for the others."
        )
    return {name: data[name] for name in wanted}
