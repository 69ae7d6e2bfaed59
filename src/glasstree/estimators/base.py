"""What all estimators share: scikit-learn's API around a fitter's `tree_`."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from glasstree.data.outcomes import Paired
from glasstree.errors import GlasstreeError
from glasstree.fitters import Fitter
from glasstree.kernels.arrays import Floats
from glasstree.model.importance import column_importances
from glasstree.model.links import Link
from glasstree.model.tree import Tree
from glasstree.model.upward import apply_lazily, is_dask
from glasstree.shards.training import Training


class TreeModel(Fitter, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn `tree_` from a table.

        Parameters
        ----------
        X : pandas, polars, Arrow or Dask frame, NumPy array or SciPy sparse matrix
            Numbers, text, Booleans, dates and missing values, as they are.
        y : vector
            The class or the number to predict.
        sample_weight : vector, optional
            How many rows each row counts as.
        groups : vector, optional
            Rows of one group stay on one side of any validation.
        """
        return super().fit(X, _as_vector(y), sample_weight, groups)

    def _fit(self, training: Training, groups: Any) -> Self:
        schema = super()._fit(training, groups).tree_.schema
        self.n_features_in_ = len(schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        return self

    def predict(self, X: Any) -> Any:
        """Each row's class or number. Columns are matched by name."""
        return self._apply(Tree.predict, X)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the spread that the splitters make among the training rows."""
        return column_importances(self._fitted_tree())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if hasattr(self, "tree_"):
            return self.tree_._repr_mimebundle_(**options)
        return super()._repr_mimebundle_(**options)

    def _fitted_tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.tree_

    def _apply(self, method: Callable[[Tree, Any, int | None], Any], X: Any) -> Any:
        tree = self._fitted_tree()
        return apply_lazily(method, tree, X) if is_dask(X) else method(tree, X, self.n_jobs)


class TreeRegressorModel(RegressorMixin, TreeModel):  # type: ignore[misc]
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        """As for a classifier. With an `exposure`, such as years insured, `y` is the amount over
        that exposure, and `predict` gives the amount for one unit of it.
        """
        y = _as_vector(y)
        return Fitter.fit(
            self, X, y if exposure is None else Paired(y, exposure), sample_weight, groups
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """The share of the model's own loss that it explains: R², for squared error."""
        target = self._fitted_tree().target
        if target.loss == "squared_error" and exposure is None:
            return float(super().score(X, y, sample_weight))
        return main_figure(self, X, y, sample_weight, exposure)


class TreeClassifierModel(ClassifierMixin, TreeModel):  # type: ignore[misc]
    @property
    def classes_(self) -> Any:
        """Sorted, as scikit-learn's metrics assume, even where `tree_` has a declared order."""
        return np.sort(self._fitted_tree().classes)

    def predict_proba(self, X: Any) -> Any:
        """Rows × classes, in the order of `classes_`."""
        return self._apply(probabilities, X)

    def decision_function(self, X: Any) -> Any:
        """Each row's score. With two classes, a positive one leans to `classes_[1]`."""
        return self._apply(signed_scores, X)


def main_figure(
    model: TreeModel, X: Any, y: Any, sample_weight: Any, exposure: Any = None
) -> float:
    """The first figure that `evaluate` gives."""
    from glasstree.validate.evaluation import evaluate

    quality = evaluate(model, X, y, sample_weight=sample_weight, exposure=exposure).quality
    return quality.figure(quality.names[0]).value


def probabilities(tree: Tree, X: Any, n_jobs: int | None) -> Floats:
    return _by_sorted_class(tree, tree.predict_proba(X, n_jobs))


def signed_scores(tree: Tree, X: Any, n_jobs: int | None) -> Floats:
    scores = tree.decision_function(X, n_jobs)
    if not tree.target.is_binary:
        return _by_sorted_class(tree, scores)
    scores = 2 * scores - 1 if tree.link is Link.IDENTITY else scores
    return scores if tree.target.positive else -scores


def _by_sorted_class(tree: Tree, values: Floats) -> Floats:
    is_sorted = list(tree.target.classes) == sorted(tree.target.classes)
    return values if is_sorted else values[:, tree.classes.argsort()]


def _as_vector(y: Any) -> Any:
    if y is None:
        raise GlasstreeError("fit requires y to be passed, but the target y is None.")
    y = y if hasattr(y, "shape") or hasattr(y, "__len__") else np.asarray(y)
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return np.asarray(y).ravel()
    return y
