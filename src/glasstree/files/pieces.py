"""Files in pieces, which a cluster's workers read as one process would."""

import glob
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from glasstree.cluster.connection import local_client, remote_client
from glasstree.cluster.tasks import in_turn
from glasstree.data.schema import Schema
from glasstree.errors import GlasstreeError, collecting_warnings
from glasstree.files.formats.opening import open_source
from glasstree.files.infer.evidence import Evidence
from glasstree.files.options import ReadOptions

Result = TypeVar("Result")

# A piece of a Parquet file is whole row groups with about this many cells: 64 MB as numbers.
_CELLS = 1 << 23


@dataclass(frozen=True)
class Piece:
    path: Path
    options: ReadOptions


def connect(address: str, n_jobs: int | None = None) -> AbstractContextManager[Any]:
    return local_client(n_jobs) if address == "local" else remote_client(address)


def for_each_piece(
    address: str,
    function: Callable[[Path, ReadOptions], Result],
    data: Path,
    options: ReadOptions,
    schema: Schema | None = None,
) -> Generator[Result]:
    """What `function` makes of each piece of the files, in their order.

    `schema` is that of the model that they are read for.
    """
    pieces = find_pieces(data, options.for_model(schema) if schema else options)
    with connect(address) as client:
        pieces = in_agreement(client, pieces, schema.names if schema else [])
        yield from in_turn(client, partial(_on_piece, function), pieces)


def in_agreement(client: Any, pieces: list[Piece], expected: list[str]) -> list[Piece]:
    """Give each piece the evidence of all the files, so that all are read in the same way."""
    whole_files = [piece for piece in pieces if piece.options.rows is None]
    if len(whole_files) < 2:
        return pieces
    evidence = sum(in_turn(client, partial(_evidence, expected), whole_files), Evidence())
    return [replace(own, options=replace(own.options, evidence=evidence)) for own in pieces]


def _evidence(expected: list[str], piece: Piece) -> Evidence:
    # Warnings are given later, when the file is read.
    with collecting_warnings(), open_source(piece.path, piece.options, expected) as source:
        chunks = () if source.typed else source.chunks({}, source.names)
        return sum((Evidence.of(chunk.cells, source.decimal) for chunk in chunks), Evidence())


def find_files(data: Path) -> list[Path]:
    """A file, the files in a folder, or those that match a pattern, with part 9 before part 10."""
    if str(data) == "-":
        raise GlasstreeError("Workers cannot read standard input. With --cluster, name the files.")
    path = data.expanduser()
    if path.is_dir():
        # Spark and Dask leave such names as _SUCCESS and .part-0.crc beside the rows.
        found = [file for file in path.iterdir() if not file.name.startswith(("_", "."))]
        if any(map(Path.is_dir, found)):
            raise GlasstreeError(f"{data} holds folders. Give a pattern: '{data}/**/*.parquet'.")
    elif path.exists():
        found = [path]
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not (files := [file.absolute() for file in found if file.is_file()]):
        raise GlasstreeError(f"No file matches {data}.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(30), str(file)))


def find_pieces(data: Path, options: ReadOptions) -> list[Piece]:
    pieces = [piece for path in find_files(data) for piece in _pieces(path, options)]
    if not pieces:
        raise GlasstreeError(f"{data} has no rows.")
    return pieces


def _on_piece(function: Callable[[Path, ReadOptions], Result], piece: Piece) -> Result:
    return function(piece.path, piece.options)


def _pieces(path: Path, options: ReadOptions) -> Iterator[Piece]:
    import pyarrow.parquet

    try:
        layout = pyarrow.parquet.read_metadata(path)
    except (ValueError, OSError):  # Another format, or a fault that the reader will name.
        yield Piece(path, options)
        return
    start = stop = 0
    for group in range(layout.num_row_groups):
        stop += layout.row_group(group).num_rows
        is_full = (stop - start) * layout.num_columns >= _CELLS
        if stop > start and (is_full or stop == layout.num_rows):
            yield Piece(path, replace(options, rows=range(start, stop)))
            start = stop
