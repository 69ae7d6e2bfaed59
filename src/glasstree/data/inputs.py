"""Whatever users pass as X, opened as a matrix of numbers or as named columns."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.data.columns import are_exact
from glasstree.data.schema import MAX_COLUMNS
from glasstree.data.table import MatrixTable, SparseTable
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array

# Copying fewer values than this is quicker than fetching their columns one by one.
_SMALL = 100_000


@dataclass
class Columns:
    """A frame, or an array of mixed values, to be read a column at a time."""

    names: list[str]
    n_rows: int
    column: Callable[[int], Any]
    named: bool = True
    as_matrix: Callable[[], MatrixTable | None] = lambda: None
    """All the columns at once, where they are numbers that already lie in one matrix."""
    array: Callable[[int], Any] | None = None
    """A quicker way than `column` to a column's values, without its name and index."""

    def __post_init__(self) -> None:
        check_width(len(self.names))


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise GlasstreeError(f"The table has {width:,} columns; the limit is {MAX_COLUMNS:,}.")


def check_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise GlasstreeError(f"{count} columns are named {name!r}. Give each its own name.")


def open_input(X: Any) -> MatrixTable | SparseTable | Columns:
    if type(X) is np.ndarray:
        return _open_array(X)
    if isinstance(X, Mapping):
        return _open_mapping(X)
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        keys = dict.fromkeys(key for row in X for key in row)
        return _open_mapping({key: [row.get(key) for row in X] for key in keys})
    sparse = sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(X):
        return _open_sparse(sparse, X)
    if isinstance(X, str | bytes) or hasattr(X, "__fspath__"):
        raise GlasstreeError("Expected a table, not a file's name. Read it with read_table.")
    return _open_frame(X) or _open_array(as_array(X))


def as_array(values: Any) -> Array:
    """Like `np.asarray`, but it keeps a mask, and numbers that stand among text stay numbers."""
    if isinstance(values, np.ndarray):
        return values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise GlasstreeError("The rows differ in length, or some cells hold lists.") from None
    if isinstance(values, list | tuple) and (
        array.dtype.kind in "US" or (array.dtype.kind == "f" and (np.abs(array) >= 2**53).any())
    ):
        return np.asarray(values, object)
    return array


def columns_of(array: Array) -> Columns:
    names = [f"x{index}" for index in range(array.shape[1])]
    return Columns(names, len(array), lambda index: array[:, index], named=False)


def _open_array(array: Array) -> MatrixTable | Columns:
    if array.ndim == 1 and (fields := array.dtype.names):
        return Columns(list(fields), len(array), lambda index: array[fields[index]])
    if array.ndim != 2:
        raise GlasstreeError(
            f"Expected a table of rows and columns, got a {array.ndim}D array. Reshape your data: "
            "X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
        )
    check_width(array.shape[1])
    if array.dtype.kind in "iuf" and type(array) is np.ndarray and are_exact(array):
        return MatrixTable(array)
    return columns_of(array)


def _open_sparse(sparse: Any, X: Any) -> SparseTable:
    if X.ndim != 2:
        raise GlasstreeError("Expected a table of rows and columns. Reshape your data to 2D.")
    check_width(X.shape[1])
    matrix = sparse.csc_array(X) if X.format == "csc" else sparse.csr_array(X)
    if matrix.dtype.kind == "c":
        raise GlasstreeError("Complex data not supported.")
    if not are_exact(matrix.data):
        raise GlasstreeError("X has integers above 2^53, which float64 cannot tell apart.")
    return SparseTable(matrix)


def _open_mapping(X: Mapping[Any, Any]) -> Columns:
    """A column for each key or, if no value is a sequence, one row."""

    def is_column(value: Any) -> bool:
        return hasattr(value, "__len__") and not isinstance(value, str | bytes)

    columns = list(X.values())
    if not any(map(is_column, columns)):
        columns = [[value] for value in columns]
    elif not all(map(is_column, columns)) or len(set(map(len, columns))) > 1:
        raise GlasstreeError("A dict must hold one value for each column, or lists of one length.")

    def column(index: int) -> Any:
        values = columns[index]
        if isinstance(values, np.ndarray) and values.ndim == 1:
            return values
        return values if is_series(values) else np.fromiter(values, object, len(values))

    return Columns(list(map(str, X)), len(columns[0]) if columns else 1, column)


def is_series(values: Any) -> bool:
    """Whether it is a column of pandas, polars or Arrow."""
    names = {(t.__module__.partition(".")[0], t.__name__) for t in type(values).__mro__}
    return not names.isdisjoint(
        [
            ("pandas", "Series"),
            ("polars", "Series"),
            ("pyarrow", "Array"),
            ("pyarrow", "ChunkedArray"),
        ]
    )


def _open_pandas(X: Any) -> Columns:
    names = list(map(str, X.columns.tolist()))

    def column(index: int) -> Any:
        return X.iloc[:, index]

    # Making a Series takes longer than encoding a short column. pandas has no public way round it.
    array = getattr(X, "_get_column_array", column)

    def as_matrix() -> MatrixTable | None:
        if not (names and isinstance(dtype := array(0).dtype, np.dtype) and dtype.kind == "f"):
            return None
        if set(X.dtypes.tolist()) != {dtype}:
            return None
        if X.size >= _SMALL:  # pandas does not say if `to_numpy` copies, but the columns show it.
            owners = [np.asarray(array(at)).base for at in (0, len(names) // 2, len(names) - 1)]
            if not all(owner is owners[0] is not None for owner in owners):
                return None
        return MatrixTable(X.to_numpy())

    return Columns(names, len(X), column, as_matrix=as_matrix, array=array)


def _open_frame(X: Any) -> Columns | None:
    pandas, polars, arrow = map(sys.modules.get, ("pandas", "polars", "pyarrow"))
    if pandas and isinstance(X, pandas.Series) and X.index.inferred_type == "string":
        return _open_mapping(X.to_dict())  # A row taken out of a frame.
    if pandas and isinstance(X, pandas.DataFrame):
        return _open_pandas(X)
    if polars and isinstance(X, polars.DataFrame):
        return Columns(X.columns, X.height, X.to_series)
    if arrow and isinstance(X, arrow.Table | arrow.RecordBatch):
        return Columns(X.column_names, X.num_rows, X.column)
    if isinstance(X, list | tuple | np.ndarray):
        return None
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        if frame.implementation.is_dask():
            raise GlasstreeError("A Dask frame cannot be used here. Pass X.compute().")
        frame = frame.collect(backend="polars")
    return _open_frame(frame.to_polars()) if isinstance(frame, nw.DataFrame) else None
