"""Stage 4: fit one estimator to one block of targets."""

from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from smallwood.config import Config
from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators import build
from smallwood.estimators.base import Block, BlockEstimates, Fits
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains


@dataclass(frozen=True)
class Fitted:
    fits: Fits
    estimates: BlockEstimates


def block_of(data: dict[str, TargetData], domains: Domains, config: Config) -> Block:
    indicators = {name: config.targets[name].indicators for name in data}
    identities = [identity for identity in config.identities if identity.total in data]
    return Block(data, indicators, identities, domains)


def fit(block: Block, entry: EstimatorEntry, seed: int) -> Fitted:
    estimator = build(entry)
    # Threaded BLAS sums in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        fits = estimator.fit_block(block, seed)
        return Fitted(fits, estimator.estimate(block, fits, seed))
