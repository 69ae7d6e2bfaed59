"""What an alternating tree minimises. Each loss works on cells of rows that share a score."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from glasstree.data.schema import Target
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.model.tree import Link
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import Scale

# Beyond this a sum of exponentials could overflow.
_FARTHEST = 600.0


@dataclass(frozen=True)
class Fit:
    """How scores fit their cells: the loss of each, and cells × outputs of predictions."""

    losses: Floats
    predictions: Floats


class Loss(ABC):
    link: Link
    outputs = 1

    @abstractmethod
    def observed(self, y: Array) -> Floats:
        """Each row's target, as `kernels.cells.row_derivatives` takes it."""

    @abstractmethod
    def totals(self, y: Array, weights: Floats, cells: Ints, n_cells: int) -> Floats:
        """All that the loss needs to know of each cell's rows, as additive columns."""

    @abstractmethod
    def weights_and_sums(self, totals: Floats) -> tuple[Floats, Floats]:
        """Each cell's weight, and its weighted sum of the observed outputs."""

    @abstractmethod
    def fit(self, scores: Floats, totals: Floats) -> Fit:
        """This may overwrite `scores`."""

    def curvatures(self, predictions: Floats) -> Floats:
        """Of a row of weight 1."""
        return predictions * (1 - predictions)

    def dispersion(self, loss: float, weight: float) -> float:
        """What turns a drop in loss into a gain in log-likelihood."""
        return 1.0

    def skew(self, predictions: Floats) -> Floats:
        """The third derivative over the second."""
        return 1 - 2 * predictions

    def measure(self) -> tuple[str, float]:
        """The usual name for the loss per row, and the factor that gives it."""
        return "log loss", 1.0

    def stats(self, totals: Floats) -> Floats:
        """Totals as `Tree.stats`. Those found by subtraction may be a rounding under zero."""
        return np.maximum(totals, 0)

    def to_tree(self, values: Floats) -> Floats:
        """Node values in the units of a `Tree`."""
        return values

    def from_tree(self, values: Floats) -> Floats:
        return values


class _ClassLoss(Loss):
    n_classes: int

    def totals(self, y: Array, weights: Floats, cells: Ints, n_cells: int) -> Floats:
        places = np.multiply(cells, self.n_classes, dtype=np.intp) + y
        totals = np.bincount(places, weights, n_cells * self.n_classes)
        return totals.astype(np.float64, copy=False).reshape(n_cells, self.n_classes)


@dataclass(frozen=True)
class Logistic(_ClassLoss):
    positive: int
    link: Link = Link.LOGIT
    n_classes = 2

    def observed(self, y: Array) -> Floats:
        return np.asarray(y == self.positive, np.float64)

    def weights_and_sums(self, totals: Floats) -> tuple[Floats, Floats]:
        return totals[:, 0] + totals[:, 1], totals[:, self.positive, None]

    def fit(self, scores: Floats, totals: Floats) -> Fit:
        score = scores.clip(-_FARTHEST, _FARTHEST, out=scores)[:, 0]
        odds, (weights, positives) = np.exp(score), self.weights_and_sums(totals)
        both = 1 + odds
        return Fit(weights * np.log(both) - positives[:, 0] * score, (odds / both)[:, None])

    def to_tree(self, values: Floats) -> Floats:
        return values / 2 if self.link is Link.HALF_LOGIT else values

    def from_tree(self, values: Floats) -> Floats:
        return values * 2 if self.link is Link.HALF_LOGIT else values


class Softmax(_ClassLoss):
    link = Link.SOFTMAX

    def __init__(self, n_classes: int) -> None:
        self.n_classes = self.outputs = n_classes

    def observed(self, y: Array) -> Floats:
        # A lone class is one output, which every row observes.
        return np.asarray(y + (self.outputs == 1), np.float64)

    def weights_and_sums(self, totals: Floats) -> tuple[Floats, Floats]:
        return np.einsum("ij->i", totals), totals

    def fit(self, scores: Floats, totals: Floats) -> Fit:
        observed = np.einsum("ij,ij->i", totals, scores.clip(-_FARTHEST, _FARTHEST, out=scores))
        shares = np.exp(scores, out=scores)
        sums = np.einsum("ij->i", shares)
        shares *= (1 / sums)[:, None]
        return Fit(np.einsum("ij->i", totals) * np.log(sums) - observed, shares)


@dataclass(frozen=True)
class Squared(Loss):
    """Half the squared error, in the target's standard units."""

    scale: Scale
    link = Link.IDENTITY

    def observed(self, y: Array) -> Floats:
        return self.scale.standard(y)

    def totals(self, y: Array, weights: Floats, cells: Ints, n_cells: int) -> Floats:
        y = self.observed(y)
        terms = (weights, weights * y, weights * y * y)
        return np.column_stack([np.bincount(cells, term, n_cells) for term in terms]).astype(float)

    def weights_and_sums(self, totals: Floats) -> tuple[Floats, Floats]:
        return totals[:, 0], totals[:, 1:2]

    def fit(self, scores: Floats, totals: Floats) -> Fit:
        score = scores[:, 0]
        losses = (totals[:, 2] + score * (score * totals[:, 0] - 2 * totals[:, 1])) / 2
        return Fit(losses, scores)

    def dispersion(self, loss: float, weight: float) -> float:
        return max(2 * loss / weight, 1e-6)

    def curvatures(self, predictions: Floats) -> Floats:
        return np.ones_like(predictions)

    def skew(self, predictions: Floats) -> Floats:
        return np.zeros_like(predictions)

    def measure(self) -> tuple[str, float]:
        return "mean squared error", 2 * self.scale.unit * self.scale.unit

    def stats(self, totals: Floats) -> Floats:
        return self.scale.stats(totals)

    def to_tree(self, values: Floats) -> Floats:
        values = values * self.scale.unit
        values[0] += self.scale.centre
        return values

    def from_tree(self, values: Floats) -> Floats:
        return np.concatenate([self.scale.standard(values[:1]), values[1:] / self.scale.unit])


def loss_for(target: Target, shards: Shards[Shard], link: Link | None = None) -> Loss:
    if target.is_regression:
        return Squared(Scale.of(shards))
    if target.is_binary and link is not Link.SOFTMAX:
        return Logistic(target.positive, link or Link.LOGIT)
    return Softmax(len(target.classes))
