"""Keeps the mean of a few rows out of a model's counts, and from being found by subtraction."""

from collections.abc import Sequence

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.allowed import Allowed, branches_of
from glasstree.model.banding import Banding
from glasstree.model.counting import COUNT, TOTAL, WEIGHT
from glasstree.model.tree import Tree


def without_small_means(
    sums: Floats, tree: Tree, bandings: Sequence[Banding], sizes: Sequence[int], fewest: int
) -> Floats:
    """`sum_by_band`'s sums, with no total for a bin of under `fewest` rows.

    The nodes' means would give it away, so its rows count in the mean of the largest bin that
    reaches the same nodes. `sizes` has the length of each banding, and then of any other bins.
    """
    sums = sums.copy()
    for at, own in enumerate(np.split(sums, np.cumsum(sizes)[:-1])):
        small = own[:, COUNT] < fewest
        if own[small, COUNT].any():
            groups = alike_bands(tree, bandings[at]) if at < len(bandings) else 0 * small
            for group in set(groups[small & (own[:, COUNT] > 0)].tolist()):
                largest = np.argmax(own[:, COUNT] * (groups == group))
                pooled = (groups == group) & (small | (np.arange(len(own)) == largest))
                share = own[largest, WEIGHT] / own[pooled, WEIGHT].sum()
                own[largest, TOTAL] = share * own[pooled, TOTAL].sum()
        own[small, TOTAL] = np.nan
    return sums


def alike_bands(tree: Tree, banding: Banding) -> Ints:
    """A number for each band, shared by those that reach the same nodes of the column's table."""
    reaches = zip(*map(banding.inside, _node_values(tree, banding)), strict=True)
    numbers: dict[tuple[bool, ...], int] = {}
    return np.array([numbers.setdefault(nodes, len(numbers)) for nodes in reaches])


def _node_values(tree: Tree, banding: Banding) -> list[Allowed]:
    if banding.within:
        return next(table.sets for table in tree.band_tables if table.banding == banding)
    # Not from `band_tables`, which are slow to make for a large ordinary tree.
    paths = {0: Allowed.anything(banding.column)}
    for s in np.flatnonzero(tree.splits.column == banding.place).tolist():
        if above := paths.get(tree.splits.parent.item(s)):
            branches = branches_of(banding.column, tree.splits[s])
            paths[2 * s + 1], paths[2 * s + 2] = map(above.both, branches)
    return list(paths.values())
