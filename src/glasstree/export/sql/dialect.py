"""What an SQL engine needs in order to read a column, and a literal, exactly as glasstree does."""

import datetime as dt
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from glasstree.data.schema import OTHER, Column, Kind, Label
from glasstree.data.spelling import TRUTHS, loose_text
from glasstree.errors import GlasstreeError
from glasstree.export.conditions import Input
from glasstree.export.sql.literals import doubling, with_exponent

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_PADDED = re.compile(r".*\..+0")
# A DECIMAL spells 4.5 as 4.50. The last 0 of a float's 1.0E10 is no padding.
_UNPADDED = (
    "CASE WHEN {x} LIKE '%._%0' AND {x} NOT LIKE '%E%' AND {x} NOT LIKE '%e%' "
    "THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {x})) ELSE {x} END"
)


class Clock(Enum):
    """The kinds of time that engines have different types for."""

    LOCAL = auto()  # a date, or a date and time with no zone
    ZONED = auto()
    OF_DAY = auto()
    SPAN = auto()

    @classmethod
    def of(cls, column: Column) -> "Clock":
        moment = cls.ZONED if column.zone else cls.LOCAL
        return {Kind.TIME: cls.OF_DAY, Kind.DURATION: cls.SPAN}.get(column.kind, moment)


class TimeType(NamedTuple):
    literal: str
    """`{x}` is ISO 8601 text in UTC with no offset, or the microseconds of a duration."""
    read: str
    counts: bool = True
    """Whether `read` gives microseconds, or else a value to compare with a `literal`."""


@dataclass(frozen=True)
class Dialect:
    """In each template, `{x}` is a column. Whatever is missing must come out as NULL."""

    name: str
    times: Mapping[Clock, TimeType]
    """Without an entry, a duration is a number of microseconds."""
    as_text: str
    """Equal to a text only if every letter is, whatever the column's collation."""
    as_boolean: str
    as_truth: str = "{x}"
    """A Boolean that the model has as categories, in a form that `as_text` spells true or false."""
    as_number: str = "NULLIF(CAST({x} AS {double}), CAST('NaN' AS {double}))"
    end_mark: str = ""
    """What `as_text` appends, where a comparison would ignore trailing spaces."""
    float_text: Callable[[float], str] = repr
    """How `as_text` spells a category that the table holds as a float."""
    trims_zeros: bool = False
    """Whether to trim what `as_text` makes of a DECIMAL, for categories that are all numbers."""

    double: str = "DOUBLE"
    integer: str = "BIGINT"
    finite: Callable[[float], str] = with_exponent
    infinity: str | None = "CAST('{sign}Infinity' AS {double})"
    truths: tuple[str, str] = ("FALSE", "TRUE")
    quoted: Callable[[str], str] = doubling
    quoted_name: Callable[[str], str] = lambda name: doubling(name, '""')
    macro: str = ""
    """Starts something that the engine replaces wherever it stands, even in quotes and comments."""

    greatest: Callable[[list[str]], str] = lambda items: f"GREATEST({', '.join(items)})"
    clip: str = "LEAST(GREATEST({x}, -{limit}), {limit})"
    lone_text: str = "{x}"
    """A column of a step that is only the text `{x}`."""
    has_values: bool = True
    """Whether a WITH clause can be a list of VALUES."""
    fence: str = ""
    """Ends a subquery whose columns would otherwise be worked out again at each use."""

    same_column: Callable[[str], object] = str.lower
    """Two names with equal results are one column to the engine."""
    not_in_names: str = ""
    """A pattern for what a column of the result cannot have in its name."""
    max_terms: int = 250
    """Of one sum. DuckDB plans a long sum slowly, and PostgreSQL a long chain of short ones."""
    max_nesting: int = 100
    max_columns: int = 1_600
    max_steps: float = math.inf

    def read(self, input: Input, reference: str) -> str:
        """The value that conditions test, from the table's column `reference`."""
        column, template = input.column, self.as_number
        if column.kind.has_levels:
            template = self.as_text
            words = [loose_text(level) for level in column.levels if level != OTHER]
            if sorted(words) in (["false"], ["true"], sorted(TRUTHS)):
                reference = self.as_truth.format(x=reference)
        elif column.kind is Kind.BOOLEAN:
            template = self.as_boolean
        elif time := self._time_type(column):
            template = time.read
        value = template.format(x=reference, double=self.double)
        if self.trims_zeros and _are_plain_numbers(column):
            value = _UNPADDED.format(x=value)
        if column.kind.is_temporal and len(column.missing) > len(input.missing_numbers):
            # An engine may fail on a code that spells no time, or take it for a count of days.
            codes = self.categories(column, input.missing_texts)
            text = self.as_text.format(x=reference)
            value = f"CASE WHEN {text} NOT IN ({', '.join(codes)}) THEN {value} END"
        if codes := [self.threshold(column, code) for code in input.missing_numbers]:
            return f"CASE WHEN {value} NOT IN ({', '.join(codes)}) THEN {value} END"
        return value

    def threshold(self, column: Column, value: float) -> str:
        """What to compare the result of `read` with."""
        time = self._time_type(column)
        return self.cell(column, value) if time and not time.counts else self.number(value)

    def categories(self, column: Column, texts: list[str]) -> list[str]:
        """What to look for the result of `read` among."""
        spelled = dict.fromkeys(texts)
        for text in texts:
            with suppress(ValueError):
                if text == repr(number := float(text)) and math.isfinite(number):
                    other = self.float_text(number)
                    spelled.update({} if other in column.codes else {other: None})
        return [self.label(text + self.end_mark) for text in spelled]

    def cell(self, column: Column, value: float) -> str:
        """An encoded number, Boolean or time in the type that a table would hold it in."""
        if column.kind is Kind.BOOLEAN:
            return self.truths[bool(value)]
        if not (time := self._time_type(column)):
            return self.number(value)
        microseconds = math.ceil(value)
        if column.kind is Kind.DURATION:
            return time.literal.format(x=microseconds)
        moment = dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=microseconds)
        return time.literal.format(x=moment.time() if column.kind is Kind.TIME else moment)

    def number(self, value: float) -> str:
        if self.infinity and math.isinf(value):
            return self.infinity.format(sign="-" * (value < 0), double=self.double)
        return self.finite(value)

    def label(self, value: Label) -> str:
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, float):
            return f"CAST({self.number(value)} AS {self.double})"
        if isinstance(value, str):
            _refuse_nul(value)
            return self.quoted(value)
        return str(value)

    def selected(self, sql: str, name: str) -> str:
        typed = self.lone_text.format(x=sql) if sql.startswith("'") else sql
        return f"{typed} AS {name}"

    def identifier(self, name: str) -> str:
        if not name:
            raise GlasstreeError("SQL has no empty names. Name the table and every column.")
        _refuse_nul(name)
        if self.macro and self.macro in name:
            raise GlasstreeError(
                f"{self.name} would replace the {self.macro} in the name {name!r}. Rename it in "
                "the table. For a column of the model, pass columns={OLD: NEW} (--rename OLD=NEW)."
            )
        return self.quoted_name(name)

    def legal(self, name: str) -> str:
        return re.sub(self.not_in_names, "_", name) if self.not_in_names else name

    def comment(self, text: str) -> str:
        return f"-- {text.replace(self.macro, ' '.join(self.macro))}"

    def too_large(self, need: str) -> GlasstreeError:
        return GlasstreeError(
            f"This model needs {need}, which is more than {self.name} takes. "
            "Prune it, or export it as Python, C or ONNX."
        )

    def _time_type(self, column: Column) -> TimeType | None:
        return self.times.get(Clock.of(column)) if column.kind.is_temporal else None


def _are_plain_numbers(column: Column) -> bool:
    """Whether its categories are numbers, and no last 0 tells two apart, as in 250.1 and 250.10."""
    levels = [level for level in column.levels if level != OTHER]
    is_padded = any(_PADDED.fullmatch(str(text)) for text in (*levels, *column.missing))
    return bool(levels) and all(map(_NUMBER.fullmatch, levels)) and not is_padded


def _refuse_nul(text: str) -> None:
    if "\0" in text:
        raise GlasstreeError(f"SQL cannot hold the NUL in {text!r}. Remove it and refit.")
