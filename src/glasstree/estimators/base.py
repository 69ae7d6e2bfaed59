"""What all estimators share: taking in the rows, and predicting with `tree_`."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from glasstree.data.schema import Target
from glasstree.errors import GlasstreeError, listing
from glasstree.estimators.parameters import Rule, as_seed, check_parameters
from glasstree.kernels.arrays import Floats
from glasstree.kernels.threads import Threads
from glasstree.model.importance import column_importances
from glasstree.model.tree import Link, Tree, is_dask
from glasstree.shards.edges import BYTE_OF_BINS
from glasstree.shards.folds import Folds, ListedFolds, make_folds
from glasstree.shards.training import Training


class TreeModel(BaseEstimator):  # type: ignore[misc]
    tree_: Tree
    _rules: ClassVar[dict[str, Rule]] = {}
    _usual_folds = 10
    _declared_order = False
    """Whether a categorical keeps its own order of levels. That only ever settles ties."""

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
        check_parameters(vars(self), self._rules)
        y = _as_vector(y)
        with self._training(X, y, sample_weight, groups) as training:
            return self.fit_training(training, y, groups)

    def fit_training(self, training: Training, y: Any = None, groups: Any = None) -> Self:
        """`fit` on rows that are already taken in. Only a `cv` splitter needs `y` and `groups`."""
        check_parameters(vars(self), self._rules)
        training = self._prepared(training)
        self.tree_ = self._learn(training, partial(self._folds, training, y, groups))
        self.n_features_in_ = len(training.schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if training.schema.named:
            self.feature_names_in_ = np.array(training.schema.names, dtype=object)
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

    def _prepared(self, training: Training) -> Training:
        return training.weighted(None)

    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        raise NotImplementedError

    @contextmanager
    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Iterator[Training]:
        given = (
            X,
            y,
            sample_weight,
            groups,
            isinstance(self, RegressorMixin),
            self._declared_order,
        )
        if is_dask(X):
            from glasstree.cluster import training_on_cluster

            with training_on_cluster(*given) as training:
                yield training
        else:
            with Threads(self.n_jobs) as threads:
                yield Training.in_memory(*given, threads)

    def _folds(self, training: Training, y: Any, groups: Any) -> Folds:
        if self.cv is None or isinstance(self.cv, Integral):
            return make_folds(
                training.shards, int(self.cv or self._usual_folds), as_seed(self.random_state)
            )
        pairs = self.cv
        if hasattr(pairs, "split"):
            given = (np.asarray(y), None if groups is None else np.asarray(groups))
            pairs = pairs.split(np.empty((training.n_rows, 0)), *given)
        return ListedFolds(pairs, training.n_rows)

    def _bins(self, usual: int = BYTE_OF_BINS) -> int | None:
        return usual if self.max_bins == "auto" else self.max_bins

    def _fitted_tree(self) -> Tree:
        if not hasattr(self, "tree_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.tree_

    def _apply(self, method: Callable[[Tree, Any, int | None], Any], X: Any) -> Any:
        tree = self._fitted_tree()
        return tree.lazily(method, X) if is_dask(X) else method(tree, X, self.n_jobs)


class TreeRegressorModel(RegressorMixin, TreeModel):  # type: ignore[misc]
    pass


class TreeClassifierModel(ClassifierMixin, TreeModel):  # type: ignore[misc]
    @property
    def classes_(self) -> Any:
        return self._fitted_tree().classes

    def predict_proba(self, X: Any) -> Any:
        """Rows × classes, in the order of `classes_`."""
        return self._apply(Tree.predict_proba, X)

    def decision_function(self, X: Any) -> Any:
        """Each row's score. With two classes, a positive one leans to `classes_[1]`."""
        return self._apply(signed_scores, X)

    def _prepared(self, training: Training) -> Training:
        return replace(training, target=self._target(training.target)).weighted(self.class_weight)

    def _target(self, target: Target) -> Target:
        if self.pos_label is not None and self.pos_label not in target.classes:
            raise GlasstreeError(
                f"pos_label={self.pos_label!r} is not one of the classes {listing(target.classes)}."
            )
        if len(target.classes) > 2 and (self.pos_label is not None or self.threshold != 0.5):
            raise GlasstreeError(
                f"pos_label and threshold need two classes, but there are {len(target.classes)}."
            )
        if not target.is_binary:
            return target
        positive = 1 if self.pos_label is None else target.classes.index(self.pos_label)
        return replace(target, positive=positive, threshold=float(self.threshold))


def signed_scores(tree: Tree, X: Any, n_jobs: int | None) -> Floats:
    scores = tree.decision_function(X, n_jobs)
    if not tree.target.is_binary:
        return scores
    scores = 2 * scores - 1 if tree.link is Link.IDENTITY else scores
    return scores if tree.target.positive else -scores


def _as_vector(y: Any) -> Any:
    if y is None:
        raise GlasstreeError("fit requires y to be passed, but the target y is None.")
    y = y if hasattr(y, "shape") or hasattr(y, "__len__") else np.asarray(y)
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return np.asarray(y).ravel()
    return y
