"""The importance of each column, and of each table of bands."""

from collections.abc import Sequence

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.tree import Tree, leaf_values


def column_importances(tree: Tree) -> Floats:
    """Each column's share of the spread that its tables make, or an ordinary tree's splitters."""
    places: Ints
    if tree.alternating:
        places = np.array([table.banding.place for table in tree.band_tables], np.intp)
        parts = table_importances(tree, [table.values for table in tree.band_tables])
    else:
        places, parts = tree.splits.column, _splitter_importances(tree)
    shares = np.bincount(places, parts, len(tree.schema.columns)).astype(float)
    return np.asarray(shares / (shares.sum() or 1))


def table_importances(tree: Tree, values: Sequence[Floats]) -> Floats:
    """In proportion to the spread of each table's `values` among its training rows.

    A sum over its splitters would understate a table of many small steps in one direction, so that
    is used only where the bands were not counted.
    """
    unit, spreads = max((np.abs(own).max() for own in values), default=0) or 1, []
    for table, own in zip(tree.band_tables, values, strict=True):
        if (counts := tree.profile.counts(table.banding)) is None:
            by_splitter = _splitter_importances(tree)
            return np.array([by_splitter[table.splitters].sum() for table in tree.band_tables])
        deviations = (own - counts.rows / (counts.rows.sum() or 1) @ own) / unit
        spreads.append(counts.rows @ (deviations**2).sum(axis=1))
    return np.array(spreads)


def _splitter_importances(tree: Tree) -> Floats:
    """In proportion to the spread that each splitter makes among the training rows.

    For an ordinary tree that is the drop in Gini impurity or squared error.
    """
    values = tree.values if tree.alternating else leaf_values(tree.stats, tree.target)
    rows, above = tree.rows, tree.splits.parent
    weighted = (rows[:, None] * values)[1:]
    means = (weighted[0::2] + weighted[1::2]) / np.maximum(rows[above], 1e-300)[:, None]
    deviations = values[1:] - np.repeat(means, 2, axis=0)
    unit = np.abs(deviations).max(initial=0) or 1
    spread = rows[1:] * ((deviations / unit) ** 2).sum(axis=1)
    neither = np.maximum(rows[above] - rows[1::2] - rows[2::2], 0)
    by_splitter = spread[0::2] + spread[1::2]
    if tree.alternating:
        by_splitter += neither * ((means / unit) ** 2).sum(axis=1)
    return np.asarray(by_splitter)
