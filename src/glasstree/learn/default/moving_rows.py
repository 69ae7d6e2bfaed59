"""The rows near a finished tree's thresholds, whose scores follow as the thresholds move."""

from dataclasses import replace

import numpy as np

from glasstree.binning.window import Window
from glasstree.data.table import ColumnTable
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.losses.base import Loss
from glasstree.model.router import Router
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard

Ranges = dict[int, tuple[float, float]]
"""Two values of its column for each of some splitters."""


def narrowed(shard: Shard, columns: Ints) -> Shard:
    """With only some columns, of which rows are then quick to pick."""
    arrays = [np.empty(0)] * (columns.max(initial=-1) + 1)
    for column in columns.tolist():
        arrays[column] = np.ascontiguousarray(shard.table.column(column))
    return replace(shard, table=ColumnTable(arrays, len(shard.y)))


class MovingRows:
    def __init__(self, shard: Shard, tree: Tree, ranges: Ranges, loss: Loss) -> None:
        self.parents, self.columns = tree.splits.parent.tolist(), tree.splits.column.tolist()
        self.ranges, self.loss, self.values = ranges, loss, loss.from_tree(tree.values)
        near = np.zeros(len(shard.y), bool)
        for splitter, (low, high) in ranges.items():
            x = shard.table.column(self.columns[splitter])
            near |= (x >= low) & (x <= high)
        near &= shard.weights > 0
        self.shard = shard = shard if near.all() else shard.subset(np.flatnonzero(near))
        self.scores = tree.router.sums(shard.table, self.values, shard.threads)
        self._losses = self._losses_at(self.scores.copy(), np.arange(len(shard.y)))
        at_root = Router(replace(tree.splits, parent=0 * tree.splits.parent), tree.schema)
        self.holds = np.ascontiguousarray(at_root.marks(shard.table, shard.threads).T)
        """Words × rows: a bit for each node whose own condition holds, whatever lies above it."""

    def flips(self, splitter: int) -> Window:
        """Each value in range: what its rows lose by taking the true branch, and their weight."""
        (low, high), x = self.ranges[splitter], self.shard.table.column(self.columns[splitter])
        reached, weights = self._reached(self.parents[splitter]), self.shard.weights
        near = x.take(inside := np.flatnonzero(reached & (x >= low) & (x <= high)))
        rows = inside[(near > low) & (near < high)]
        # The rows at either end stay where they are, and there may be very many of them.
        values, sums = np.concatenate([x[rows], (low, high)]), np.zeros((len(rows) + 2, 2))
        sums[:-2, 0], sums[:-2, 1] = self._losses_if_true(splitter, rows), weights[rows]
        sums[-2:, 1] = [weights[inside[near == end]].sum() for end in (low, high)]
        window = Window.of(np.zeros(len(values), np.int64), values, sums)
        return window.taken(np.flatnonzero(window.sums[:, 1]))

    def move(self, splitter: int, threshold: float) -> None:
        x, true = self.shard.table.column(self.columns[splitter]), 2 * splitter + 1
        was_true = self._holds(true, slice(None))
        changed = np.flatnonzero((was_true != (x < threshold)) & (x == x))
        rows = changed[self._reached(self.parents[splitter])[changed]]
        self.scores[rows] += self._swings(splitter, rows) * (1 - 2 * was_true[rows, None])
        self._losses[rows] = self._losses_at(self.scores[rows], rows)
        for node in (true, true + 1):
            self.holds[node // 64, changed] ^= np.uint64(1 << node % 64)

    def _losses_if_true(self, splitter: int, rows: Ints) -> Floats:
        signs = 1.0 - 2 * self._holds(2 * splitter + 1, rows)
        flipped = self.scores.take(rows, 0) + self._swings(splitter, rows) * signs[:, None]
        return np.asarray(signs * (self._losses_at(flipped, rows) - self._losses.take(rows)))

    def _losses_at(self, scores: Floats, rows: Ints) -> Floats:
        """This may overwrite `scores`."""
        y, weights = self.shard.y.take(rows, 0), self.shard.weights[rows]
        return self.loss.fit(scores, self.loss.totals(y, weights, np.arange(len(y)), len(y))).losses

    def _swings(self, splitter: int, rows: Ints) -> Floats:
        """What each row would collect under the true branch, less that under the false."""
        true, false = 2 * splitter + 1, 2 * splitter + 2
        swings = self.values[true] - self.values[false]
        signs: dict[int, Floats | float] = {true: 1.0, false: -1.0}
        for below, parent in enumerate(self.parents):
            for node in (2 * below + 1, 2 * below + 2) if parent in signs else ():
                signs[node] = signs[parent] * self._holds(node, rows)[:, None]
                swings = swings + signs[node] * self.values[node]
        return np.asarray(swings)

    def _holds(self, node: int, rows: Ints | slice) -> Array:
        return np.asarray(self.holds[node // 64][rows] & np.uint64(1 << node % 64), bool)

    def _reached(self, node: int) -> Array:
        reached = np.ones(len(self.scores), bool)
        while node:
            reached &= self._holds(node, slice(None))
            node = self.parents[(node - 1) // 2]
        return reached
