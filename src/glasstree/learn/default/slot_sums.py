"""The sums from which bands are chosen: the weight in each slot, of all rows or of some.

A row's weight is the loss's curvature. Among thousands of steps, some match the smooth scores of a
few rows by chance. So the sums are blended with those of a table whose columns are independent,
apart from the columns of the kept splitters, which stay tied.
"""

import numpy as np

from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.kernels.histogram import add_rows
from glasstree.learn.default import tuning
from glasstree.learn.default.smooth import Smoothed
from glasstree.learn.default.smooth_rows import SmoothRows
from glasstree.shards.weights import on_grid, untilted_weights, weights_on_grid


class SlotSums:
    """The slots are those of the smooth model's bins, and then two for each kept splitter."""

    def __init__(self, smooth: Smoothed) -> None:
        bins, n_kept = smooth.bins, smooth.tree.n_splits
        self.offsets = np.append(bins.offsets, bins.offsets[-1] + 2 * np.arange(1, n_kept + 1))
        sizes, tested = np.diff(self.offsets), smooth.tree.splits.column
        is_tied = np.append(np.isin(bins.columns, tested), np.ones(n_kept, bool))
        self.groups = np.where(is_tied, -1, np.arange(len(sizes)))
        """For each column, a number that it shares with those that it is tied to."""
        self.blend = 1 / (1 + smooth.n_cases / (tuning.INDEPENDENT_ROWS * len(bins.columns)))
        """The share of the independent table. Of the sums here, only `pulls` has it already."""

        free = np.append(smooth.effects, np.zeros(2 * n_kept)) * ~is_tied.repeat(sizes)
        given = self.offsets, free, smooth.root, smooth.weight
        self._rows = smooth.rows.derive(_Rows, *given)
        self.rows, *sums = self._rows.sum(_Rows.totals).T
        # The weights are evened out between rows. In all, they are still the true curvature.
        self._scale = smooth.curvature / sums[0][: sizes[0]].sum()
        self.weights, pulls, tied = self._scale * np.array(sums)
        own = np.where(is_tied.repeat(sizes), tied, self.weights * free)
        self.total = float(self.weights[: sizes[0]].sum())
        self.mean = smooth.root + float(pulls[: sizes[0]].sum()) / self.total
        pulls = pulls + self.blend * (own - pulls)
        means = np.add.reduceat(pulls, self.offsets[:-1]) / self.total
        self.pulls: Floats = pulls - self.weights * means.repeat(sizes)
        """The weighted sum of the scores less their mean."""

    def within(self, owner: int, bins: Ints) -> Floats:
        """The weight in each slot of the rows in these bins of one column. Only the lighter side's
        rows are read.
        """
        weights = self.weights[slice(*self.offsets[owner : owner + 2])]
        is_light = bool(2 * weights[bins].sum() < self.total)
        is_read = np.full(len(weights), not is_light)
        is_read[bins] = is_light
        sums = self._scale * self._rows.sum(_Rows.within, owner, is_read)
        return np.asarray(sums if is_light else self.weights - sums)


class _Rows:
    def __init__(
        self, rows: SmoothRows, offsets: Ints, free: Floats, root: float, total: float
    ) -> None:
        """`free` has the effect in each slot of a column that is not tied."""
        self._codes = np.vstack([rows.codes, rows.sides <= 0])
        self._starts, self._n_slots = offsets[:-1].astype(np.uint32), offsets[-1]
        self._labels = np.zeros(len(rows.scores), np.int16)
        self._by_row = np.ascontiguousarray(self._codes.T)
        rises, bound = rows.scores - root, 64 * total * len(offsets)
        tied = rises.copy()
        for codes, start in zip(rows.codes, offsets, strict=False):
            tied -= free[start:].take(codes)
        # Nearly certain rows have no curvature, yet a band that left them in doubt would cost much.
        weights = rows.shard.weights * rows.curvatures(root + tuning.TOWARD_ROOT * rises)
        self._weights = weights_on_grid(weights, bound)[:, None]
        counts = weights_on_grid(untilted_weights(rows.shard, rows.target), bound)
        pulls = on_grid(self._weights * np.column_stack([rises, tied]), bound)
        self._amounts = np.column_stack([counts, self._weights, pulls])

    def totals(self) -> Floats:
        """By slot: the rows, their weight, and the weighted sums of their rises over the root's
        score and of the tied columns' part in those.
        """
        return self._sums(self._amounts, np.arange(len(self._weights)))

    def within(self, owner: int, is_read: Bools) -> Floats:
        return self._sums(self._weights, is_read.take(self._codes[owner]).nonzero()[0])[:, 0]

    def _sums(self, amounts: Floats, rows: Ints) -> Floats:
        sums = np.zeros((1, self._n_slots, amounts.shape[1]))
        own = rows.astype(np.uint32), np.array([[0, len(rows)]])
        add_rows(self._by_row, self._starts, 0, self._labels, amounts, *own, sums)
        return np.asarray(sums[0])
