"""A worksheet, read by fastexcel into the cells that a CSV file of it would hold."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import fastexcel
import numpy as np
import polars as pl

from glasstree.data.columns import EXACT
from glasstree.errors import GlasstreeError, listing
from glasstree.files.formats.source import Chunk, Source, rows_of_data
from glasstree.files.formats.xlsx import outline
from glasstree.files.infer.codes import may_be_codes
from glasstree.files.infer.footer import TAIL_ROWS, find_footer
from glasstree.files.infer.header import HEAD_ROWS, find_header
from glasstree.files.infer.numbers import are_plain_fractions
from glasstree.files.names import Names, folded
from glasstree.files.notes import Doubt
from glasstree.files.options import ReadOptions

# A spreadsheet keeps a time of day as a moment of its day zero.
_DAY_ZERO = r"^(?:1899-12-3[01]|1904-01-01) "
_FIRST_DAYS = r"^190[04]-\d\d-\d\d "


class Worksheet(Source):
    typed = False

    def __init__(
        self, path: Path, options: ReadOptions, expected: Collection[str], notes: list[str]
    ) -> None:
        super().__init__(notes)
        try:
            self._book = book = fastexcel.read_excel(path.read_bytes())
            self.sheet = self._sheet = sheet = _choose_sheet(path, book, options, expected)
            layout = outline(path, sheet)
            self._texts = _load(book, sheet, "string")
            if layout.has_long_fractions:  # As text, fastexcel rounds them to nine decimals.
                self._numbers = _load(book, sheet, "float")
            else:
                self._numbers = self._texts.cast(pl.Float64, strict=False)
        except (fastexcel.FastExcelError, BadZipFile) as error:
            cause = str(error).splitlines()[0]
            raise GlasstreeError(f"It is not a workbook that can be read ({cause}).") from None
        if len(book.sheet_names) > 1 and options.sheet is None and sheet != options.kept.sheet:
            sheets = listing(book.sheet_names)
            notes.append(Doubt(f"Read sheet {sheet!r} of {sheets}. --sheet picks one."))
        skip = options.skip or 0
        head = self._texts.slice(skip, HEAD_ROWS + (options.kept.skip or 0))
        header = find_header(_rows(head), options, expected)
        self.names, self.unnamed, self.has_header = header.names, header.unnamed, header.found
        self._first_row, self._keep_empty = skip + header.first_row, options.keep_empty
        notes += header.notes
        self._merged = [(c - layout.first_column, a, b) for c, a, b in layout.merged]
        self._stop = self._texts.height
        start = max(self._first_row, self._stop - TAIL_ROWS)
        self._stop = start + find_footer(
            _rows(self._texts[start:]),
            len(self.names),
            options.levels,
            lambda row: [self._texts[self._first_row : start + row]],
            lambda row: f"row {start + row + 1:,}",
        )

    def chunks(
        self, as_text: Mapping[str, bool], stream: Collection[str] | None = None
    ) -> Iterator[Chunk]:
        first = self._first_row
        cells = {name: self._cells(at, as_text.get(name)) for at, name in enumerate(self.names)}
        yield rows_of_data(
            pl.DataFrame(cells),
            lambda row: f"row {first + row + 1:,}",
            to_keep=(lambda rows: rows) if self._keep_empty else None,
        )

    def _column(self, cells: pl.DataFrame, index: int) -> pl.Series:
        """A column's cells within the table. Merged cells all get their block's value."""
        rows = np.arange(cells.height)
        for column, first, last in self._merged:
            if column == index and first >= self._first_row:
                rows[first : last + 1] = first
        return cells[:, index].gather(rows[self._first_row : self._stop])

    def _cells(self, index: int, as_text: bool | None) -> pl.Series:
        texts, numbers = (self._column(cells, index) for cells in (self._texts, self._numbers))
        shown = texts.cast(pl.Float64, strict=False)
        floats = ((numbers % 1 != 0) | (numbers.abs() > EXACT)).any()
        if floats and not as_text and shown.count() == texts.count():
            # In a text cell 1.234 may mean 1234, and 20 digits must not be rounded.
            head = texts.drop_nulls().head(HEAD_ROWS).to_list()
            plain = are_plain_fractions(head) and not may_be_codes(head)
            if plain or self._column(self._numeric, index).count() == texts.count():
                return numbers
        exact = texts.zip_with((shown == numbers).fill_null(True), numbers.cast(pl.String))
        if as_text is False and (doubtful := exact.str.contains(r"^-?\d+\.\d{3}$")).any():
            # A further zero shows that the point of a cell that holds a number is a decimal one.
            is_number = self._column(self._numeric, index).is_not_null()
            exact = (exact + "0").zip_with(doubtful & is_number, exact)
        if len(rows := exact.str.contains(_FIRST_DAYS).arg_true()) and self._is_duration(
            index, rows[0]
        ):
            spans = self._column(_load(self._book, self._sheet, "duration"), index)
            written = (
                spans.dt.total_days().cast(pl.String)
                + " days "
                + exact.str.slice(len("1900-01-01 "))
            )
            return written.fill_null(exact)
        return exact.str.replace(_DAY_ZERO, "")

    def _is_duration(self, index: int, row: int) -> bool:
        """Only the cell's format tells 36 hours from noon on 1 January 1900."""
        cell = self._book.load_sheet(
            self._sheet, header_row=None, skip_rows=self._first_row + row, n_rows=1
        )
        return cell.to_polars().dtypes[index] == pl.Duration

    @cached_property
    def _numeric(self) -> pl.DataFrame:
        """Null where a cell holds text, which cannot be read as a Boolean as a number can."""
        return _load(self._book, self._sheet, "boolean")


def _rows(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.rows()]


def _load(
    book: fastexcel.ExcelReader, sheet: str, dtype: Any, rows: int | None = None
) -> pl.DataFrame:
    return book.load_sheet(
        sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype
    ).to_polars()


def _choose_sheet(
    path: Path, book: fastexcel.ExcelReader, options: ReadOptions, expected: Collection[str]
) -> str:
    """The sheet asked for, or else the first visible one with the most of the expected names."""
    sheets, given = book.sheet_names, options.sheet
    if given is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        sheet = Names(sheets).match(str(given)) or numbered.get(str(given))
        if sheet is None:
            raise GlasstreeError(f"There is no sheet {given!r}. Choose from {listing(sheets, 20)}.")
        return sheet
    wanted = set(map(folded, expected))

    def rank(sheet: str) -> tuple[int, ...]:
        try:
            outline(path, sheet)
        except GlasstreeError:
            return ()
        head = _load(book, sheet, "string", HEAD_ROWS)
        rows = [{folded(cell) for cell in row if cell} for row in head.rows()]
        visible = book.load_sheet(sheet, n_rows=0).visible == "visible"
        named = max((len(wanted & row) for row in rows), default=0)
        return (
            visible,
            bool(rows),
            named,
            sheet == options.kept.sheet,
            sum(len(row) > 1 for row in rows) > 1,
        )

    return max(sheets, key=rank) if len(sheets) > 1 else sheets[0]
