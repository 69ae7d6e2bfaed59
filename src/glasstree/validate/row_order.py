"""Whether neighbouring rows are correlated, in which case random folds are optimistic."""

import numpy as np

from glasstree.data.schema import Kind
from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 100, 5_000, 50
# The correlation between one row and the next from which they count as alike.
_ALIKE = 0.7


def neighbours_are_alike(training: Training, columns: list[int]) -> bool:
    """The target and several columns must all be autocorrelated.

    Sorting independent rows by the target or by one column does not do that: within a run of one
    target the columns still jump about, and all but one of them do under the other sort.
    """
    ordered = ~training.schema.has_kind(Kind.CATEGORY)
    chosen = np.array([index for index in columns if ordered[index]][:_MOST_COLUMNS], np.int64)
    if training.n_rows < _FEWEST_ROWS or len(chosen) < 2:
        return False
    y, *values = np.hstack(training.shards.gather(_head, chosen))
    steps = np.diff(y)
    if not y.std() or (steps >= 0).all() or (steps <= 0).all() or _likeness(y) < _ALIKE:
        return False
    # With classes in blocks, only what a column keeps within a class counts.
    classes = y.astype(np.int64) if training.target.classes else np.zeros(len(y), np.int64)
    order = np.argsort(classes, kind="stable")
    ranks = (_centred(_ranks(column), classes)[order] for column in values)
    return sum(_likeness(own) > _ALIKE for own in ranks) >= max(2, len(values) / 3)


def _head(shard: Shard, columns: Ints) -> Floats:
    rows = slice(max(_MOST_ROWS - shard.first_row, 0))
    X, places = shard.table.block(rows, columns)
    return np.vstack([shard.y[rows], X.T[places]])


def _ranks(values: Floats) -> Floats:
    return np.sort(values).searchsorted(values).astype(np.float64)


def _centred(values: Floats, classes: Ints) -> Floats:
    means = np.bincount(classes, values) / np.maximum(np.bincount(classes), 1)
    return np.asarray(values - means[classes])


def _likeness(values: Floats) -> float:
    """The correlation between each value and the next."""
    values = values - values.mean()
    return float(values[1:] @ values[:-1] / (values @ values or 1))
