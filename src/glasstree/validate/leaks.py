"""Columns that give away the target, as one filled in after the outcome does."""

from collections.abc import Iterable

import numpy as np

from glasstree.data.table import Table
from glasstree.kernels.arrays import Array, Ints

_SAMPLE = 2_000
# The share of the target's variation that such a column leaves. Strong honest columns, such as
# the petal width of an iris, leave about 0.05.
_LEFT = 0.01
# With fewer changes than this expected between neighbours, luck could explain their absence.
_LEAST_CHANGES = 15
# A column holds codes if this share of its values are repeats.
_REPEATED = 0.9


def giveaways(table: Table, columns: Iterable[int], y: Array, has_classes: bool) -> list[int]:
    """The columns in whose order neighbouring rows nearly always agree on the target.

    That finds a copy, a threshold, a code for each class, and a value missing in one class only.
    """
    rows = _shuffled_sample(y if has_classes else np.zeros(len(y), np.int8))
    table, y = table.subset(rows), y[rows]
    _, ranks, counts = np.unique(y, return_inverse=True, return_counts=True)
    changes = len(y) - (counts**2).sum() / len(y)
    if changes < _LEAST_CHANGES:
        return []

    def left(column: int) -> float:
        """How much the target differs between neighbours, relative to a random order."""
        values = table.column(column)
        order = np.argsort(values, kind="stable")
        steps, ordered = np.diff(ranks[order]), values[order]
        # In a column of codes only rows of one code are neighbours.
        same = (ordered[1:] == ordered[:-1]) | np.isnan(ordered[:-1])
        free = 0 if same.mean() > _REPEATED else len(counts) - 1
        if not free:
            steps = steps[same]
        if not has_classes:
            return float((steps**2).mean() / (2 * ranks.var()))
        return float((np.count_nonzero(steps) - free) / max(changes - free, 1))

    return [column for column in columns if left(column) < _LEFT]


def _shuffled_sample(strata: Ints) -> Ints:
    """Rare classes are kept whole. Shuffling keeps a file's order from settling ties."""
    random = np.random.default_rng(0)
    counts = np.bincount(strata)
    chances = _SAMPLE / np.count_nonzero(counts) / np.maximum(counts, 1)
    return random.permutation(np.flatnonzero(random.random(len(strata)) < chances[strata]))
