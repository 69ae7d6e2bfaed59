"""Which columns a tree may test, must test, and may test together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasstree.kernels.arrays import Bools, Ints


@dataclass(frozen=True)
class ColumnLimits:
    """They name the user's columns. The flag of a special code counts as the column it is from."""

    sources: Ints
    """The user's column for each column of the schema."""
    most: int | None = None
    required: tuple[int, ...] = ()
    pairs: frozenset[frozenset[int]] | None = None
    """The columns that may share a rule, or None for any."""
    usable: tuple[int, ...] | None = None
    """The only columns to test, once `most` have been chosen."""

    @cached_property
    def flags(self) -> list[int]:
        """The columns that stand for special codes."""
        return [*np.flatnonzero(self.sources != np.arange(len(self.sources))).tolist()]

    def allows(self, columns: Ints) -> Bools:
        if self.usable is None:
            return np.ones(len(columns), bool)
        return np.isin(self.sources[columns], self.usable)

    def allows_under(self, above: int, columns: Ints) -> Bools:
        """Which `columns` may share a rule with another. Any column may with itself."""
        source, partners = self.sources[above], np.full(len(self.sources), self.pairs is None)
        partners[
            [source, *(other for pair in self.pairs or () if source in pair for other in pair)]
        ] = True
        return partners[self.sources[columns]]

    def wanted(self, tested: Ints) -> list[int]:
        """The columns that need a splitter: the required, and the special codes of those in use."""
        in_use = {*self.required, *tested.tolist()}
        return [*self.required, *(flag for flag in self.flags if self.sources[flag] in in_use)]

    def indispensable(self, columns: Ints, parents: Ints) -> Bools:
        """The first splitter at the root on each `wanted` column."""
        flags = np.zeros(len(columns), bool)
        for column in self.wanted(columns):
            flags[np.flatnonzero((columns == column) & (parents == 0))[:1]] = True
        return flags

    def owed(self, columns: Ints, parents: Ints, tried: set[int]) -> list[int]:
        """The `wanted` columns that have no splitter at the root, and have not been `tried`."""
        served = tried.union(columns[parents == 0].tolist())
        return [column for column in self.wanted(columns) if column not in served]
