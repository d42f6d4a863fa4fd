"""The estimators. A new one is one module and one line of `METHODS`."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from smallwood.config.estimators import EstimatorEntry

if TYPE_CHECKING:
    from smallwood.estimators.base import Estimator


class Method(NamedTuple):
    class_name: str
    """Its class, in the module of the method's name."""
    bootstrapped: bool
    """Whether it gets bootstrap jobs. Stated here so that the Snakefile imports no estimator."""
    grows_forest: bool = False
    """Whether its jobs are the long ones, which start first and can use threads."""


METHODS = {
    "direct": Method("Direct", bootstrapped=False),
    "ratio": Method("Ratio", bootstrapped=False),
    "greg": Method("Greg", bootstrapped=False),
    "rfre": Method("Rfre", bootstrapped=False, grows_forest=True),
    "rfre_unbiased": Method("RfreUnbiased", bootstrapped=False, grows_forest=True),
    "eblup": Method("Eblup", bootstrapped=True),
    "ebp": Method("Ebp", bootstrapped=True),
    "merf": Method("Merf", bootstrapped=True, grows_forest=True),
    "robust_ratio": Method("RobustRatio", bootstrapped=True),
    "mquantile": Method("MQuantile", bootstrapped=True),
    "final": Method("Final", bootstrapped=True, grows_forest=True),
}


def estimator_class(method: str) -> "type[Estimator]":
    return getattr(import_module(f"{__name__}.{method}"), METHODS[method].class_name)


def build(entry: EstimatorEntry) -> "Estimator":
    return estimator_class(entry.method).model_validate(entry.options)
