"""Fits a tree to what the smooth model expects of each row, in place of its label."""

from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.losses.base import Fit, Loss
from glasstree.losses.logistic import Logistic
from glasstree.model.links import Link
from glasstree.shards.seam import Shard


def with_expectations(shard: Shard, scores: Floats, loss: Loss) -> Shard:
    """Its `y` gets a second column: the chance of the positive class, or the mean."""
    sums = loss.to_tree(scores[None])[0]
    if isinstance(loss, Logistic):
        means = (1 + np.tanh(scores / 2)) / 2
    else:
        means = sums if loss.link is Link.IDENTITY else np.exp(sums)
    return replace(shard, y=np.column_stack([shard.y, means]))


class Expected(Loss):
    """The loss against each label's expectation. A cell's totals are those of the labels, which
    give the tree its statistics, and then those of the expectations.
    """

    def __init__(self, loss: Loss) -> None:
        self.loss, self.link = loss, loss.link

    def observed(self, y: Array) -> Floats:
        means = np.ascontiguousarray(y[:, 1])
        return means if isinstance(self.loss, Logistic) else self.loss.observed(means)

    def totals(self, y: Array, weights: Floats, cells: Ints, n_cells: int) -> Floats:
        loss = self.loss
        if not isinstance(loss, Logistic):
            return np.hstack([loss.totals(own, weights, cells, n_cells) for own in y.T])
        totals = np.empty((n_cells, 4))
        totals[:, :2] = loss.totals(y[:, 0].astype(np.intp), weights, cells, n_cells)
        totals[:, 2 + loss.positive] = positives = np.bincount(cells, weights * y[:, 1], n_cells)
        totals[:, 3 - loss.positive] = totals[:, 0] + totals[:, 1] - positives
        return totals

    def weights_and_sums(self, totals: Floats) -> tuple[Floats, Floats]:
        return self.loss.weights_and_sums(totals[:, totals.shape[1] // 2 :])

    def fit(self, scores: Floats, totals: Floats) -> Fit:
        return self.loss.fit(scores, totals[:, totals.shape[1] // 2 :])

    def stats(self, totals: Floats) -> Floats:
        return self.loss.stats(totals[:, : totals.shape[1] // 2])

    def gradient(self, predictions: Floats) -> tuple[Floats, Floats]:
        return self.loss.gradient(predictions)

    def curvatures(self, predictions: Floats) -> Floats:
        return self.loss.curvatures(predictions)

    def skew(self, predictions: Floats) -> Floats:
        return self.loss.skew(predictions)

    def measure(self) -> tuple[str, float]:
        return self.loss.measure()

    def to_tree(self, values: Floats) -> Floats:
        return self.loss.to_tree(values)

    def from_tree(self, values: Floats) -> Floats:
        return self.loss.from_tree(values)
