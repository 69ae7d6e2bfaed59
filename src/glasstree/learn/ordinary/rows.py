"""The rows of ordinary trees: several trees, one for each fold, grow from the same bins."""

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.codes import Amounts, Codes, encode
from glasstree.binning.nodes import NodeRows
from glasstree.folds.dealing import Folds
from glasstree.kernels.threads import ROWS_IN_CACHE, spans
from glasstree.shards.seam import Shard
from glasstree.shards.weights import Scale, on_grid

Binned = tuple[Shard, Codes, Amounts]


def binned_classes(shard: Shard, bins: Bins, n_classes: int) -> Binned:
    return shard, encode(shard, bins), Amounts(shard.weights[:, None], shard.y, n_classes)


def binned_numbers(shard: Shard, bins: Bins, scale: Scale) -> Binned:
    values = np.zeros((len(shard.y), 4))

    def fill(rows: slice) -> None:
        values[rows, 0] = weights = shard.weights[rows]
        for channel, (amounts, bound) in enumerate(scale.channels(shard.y[rows]), 1):
            # Rounding before weighting too makes a whole weight equal to so many rows.
            values[rows, channel] = on_grid(on_grid(amounts, bound) * weights, bound)

    shard.threads.map(fill, spans(len(values), ROWS_IN_CACHE), values.size)
    return shard, encode(shard, bins), Amounts(values, np.empty(0, np.int16), 4)


def at_roots(binned: Binned, subsets: list[int | None], folds: Folds | None) -> NodeRows:
    """A root for each subset: all rows for None, else the training rows of that fold."""
    shard = binned[0]
    everything = np.arange(len(shard.y), dtype=np.uint32)
    pairs = folds.pairs(shard) if folds and set(subsets) != {None} else []
    return NodeRows(*binned, [everything if k is None else pairs[k][0] for k in subsets])
