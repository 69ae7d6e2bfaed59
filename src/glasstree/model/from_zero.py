"""A tree's tables as a bedside score prints them: each with 0 for its lowest band."""

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.tree import Tree


class FromZero:
    """What a table gives up goes to the node that it hangs under, so that no total changes.

    The search for points asks this hundreds of times, so all tables of one depth go together.
    """

    def __init__(self, tree: Tree) -> None:
        tables = tree.band_tables
        self._sizes = np.array([len(table.banding) for table in tables], np.intp)
        #: Of each table among the bands of all, in the order of `band_tables`.
        self.starts = self._sizes.cumsum() - self._sizes
        self._reaches = np.zeros((self._sizes.sum(), tree.n_nodes))
        self._entries = np.zeros((tree.n_nodes, len(tables)))
        for at, (table, start) in enumerate(zip(tables, self.starts, strict=True)):
            self._reaches[start : start + len(table.banding), table.nodes] = table.reaches
            if table.entry is not None:
                self._entries[table.entry, at] = 1
        depths = np.array([len(table.banding.within) for table in tables])
        self._deepest_first = [(depths == depth)[:, None] for depth in np.unique(depths)[::-1]]
        self._has_entry = self._entries.sum(axis=0)[:, None]

    def shifted(self, values: Floats) -> tuple[Floats, Floats]:
        """The start and the bands of all tables, for `values` of nodes × any alternatives."""
        bands, lowest = values[:0], np.zeros((0, values.shape[1]))
        for of_depth in self._deepest_first:
            bands = self._reaches @ values
            lowest = np.minimum.reduceat(bands, self.starts) * self._has_entry
            values = values + self._entries @ (lowest * of_depth)
        return values[0], bands - lowest.repeat(self._sizes, axis=0)

    def by_table(self, values: Floats) -> tuple[Floats, list[Floats]]:
        start, bands = self.shifted(values)
        return start, np.split(bands, self._sizes.cumsum())[:-1]
