"""Gives one column of text its type, and names the cells that do not fit."""

import math
from collections.abc import Sequence

import polars as pl

from glasstree.data.schema import Column, Kind
from glasstree.data.spelling import TRUTHS, are_strays, same_number, why_codes
from glasstree.errors import GlasstreeError
from glasstree.files.codes import holding
from glasstree.files.formats.source import Place, Source, is_categorical
from glasstree.files.infer import dates, text, years, zones
from glasstree.files.infer.codes import texts_to_judge
from glasstree.files.infer.conventions import Resolver
from glasstree.files.infer.evidence import DATE_ORDER, DECIMAL
from glasstree.files.infer.kinds import likely_kind
from glasstree.files.infer.numbers import number_readings, plain_numbers
from glasstree.files.infer.serial_dates import may_be_serial_dates, numbered_dates
from glasstree.files.notes import Doubt
from glasstree.files.options import ReadOptions

_SETTLED_BY = {Kind.NUMBER: "--decimal", Kind.DATE: "--date-format", Kind.DATETIME: "--date-format"}
_TRUTHS = TRUTHS | {"0": False, "1": True, "0.0": False, "1.0": True}
_NOTES = {
    ",": "Read commas as decimal marks.",
    dates.DAY_FIRST: "Read dates with the day before the month.",
    dates.MONTH_FIRST: "Read dates with the month before the day.",
    dates.YEAR_FIRST: "Read dates with the year first.",
}


class ColumnReader:
    """Reads a column as `known` says or, given None, as the kind that it looks like.

    It lasts for the whole file, so that every chunk is read as the first was.
    """

    def __init__(
        self,
        name: str,
        known: Column | None,
        missing: Sequence[str | float],
        source: Source,
        options: ReadOptions,
        resolver: Resolver,
    ) -> None:
        self.name, self._known, self._missing = name, known, missing
        self._source, self._options, self._resolver = source, options, resolver
        self._first_year = options.first_year or dict(options.kept.first_years).get(
            known.name if known else name
        )
        self.ways: dict[str, str] = {}
        """The decimal mark and the date order that were chosen, by DECIMAL and DATE_ORDER."""
        self.matched: set[str | float] = set()
        """The missing codes that it held."""
        self.notes: list[str] = []

    def takes_any_number(self) -> bool:
        """Whether nothing says that plain digits here are codes or dates."""
        options = self._options
        is_code = options.evidence and self.name in options.evidence.codes
        is_dated = options.date_format or options.kept.date_format
        return not (self._known or self._source.typed or is_code or is_dated)

    def read(self, cells: pl.Series, place: Place) -> pl.Series:
        known, is_text = self._known, cells.dtype == pl.String or is_categorical(cells)
        if is_text:
            cells = self._less_codes(cells)
        if known is None:
            values = self._guess(cells, place) if is_text and not self._source.typed else cells
        elif known.kind.has_levels or known.kind is Kind.IDENTIFIER:
            values = cells
            if cells.dtype == pl.String and known.levels:
                rare = (word for name, word in self._options.kept.words if name == known.name)
                values = text.levels(cells, [*known.levels, *rare], known.pooled)
            elif cells.dtype == pl.String:
                values = text.categories(cells)
        elif is_text or (known.kind in (Kind.DATE, Kind.DATETIME) and cells.dtype.is_numeric()):
            values = self._as_kind(cells.cast(pl.String), known.kind, place)
        else:
            values = cells
        if cells.dtype == pl.Float64 and self._source.decimal:
            self._check_mark(self._source.decimal, cells, place)
        if values.dtype.is_float() and math.isnan(values.sum()):
            values = values.fill_nan(None)
        if values.dtype != cells.dtype or not is_text:
            values = self._less_codes(values)
        if known is None and not self._source.typed and may_be_serial_dates(values):
            self._doubt("may hold dates as a spreadsheet counts them", f"--dates {self.name!r}")
        return self._in_told_zone(values).alias(self.name)

    def _doubt(self, what: str, cure: str) -> None:
        self.notes.append(Doubt(f"Column {self.name!r} {what}. If so, pass {cure}."))

    def _less_codes(self, values: pl.Series) -> pl.Series:
        for code in self._missing:
            if (found := holding(values, code, self.ways.get(DECIMAL))) is not None:
                self.matched.add(code)
                values = text.only_where(values, ~found)
        return values

    def _as_kind(self, written: pl.Series, kind: Kind, place: Place) -> pl.Series:
        if kind is Kind.NUMBER and (plain := self._plain(written)) is not None:
            return plain
        cells, values = self._read(written, kind, place)
        if values.count() < cells.count():
            option = f" or {_SETTLED_BY[kind]}" if kind in _SETTLED_BY else ""
            raise GlasstreeError(
                f"Column {self.name!r} should hold a {kind}, but {_strays(cells, values, place)}. "
                f"Correct it, or pass --missing{option}."
            )
        return values

    def _guess(self, written: pl.Series, place: Place) -> pl.Series:
        spelling = self._options.date_format or self._options.kept.date_format
        if spelling is None and (plain := self._plain(written)) is not None:
            return self._unless_codes(written, plain)
        kind, share = likely_kind(written, spelling)
        if share >= 0.05:
            cells, values = self._read(written, kind, place)
            if values.count() == cells.count():
                return self._unless_codes(cells, values)
            self._judge_strays(cells, values, kind, place)
        values, distinct = text.words(written)
        if markers := text.possible_markers(distinct):
            blanks = markers & self._resolver.all_evidence().markers
            values = text.nulled(values, list(blanks))
            distinct -= blanks
        self.notes += text.doubts_of(self.name, distinct)
        return values

    def _judge_strays(self, cells: pl.Series, values: pl.Series, kind: Kind, place: Place) -> None:
        """Refuse a column with some cells that are not of its kind, unless it is one of text."""
        strays = cells.filter(values.is_null()).drop_nulls()
        column, named = f"Column {self.name!r}", _strays(cells, values, place)
        if kind in _SETTLED_BY and likely_kind(strays, self._options.date_format) == (kind, 1):
            raise GlasstreeError(
                f"{column} holds {kind}s, but not all can be read in one way: {named}. "
                f"Correct it, or check {_SETTLED_BY[kind]}."
            )
        are_lettered = kind is Kind.NUMBER and strays.str.contains("^[A-Z][0-9.]+$").all()
        if are_lettered and why_codes(texts_to_judge(cells)):
            return  # As V45.81 among 038.9 and 250.1.
        n_distinct = values.drop_nulls().n_unique()
        if are_strays(values.count(), n_distinct, len(strays), strays.n_unique()):
            raise GlasstreeError(
                f"{column} holds {kind}s, but {named}. Correct it, or pass --missing with that "
                "text, or --categorical or --ignore with the column."
            )
        if values.count() > len(strays):
            self.notes.append(Doubt(f"{column} is read as text, because {named}."))

    def _unless_codes(self, cells: pl.Series, values: pl.Series) -> pl.Series:
        if not values.dtype.is_numeric():
            return values
        if reason := why_codes(texts := texts_to_judge(cells)):
            self.notes[:] = [f"Column {self.name!r} is read as text, because {reason}."]
        elif not (self._options.evidence and self.name in self._options.evidence.codes):
            if pair := same_number(texts):
                what = f"has {pair[0]!r} and {pair[1]!r}, which may be different codes"
                self._doubt(what, f"--categorical {self.name!r}")
            return values
        self.ways.clear()
        return text.bare(cells)

    def _read(self, written: pl.Series, kind: Kind, place: Place) -> tuple[pl.Series, pl.Series]:
        """The cells that are not missing, and their values: null where one is not of the kind."""
        cells = text.bare(written)
        if kind is Kind.BOOLEAN:
            lowered = cells.str.to_lowercase()
            return cells, lowered.replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
        if kind is Kind.DURATION:
            return cells, dates.durations(cells)
        if kind is Kind.TIME:
            stated = self._stated(cells, pl.Time)
            return cells, dates.times(cells) if stated is None else stated
        if kind is not Kind.NUMBER:
            return cells, self._dates(cells, place)
        if (plain := self._plain(cells)) is not None:
            return cells, plain
        return cells, self._chosen(cells, DECIMAL, number_readings(cells, self._marks()), place)

    def _marks(self) -> str:
        return self._options.decimal or self.ways.get(DECIMAL, ".,")

    def _plain(self, cells: pl.Series) -> pl.Series | None:
        if (found := plain_numbers(cells, self._marks())) is None:
            return None
        mark, values = found
        if mark:
            self._take(DECIMAL, mark)
        return values

    def _check_mark(self, mark: str, floats: pl.Series, place: Place) -> None:
        if mark in self._marks():
            self._take(DECIMAL, mark)
        elif len(rows := (floats % 1 != 0).arg_true()):
            raise GlasstreeError(
                f"Column {self.name!r} has another decimal mark on {place(rows[0])} than above it."
            )

    def _take(self, question: str, way: str) -> None:
        if question not in self.ways and way in _NOTES:
            self.notes.append(_NOTES[way])
        self.ways[question] = way

    def _chosen(
        self, cells: pl.Series, question: str, readings: dict[str, pl.Series], place: Place
    ) -> pl.Series:
        if question in self.ways:
            return readings[self.ways[question]]
        best = max(readings.values(), key=pl.Series.count)
        if best.count() < cells.count():
            return best
        fitting = {
            way: values for way, values in readings.items() if values.count() == best.count()
        }
        if len(fitting) > 1 and all(values.equals(best) for values in fitting.values()):
            return best
        way, doubt = next(iter(fitting)), None
        if len(fitting) > 1:
            way, doubt = self._resolver.settle(cells, question, fitting, place)
        if doubt:
            example = cells.filter(best.ne_missing(list(fitting.values())[-1])).first() or cells[0]
            self._doubt(
                f"has cells like {example!r}, which are read {doubt}",
                "--decimal" if question == DECIMAL else "--date-format",
            )
        self._take(question, way)
        return readings[way]

    def _stated(self, cells: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
        """The cells in the user's format, unless this column is spelt otherwise."""
        told = self._options.date_format
        if not (spelling := told or self._options.kept.date_format):
            return None
        values = dates.by_format(cells, spelling)
        fits = values.count() > 0 if told else values.count() == cells.count()
        return values if fits and values.dtype == dtype else None

    def _dates(self, cells: pl.Series, place: Place) -> pl.Series:
        values = self._stated(cells, pl.Datetime)
        if values is None or not self._options.date_format:
            readings = dates.date_readings(cells)
            # The model's format gives way, like its order, to what the file proves.
            if values is None or any(map(values.equals, readings.values())):
                values = self._chosen(cells, DATE_ORDER, readings, place)
        if digits := years.short_years(values):
            values = years.with_century(values, self._century_for(digits))
        if self._known and values.count() < cells.count():
            unread = values.is_null()
            values = values.fill_null(numbered_dates(cells))
            counted = cells.filter(unread & cells.str.contains("^[0-9]{5}([.,]|$)"))
            if len(counted) and self._known.zone is not None:
                self.notes.append(
                    Doubt(f"Read the numbers in column {self.name!r} as a spreadsheet's dates.")
                )
        return zones.with_written_zone(values, cells, self._zone(), place)

    def _century_for(self, digits: set[int]) -> int:
        """The first year that two digits can stand for."""
        if self._first_year is None:
            order = self.ways.get(DATE_ORDER) or dates.order_of(self._options.date_format)
            digits |= self._resolver.all_evidence().years.get((self.name, order or "dmy"), set())
            first = self._first_year = years.likely_first_year(digits)
            last = first + max((own - first) % 100 for own in digits)
            note = f"Read the years of column {self.name!r} as {first} to {last}."
            doubt = Doubt(f"{note} If they are of another century, pass --first-year.")
            self.notes.append(note if years.are_recent(first, last) else doubt)
        return self._first_year

    def _zone(self) -> str | None:
        return self._options.time_zone or self._options.kept.time_zone

    def _in_told_zone(self, values: pl.Series) -> pl.Series:
        """Apply the user's zone. If the training times had none, convert to it and drop it."""
        if not (isinstance(values.dtype, pl.Datetime) and (zone := self._zone())):
            return values
        trained = self._known and self._known.zone
        if values.dtype.time_zone:
            local = values.dt.convert_time_zone(zone)
            return local.dt.replace_time_zone(None) if trained == "" else local
        has_times = values.dt.time().to_physical().max() if trained is None else trained
        return zones.in_zone(values, zone) if has_times else values


def _strays(cells: pl.Series, values: pl.Series, place: Place) -> str:
    rows = (values.is_null() & cells.is_not_null()).arg_true()
    named = ", ".join(f"{place(row)} has {cells[row][:40]!r}" for row in rows.head(3))
    return named + f" and {len(rows) - 3:,} more have other text" * (len(rows) > 3)
