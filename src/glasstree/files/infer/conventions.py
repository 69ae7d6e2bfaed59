"""Chooses the decimal mark, the order of dates and their century, once for each column."""

from collections.abc import Iterator, Mapping
from threading import Lock

import polars as pl

from glasstree.data.schema import Column, Kind
from glasstree.errors import GlasstreeError
from glasstree.files.formats.source import Place
from glasstree.files.infer.dates import YEAR_FIRST, format_of, order_of
from glasstree.files.infer.evidence import DATE_ORDER, DECIMAL, Evidence
from glasstree.files.options import ReadOptions

_AS_TRAINED = "as in the training file. This file was saved otherwise, and may mean them otherwise"
_AS_OTHERS = "as the other columns are written, but may be meant as in the training file"


class Resolver:
    """Chooses among the readings of a column, by the first of these that tells them apart: its
    own cells, the other columns, the model's training file, and what is usual.

    `by_chunk` gives the evidence of one chunk after another, and is read only until the choice is
    clear. `known` is what the model or the user says of the file's columns.
    """

    def __init__(
        self,
        by_chunk: Iterator[Evidence],
        options: ReadOptions,
        known: Mapping[str, Column],
        separator: str | None,
    ) -> None:
        self._by_chunk = iter(()) if options.evidence else by_chunk
        self._evidence, self._lock = options.evidence or Evidence(), Lock()
        self._options, self._known, self._separator = options, known, separator

    def all_evidence(self) -> Evidence:
        with self._lock:
            self._evidence = sum(self._by_chunk, self._evidence)
        return self._evidence

    def kept_way(self, name: str, question: str) -> str | None:
        """How the training file wrote this column."""
        kept = self._options.kept
        name = self._known[name].name if name in self._known else name
        own = (way for column, way in kept.exceptions if column == name)
        return next(
            (w for w in own if (w in ".,") == (question == DECIMAL)), getattr(kept, question)
        )

    def settle(
        self, cells: pl.Series, question: str, readings: dict[str, pl.Series], place: Place
    ) -> tuple[str, str | None]:
        """One of `readings`, which all fit the cells, and the reason to doubt it, if any."""
        ways, kept = set(readings), self.kept_way(cells.name, question)
        if question == DATE_ORDER and order_of(self._options.date_format) in ways:
            return str(order_of(self._options.date_format)), None
        if kept in ways - {YEAR_FIRST}:  # Nearly any date of two digits could have the year first.
            ways.discard(YEAR_FIRST)
        ways, is_contested = self._proven(cells.name, question, ways, readings)
        is_saved_alike = self._separator == self._options.kept.separator
        if kept in ways:
            return kept, None if is_saved_alike or _agree(ways, readings) else _AS_TRAINED
        if _agree(ways, readings):
            fits_kept = kept in self._evidence.fits.get((cells.name, question), readings)
            is_overruled = fits_kept and kept in readings and not _agree({*ways, kept}, readings)
            return min(ways), _AS_OTHERS if is_overruled and is_saved_alike else None
        if YEAR_FIRST in ways and _span(readings[YEAR_FIRST]) >= _span(readings[min(ways)]):
            ways.discard(YEAR_FIRST)
        if _agree(ways, readings):
            return min(ways), None
        first = readings[min(ways)]
        row = min(int(d.arg_true()[0]) for w in ways if (d := first.ne_missing(readings[w])).any())
        # Files with semicolons come from countries where 1.234 means 1234.
        is_usual = "." in cells[row] and self._separator != ";" and not is_contested
        if question == DECIMAL and is_usual:
            return ".", None
        cures = dict.fromkeys(
            f"--decimal {way!r}"
            if question == DECIMAL
            else f"--date-format {format_of(cells[row], way)!r}"
            for way in readings
            if way in ways
        )
        raise GlasstreeError(
            f"In column {cells.name!r}, {cells[row]!r} on {place(row)} can be read in "
            f"{'two' if len(cures) == 2 else 'three'} ways. Pass {' or '.join(cures)}."
        )

    def _proven(
        self, name: str, question: str, ways: set[str], readings: dict[str, pl.Series]
    ) -> tuple[set[str], bool]:
        """The `ways` that fit the table's cells, and whether its columns disagree."""
        with self._lock:
            while True:
                own = self._evidence.fits.get((name, question), ways)
                if not own:
                    option = "--decimal" if question == DECIMAL else "--date-format"
                    raise GlasstreeError(
                        f"Column {name!r} is written in two ways, and some cells fit both. "
                        f"Write it in one way, or read each file by itself with {option}."
                    )
                left = ways & own or ways
                proven = left.intersection(*self._ways_of_similar(name, question))
                if proven and _agree(proven, readings):
                    return proven, False
                if _agree(left, readings) or (more := next(self._by_chunk, None)) is None:
                    return proven or left, not proven
                self._evidence += more

    def _ways_of_similar(self, name: str, question: str) -> Iterator[set[str]]:
        """The ways that fit each column which is likely to be written as this one is."""
        kept = self.kept_way(name, question)
        for (other, asked), ways in self._evidence.fits.items():
            column = self._known.get(other)
            is_text = column and (column.kind.has_levels or column.kind is Kind.IDENTIFIER)
            if asked == question and ways and not (is_text or other in self._options.kept.ignore):
                usual = self.kept_way(other, question)
                if usual == kept or usual not in ways:
                    yield ways


def _agree(ways: set[str], readings: dict[str, pl.Series]) -> bool:
    first = readings[min(ways)]
    return all(readings[way] is first or readings[way].equals(first) for way in ways)


def _span(dates: pl.Series) -> int:
    """Read in the wrong order, the days of a month spread over thirty years."""
    counts = dates.drop_nulls().to_physical().to_numpy()
    return int(counts.max() - counts.min())
