"""Encoded values, left in the shape they came in, so that no table is copied whole."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.threads import spans

# Kernels read a table in blocks of about this many values, which bounds any copy.
_BLOCK = 1 << 19


class Table(ABC):
    """Rows × columns of numbers, as `Kind` describes them."""

    n_rows: int

    @abstractmethod
    def block(self, rows: slice, columns: Ints) -> tuple[Floats, Ints]:
        """A matrix of some rows, and where in it each of `columns` stands."""

    def take(self, rows: Ints, columns: Ints) -> Floats:
        """The value at each pair of row and column."""
        values = np.empty(len(rows))
        counts = np.bincount(columns)
        # A stable sort of small integers takes linear time.
        order = np.argsort(columns.astype(np.min_scalar_type(len(counts))), kind="stable")
        stops = counts.cumsum()
        for column in np.flatnonzero(counts).tolist():
            here = order[stops[column] - counts[column] : stops[column]]
            values[here] = self._of_column(column, rows[here])
        return values

    def _of_column(self, index: int, rows: Ints) -> Array:
        return self.column(index)[rows]

    @abstractmethod
    def column(self, index: int) -> Floats: ...

    @abstractmethod
    def subset(self, rows: Ints) -> "Table": ...

    def blocks(self, width: int) -> list[slice]:
        """The ranges of rows to ask `block` for, when reading `width` columns."""
        return spans(self.n_rows, _BLOCK // max(width, 8))


class MatrixTable(Table):
    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.n_rows = len(matrix)

    def block(self, rows: slice, columns: Ints) -> tuple[Floats, Ints]:
        block = self.matrix[rows]
        if block.dtype == np.float64 or 2 * len(columns) >= block.shape[1]:
            return block.astype(np.float64, copy=False), columns
        return block[:, columns].astype(np.float64), np.arange(len(columns))

    def take(self, rows: Ints, columns: Ints) -> Floats:
        return np.asarray(self.matrix[rows, columns], np.float64)

    def column(self, index: int) -> Floats:
        return np.asarray(self.matrix[:, index], np.float64)

    def subset(self, rows: Ints) -> Table:
        # `take` is twice as fast as indexing, but would first copy a matrix of any other layout.
        can_take = self.matrix.flags.c_contiguous and rows.dtype != bool
        return MatrixTable(self.matrix.take(rows, axis=0) if can_take else self.matrix[rows])


class Deferred:
    """A column that NumPy could only hold as a copy. Rows become an array when asked for."""

    def __init__(self, series: Any) -> None:
        self._series = series  # Of polars.

    def __len__(self) -> int:
        return len(self._series)

    def __getitem__(self, rows: slice | Ints) -> Any:
        if isinstance(rows, slice) or rows.dtype != bool:
            return self._series[rows].to_numpy()
        return self._series.filter(rows).to_numpy()

    def has_nan(self) -> bool:
        return bool(self._series.has_nulls() or np.isnan(float(self._series.nan_max() or 0)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._series.to_numpy(), dtype)


class ColumnTable(Table):
    """An array per column, of any number type. A column that nothing reads may be empty."""

    def __init__(self, arrays: Sequence[Array | Deferred], n_rows: int) -> None:
        self.arrays = arrays
        self.n_rows = n_rows

    def block(self, rows: slice, columns: Ints) -> tuple[Floats, Ints]:
        matrix = np.empty((len(columns), len(range(self.n_rows)[rows])))
        for place, column in enumerate(columns.tolist()):
            matrix[place] = self.arrays[column][rows]
        return matrix.T, np.arange(len(columns))

    def _of_column(self, index: int, rows: Ints) -> Array:
        return self.arrays[index][rows]

    def column(self, index: int) -> Floats:
        return np.asarray(self.arrays[index], np.float64)

    def subset(self, rows: Ints) -> Table:
        return ColumnTable([a[rows] if len(a) else a for a in self.arrays], len(rows))


class SparseTable(Table):
    """A SciPy array, compressed by rows or by columns. The other form is made if it is needed."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.n_rows = matrix.shape[0]

    @cached_property
    def _by_rows(self) -> Any:
        return self.matrix.tocsr().astype(np.float64, copy=False)

    @cached_property
    def by_columns(self) -> Any:
        matrix = self.matrix.tocsc()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix

    def block(self, rows: slice, columns: Ints) -> tuple[Floats, Ints]:
        dense, owners = self.stored_block(rows, columns)
        return dense.take(owners, axis=0), np.arange(len(columns))

    def stored_block(self, rows: slice, columns: Ints) -> tuple[Floats, Ints]:
        """Some columns of some rows, where rows that store none of them share one row of zeros,
        and each row's place in that matrix.
        """
        from glasstree.kernels.traverse import fill_stored  # Reading a file needs no Numba.

        matrix, (start, stop, _) = self._by_rows, rows.indices(self.n_rows)
        places = np.full(matrix.shape[1], -1, np.int32)
        places[columns] = np.arange(len(columns))
        dense, owners = np.empty((stop - start + 1, len(columns))), np.empty(stop - start, np.intp)
        stored = matrix.indptr[start : stop + 1], matrix.indices, matrix.data
        return dense[: fill_stored(*stored, places, dense, owners)], owners

    def narrowed(self, columns: Ints) -> tuple["SparseTable", Ints]:
        """A table from which `columns` are quickest to read by rows, and where in it they stand."""
        if self.matrix.format == "csr" and "by_columns" not in vars(self):
            return self, columns
        matrix = self.matrix if self.matrix.format == "csc" else self.by_columns
        return SparseTable(matrix[:, columns].tocsr()), np.arange(len(columns))

    def take(self, rows: Ints, columns: Ints) -> Floats:
        if len(rows) * 16 > self.n_rows * np.count_nonzero(np.bincount(columns)):
            return super().take(rows, columns)  # Filling in whole columns beats a search a pair.
        return np.asarray(self.matrix[rows, columns] if len(rows) else [], np.float64).ravel()

    def column(self, index: int) -> Floats:
        matrix = self.by_columns
        stored = slice(*matrix.indptr[index : index + 2])
        values = np.zeros(self.n_rows)
        values[matrix.indices[stored]] = matrix.data[stored]
        return values

    def subset(self, rows: Ints) -> Table:
        return SparseTable(self.matrix[rows])
