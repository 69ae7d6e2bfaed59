"""Samples that depend on the rows and their order, never on the partitions."""

from dataclasses import dataclass, replace

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shard, Shards, scrambled
from glasstree.shards.weights import total_weight, weights_on_grid


@dataclass(frozen=True)
class Draws:
    """The rows are laid end to end, each as long as its weight, and one point falls in every step.

    So a row of weight 3 is drawn just as three copies of it would be.
    """

    step: float
    weight_before: dict[int, float]
    """By a shard's first row."""
    label: int | None = None
    """The only class to draw from, if any."""

    @classmethod
    def plan(cls, shards: Shards[Shard], count: float, label: int | None = None) -> "Draws":
        first_rows, totals = zip(*shards.gather(_extent, label), strict=True)
        before = np.cumsum(totals) - totals
        return cls(sum(totals) / count, dict(zip(first_rows, before.tolist(), strict=True)), label)

    def rows(self, shard: Shard) -> Ints:
        """The shard's rows that are drawn, ascending, with repeats."""
        rows, weights = _of_class(shard, self.label)
        start = self.weight_before[shard.first_row]
        ends = None if (weights == 1).all() else np.cumsum(weights)
        stop = start + (len(weights) if ends is None else ends[-1])
        if start == stop:
            return np.empty(0, np.int64)
        steps = np.arange(max(int(start / self.step) - 1, 0), int(stop / self.step) + 2)
        points = (steps + scrambled(steps)) * self.step
        own: Floats = points[(start <= points) & (points < stop)] - start
        drawn = own.astype(np.int64) if ends is None else ends.searchsorted(own, "right")
        return drawn if rows is None else rows[drawn]


def case_control_sample(
    shards: Shards[Shard], n_classes: int, size: int
) -> tuple[Shards[Shard], Floats]:
    """About `size` rows, weighted to stand for all, and by what factor each class was thinned.

    A rare class keeps all its rows. Regression counts as one class.
    """
    counts = shards.sum(_class_counts, n_classes)
    # A class's share goes by the root of its size: between its own share and an even one.
    quotas = size * np.sqrt(counts) / np.sqrt(counts).sum()
    thinned = np.flatnonzero(counts > quotas).tolist() if counts.sum() > size else []
    if not thinned:
        return shards, np.ones(len(counts))
    draws = [Draws.plan(shards, quotas[k], k if n_classes else None) for k in thinned]
    sample = shards.derive(_drawn, draws, shards.sum(total_weight))
    return sample, np.maximum(counts / np.maximum(quotas, 1), 1)


def _drawn(shard: Shard, all_draws: list[Draws], total: float) -> Shard:
    is_kept = shard.weights > 0
    for draws in all_draws:
        is_kept &= draws.label is not None and shard.y != draws.label
    drawn, kept = [draws.rows(shard) for draws in all_draws], np.flatnonzero(is_kept)
    steps = np.repeat([draws.step for draws in all_draws], list(map(len, drawn)))
    listed, amounts = np.concatenate([kept, *drawn]), np.append(shard.weights[kept], steps)
    order = listed.argsort(kind="stable")  # It only has to merge a few ascending runs.
    firsts = np.flatnonzero(np.diff(listed[order], prepend=-1))
    weights = np.add.reduceat(amounts[order], firsts)
    return replace(shard.subset(listed[order[firsts]]), weights=weights_on_grid(weights, total))


def _of_class(shard: Shard, label: int | None) -> tuple[Ints | None, Floats]:
    """Its rows and their weights. None stands for all."""
    if label is None:
        return None, shard.weights
    rows = np.flatnonzero(shard.y == label)
    return rows, shard.weights.take(rows)


def _extent(shard: Shard, label: int | None) -> tuple[int, float]:
    weights = shard.weights if label is None else shard.weights * (shard.y == label)
    return shard.first_row, float(weights.sum())


def _class_counts(shard: Shard, n_classes: int) -> Ints:
    if not n_classes:
        return np.array([np.count_nonzero(shard.weights)])
    return np.bincount(shard.y[shard.weights > 0], minlength=n_classes)
