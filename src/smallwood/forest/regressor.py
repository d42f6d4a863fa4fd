"""The survey forest as a scikit-learn regressor."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from smallwood.forest.bags import checked_bags, draw_bags, draw_seeds
from smallwood.forest.coding import Codebook, Columns, DistinctRows, Presorted
from smallwood.forest.core import Forest
from smallwood.forest.trees import Plan
from smallwood.forest.tuning import choose_leaf_size
from smallwood.numerics.arrays import Bools, Floats


class SurveyForest(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A random forest with bags that follow a sampling design, and that stay fixed across refits.

    Parameters
    ----------
    n_estimators : the number of trees.
    min_samples_leaf : the fewest distinct units of a bag in a leaf, or "auto" to choose on out-of-bag error.
    max_features : the number (int) or share (float) of the columns tried at each split, or "sqrt".
    categorical_features : positions or names of columns that hold categories. A DataFrame's categorical and
        text columns always do.
    n_jobs : threads, which change no result. Default: `NUMBA_NUM_THREADS`, `OMP_NUM_THREADS` or all cores.
    random_state : the seed of the bags and of the columns tried.

    Attributes
    ----------
    oob_prediction_ : each unit's mean prediction by the trees that did not learn from it. It is NaN only
        where given bags, or a single tree, leave no such tree.
    oob_score_ : the weighted R^2 of those predictions.
    bags_ : trees by units, how often each tree saw each unit.
    min_samples_leaf_ : the leaf size that was used.
    feature_importances_ : each column's share of the fall in the weighted sum of squares.
    """

    _ARRAY: ClassVar[dict[str, Any]] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}

    def __init__(
        self,
        n_estimators: int = 200,
        *,
        min_samples_leaf: int | str = 5,
        max_features: float | str = 1.0,
        categorical_features: list[int | str] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        bags: ArrayLike | None = None,
    ) -> Self:
        """Weights act on splits and leaf means. Bags are drawn within `strata`, unless `bags` gives them."""
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        tuned = self.min_samples_leaf == "auto"
        leaf_size = (
            1 if tuned else check_scalar(self.min_samples_leaf, "min_samples_leaf", Integral, min_val=1)
        )
        columns = self._learn_columns(X, y)
        y, weight = _response(y, sample_weight, len(columns))
        labels = np.zeros(len(y)) if strata is None else np.asarray(strata).ravel()
        check_consistent_length(y, labels)
        groups = pd.factorize(labels, use_na_sentinel=False)[0]

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31, size=4))
        counts = draw_bags(groups, self.n_estimators, rng) if bags is None else checked_bags(bags, len(y))
        seeds = draw_seeds(len(counts), rng)
        threads = None if self.n_jobs == -1 else self.n_jobs
        plan = Plan(Presorted.of(columns), counts, seeds, leaf_size, self._columns_tried(), threads)
        if tuned:
            plan = replace(plan, leaf_size=choose_leaf_size(plan, y, weight, groups, rng))
        self.plan_ = plan
        return self._keep(Forest.fit(plan, y, weight), y)

    def refit(
        self, y: ArrayLike, sample_weight: ArrayLike | None = None, keep_partitions: bool = False
    ) -> Self:
        """Fit a new `y` on the same rows, bags, presort and, unless new ones are given, weights."""
        check_is_fitted(self)
        old = self.forest_
        y, weight = _response(y, old.weight if sample_weight is None else sample_weight, len(old.weight))
        forest = Forest.on(old.trees, y, weight) if keep_partitions else Forest.fit(self.plan_, y, weight)
        return self._keep(forest, y)

    def predict(self, X: ArrayLike) -> Floats:
        """The mean over all trees. For the training rows, `oob_prediction_` is free of their own noise."""
        check_is_fitted(self)
        return self.forest_.predict(DistinctRows.of(self.codebook_.code(self._series(X, reset=False))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _keep(self, forest: Forest, y: Floats) -> Self:
        self.forest_ = forest
        self.bags_ = self.plan_.bags
        self.min_samples_leaf_ = self.plan_.leaf_size
        self.oob_prediction_ = forest.out_of_bag
        scored = np.isfinite(forest.out_of_bag.reshape(len(y), -1)[:, 0]) & (forest.weight > 0)
        self.oob_score_ = np.nan
        if scored.sum() > 1:
            self.oob_score_ = r2_score(
                y[scored], forest.out_of_bag[scored], sample_weight=forest.weight[scored]
            )
        gains = forest.trees.partitions.gains.sum(axis=0)
        self.feature_importances_ = gains / (gains.sum() or 1)
        return self

    def _learn_columns(self, X: ArrayLike, y: ArrayLike) -> Columns:
        if y is None:
            raise ValueError("SurveyForest requires y to be passed, but the target y is None.")
        series = self._series(X, reset=True)
        self.codebook_ = Codebook.of(series, self.is_categorical_)
        return self.codebook_.code(series)

    def _series(self, X: ArrayLike, reset: bool) -> list[pd.Series]:
        named = isinstance(X, pd.DataFrame)
        table = pd.DataFrame(validate_data(self, X, reset=reset, skip_check_array=named, **self._ARRAY))
        if table.empty:
            raise ValueError(f"SurveyForest needs at least one row and one column, not {table.shape}.")
        if reset:
            self.is_categorical_ = self._categorical(table)
        return [
            column if categorical else pd.Series(check_array(column, ensure_2d=False, **self._ARRAY))
            for (_, column), categorical in zip(table.items(), self.is_categorical_, strict=True)
        ]

    def _categorical(self, table: pd.DataFrame) -> Bools:
        kinds = [column.infer_objects().dtype for _, column in table.items()]
        categorical = np.array([not pd.api.types.is_numeric_dtype(kind) for kind in kinds])
        for name in [] if self.categorical_features is None else self.categorical_features:
            matches = table.columns == name if isinstance(name, str) else np.arange(len(kinds)) == name
            if not matches.any():
                raise ValueError(f"categorical_features names {name!r}, which is not a column of X.")
            categorical |= matches
        return categorical

    def _columns_tried(self) -> int:
        chosen = self.max_features
        columns = self.n_features_in_
        if chosen == "sqrt":
            return int(np.sqrt(columns))
        if isinstance(chosen, Integral):
            return check_scalar(chosen, "max_features", Integral, min_val=1, max_val=columns)
        share = check_scalar(chosen, "max_features", Real, min_val=0, max_val=1, include_boundaries="right")
        return max(1, int(share * columns))


def _response(y: ArrayLike, sample_weight: ArrayLike | None, units: int) -> tuple[Floats, Floats]:
    target = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    check_consistent_length(target, np.empty(units))
    if sample_weight is None:
        return target, np.ones(units)
    weight = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if not weight.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return target, weight
