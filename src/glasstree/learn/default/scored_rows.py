"""The rows of the default learner: by node for histograms, and by cell for refits."""

from dataclasses import dataclass

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.codes import Amounts, encode
from glasstree.binning.nodes import NodeRows
from glasstree.kernels import cells as kernels
from glasstree.kernels.arrays import Array, Floats
from glasstree.kernels.histogram import in_fours
from glasstree.kernels.threads import spans
from glasstree.learn.default.settings import Settings
from glasstree.refit.cells import Cells, Derivatives
from glasstree.shards.seam import Shard
from glasstree.shards.weights import grid_offset, untilted_weights, weights_on_grid


@dataclass(frozen=True)
class Overlaps:
    """How the true branches of some cuts lie among the counted nodes."""

    curvatures: Floats
    """Nodes × outputs × cuts: of the rows in both."""
    skews: Floats
    """Outputs × cuts: the loss's third derivative."""
    node_skews: Floats
    """Nodes × outputs."""
    patterns: Floats
    """The curvature, over all outputs, of the rows in each combination of true branches."""

    def __add__(self, other: "Overlaps") -> "Overlaps":
        return Overlaps(*map(np.add, vars(self).values(), vars(other).values()))


class ScoredRows(NodeRows):
    def __init__(self, shard: Shard, bins: Bins, settings: Settings, total: float) -> None:
        loss = settings.loss
        n_rows, width = len(shard.y), in_fours(1 + 2 * loss.outputs)
        amounts = Amounts(np.zeros((n_rows, width)), np.empty(0, np.int16), width)
        super().__init__(shard, encode(shard, bins), amounts, [np.arange(n_rows, dtype=np.uint32)])
        self.loss, self.observed, self.offset = loss, loss.observed(shard.y), grid_offset(8 * total)
        self.counts = weights_on_grid(untilted_weights(shard, settings.target), 8 * total)
        self.marks, self.counted = np.ones((n_rows, 1), np.uint64), [0]
        self.cells = Cells(shard, self.marks, self.counted, loss)

    def add(self, cuts: Array, counted: list[int]) -> None:
        """Some splitters, and the branch of each that is counted."""
        self.split(cuts, keep_parents=True)
        for node in counted:
            if node >= 64 * self.marks.shape[1]:
                self.marks = np.pad(self.marks, ((0, 0), (0, 1)))
            word, rows = self.marks[:, node // 64], self.rows_of(node).astype(np.intp)
            word[rows] |= np.uint64(1 << node % 64)
        self.counted += counted
        self.cells = Cells(self.shard, self.marks, self.counted, self.loss)

    def derivatives(self, coefficients: Floats, curved: bool) -> Derivatives:
        return self.cells.derivatives(coefficients, curved)

    def node_totals(self) -> Floats:
        return self.cells.node_totals()

    def node_losses(self, coefficients: Floats) -> Floats:
        """Of the counted nodes."""
        losses = self.cells.fit(coefficients).losses[:, None]
        return self.cells.by_node(losses, np.ones_like(losses))[:, 0, 0]

    def score(self, coefficients: Floats) -> None:
        """Bring each row's amounts up to date."""
        self.predictions = self.cells.fit(coefficients).predictions
        self.curvatures = self.loss.curvatures(self.predictions)
        by_cell = (self.cells.of_row, *self.loss.gradient(self.predictions), self.curvatures)
        by_row = (self.observed, self.shard.weights, self.counts)
        kernels.row_derivatives(*by_cell, *by_row, self.offset, self.amounts.values)

    def overlaps(self, cuts: Array) -> Overlaps:
        cells, count = self.cells, len(cuts)
        takes = self.codes.true_bins(cuts) << np.arange(count, dtype=np.uint16)[:, None]
        weights = np.zeros((len(cells.weights), in_fours(count)))
        patterns = np.zeros(len(cells.of_row), np.uint16)
        codes, columns = self.codes.dense(cuts["column"].copy())
        by_row = self.rows, self.ranges[cuts["node"]], cells.of_row, self.shard.weights
        kernels.weigh_branches(codes, columns, takes, *by_row, patterns, weights)
        skews = self.curvatures * self.loss.skew(self.predictions)
        bends = np.einsum("ij->i", self.curvatures).take(cells.of_row) * self.shard.weights
        return Overlaps(
            cells.by_node(weights, self.curvatures)[:, :, :count],
            _inner_products(skews, weights)[:, :count],
            cells.by_node(skews, cells.weights[:, None])[:, 0],
            np.bincount(patterns, bends, 1 << count).astype(np.float64),
        )


def _inner_products(left: Floats, right: Floats) -> Floats:
    """`left.T @ right` in pieces too small to wake BLAS's threads, which get in our way."""
    products = np.zeros((left.shape[1], right.shape[1]))
    for part in spans(len(left), 200_000 // products.size):
        products += left[part].T @ right[part]
    return products
