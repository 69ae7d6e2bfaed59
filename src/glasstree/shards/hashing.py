"""Hashes by which equal rows are found. A row's hash is the sum of those of its values."""

import numpy as np

from glasstree.data.table import SparseTable
from glasstree.kernels.arrays import Array, Ints
from glasstree.model.router import alike
from glasstree.shards.seam import Shard


def numbered(hashes: Array) -> tuple[Ints, Ints]:
    """Equal hashes share a number, in order of appearance. Also where each number first stands."""
    numbers, firsts = alike(np.ascontiguousarray(hashes)[:, None])
    return numbers.astype(np.intp), firsts.astype(np.intp)


def hashed_rows(shard: Shard, columns: Ints) -> Array:
    table = shard.table
    if isinstance(table, SparseTable):
        matrix = table.matrix.tocsr()
        stored = hashed(matrix.data, matrix.indices) * (matrix.data != 0)
        running: Array = np.cumsum(np.append(np.uint64(0), stored), dtype=np.uint64)[matrix.indptr]
        return np.diff(running)
    hashes = np.empty(table.n_rows, np.uint64)

    def add(rows: slice) -> None:
        X, places = table.block(rows, columns)
        hashed(X.T[places], columns[:, None]).sum(axis=0, out=hashes[rows])

    shard.threads.map(add, table.blocks(8 * len(columns)), 4 * table.n_rows * len(columns))
    return hashes


def hashed_outcomes(shard: Shard, rows: Ints | slice = slice(None)) -> Array:
    hashes = hashed(shard.y[rows], -1)
    return hashes if shard.exposure is None else hashes + hashed(shard.exposure[rows], -2)


def hashed(values: Array, column: Ints | int) -> Array:
    numbers = np.add(values, 0.0, dtype=np.float64)  # A zero loses its sign.
    numbers[np.isnan(numbers)] = np.nan  # So does a NaN.
    bits = numbers.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits += (np.asarray(column) + 2).astype(np.uint64) * np.array(0x9E3779B97F4A7C15, np.uint64)
    for _ in range(2):
        bits *= np.uint64(0xBF58476D1CE4E5B9)
        bits ^= bits >> np.uint64(29)
    return bits
