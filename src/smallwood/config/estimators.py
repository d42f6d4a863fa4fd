"""Which estimators run, and how their errors are measured."""

from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, model_validator

from smallwood.config.base import Settings

MAX_REPLICATES = 10_000


class Method(NamedTuple):
    """What the workflow must know of a method before it imports it."""

    class_name: str
    """Its class, in the module of `smallwood.estimators` that has the method's name."""
    bootstrapped: bool
    """Whether it gets bootstrap jobs. Stated here so that the Snakefile imports no estimator."""
    grows_forest: bool = False
    """Whether its jobs are the long ones, which start first and can use threads."""
    design_based: bool = False
    """Whether its errors come from the design alone, and so allow for clusters."""


METHODS = {
    "direct": Method("Direct", bootstrapped=False, design_based=True),
    "ratio": Method("Ratio", bootstrapped=False, design_based=True),
    "greg": Method("Greg", bootstrapped=False, design_based=True),
    "rfre": Method("Rfre", bootstrapped=False, grows_forest=True, design_based=True),
    "rfre_unbiased": Method("RfreUnbiased", bootstrapped=False, grows_forest=True, design_based=True),
    "eblup": Method("Eblup", bootstrapped=True),
    "ebp": Method("Ebp", bootstrapped=True),
    "merf": Method("Merf", bootstrapped=True, grows_forest=True),
    "robust_ratio": Method("RobustRatio", bootstrapped=True),
    "mquantile": Method("MQuantile", bootstrapped=True),
    "fay_herriot": Method("FayHerriot", bootstrapped=False),
    "final": Method("Final", bootstrapped=True, grows_forest=True),
}


class EstimatorEntry(Settings):
    """A method's name, or `{name, method, ...its options}` so that variants run side by side."""

    # The options belong to the method's own model, which `smallwood.estimators.build` checks them with.
    model_config = ConfigDict(extra="allow")

    name: str
    """Its value in the `estimator` column."""
    method: str
    """The method. Default: the name."""

    @model_validator(mode="before")
    @classmethod
    def _name_stands_for_method(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            entry = {"name": entry}
        if isinstance(entry, dict):
            return {"name": entry.get("method"), "method": entry.get("name"), **entry}
        return entry

    @property
    def options(self) -> dict[str, Any]:
        """The entry's keys other than `name` and `method`."""
        return dict(self.model_extra or {})


DEFAULT_ESTIMATORS = [
    EstimatorEntry(name=name, method=name)
    for name in ["direct", "greg", "rfre", "eblup", "ebp", "merf", "final"]
]


class Bootstrap(Settings):
    """The bootstrap that measures the errors of the model-based estimators."""

    replicates: int = Field(200, ge=0, le=MAX_REPLICATES)
    """Bootstrap replicates. With 0, model-based estimators give point estimates only."""
    shard_size: int | None = Field(None, ge=1)
    """Replicates in one job. It changes no result. Default: from 200 for small inputs to 20 for large."""
