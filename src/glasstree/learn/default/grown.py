"""A tree that is not yet cut to size or finished: grown on the labels, or banded."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default import tuning
from glasstree.learn.default.banding import Prices, banded
from glasstree.learn.default.expected import Expected
from glasstree.learn.default.growth import Growth
from glasstree.learn.default.moving_rows import Ranges
from glasstree.learn.default.shortlist import merits
from glasstree.learn.default.size import price, reading_cost
from glasstree.learn.default.smooth import Smoothed
from glasstree.learn.default.smooth_rows import SmoothRows
from glasstree.refit.tree import WorkingTree


class Grown(ABC):
    size: int
    """That which was asked for, or which pays. The tree may have more splitters."""
    stages: list[Floats]
    """The nodes' values at each size."""
    new_losses: Floats
    """At each size, an estimate of the loss on as many new rows."""
    parents: Ints
    ridge: float
    tolerance: float
    """The drop in loss for each row that a rough fit may leave."""

    @abstractmethod
    def working(self) -> WorkingTree: ...

    @abstractmethod
    def cut_to(self, size: int) -> tuple[WorkingTree, Ranges]:
        """With its thresholds in place. Also the ranges in which the sharp ones lie."""


class OnLabels(Grown):
    def __init__(self, growth: Growth, size: int) -> None:
        self._growth, self.size, self.stages, self.ridge = growth, size, growth.stages, growth.ridge
        self.parents = growth.cuts["node"]
        # Each splitter lowers the loss on the labels by its luck, and raises that on new rows.
        optimism = growth.noise * price(growth, False) / 2 * np.arange(growth.size + 1)
        self.new_losses, self.tolerance = growth.losses + optimism, growth.tolerance / growth.weight

    def working(self) -> WorkingTree:
        return self._growth.working()

    def cut_to(self, size: int) -> tuple[WorkingTree, Ranges]:
        growth, working, settings = self._growth, self.working(), self._growth.settings
        working.drop(np.arange(growth.size) >= size + tuning.SPARE * bool(size))
        working.fit(self.tolerance)
        for _ in range(working.tree.n_splits - size):
            splits = working.tree.splits
            spared = settings.limits.indispensable(splits.column, splits.parent)
            working.drop_cheapest(
                lambda costs, depths: merits(costs / growth.noise, depths), spared
            )
        working.drop(np.arange(working.tree.n_splits) >= size)
        return growth.placed(working.tree)


class Banded(Grown):
    """Its values are fitted to what the smooth model expects of each row, in place of its label."""

    def __init__(
        self, smooth: Smoothed, growth: Growth, sharp: Ranges, fewest: int, most: int
    ) -> None:
        """`sharp` is for the splitters of the smooth model's tree."""
        self.ridge = max(growth.inflation * tuning.BANDING_RIDGE, growth.least_ridge)
        self._least_rows, loss = growth.settings.min_samples_leaf, growth.settings.loss
        noise = growth.inflation * smooth.dispersion
        prices = _prices(growth, smooth.new_loss, noise)
        # A splitter's two values share its ridge, so its jump bears half.
        bands = banded(smooth, growth.settings, prices, self.ridge / 2, fewest, most)
        self.size, self.stages, self.parents = len(bands.splits), bands.stages, bands.splits.parent
        self.tolerance = prices.step / 100 / smooth.weight

        # The sum of squares stands for the loss only roughly, so it is scaled to fit at both ends.
        left = np.append(bands.gains[::-1].cumsum()[::-1], 0)
        shares = left / left[0] if left[0] else np.ones(len(left))
        self.new_losses = smooth.new_loss + (growth.losses[0] + noise - smooth.new_loss) * shares

        tree = smooth.tree
        self._tree = replace(
            tree,
            splits=bands.splits,
            values=loss.to_tree(self.stages[-1]),
            stats=np.zeros((2 * self.size + 1, tree.stats.shape[1])),
            ridge=tuple(ridge * self.ridge / tree.ridge[0] for ridge in tree.ridge),
        )
        self._rows, self._loss = smooth.rows.derive(SmoothRows.labelled), Expected(loss)
        ranges = {(tree.splits.column[s], tree.splits.threshold[s]): sharp[s] for s in sharp}
        thresholds = enumerate(zip(bands.splits.column, bands.splits.threshold, strict=True))
        self._sharp = {splitter: ranges[own] for splitter, own in thresholds if own in ranges}

    def working(self) -> WorkingTree:
        return WorkingTree(self._tree, self._rows, self._loss, self._least_rows)

    def cut_to(self, size: int) -> tuple[WorkingTree, Ranges]:
        working = self.working()
        working.drop(np.arange(self.size) >= size)
        return working, {s: ends for s, ends in self._sharp.items() if s < size}


def _prices(growth: Growth, new_loss: float, noise: float) -> Prices:
    """The smooth model's scores have no luck in them, so a step pays only for being read."""
    reading = noise * max(reading_cost(growth, new_loss, noise), tuning.LEAST_READING)
    return Prices(reading, tuning.TABLE_READING * reading, tuning.DETAIL_READING * reading)
