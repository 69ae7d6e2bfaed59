"""The interface of every format: named columns of cells, a chunk of rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

import polars as pl

from glasstree.kernels.arrays import Floats

#: When streaming, a chunk holds about this many cells.
CHUNK_CELLS = 1 << 21

#: Says where a row stands in the file, such as "line 12".
Place = Callable[[int], str]


@dataclass
class Chunk:
    cells: pl.DataFrame
    place: Place
    weights: Floats | None = None
    written: pl.DataFrame | None = None
    """The cells as the file spells them, where `cells` has lost that."""
    is_last: bool = True
    n_gaps: int = 0
    """How many empty rows were dropped from above other rows."""
    empty: list[int] = field(default_factory=list)
    """The empty rows that were kept."""


class Source(ABC):
    """An open file."""

    names: list[str]
    typed = True
    """False where the file does not say what its columns hold, as in CSV."""
    has_header = True
    separator: str | None = None
    quotes_texts = False
    encoding: str | None = None
    sheet: str | None = None
    missing: Mapping[str, Sequence[str]] = MappingProxyType({})
    """By column, the codes that the file declares to be blanks. Its chunks have nulls for them."""
    decimal: str | None = None
    """In a file of text, the mark that the columns given as Float64 were written with."""
    unnamed: Collection[str] = ()
    """The columns that have no name in the header."""

    def __init__(self, notes: list[str]) -> None:
        self.notes = notes

    @abstractmethod
    def chunks(
        self, as_text: Mapping[str, bool], stream: Collection[str] | None = None
    ) -> Iterator[Chunk]:
        """One chunk of everything or, given the columns to `stream`, small chunks that hold them.

        `as_text` says of some columns whether text is wanted, or numbers. A format without types
        gives text, but may give any other column as Float64 if it is plainly one of fractions.
        There is always at least one chunk.
        """


def is_categorical(values: pl.Series) -> bool:
    return isinstance(values.dtype, pl.Categorical | pl.Enum)


def rows_of_data(
    cells: pl.DataFrame,
    place: Place,
    last: bool = True,
    to_keep: Callable[[pl.Series], pl.Series] | None = None,
) -> Chunk:
    """A spreadsheet's rows less the empty ones.

    `to_keep` is given the positions of the empty rows, and picks those that stay.
    """
    empty = empty_rows(cells)
    if empty.is_empty():
        return Chunk(cells, place, is_last=last)
    kept = to_keep(empty) if to_keep else empty.clear()
    dropped = empty.filter(~empty.is_in(kept.implode()))
    stays = pl.repeat(True, cells.height, eager=True).scatter(dropped, False)
    rows = stays.arg_true()
    n_gaps = len(dropped)
    if last:
        n_gaps = rows[-1] + 1 - len(rows) if len(rows) else 0
    places = rows.search_sorted(kept).to_list()
    return Chunk(
        cells.filter(stays), lambda row: place(rows[row]), is_last=last, n_gaps=n_gaps, empty=places
    )


def empty_rows(cells: pl.DataFrame) -> pl.Series:
    """The positions of the rows that hold nothing but spaces."""
    rows = None
    for column in cells:
        rest = column if rows is None else column.gather(rows)
        empty = rest.is_null()
        if rest.dtype == pl.String:
            empty |= rest.str.strip_chars() == ""
        rows = empty.arg_true() if rows is None else rows.filter(empty)
        if rows.is_empty():
            break
    assert rows is not None
    return rows
