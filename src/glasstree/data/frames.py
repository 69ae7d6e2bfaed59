"""Frames and arrays become a `Table`: with a new schema to fit, or by a model's to predict."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from glasstree.data.columns import Coded, Numbers, read_column
from glasstree.data.conventions import Conventions
from glasstree.data.inputs import Columns, check_distinct, columns_of, open_input
from glasstree.data.kinds import UNREAD, describe_column, encode_column
from glasstree.data.schema import Column, Kind, Schema, marker_levels
from glasstree.data.table import ColumnTable, Deferred, MatrixTable, SparseTable, Table
from glasstree.errors import GlasstreeError, suggestion
from glasstree.kernels.arrays import Array
from glasstree.kernels.threads import LONG_COLUMN, Threads, spans

SERIAL = Threads(1)
# About this many values at most are held both as read and as encoded.
_VALUES_AT_ONCE = 1 << 24


def describe(
    X: Any, declared_order: bool = False, threads: Threads = SERIAL
) -> tuple[Schema, Table]:
    """Find each column's kind and levels, and encode the values.

    The levels of an unordered categorical are sorted, so that it fits like plain text, unless
    `declared_order` asks for them as declared, which is how Weka breaks its ties.
    """
    source = open_input(X)
    if not isinstance(source, Columns):
        return Schema.of_numbers(source.matrix.shape[1]), source
    check_distinct(source.names)
    if matrix := source.as_matrix():
        return Schema(tuple(map(Column, source.names))), matrix
    raws = _read(source, range(len(source.names)), source.names, threads)
    described = [
        describe_column(name, raw, declared_order)
        for name, raw in zip(source.names, raws, strict=True)
    ]
    columns = tuple(column for column, _ in described)
    schema = Schema(columns, source.named, Conventions(words=marker_levels(columns)))
    return schema, ColumnTable([values for _, values in described], source.n_rows)


def encode(
    X: Any,
    schema: Schema,
    needed: Iterable[int] | None = None,
    warned: set[str] | None = None,
    threads: Threads = SERIAL,
) -> Table:
    """Encode the `needed` columns of `schema` (default: all), matched by name where possible.

    Calls that share a set `warned` tell of each column's unseen values and blanks only once.
    """
    source = open_input(X)
    if not isinstance(source, Columns):
        _check_count(source.matrix.shape[1], schema)
        if schema.all_numbers:
            return source
    indices = range(len(schema.columns)) if needed is None else list(needed)
    if isinstance(source, SparseTable):
        if all(schema.columns[index].kind in (Kind.NUMBER, Kind.BOOLEAN) for index in indices):
            return source
        raise GlasstreeError("The model tests columns that a sparse matrix cannot hold.")
    if isinstance(source, MatrixTable):
        source = columns_of(source.matrix)
    elif schema.all_numbers and source.names == schema.names and (matrix := source.as_matrix()):
        return matrix
    indices = [index for index in indices if schema.columns[index].kind is not Kind.IDENTIFIER]
    arrays: list[Array | Deferred] = [UNREAD] * len(schema.columns)
    names = [schema.names[index] for index in indices]
    raws = _read(source, _places(source, schema, indices), names, threads)
    for index, raw in zip(indices, raws, strict=True):
        arrays[index] = encode_column(schema.columns[index], raw, warned)
    return ColumnTable(arrays, source.n_rows)


def _read(
    source: Columns, places: Sequence[int], names: list[str], threads: Threads
) -> Iterator[Numbers | Coded]:
    """Several at a time: Arrow and polars number a column's texts without holding the GIL."""
    # pandas is not thread-safe, so columns are fetched by one thread.
    columns = list(zip(names, map(source.array or source.column, places), strict=True))
    for part in spans(len(columns), max(2 * threads.count, _VALUES_AT_ONCE // (source.n_rows + 1))):
        work = source.n_rows * (part.stop - part.start) * 8 * (source.n_rows >= LONG_COLUMN)
        yield from threads.map(lambda pair: read_column(*pair), columns[part], work)


def _places(source: Columns, schema: Schema, indices: list[int]) -> list[int]:
    """Where each needed column stands in the source."""
    places = {name: place for place, name in enumerate(source.names)}
    wanted = [schema.names[index] for index in indices]
    if source.named and all(name in places for name in (wanted if schema.named else schema.names)):
        if len(places) < len(source.names):
            check_distinct([name for name in source.names if name in wanted])
        return [places[name] for name in wanted]
    # A frame made from an array has numbers for names, which say no more than positions.
    numbered = source.names == list(map(str, range(len(source.names))))
    if not (source.named and schema.named) or (numbered and places.keys().isdisjoint(schema.names)):
        _check_count(len(source.names), schema)
        return indices
    name = next(name for name in wanted if name not in places)
    raise GlasstreeError(
        f"The model tests column {name!r}, which the data lacks."
        + suggestion(name, places.keys() - set(schema.names))
    )


def _check_count(width: int, schema: Schema) -> None:
    if width != len(schema.columns):
        raise GlasstreeError(
            f"X has {width} features, but Tree is expecting {len(schema.columns)} features "
            "as input."
        )
