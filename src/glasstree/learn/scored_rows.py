"""The rows of the default learner: by node for histograms, and by cell for refits."""

from dataclasses import dataclass

import numpy as np

from glasstree.kernels import cells as kernels
from glasstree.kernels.arrays import Array, Floats
from glasstree.kernels.histogram import in_fours
from glasstree.refit.cells import Cells, Derivatives
from glasstree.refit.losses import Loss
from glasstree.shards.bins import Bins
from glasstree.shards.codes import Amounts, encode
from glasstree.shards.nodes import NodeRows
from glasstree.shards.seam import Shard
from glasstree.shards.weights import grid_offset, weights_on_grid


@dataclass(frozen=True)
class Overlaps:
    """How the true branches of some cuts lie among the counted nodes."""

    curvatures: Floats
    """Nodes × outputs × cuts: of the rows in both."""
    skews: Floats
    """Outputs × cuts: the loss's third derivative."""
    node_skews: Floats
    """Nodes × outputs."""

    def __add__(self, other: "Overlaps") -> "Overlaps":
        return Overlaps(*map(np.add, vars(self).values(), vars(other).values()))


class ScoredRows(NodeRows):
    def __init__(
        self, shard: Shard, bins: Bins, loss: Loss, total: float, rows_per_weight: Floats | None
    ) -> None:
        n_rows, width = len(shard.y), in_fours(1 + 2 * loss.outputs)
        amounts = Amounts(np.zeros((n_rows, width)), np.empty(0, np.int16), width)
        super().__init__(shard, encode(shard, bins), amounts, [np.arange(n_rows)])
        self.loss, self.observed, self.offset = loss, loss.observed(shard.y), grid_offset(8 * total)
        counts = (
            shard.weights if rows_per_weight is None else shard.weights * rows_per_weight[shard.y]
        )
        self.counts = weights_on_grid(counts, 8 * total)
        self.marks, self.counted = np.ones((n_rows, 1), np.uint64), [0]
        self.cells = Cells(shard, self.marks, self.counted, loss)

    def add(self, cuts: Array, smaller: int) -> None:
        """A splitter, of which the branch `smaller` is counted."""
        node = len(self.ranges) + smaller
        self.split(cuts, keep_parents=True)
        if node >= 64 * self.marks.shape[1]:
            self.marks = np.pad(self.marks, ((0, 0), (0, 1)))
        self.marks[self.rows_of(node).astype(np.intp), node // 64] |= np.uint64(1 << node % 64)
        self.counted.append(node)
        self.cells = Cells(self.shard, self.marks, self.counted, self.loss)

    def derivatives(self, coefficients: Floats, curved: bool) -> Derivatives:
        return self.cells.derivatives(coefficients, curved)

    def node_totals(self) -> Floats:
        return self.cells.node_totals()

    def score(self, coefficients: Floats) -> None:
        """Bring each row's amounts up to date."""
        self.predictions = self.cells.fit(coefficients).predictions
        self.curvatures = self.loss.curvatures(self.predictions)
        by_cell = (self.cells.of_row, self.predictions, self.curvatures)
        by_row = (self.observed, self.shard.weights, self.counts)
        kernels.row_derivatives(*by_cell, *by_row, self.offset, self.amounts.values)

    def overlaps(self, cuts: Array) -> Overlaps:
        ranges, curvatures = self.ranges[cuts["node"]], self.curvatures
        weights, takes = np.zeros((len(curvatures), len(cuts))), self.codes.true_bins(cuts)
        by_row = self.rows, ranges, self.cells.of_row, self.shard.weights
        kernels.weigh_branches(*self.codes.dense(cuts["column"].copy()), takes, *by_row, weights)
        skews = curvatures * self.loss.skew(self.predictions)
        by_node = self.cells.by_node(skews, self.cells.weights[:, None])[:, 0]
        return Overlaps(self.cells.by_node(weights, curvatures), skews.T @ weights, by_node)
