"""A shard's rows as bin numbers, dense or sparse."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.data.table import SparseTable, Table
from glasstree.kernels import binning, histogram, partition, sparse
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.threads import Threads, spans
from glasstree.kernels.traverse import TRUE
from glasstree.shards.seam import Shard

# One kernel call makes at most about this many updates, so that Ctrl-C need not wait long.
_UPDATES_PER_CALL = 1 << 27
# It also keeps to a part of each histogram that stays in the processor's cache.
_SLOTS_PER_CALL = 1 << 13


@dataclass
class Amounts:
    """What each row adds to a histogram, in one of the forms of `kernels.histogram`."""

    values: Floats
    labels: Ints
    channels: int

    def spread(self, rows: Ints) -> Floats:
        """Some rows with an amount for every channel."""
        values = self.values.take(rows, axis=0)
        if values.shape[1] > 1:
            return values
        spread = np.zeros(len(rows) * self.channels)
        spread[np.arange(0, len(spread), self.channels) + self.labels.take(rows)] = values[:, 0]
        return spread.reshape(-1, self.channels)


class Codes(ABC):
    def __init__(self, bins: Bins, threads: Threads) -> None:
        self.bins, self.threads, self._widest = bins, threads, int(bins.sizes.max(initial=0))
        self.dtype = np.uint8 if self._widest <= 256 else np.uint32

    def true_bins(self, cuts: Array) -> Bools:
        """Cuts × bins: whether a cut at a bin's edge takes its true branch."""
        count, widest, alone = len(cuts), self._widest, cuts.copy()
        # A table with a column for each cut, whose rows lie in each bin in turn.
        rows, alone["column"] = np.arange(widest, dtype=np.uint32), np.arange(count)
        codes = rows.astype(self.dtype)[:, None].repeat(count, axis=1)
        offsets = np.concatenate([[0], self.bins.sizes[cuts["column"]].cumsum()])
        ranges, starts = np.full((count, 2), (0, widest)), widest * np.arange(count)
        out = np.empty((count, widest), np.uint8)
        partition.find_branches(
            codes, offsets, rows, ranges, alone, self._flags(), starts, out.ravel()
        )
        return np.equal(out, TRUE)

    @abstractmethod
    def dense(self, columns: Ints) -> tuple[Array, Ints]:
        """A matrix of every row's bins, and where in it each of `columns` stands."""

    def _flags(self) -> Array:
        return np.zeros(self._widest, np.uint8)

    @abstractmethod
    def add(self, amounts: Amounts, rows: Ints, ranges: Ints, part: slice, out: Floats) -> None:
        """Add each range of `rows` to its histogram in `out`, for one run of columns."""

    @abstractmethod
    def branches(self, rows: Ints, ranges: Ints, cuts: Array, starts: Ints, out: Array) -> None:
        """Each cut's branch for each of its rows, as far as the bins can tell."""


class DenseCodes(Codes):
    def __init__(self, table: Table, bins: Bins, threads: Threads) -> None:
        super().__init__(bins, threads)
        width = len(bins.columns)
        self.matrix = np.empty((table.n_rows, width), self.dtype)
        grid, index = np.empty((width, 2)), np.empty(len(bins.edges) * binning.CELLS, np.uint32)
        binning.index_edges(bins.offsets, bins.edges, grid, index)

        def encode(rows: slice) -> None:
            X, places = table.block(rows, bins.columns)
            out = self.matrix[rows]
            binning.encode(X, places, bins.offsets, bins.edges, bins.categorical, grid, index, out)

        threads.map(encode, table.blocks(2 * width), 4 * self.matrix.size)

    def dense(self, columns: Ints) -> tuple[Array, Ints]:
        return self.matrix, columns

    def add(self, amounts: Amounts, rows: Ints, ranges: Ints, part: slice, out: Floats) -> None:
        offsets = (self.bins.offsets[part] - self.bins.offsets[part.start]).astype(np.uint32)
        work = int((ranges[:, 1] - ranges[:, 0]).sum()) * len(offsets) * -(-amounts.channels // 4)

        def add(own: slice) -> None:
            given = (amounts.labels, amounts.values, rows, ranges)
            histogram.add_rows(self.matrix, offsets[own], part.start + own.start, *given, out)

        calls = max(
            self.threads.worth(work), work // _UPDATES_PER_CALL, out[:1].size // _SLOTS_PER_CALL
        )
        self.threads.map(add, spans(len(offsets), -(-len(offsets) // calls)), work)

    def branches(self, rows: Ints, ranges: Ints, cuts: Array, starts: Ints, out: Array) -> None:
        def find(own: slice) -> None:
            given = (rows, ranges[own], cuts[own], self._flags(), starts[own])
            partition.find_branches(self.matrix, self.bins.offsets, *given, out)

        self.threads.share(find, starts, 2)


class SparseCodes(Codes):
    """The slot of each stored value, by rows and by columns. Zeros are what is left over."""

    def __init__(self, table: SparseTable, bins: Bins, threads: Threads) -> None:
        super().__init__(bins, threads)
        matrix = table.by_columns[:, bins.columns]
        slots, values = np.empty(matrix.nnz, np.uint32), matrix.data.astype(np.float64, copy=False)
        self._starts, self._rows, self._slots = (
            matrix.indptr.astype(np.int64),
            matrix.indices,
            slots,
        )
        sparse.encode_stored(self._starts, values, bins.offsets, bins.edges, slots)
        by_rows = type(matrix)((slots, matrix.indices, matrix.indptr), matrix.shape).tocsr()
        columns = by_rows.indices.astype(np.int32, copy=False)
        self._by_rows = by_rows.indptr.astype(np.int64), columns, by_rows.data
        self._zero_slots = (bins.offsets[:-1] + bins.zeros).astype(np.uint32)
        self._n_rows = table.n_rows

    def add(
        self,
        amounts: Amounts,
        rows: Ints,
        ranges: Ints,
        part: slice,
        out: Floats,
        sign: float = 1.0,
    ) -> None:
        columns = self._zero_slots[part], part.start, self.bins.offsets.item(part.start)
        given = *self._by_rows, *columns, amounts.labels, amounts.values

        def add(node: int) -> None:
            own, total = rows[ranges[node, 0] : ranges[node, 1]], np.zeros(amounts.channels)
            sparse.add_sparse_rows(*given, own, sign, total, out[node])

        self.threads.map(add, range(len(ranges)), len(ranges) * out[:1].size)

    def branches(self, rows: Ints, ranges: Ints, cuts: Array, starts: Ints, out: Array) -> None:
        alone = cuts.copy()
        alone["column"] = 0
        for k, j in enumerate(cuts["column"].tolist()):
            codes = self.dense(np.array([j]))[0]
            given = rows, ranges[k : k + 1], alone[k : k + 1], self._flags(), starts[k:]
            partition.find_branches(codes, self.bins.offsets[j:], *given, out)

    def dense(self, columns: Ints) -> tuple[Array, Ints]:
        codes = np.empty((self._n_rows, len(columns)), self.dtype)
        for own, j in zip(codes.T, columns.tolist(), strict=True):
            stored = slice(self._starts[j], self._starts[j + 1])
            own.fill(self.bins.zeros[j])
            own[self._rows[stored]] = self._slots[stored] - self.bins.offsets.item(j)
        return codes, np.arange(len(columns))


def encode(shard: Shard, bins: Bins) -> Codes:
    if isinstance(shard.table, SparseTable):
        return SparseCodes(shard.table, bins, shard.threads)
    return DenseCodes(shard.table, bins, shard.threads)
