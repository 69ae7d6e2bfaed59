"""Finds the line numbers of a CSV file's rows, and its faulty lines, which polars does not give."""

import io

import numpy as np
import polars as pl

from glasstree.errors import GlasstreeError
from glasstree.files.formats.dialect import Dialect
from glasstree.files.formats.source import Source
from glasstree.kernels.arrays import Ints


def name_fault(
    source: Source, dialect: Dialect, data: bytes, lines: int, quotes: bool = True
) -> None:
    """Refuse the first faulty line, if there is one, of `data`, which follows `lines` lines."""
    text, width, first = data.decode(), len(source.names), 1
    least = max(index + 1 for index, name in enumerate(source.names) if name not in source.unnamed)
    for last, row in dialect.rows(io.StringIO(text)):
        filled = [index for index, cell in enumerate(row) if cell.strip()]
        if filled and (len(row) < least or filled[-1] >= width):
            raise GlasstreeError(
                f"Line {lines + first:,} has {len(row)} cell{'s' * (len(row) > 1)}, "
                f"but the table has {width}. Mend or delete that line, "
                f"or pass --separator if it is not {source.separator!r}."
            )
        first = last + 1
    for number, line in enumerate(text.split("\n") if quotes else (), lines + 1):
        if (quote := dialect.quote) and line.count(quote) % 2:
            raise GlasstreeError(
                f"Line {number:,} has a quote that is not closed. "
                "Put its cell in quotes, and double any quote inside."
            )


def lines_before(cells: pl.DataFrame) -> Ints:
    """For each row. A quoted cell may take several."""
    lines = np.ones(cells.height, np.int64)
    for column in cells.select(pl.col(pl.String)):
        lines += column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
    return np.cumsum(lines) - lines
