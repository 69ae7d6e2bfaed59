"""The conventions and codes found in a training file, which are stored in the model's schema."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import polars as pl

from glasstree.data.conventions import Conventions
from glasstree.data.schema import Column, Kind, Schema, marker_levels
from glasstree.data.values import zone_of
from glasstree.errors import GlasstreeError, warn
from glasstree.files.codes import Code, holding, parse_codes
from glasstree.files.formats.source import Source
from glasstree.files.infer.dates import DAY_FIRST, by_format, date_readings, order_of
from glasstree.files.infer.evidence import DATE_ORDER, DECIMAL
from glasstree.files.infer.interpreter import Interpreter
from glasstree.files.infer.numbers import number_of
from glasstree.files.infer.years import first_year_around, short_years
from glasstree.files.names import Names
from glasstree.files.options import ReadOptions


@dataclass(frozen=True)
class Findings:
    """Use + to combine the findings of several files."""

    stated: Conventions
    """The options, and the layout of the file."""
    names: list[str]
    ways: dict[tuple[str, str], str]
    """The decimal mark or date order of each column, by its name and DECIMAL or DATE_ORDER."""
    years: dict[str, frozenset[int]]
    """The first and the last year of each column of dates."""
    first_year: int | None
    special: frozenset[tuple[str, float]]
    unmatched: frozenset[str]
    """The options that matched no cell."""

    @classmethod
    def of(
        cls,
        source: Source,
        options: ReadOptions,
        interpreter: Interpreter,
        columns: Mapping[str, pl.Series],
    ) -> "Findings":
        names = Names(source.names)
        declared = [Code(name, text) for name, texts in source.missing.items() for text in texts]
        stated = Conventions(
            decimal=options.decimal,
            date_order=order_of(options.date_format),
            missing=tuple(map(str, parse_codes(options.missing, names) + declared)),
            date_format=options.date_format,
            time_zone=options.time_zone,
            encoding=source.encoding,
            separator=source.separator,
            quotes_texts=source.quotes_texts,
            header=options.header,
            skip=options.skip,
            sheet=source.sheet,
            ignore=tuple(map(names.find, options.ignore)),
        )
        ways = {(own.name, q): way for own in interpreter.readers for q, way in own.ways.items()}
        years = {
            name: frozenset(values.gather([values.arg_min() or 0, values.arg_max() or 0]).dt.year())
            for name, values in columns.items()
            if values.dtype in (pl.Date, pl.Datetime) and values.count()
        }
        special, unmatched = set(), {f"--missing {str(c)!r}" for c in interpreter.unmatched()}
        for code in interpreter.special:
            if (own := columns.get(code.column or "")) is not None and not own.dtype.is_numeric():
                raise GlasstreeError(
                    f"--special is for columns of numbers, and {code.column!r} is none. "
                    "A category has a band of its own already."
                )
            holders = [
                name
                for name, values in columns.items()
                if code.is_for(name) and values.dtype.is_numeric()
                if holding(values, code.text) is not None
            ]
            named = [code.column] if code.column else holders
            special |= {(name, number_of(code.text)) for name in named}
            unmatched |= set() if holders else {f"--special {str(code)!r}"}
        found = frozenset(special), frozenset(unmatched)
        return cls(stated, source.names, ways, years, options.first_year, *found)

    def __add__(self, other: "Findings") -> "Findings":
        ours = {field.name: getattr(self.stated, field.name) for field in fields(Conventions)}
        none = frozenset[int]()
        return Findings(
            replace(other.stated, **{key: own for key, own in ours.items() if own is not None}),
            self.names,
            other.ways | self.ways,
            self.years | {n: own | self.years.get(n, none) for n, own in other.years.items()},
            self.first_year,
            self.special | other.special,
            self.unmatched & other.unmatched,
        )

    def warn_of_unmatched(self) -> None:
        for option in sorted(self.unmatched):
            warn(f"{option} matches no cell. Check the code, and the name of its column.")

    def kept_in(self, schema: Schema) -> Schema:
        conventions = replace(self._conventions(), words=marker_levels(schema.columns))
        missing = parse_codes(conventions.missing, Names(self.names))
        columns = schema.columns
        if missing or self.special:
            columns = tuple(self._with_codes(column, missing) for column in columns)
        return replace(schema, columns=columns, conventions=conventions)

    def _conventions(self) -> Conventions:
        def commonest(question: str) -> str | None:
            ways = Counter(way for (_, asked), way in self.ways.items() if asked == question)
            stated: str | None = getattr(self.stated, question)
            return stated or max(ways, key=ways.__getitem__, default=None)

        usual = {question: commonest(question) for question in (DECIMAL, DATE_ORDER)}
        return replace(
            self.stated,
            decimal=usual[DECIMAL],
            date_order=usual[DATE_ORDER],
            exceptions=tuple((name, w) for (name, q), w in self.ways.items() if w != usual[q]),
            first_years=tuple(
                (name, self.first_year or first_year_around(min(years), max(years)))
                for name, years in self.years.items()
                if self.first_year or max(years) - min(years) < 100
            ),
        )

    def _with_codes(self, column: Column, missing: list[Code]) -> Column:
        texts = dict.fromkeys(code.text for code in missing if code.is_for(column.name))
        if column.kind is Kind.NUMBER:
            special = {code for name, code in self.special if name == column.name}
            numbers = {number_of(text, self.ways.get((column.name, DECIMAL))) for text in texts}
            blanks = sorted(filter(math.isfinite, numbers - special))
            return replace(column, missing=tuple(blanks), special=tuple(sorted(special)))
        if column.kind in (Kind.DATE, Kind.DATETIME):
            moments = (self._in_iso(text, column.name) for text in texts)
            return replace(column, missing=tuple(dict.fromkeys(filter(None, moments))))
        if column.kind.has_levels:
            return replace(column, missing=tuple(t for t in texts if t not in column.codes))
        return column

    def _in_iso(self, text: str, name: str) -> str | None:
        """A code such as 31/12/9999 in ISO form, for frames and exports; None if it is no date."""
        if zone_of(text) is not None:
            return text
        cell, spelling = pl.Series([text]), self.stated.date_format
        readings = date_readings(cell)
        stated = [by_format(cell, spelling)] if spelling else []
        own = readings[self.ways.get((name, DATE_ORDER), DAY_FIRST)]
        for reading in (*stated, own, *readings.values()):
            if reading.dtype == pl.Datetime and reading.count() and not short_years(reading):
                return str(reading[0]).removesuffix(" 00:00:00")
        return None
