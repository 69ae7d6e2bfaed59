"""Result tables, in the frame library of the user's own data."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from glasstree.data.frames import SERIAL
from glasstree.kernels.arrays import Array, Ints
from glasstree.kernels.threads import Threads

# Below this many lines, plain Python is quicker than polars' set-up.
_FEW_LINES = 1000


@dataclass
class Repeated:
    """A column of few values, each often repeated. No text is copied for each row."""

    values: Sequence[Any]
    positions: Ints
    counts: Ints | int | None = None
    """How many lines in a row each position stands for."""

    @classmethod
    def worded(cls, numbers: Ints, **words: Callable[[int], str]) -> dict[str, "Repeated"]:
        """For each function, its text for each of some small numbers. It is called once for each
        distinct one.
        """
        present = np.zeros(numbers.max(initial=0) + 1, bool)
        numbers = numbers.astype(np.intp, copy=False)  # Once, and not in each look-up.
        present[numbers] = True
        distinct, columns = np.flatnonzero(present).tolist(), {}
        for name, word in words.items():
            texts: dict[str, int] = {}
            codes = np.zeros(len(present), np.min_scalar_type(-len(present)))
            codes[present] = [texts.setdefault(word(number), len(texts)) for number in distinct]
            columns[name] = cls(list(texts), codes.take(numbers))
        return columns

    def spread(self, by_position: Array) -> Array:
        """An entry for each line, from one for each position."""
        return by_position if self.counts is None else by_position.repeat(self.counts)


def is_pandas(X: Any) -> bool:
    return isinstance(X, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_arrow(X: Any) -> bool:
    return isinstance(X, getattr(sys.modules.get("pyarrow"), "Table", ()))


def frame_like(
    X: Any, columns: Mapping[str, Any], threads: Threads = SERIAL, n_lines: int = 0
) -> Any:
    """A pandas or Arrow table if `X` is one, else polars. NaN becomes the library's null.

    A column is an array, a list or `Repeated`, or a function that `threads` call to make one.
    """
    if is_pandas(X):
        native, joined = _for_pandas, partial(import_module("pandas").DataFrame, copy=False)
    elif is_arrow(X):
        native, joined = _for_arrow, import_module("pyarrow").table
    else:
        native, joined = _for_polars, import_module("polars").DataFrame

    def made(column: Any) -> Any:
        column = column() if callable(column) else column
        if isinstance(column, Repeated) and not all(isinstance(v, str) for v in column.values):
            column = column.spread(np.array(column.values).take(column.positions))
        return native(column)

    parts = threads.map(made, list(columns.values()), 4 * n_lines)
    return joined(dict(zip(columns, parts, strict=True)))


def _for_pandas(column: Any) -> Any:
    import pandas as pd

    if not isinstance(column, Repeated):
        return column
    codes = column.spread(column.positions.astype(np.min_scalar_type(-1 - len(column.values))))
    return pd.Categorical.from_codes(
        codes, dtype=pd.CategoricalDtype(column.values), validate=False
    )


def _for_arrow(column: Any) -> Any:
    import pyarrow as pa

    if not isinstance(column, Repeated):
        return pa.array(column, from_pandas=True)
    values = pa.array(column.values, pa.string())
    return pa.DictionaryArray.from_arrays(column.spread(column.positions), values)


def _for_polars(column: Any) -> Any:
    import polars as pl

    if not isinstance(column, Repeated):
        return pl.Series(column, nan_to_null=True)
    positions = column.spread(column.positions)
    if len(positions) < _FEW_LINES:
        return pl.Series([column.values[at] for at in positions.tolist()], dtype=pl.String)
    texts = pl.Series(column.values, dtype=pl.String)
    if column.positions.min() == column.positions.max():
        return texts.new_from_index(int(positions[0]), len(positions))
    return texts.gather(positions)
