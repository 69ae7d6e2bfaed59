"""A table whose columns are changed as they are read, so that no table is copied."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from glasstree.data.schema import Schema
from glasstree.data.table import Table
from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shard

#: For each column that is changed or new: the column that it is made from, and how.
Recoding = Mapping[int, tuple[int, Callable[[Floats], Floats]]]


class RecodedTable(Table):
    def __init__(self, table: Table, recoding: Recoding) -> None:
        self._table, self._recoding, self.n_rows = table, recoding, table.n_rows

    def block(self, rows: slice, columns: Ints) -> tuple[Floats, Ints]:
        if self._recoding.keys().isdisjoint(columns.tolist()):
            return self._table.block(rows, columns)
        sources = self._sources(columns)
        distinct = np.array(sorted(set(sources.tolist())))
        X, places = self._table.block(rows, distinct)
        matrix = X.T[places[distinct.searchsorted(sources)]]
        for values, column in zip(matrix, columns.tolist(), strict=True):
            if column in self._recoding:
                values[:] = self._recoding[column][1](values)
        return matrix.T, np.arange(len(columns))

    def take(self, rows: Ints, columns: Ints) -> Floats:
        values = self._table.take(rows, self._sources(columns))
        for column, (_, change) in self._recoding.items():
            if (own := columns == column).any():
                values[own] = change(values[own])
        return values

    def column(self, index: int) -> Floats:
        source, change = self._recoding.get(index, (index, np.asarray))
        return change(self._table.column(source))

    def subset(self, rows: Ints) -> Table:
        return RecodedTable(self._table.subset(rows), self._recoding)

    def _sources(self, columns: Ints) -> Ints:
        sources = columns.copy()
        for column, (source, _) in self._recoding.items():
            if source != column:
                sources[columns == column] = source
        return sources


def recoded(shard: Shard, recoding: Recoding) -> Shard:
    return replace(shard, table=RecodedTable(shard.table, recoding)) if recoding else shard


def between(old: Schema, new: Schema) -> Recoding:
    """From the levels of one schema to those of another. A level that it lacks is missing."""
    if old.all_numbers:
        return {}
    return {
        index: (index, partial(_looked_up, np.array([*map(to.code_of, at.levels), None], float)))
        for index, (at, to) in enumerate(zip(old.columns, new.columns, strict=True))
        if at is not to and at.levels != to.levels
    }


def level_weights(shard: Shard, column: int, n_levels: int) -> Floats:
    weights = np.zeros(n_levels + 1)
    for rows in shard.table.blocks(1):
        X, (place,) = shard.table.block(rows, np.array([column]))
        weights += np.bincount(_as_codes(X[:, place], n_levels), shard.weights[rows], n_levels + 1)
    return weights[:-1]


def _looked_up(table: Floats, values: Floats) -> Floats:
    return table.take(_as_codes(values, len(table) - 1))


def _as_codes(values: Floats, blank: int) -> Ints:
    return np.asarray(np.fmin(values, blank), np.intp)
