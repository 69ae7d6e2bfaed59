"""What the cells of a table prove about the way in which it was written."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from glasstree.data.schema import Kind
from glasstree.data.spelling import why_codes
from glasstree.files.infer.codes import texts_to_judge
from glasstree.files.infer.dates import date_readings
from glasstree.files.infer.kinds import likely_kind
from glasstree.files.infer.numbers import number_readings
from glasstree.files.infer.text import WORDLIKE_MARKERS, bare
from glasstree.files.infer.years import short_years

#: The two conventions in which a cell can be ambiguous, named as in `Conventions`.
DECIMAL, DATE_ORDER = "decimal", "date_order"


@dataclass
class Evidence:
    fits: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """By column and question, the ways in which all its cells can be read, if not all can."""
    years: dict[tuple[str, str], set[int]] = field(default_factory=dict)
    """By column and date order, the years that have two digits."""
    markers: set[str] = field(default_factory=set)
    """The missing markers, such as NA, that occur among numbers or dates."""
    codes: set[str] = field(default_factory=set)
    """The columns whose numbers are codes."""

    @classmethod
    def of(cls, columns: Iterable[pl.Series], floats_mark: str | None) -> "Evidence":
        evidence = cls()
        for column in columns:
            if column.dtype == pl.String:
                evidence._add_column(column)
            elif column.dtype == pl.Float64 and floats_mark:
                evidence.fits[column.name, DECIMAL] = {floats_mark}
        return evidence

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.fits | {key: ways & self.fits.get(key, ways) for key, ways in other.fits.items()},
            self.years | {key: own | self.years.get(key, own) for key, own in other.years.items()},
            self.markers | other.markers,
            self.codes | other.codes,
        )

    def _add_column(self, written: pl.Series) -> None:
        kind, share = likely_kind(written)
        if share <= 0.5:
            return
        name, cells = written.name, bare(written)
        blanks = written.filter(cells.is_null()).drop_nulls().unique().str.strip_chars()
        if cells.count():
            self.markers |= {text for text in blanks if text.lower() in WORDLIKE_MARKERS}
        if kind is Kind.NUMBER:
            question, readings = DECIMAL, number_readings(cells, ".,")
            if why_codes(texts_to_judge(cells)):
                self.codes.add(name)
                return
        elif kind is Kind.DATETIME:
            question, readings = DATE_ORDER, date_readings(cells)
            self.years |= {(name, way): short_years(dates) for way, dates in readings.items()}
        else:
            return
        # A cell that no way can read, such as a code for a blank, says nothing.
        most = max(values.count() for values in readings.values())
        ways = {way for way, values in readings.items() if values.count() == most}
        if len(ways) < len(readings):
            self.fits[name, question] = ways
