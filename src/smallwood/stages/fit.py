"""Stage 4: fit one estimator to one block of targets."""

from dataclasses import dataclass, field, replace

from threadpoolctl import threadpool_limits

from smallwood.config import Config
from smallwood.config.estimators import EstimatorEntry
from smallwood.estimators import build
from smallwood.estimators.base import Block, BlockEstimates, Earlier, Fits
from smallwood.estimators.model_based import ModelEstimator
from smallwood.survey.data import TargetData
from smallwood.survey.domains import Domains


@dataclass(frozen=True)
class Fitted:
    """One estimator's fits of a block, and its estimates before the bootstrap."""

    fits: Fits
    estimates: BlockEstimates
    earlier: dict[str, Fits] = field(default_factory=dict)
    """By period, the same estimator on an earlier round's data, from which the error of change follows."""


def block_of(data: dict[str, TargetData], domains: Domains, config: Config) -> Block:
    """These targets with the indicators and identities that the config gives them."""
    indicators = {name: config.targets[name].indicators for name in data}
    identities = [identity for identity in config.identities if identity.total in data]
    return Block(data, indicators, identities, domains)


def fit(block: Block, entry: EstimatorEntry, seed: int, bootstrapped: bool = True) -> Fitted:
    """Fit the estimator to each target of the block, and estimate each indicator.

    A model that will not be `bootstrapped` needs no fits of the earlier periods.
    """
    estimator = build(entry)
    # Threaded BLAS sums in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        periods = block.earlier
        if isinstance(estimator, ModelEstimator):
            block = block.for_model(entry.name)
            periods = periods if bootstrapped else []
        fits = estimator.fit_block(block, seed)
        earlier = {each.period: _earlier_fits(each, entry, seed) for each in periods}
        return Fitted(fits, estimator.estimate(block, fits, seed), earlier)


def _earlier_fits(earlier: Earlier, entry: EstimatorEntry, seed: int) -> Fits:
    """Fitted afresh, since the earlier round may have run on another version. Its figures stand."""
    estimator = build(earlier.entry_like(entry))
    fits = {}
    for target in (name for name in earlier.data if (name, entry.name) in earlier.levels):
        block = earlier.block(target)
        block = block.for_model(entry.name) if isinstance(estimator, ModelEstimator) else block
        fits[target] = replace(estimator.fit_block(block, seed)[target], tables={}, findings=[])
    return fits
