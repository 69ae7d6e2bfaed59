"""The options for reading a file."""

import csv
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from glasstree.data.conventions import Conventions
from glasstree.data.schema import Kind, Schema
from glasstree.errors import GlasstreeError, check_choice

if TYPE_CHECKING:
    from glasstree.files.infer.evidence import Evidence

FilePath = str | os.PathLike[str]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """An option that is None is inferred from the file."""

    separator: str | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    """Further texts that mean a blank: CODE in any column, or COLUMN=CODE."""
    special: Sequence[str] = ()
    """Numbers that are neither an amount nor a blank, in the same two forms."""
    encoding: str | None = None
    date_format: str | None = None
    """As for `strptime`, such as %d/%m/%Y."""
    first_year: int | None = None
    """The first of the hundred years that two digits stand for."""
    time_zone: str | None = None
    """The zone of the times that have none."""
    header: bool | None = None
    """Whether the first row holds the columns' names. Without them they are x0, x1 and so on."""
    skip: int | None = None
    """How many lines stand above the table."""
    sheet: str | int | None = None
    """A worksheet's name, or its number counting from 1."""
    categorical: Sequence[str] = ()
    ordered: Any = ()
    """Levels from the lowest, by column: a dict, or texts such as "size=S,M,L"."""
    dates: Sequence[str] = ()
    """Columns whose numbers are dates."""
    ignore: Sequence[str] = ()
    weight: str | None = None
    allow_blank: Sequence[str] = ()
    """Columns that may be blank in every row, though they never were in training."""
    rows: range | None = None
    """Only these rows of a Parquet file, which is how workers share one."""
    keep_empty: bool = False
    """Whether a row of empty cells counts, as one in which every value is missing."""
    kept: Conventions = field(default=Conventions())
    """The conventions of the model's training file."""
    levels: frozenset[str] = frozenset()
    """The texts that the model knows as values. A row that holds one is a row of data."""
    evidence: "Evidence | None" = None
    """The evidence of all the files that make up the table, if there are several."""

    def __post_init__(self) -> None:
        for name in ("missing", "special", "categorical", "dates", "ignore", "allow_blank"):
            object.__setattr__(self, name, _texts(getattr(self, name)))
        object.__setattr__(self, "ordered", _orders(self.ordered))
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise GlasstreeError(
                    f"--separator must be one character, 'tab' or 'space', not {separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal is not None:
            check_choice("--decimal", self.decimal, [".", ","])
        if self.date_format is not None and "%" not in self.date_format:
            raise GlasstreeError(
                f"--date-format must be written like %d/%m/%Y, not {self.date_format!r}."
            )
        if self.first_year not in (None, *range(1000, 9900)):
            raise GlasstreeError(f"--first-year must be a year like 1930, not {self.first_year!r}.")
        if not (self.skip is None or (isinstance(self.skip, int) and self.skip >= 0)):
            raise GlasstreeError(f"--skip must be a number of lines, not {self.skip!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise GlasstreeError(
                f"Unknown --encoding {self.encoding!r}. Common ones are utf-8, utf-16 and cp1252."
            ) from None
        try:
            self.time_zone is None or ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            raise GlasstreeError(
                f"Unknown --time-zone {self.time_zone!r}. Name one such as UTC or Asia/Tokyo."
            ) from None

    def for_model(self, schema: Schema) -> "ReadOptions":
        levels = frozenset(level for column in schema.columns for level in column.levels)
        levels |= {word for _, word in schema.conventions.words}
        # Models of format 1 know no zones, and took two digits for a year from 1970.
        dates = (own for own in schema.columns if own.kind in (Kind.DATE, Kind.DATETIME))
        older = tuple((column.name, 1970) for column in dates if column.zone is None)
        kept = replace(schema.conventions, first_years=older + schema.conventions.first_years)
        return replace(self, kept=kept, levels=levels)


def _texts(given: Any) -> tuple[str, ...]:
    """One value, several, or a dict of them by column, as a tuple of texts."""
    if isinstance(given, Mapping):
        return tuple(f"{name}={text}" for name, own in given.items() for text in _texts(own))
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return () if given is None else (str(given),)


def _orders(given: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, Mapping):
        parts = (text.partition("=") for text in _texts(given))
        given = {name: next(csv.reader([rest], skipinitialspace=True)) for name, _, rest in parts}
    orders = {name: _texts(levels) for name, levels in given.items()}
    for name, levels in orders.items():
        if len(set(levels)) < max(len(levels), 2):
            raise GlasstreeError(
                f"--ordered needs the levels of {name!r}, each once and from the lowest, "
                f"as in {name}=low,mid,high."
            )
    return orders
