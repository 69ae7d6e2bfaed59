"""The codes of `--missing` and `--special`, and the cells that hold them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from glasstree.data.schema import Kind
from glasstree.data.spelling import spellings
from glasstree.data.values import meaning
from glasstree.errors import GlasstreeError
from glasstree.files.formats.source import is_categorical
from glasstree.files.infer.numbers import number_of
from glasstree.files.names import Names


class Code(NamedTuple):
    column: str | None
    """None for every column."""
    text: str

    def __str__(self) -> str:
        return self.text if self.column is None else f"{self.column}={self.text}"

    def is_for(self, column: str | None) -> bool:
        return self.column in (None, column)


def parse_codes(entries: Iterable[str], names: Names) -> list[Code]:
    """An entry is COLUMN=CODE if it starts with a column's name, and otherwise a bare CODE."""

    def parsed(entry: str) -> Code:
        for at in (at for at, sign in enumerate(entry) if sign == "="):
            if column := names.match(entry[:at]):
                return Code(column, entry[at + 1 :].strip())
        return Code(None, entry)

    return list(map(parsed, entries))


def parse_special(entries: Iterable[str], names: Names) -> list[Code]:
    """As `parse_codes`. Special codes are numbers, so one entry may list several."""
    codes = [
        Code(code.column, text.strip())
        for code in parse_codes(entries, names)
        for text in code.text.split(",")
    ]
    for code in codes:
        if "=" in code.text:
            names.find(code.text.rpartition("=")[0])
        if not math.isfinite(number_of(code.text)):
            raise GlasstreeError(f"--special takes numbers, as in days=-1, not {code.text!r}.")
    return codes


def holding(values: pl.Series, code: str | float, decimal: str | None = None) -> pl.Series | None:
    """Which of the values are the code, or None if none is. -999 is also -999.0."""
    found = None
    if values.dtype.is_numeric():
        number = number_of(code, decimal) if isinstance(code, str) else code
        found = values.cast(pl.Float64) == number
    elif isinstance(code, str) and (values.dtype == pl.String or is_categorical(values)):
        found = values.cast(pl.String).str.strip_chars().is_in(spellings(code))
    elif values.dtype in (pl.Date, pl.Datetime):
        kind, moment = meaning(code) or (None, 0)
        found = values.dt.epoch("us") == int(moment) if kind is Kind.DATETIME else None
    return found.fill_null(False) if found is not None and found.any() else None
