"""The estimators. A new one is one module and one line of `METHODS`."""

from importlib import import_module
from typing import TYPE_CHECKING

from smallwood.config.estimators import METHODS, EstimatorEntry

if TYPE_CHECKING:
    from smallwood.estimators.base import Estimator


def estimator_class(method: str) -> "type[Estimator]":
    """A method's class, whose module is imported only now."""
    return getattr(import_module(f"{__name__}.{method}"), METHODS[method].class_name)


def build(entry: EstimatorEntry) -> "Estimator":
    """The estimator that an entry of the config describes."""
    return estimator_class(entry.method).model_validate(entry.options)
