"""The rows of the smooth model, and the sums that it needs of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import add

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.codes import DenseCodes
from glasstree.kernels.arrays import Floats
from glasstree.kernels.threads import spans
from glasstree.learn.default import tuning
from glasstree.learn.default.expected import with_expectations
from glasstree.losses.base import Loss
from glasstree.model.links import Link
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Quadratic:
    """The loss near some scores, as a function of the coefficients. The first is the root's."""

    loss: float
    """At those scores."""
    constant: float
    pull: Floats
    hessian: Floats

    def __add__(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(*map(add, vars(self).values(), vars(other).values()))

    def at(self, coefficients: Floats) -> float:
        return self.constant + float(coefficients @ (self.hessian @ coefficients / 2 - self.pull))

    def p_value(self, noise: float, seen: float) -> float:
        """Around the root alone: how often pure noise would give a gradient as long as this. Only
        the share `seen` of the columns have terms, and the rest count as flat.

        Its square is taken for a scaled chi-square (Satterthwaite), whose cube root is about normal
        (Wilson and Hilferty).
        """
        shares = self.hessian[0, 1:] / self.hessian[0, 0]
        slopes = self.pull[1:] - shares * self.pull[0]
        chance = noise * (self.hessian[1:, 1:] - np.outer(shares, self.hessian[0, 1:]))
        if not (mean := chance.trace()) > 0:
            return 1.0
        variance = 2 / 9 * np.square(chance / mean).sum() * seen
        excess = np.cbrt(slopes @ slopes / mean * seen) - 1 + variance
        return math.erfc(excess / math.sqrt(2 * variance)) / 2


class SmoothRows:
    """Their scores start as the tree's. The terms are worked out for a block of rows at a time."""

    def __init__(self, shard: Shard, tree: Tree, bins: Bins, loss: Loss) -> None:
        self.shard, self.loss, self.bins, self.target = shard, loss, bins, tree.target
        self.codes = np.ascontiguousarray(DenseCodes(shard.table, bins, shard.threads).matrix.T)
        """Columns × rows."""
        reached = tree.router.reached(shard.table, shard.threads).T.view(np.int8)
        self.sides = np.subtract(reached[1::2], reached[2::2], order="C")
        """Splitters × rows: 1 for the true branch, and -1 for the false."""
        self.scores = tree.router.sums(shard.table, loss.from_tree(tree.values))[:, 0]
        self._totals = loss.totals(shard.y, shard.weights, np.arange(len(shard.y)), len(shard.y))

    def bin_weights(self) -> Floats:
        by_column = zip(self.codes, self.bins.sizes.tolist(), strict=True)
        return np.concatenate([np.bincount(own, self.shard.weights, n) for own, n in by_column])

    def use(self, terms: dict[int, Floats]) -> None:
        self.terms, self.width = terms, 1 + sum(map(len, terms.values())) + len(self.sides)

    def move_to(self, coefficients: Floats) -> None:
        scores, start = np.full(len(self.scores), coefficients[0]), 1
        for column, terms in self.terms.items():
            scores += (coefficients[start : start + len(terms)] @ terms).take(self.codes[column])
            start += len(terms)
        scores += np.einsum("s,sr->r", coefficients[start:] / 2, self.sides)
        reach = np.inf if self.loss.link is Link.IDENTITY else tuning.LONGEST_STEP
        self.scores = scores.clip(self.scores - reach, self.scores + reach)

    def quadratic(self) -> Quadratic:
        scores, (total, slopes, bends) = self.scores, self._derivatives()
        pulls, roots = bends * scores - slopes, np.sqrt(bends)
        pull, hessian = np.zeros(self.width), np.zeros((self.width, self.width))
        for rows, values in self._blocks():
            pull += values @ pulls[rows]
            values *= roots[rows]
            hessian += values @ values.T
        return Quadratic(total, total + (scores * (pulls - slopes)).sum() / 2, pull, hessian)

    def curvatures(self, scores: Floats) -> Floats:
        fit = self.loss.fit(scores[:, None].copy(), self._totals)
        return self.loss.curvatures(fit.predictions)[:, 0]

    def labelled(self) -> Shard:
        return with_expectations(self.shard, self.scores, self.loss)

    def totals(self) -> Floats:
        """The loss, and its slope and curvature in the root's value."""
        total, slopes, bends = self._derivatives()
        return np.array([total, slopes.sum(), bends.sum()])

    def shift(self, amount: float) -> None:
        self.scores = self.scores + amount

    def _derivatives(self) -> tuple[float, Floats, Floats]:
        loss, weights = self.loss, self.shard.weights
        fit = loss.fit(self.scores[:, None].copy(), self._totals)
        expected, factors = loss.gradient(fit.predictions)
        slopes = weights * (expected[:, 0] - factors * loss.observed(self.shard.y))
        return float(fit.losses.sum()), slopes, weights * loss.curvatures(fit.predictions)[:, 0]

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Some rows, and terms × those rows."""
        for rows in spans(len(self.scores), _ROWS_AT_ONCE):
            sides = self.sides[:, rows]
            values, start = np.empty((self.width, sides.shape[1])), 1
            for column, terms in self.terms.items():
                terms.take(self.codes[column][rows], 1, values[start : start + len(terms)], "clip")
                start += len(terms)
            values[0] = 1
            np.multiply(sides, 0.5, out=values[start:])
            yield rows, values
