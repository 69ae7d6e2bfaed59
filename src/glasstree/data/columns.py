"""One column of any library, read into numbers or into codes for its distinct values.

Each library's own encoder does the work: narwhals has none, and text dominates a fit's time.
"""

import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.data.schema import Kind
from glasstree.data.table import Deferred
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Ints
from glasstree.kernels.threads import LONG_COLUMN

#: Above this, float64 takes neighbouring integers for the same number.
EXACT = 2**53

# Below this many rows, plain Python is quicker than a library's set-up.
_FEW_ROWS = 200
# From this many rows, a copy of every column would count against a fit's memory.
_MANY_ROWS = 200_000


@dataclass
class Numbers:
    """A column whose type says what it holds, already encoded."""

    kind: Kind
    values: Array | Deferred
    zone: str = ""
    """The time zone that dates and times came in, if any. Their values are in UTC."""


@dataclass
class Coded:
    """Any other column: positions in `distinct`, with -1 for a missing value."""

    codes: Ints
    distinct: list[Any]
    declared: Kind | None = None
    """Set for a categorical. Only then may `distinct` hold values that no row has."""

    @classmethod
    def of_numbers(cls, values: Array, dtype: Any = None) -> "Coded":
        """The distinct values ascend, and are read as `dtype`."""
        present = values == values
        distinct = np.unique(values[present])
        codes = np.where(present, np.searchsorted(distinct, values), -1)
        return cls(codes, distinct.astype(dtype or distinct.dtype).tolist())

    def counts(self) -> Ints:
        """The number of rows with each distinct value."""
        shifted = np.add(self.codes, 1, dtype=np.intp)
        return np.bincount(shifted, minlength=len(self.distinct) + 1)[1:]

    def n_present(self) -> int:
        return int(np.count_nonzero(self.codes >= 0))

    def looked_up(self, values: list[float], dtype: type = np.float64) -> Array:
        """Each row's entry in `values`, which has one for each distinct value."""
        return np.array([*values, np.nan], dtype).take(self.codes)


class NestedError(GlasstreeError, TypeError):
    """A `TypeError` too, with the wording that scikit-learn's checks expect."""


def _nested(name: str) -> NestedError:
    return NestedError(
        f"Column {name!r} holds lists or records. Drop it or flatten it: "
        "each cell of the argument must be a string, a number or a date."
    )


def read_column(name: str, column: Any) -> Numbers | Coded:
    """`column` is a NumPy vector, or a series or an array of pandas, polars or Arrow.

    Integers that are too long for float64 come as `Coded`, since they may yet be labels or levels.
    """
    if isinstance(column, np.ndarray):
        return _read_vector(name, column)
    polars = sys.modules.get("polars")
    if polars and isinstance(column, polars.Series):
        return _read_polars(name, column)
    if hasattr(column, "iloc"):
        is_plain = isinstance(column.dtype, np.dtype)
        return read_column(name, column.to_numpy() if is_plain else column.array)
    return _read_pandas(name, column) if hasattr(column, "dtype") else _read_arrow(name, column)


def is_missing(value: Any) -> bool:
    # pandas' NA is neither equal nor unequal to itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_text(value: Any) -> str:
    """The level that a value stands for. 3 and 3.0 agree, as nulls turn integers into floats."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def are_exact(vector: Array) -> bool:
    wide = vector.dtype.kind in "iu" and vector.dtype.itemsize == 8 and vector.size
    return not wide or bool(vector.min() >= -EXACT and vector.max() <= EXACT)


def _read_vector(name: str, vector: Array) -> Numbers | Coded:
    family = vector.dtype.kind
    if isinstance(vector, np.ma.MaskedArray):
        masked = np.ma.getmaskarray(vector)
        return _with_gaps(_read_vector(name, np.asarray(vector)[~masked]), masked)
    if family in "iuf" and are_exact(vector):
        return Numbers(Kind.NUMBER, vector)
    if family == "b":
        # NumPy converts bytes to floats ten times as fast as it does Booleans.
        return Numbers(Kind.BOOLEAN, vector.view(np.uint8))
    if family in "Mm":
        counts = vector.astype(f"{family}8[us]", copy=False)
        values = np.where(np.isnat(counts), np.nan, counts.view(np.int64))
        return Numbers(Kind.DATETIME if family == "M" else Kind.DURATION, values)
    if family == "c":
        raise GlasstreeError(f"Complex data not supported: column {name!r}.")
    if family in "US" and len(vector) > _FEW_ROWS and (coded := _read_few_strings(vector)):
        return coded
    is_text = family == "O" and len(vector) > _FEW_ROWS and isinstance(vector[0], str)
    if is_text and "pandas" in sys.modules:
        return _factorized(name, vector)
    return _read_objects(name, vector.tolist())


def _in_zone(raw: Numbers | Coded, zone: object) -> Numbers:
    assert isinstance(raw, Numbers)
    return Numbers(raw.kind, raw.values, str(zone or ""))


def _with_gaps(raw: Numbers | Coded, missing: Array) -> Numbers | Coded:
    """A column of the rows that are present, spread out over all rows."""
    if isinstance(raw, Numbers):
        if not missing.any():
            return raw
        values = np.full(len(missing), np.nan)
        values[~missing] = raw.values
        return Numbers(raw.kind, values)
    codes = np.full(len(missing), -1)
    codes[~missing] = raw.codes
    return Coded(codes, raw.distinct)


def _read_few_strings(vector: Array) -> Coded | None:
    """For a few distinct values, comparing with each is faster than making Python strings."""
    codes = np.zeros(len(vector), np.int8)
    distinct: list[Any] = []
    if len(set(vector[:: len(vector) // _FEW_ROWS].tolist())) > 6:
        return None
    while len(distinct) < 12:
        first = codes.argmin()
        if codes[first]:
            return Coded(codes - 1, distinct)
        distinct.append(vector[first].item())
        codes += (vector == vector[first]).view(np.int8) * len(distinct)
    return None


def _read_objects(name: str, values: list[Any]) -> Numbers | Coded:
    types = set(map(type, values))
    if types and types <= {float, np.float64, type(None)}:
        return Numbers(Kind.NUMBER, np.array(values, np.float64))
    if types and types <= {int, float, type(None)}:
        with suppress(OverflowError):
            numbers = np.array(values, np.int64 if types == {int} else np.float64)
            if not ((numbers >= EXACT) | (numbers <= -EXACT)).any():
                return Numbers(Kind.NUMBER, numbers)
    try:
        codes = dict.fromkeys(values, -1)
    except TypeError:
        raise _nested(name) from None
    distinct = [value for value in codes if not is_missing(value)]
    codes.update(zip(distinct, range(len(distinct)), strict=True))
    return Coded(np.fromiter(map(codes.__getitem__, values), np.intp, len(values)), distinct)


def _read_pandas(name: str, array: Any) -> Numbers | Coded:
    dtype = array.dtype
    if isinstance(dtype, np.dtype):
        return _read_vector(name, np.asarray(array))
    if hasattr(dtype, "ordered"):
        declared = Kind.ORDERED if dtype.ordered else Kind.CATEGORY
        return Coded(array.codes, dtype.categories.tolist(), declared)
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return _read_arrow(name, array.__arrow_array__())
    if hasattr(dtype, "tz"):
        return _in_zone(_read_vector(name, array.tz_convert(None).to_numpy()), dtype.tz)
    if hasattr(dtype, "freq"):
        return _read_vector(name, array.to_timestamp().to_numpy())
    if hasattr(dtype, "fill_value"):
        return _read_vector(name, array.to_dense())
    if dtype.kind in "iufb":
        missing = array.isna()
        return _with_gaps(_read_vector(name, array[~missing].to_numpy(dtype.numpy_dtype)), missing)
    return _factorized(name, array)


def _factorized(name: str, array: Any) -> Coded:
    try:
        codes, distinct = sys.modules["pandas"].factorize(array)
    except TypeError:
        raise _nested(name) from None
    return Coded(codes, distinct.tolist())


def _read_arrow(name: str, column: Any) -> Numbers | Coded:
    import pyarrow as pa

    if isinstance(column, pa.Array):
        column = pa.chunked_array([column])
    dtype, declared = column.type, None
    if pa.types.is_large_string(dtype) or pa.types.is_string(dtype):
        if len(column) < _FEW_ROWS // 4:
            return _read_objects(name, column.to_pylist())
        column = column.dictionary_encode()
    elif pa.types.is_dictionary(dtype):
        declared = Kind.ORDERED if dtype.ordered else Kind.CATEGORY
    elif (pa.types.is_integer(dtype) or pa.types.is_floating(dtype)) and (
        len(column) < _MANY_ROWS and not column.null_count
    ):
        return _read_vector(name, column.to_numpy())
    elif pa.types.is_timestamp(dtype):  # polars refuses zones such as +05:30.
        return _in_zone(_read_vector(name, column.to_numpy()), dtype.tz)
    else:
        import polars as pl

        return _read_polars(name, pl.Series(column))
    coded = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    indices = coded.indices.cast("int32").fill_null(-1) if coded.null_count else coded.indices
    distinct = coded.dictionary.to_pylist()
    if None in distinct:
        return _read_objects(name, coded.to_pylist())
    return Coded(indices.to_numpy(), distinct, declared)


def _read_polars(name: str, series: Any) -> Numbers | Coded:
    import polars as pl

    dtype = series.dtype
    if dtype.is_float() and len(series) < _MANY_ROWS:
        few = len(series) < _FEW_ROWS // 4
        return Numbers(Kind.NUMBER, np.array(series.to_list(), float) if few else series.to_numpy())
    series = series.alias("")  # polars takes some names for patterns.
    if dtype.is_float() or dtype.is_integer():
        if dtype.is_integer() and max(-(series.min() or 0), series.max() or 0) > EXACT:
            return _read_objects(name, series.to_list())
        if dtype in (pl.Int128, pl.UInt128):
            series = series.cast(pl.Int64)
        copied = len(series) >= _MANY_ROWS and (series.n_chunks() > 1 or series.has_nulls())
        return Numbers(Kind.NUMBER, Deferred(series) if copied else series.to_numpy())
    if dtype == pl.Enum:
        return Coded(_polars_codes(series), dtype.categories.to_list(), Kind.ORDERED)
    if isinstance(dtype, pl.Categorical):
        return _read_polars_categorical(series)
    if dtype == pl.String and len(series) >= _FEW_ROWS:
        return _read_polars_text(series)
    if dtype == pl.Boolean:
        return Numbers(Kind.BOOLEAN, series.cast(pl.UInt8).to_numpy())
    if dtype == pl.Time:
        return Numbers(Kind.TIME, np.asarray((series.to_physical() // 1000).to_numpy(), float))
    if dtype.is_temporal():
        return _in_zone(_read_vector(name, series.to_numpy()), getattr(dtype, "time_zone", None))
    if dtype.is_decimal() and max(-(series.min() or 0), series.max() or 0) <= EXACT:
        # By way of text, a decimal becomes the very float that Python would make of it.
        exact = series if (dtype.precision or 38) <= 15 else series.cast(pl.String)
        return Numbers(Kind.NUMBER, exact.cast(pl.Float64).to_numpy())
    if dtype.is_nested():
        raise _nested(name)
    return _read_objects(name, series.to_list())


def distinct_texts(series: Any) -> list[str]:
    """The distinct texts of a polars series. In a long one, comparing 64-bit hashes is faster."""
    if len(series) < LONG_COLUMN:
        return list(series.unique(maintain_order=True).drop_nulls().to_list())
    return list(series.gather(series.hash().arg_unique()).drop_nulls().to_list())


def _read_polars_text(series: Any) -> Coded:
    """Few texts nearly always differ in some 16 bits of their hashes, which then index a table.
    That is three times as fast as polars' own encoder.
    """
    import polars as pl

    hashes = series.hash()
    firsts = hashes.arg_unique().to_numpy()
    for slots in hashes.to_numpy().view(np.uint16).reshape(-1, 4).T:
        if len(firsts) < 1_000 and len(set(slots[firsts].tolist())) == len(firsts):
            texts = series.gather(firsts).to_list()
            present = firsts[[text is not None for text in texts]]
            table = np.full(1 << 16, -1, np.int16)
            table[slots[present]] = np.arange(len(present))
            return Coded(table.take(slots), [text for text in texts if text is not None])
    distinct = series.gather(firsts).drop_nulls()
    return Coded(_polars_codes(series.cast(pl.Enum(distinct))), distinct.to_list())


def _read_polars_categorical(series: Any) -> Coded:
    """Its numbering may be shared with any other columns, so only the levels in use are read."""
    numbers, categories = _polars_codes(series), series.dtype.categories
    counts = np.bincount(np.add(numbers, 1, dtype=np.intp), minlength=1)
    used = np.flatnonzero(counts[1:]).tolist()
    if categories.is_global():  # Their order is an accident of what the process met first.
        used.sort(key=categories.__getitem__)
    places = np.full(len(counts), -1)
    places[used] = np.arange(len(used))
    return Coded(places.take(numbers), [categories[number] for number in used], Kind.CATEGORY)


def _polars_codes(series: Any) -> Ints:
    import polars as pl

    codes = series.to_physical()
    return np.asarray(
        (codes.cast(pl.Int32).fill_null(-1) if codes.has_nulls() else codes).to_numpy()
    )
