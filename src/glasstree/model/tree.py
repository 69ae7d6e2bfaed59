"""The tree: prediction nodes that hold values, and two-way splitters under them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from glasstree.data.frames import SERIAL, encode
from glasstree.data.schema import Schema, Target
from glasstree.data.table import Table
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.router import Finish, Router
from glasstree.model.splits import Splits, frozen

if TYPE_CHECKING:
    from glasstree.model.paths import RuleTexts

#: The columns of `Tree.stats` in regression.
ROWS, MEAN, SQUARED_ERROR = 0, 1, 2


class Link(StrEnum):
    """How a row's score, the sum of the values it reaches, becomes the output."""

    IDENTITY = "identity"  # a number, or in an ordinary tree a probability per class
    LOGIT = "logit"  # one value: the log-odds of the positive class
    HALF_LOGIT = "half_logit"  # half of that, as in the classic alternating tree
    SOFTMAX = "softmax"  # a value per class


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An immutable fitted model. `print` it to read it.

    Node 0 is the root. Splitter `s`, printed as number s+1, has nodes 2s+1 (true) and 2s+2 (false),
    and comes after the splitter of its parent. A row's score is the sum of the values of the nodes
    that it reaches, added in node order.
    """

    schema: Schema
    target: Target
    splits: Splits
    values: Floats
    """Nodes × outputs. An ordinary tree has its predictions on the leaves and zero elsewhere."""
    stats: Floats
    """The training rows at each node: the weight of each class, or rows, mean and squared error.

    All zero where they are unknown, as in a tree read from Weka's text.
    """
    link: Link
    alternating: bool
    """False for an ordinary tree: one splitter a node at most, and every row takes a branch."""
    monotone: tuple[tuple[int, int], ...] = ()
    """Pairs of a column and the direction, 1 or -1, in which it may move the score."""
    ridge: tuple[float, ...] = ()
    """The penalty on a node's value at each depth from 1, for refitting; the last one repeats."""
    n_conditions: tuple[int, ...] = ()
    """How many conditions each column offered in training, if known, for description lengths."""

    def __post_init__(self) -> None:
        for name in ("values", "stats"):
            object.__setattr__(self, name, frozen(getattr(self, name), np.float64))

    @property
    def n_splits(self) -> int:
        return len(self.splits)

    @property
    def n_nodes(self) -> int:
        return len(self.values)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def is_leaf(self) -> Bools:
        return np.equal(np.bincount(self.splits.parent, minlength=self.n_nodes), 0)

    @cached_property
    def parents(self) -> Ints:
        """The prediction node above each node; -1 for the root."""
        return np.concatenate([[-1], np.repeat(self.splits.parent, 2)])

    @cached_property
    def depths(self) -> Ints:
        """The number of conditions on the way to each node."""
        depths, above = (self.parents >= 0).astype(np.int64), np.maximum(self.parents, 0)
        while above.any():  # Each pass doubles the distance covered.
            depths, above = depths + depths[above], above[above]
        return depths

    @cached_property
    def splitters_under(self) -> list[list[int]]:
        under: list[list[int]] = [[] for _ in range(self.n_nodes)]
        for splitter, parent in enumerate(self.splits.parent.tolist()):
            under[parent].append(splitter)
        return under

    @cached_property
    def rows(self) -> Floats:
        """The weight of the training rows at each node."""
        return self.stats[:, ROWS] if self.target.is_regression else self.stats.sum(axis=1)

    @cached_property
    def untilted_rows(self) -> Floats:
        """`rows` with any `class_weight` taken out again: what a reader means by rows."""
        if not self.target.class_weight:
            return self.rows
        return self.stats @ rows_per_weight(self.target)

    @cached_property
    def classes(self) -> Array:
        return np.array(self.target.classes)

    @cached_property
    def cutoff(self) -> tuple[float, bool]:
        """With two classes: the score from which the positive one is predicted, and whether a
        score must exceed it. An even chance goes to the first class, as in scikit-learn and Weka.
        """
        share = self.target.threshold
        strict = share == 0.5 and self.target.positive == 1
        if self.link is Link.IDENTITY:
            return share, strict
        return math.log(share / (1 - share)) / abs(self.log_odds_factor), strict

    @property
    def log_odds_factor(self) -> float:
        """What turns the single score of two classes into the log-odds of the second."""
        return (2.0 if self.link is Link.HALF_LOGIT else 1.0) * (2 * self.target.positive - 1)

    @cached_property
    def router(self) -> Router:
        return Router(self.splits, self.schema)

    @cached_property
    def rule_texts(self) -> "RuleTexts":
        """Kept, since wording is most of the work of explaining a few rows."""
        from glasstree.model.paths import RuleTexts

        return RuleTexts(self)

    def encode(self, X: Any, threads: Threads = SERIAL) -> Table:
        """The columns of `X` that this tree tests, matched by name."""
        if isinstance(X, Table):
            return X
        return encode(X, self.schema, self.router.columns.tolist(), None, threads)

    def scores(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Rows × outputs: the sum of the values that each row reaches."""
        return self.results(np.asarray, X, n_jobs)

    def decision_function(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Each row's score: one number for regression or the positive class, else one a class."""
        if is_dask(X):
            return self.lazily(Tree.decision_function, X)
        return self.results(self._main, X, n_jobs)

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Rows × classes, in the order of `classes`."""
        if is_dask(X):
            return self.lazily(Tree.predict_proba, X)
        return self.results(self.probabilities_of, X, n_jobs)

    def predict(self, X: Any, n_jobs: int | None = None) -> Array:
        """Each row's class, or its number in regression."""
        if is_dask(X):
            return self.lazily(Tree.predict, X)
        return self.results(self._predictions_of, X, n_jobs)

    def results(self, finish: Finish, X: Any, n_jobs: int | None) -> Array:
        """`finish` of each row's scores."""
        with Threads(n_jobs) as threads:
            table = self.encode(X, threads)
            if self.alternating:
                return self.router.sums(table, self.values, threads, finish)
            if table.n_rows < self.n_nodes:
                return finish(self.values.take(self.router.leaves(table), axis=0))
            by_node = np.ascontiguousarray(finish(self.values))
            return self.router.leaves(table, threads, finish=lambda at: by_node.take(at, axis=0))

    def lazily(self, method: Callable[["Tree", Any, int | None], Array], X: Any) -> Array:
        """`method` on each partition of Dask input. That is a higher layer, looked up here."""
        return cast(Array, import_module("glasstree.cluster").apply_lazily(method, self, X))

    def probabilities_of(self, scores: Floats) -> Floats:
        if self.target.is_regression:
            raise GlasstreeError("A regression tree has no probabilities. Use predict.")
        if self.link is Link.IDENTITY:
            return scores
        if self.link is Link.SOFTMAX:
            odds = scores - scores.max(axis=1, keepdims=True)
            np.exp(odds, out=odds)
            return np.asarray(np.divide(odds, odds.sum(axis=1, keepdims=True), out=odds))
        odds = np.exp(np.minimum(self.log_odds_factor * scores[:, 0], 700.0))
        shares = np.empty((len(scores), 2))
        np.divide(1.0, 1.0 + odds, out=shares[:, 0])
        np.multiply(odds, shares[:, 0], out=shares[:, 1])
        return shares

    def class_of(self, scores: Floats) -> Ints:
        """The position in `classes` that each row of scores predicts. Ties go to the first."""
        if not self.target.is_binary:
            return np.asarray(scores.argmax(axis=1))
        cutoff, strict = self.cutoff
        positive = self._main(scores) > cutoff if strict else self._main(scores) >= cutoff
        return (positive if self.target.positive else ~positive).view(np.uint8)

    def _predictions_of(self, scores: Floats) -> Array:
        if self.target.is_regression:
            return scores[:, 0]
        return self.classes.take(self.class_of(scores))

    def _main(self, scores: Floats) -> Floats:
        if scores.shape[1] == 1:
            return scores[:, 0]
        return scores[:, self.target.positive] if self.target.is_binary else scores

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and all(
            np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else ours == theirs
            for ours, theirs in zip(self.__reduce__()[1], other.__reduce__()[1], strict=True)
        )

    def __reduce__(self) -> tuple[type["Tree"], tuple[Any, ...]]:
        return Tree, tuple(getattr(self, field.name) for field in fields(self))

    def __str__(self) -> str:
        from glasstree.model.text import tree_text

        return tree_text(self)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        # Notebooks draw the tree. Drawing is a higher layer, so it is looked up only here.
        return import_module("glasstree.draw.notebook").bundle(self)

    def __repr__(self) -> str:
        form = "alternating" if self.alternating else "ordinary"
        return f"<Tree: {form}, {self.n_splits} splits, predicts {self.target.name!r}>"


def is_dask(X: Any) -> bool:
    return type(X).__module__.startswith("dask")


def rows_per_weight(target: Target) -> Floats:
    """The rows that a unit of each class's weight stands for."""
    factors = np.array(target.class_weight or [1.0] * len(target.classes))
    return np.asarray(1 / np.where(factors > 0, factors, np.inf))


def leaf_values(stats: Floats, target: Target) -> Floats:
    """What each node of an ordinary tree would predict as a leaf."""
    if target.is_regression:
        return stats[:, [MEAN]]
    rows = stats.sum(axis=1, keepdims=True)
    return np.asarray(
        np.divide(stats, rows, np.full(stats.shape, 1 / stats.shape[1]), where=rows > 0)
    )


def estimates(tree: Tree) -> Floats:
    """What each node of an ordinary tree predicts, or would if it were a leaf."""
    return np.where(tree.is_leaf[:, None], tree.values, leaf_values(tree.stats, tree.target))


def ordinary_tree(
    schema: Schema, target: Target, splits: Splits, stats: Floats, **details: Any
) -> Tree:
    """An ordinary tree whose leaves predict their training rows' mean or class shares."""
    values = leaf_values(stats, target)
    values[splits.parent] = 0
    return Tree(schema, target, splits, values, stats, Link.IDENTITY, False, **details)
