"""What the model-based estimators share: observed values plus predictions, and a bootstrap."""

from smallwood.bootstrap.size_aware import SizeAwareWorld
from smallwood.bootstrap.world import World
from smallwood.estimators.base import Block, BlockEstimates, Estimates, Estimator, Fit, Fits
from smallwood.survey.data import TargetData


class ModelEstimator(Estimator):
    def world(self, data: TargetData, fit: Fit) -> World:
        """The populations that this fit takes to be possible."""
        return SizeAwareWorld(data, fit.prediction, fit.arrays.get("marginal"), fit.arrays.get("effect_sd"))

    def estimate(self, block: Block, fits: Fits, seed: int) -> BlockEstimates:
        estimates = {}
        for name, data in block.data.items():
            total = block.domains.sum(data.completed(fits[name].prediction))
            for indicator in block.indicators[name]:
                value = total if indicator.kind == "total" else total / block.domains.counts
                estimates[name, indicator.name] = Estimates(value)
        return estimates
