"""What a user may say about a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from glasstree.errors import GlasstreeError, check_choice

FilePath = str | os.PathLike[str]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left as None is found from the file."""

    separator: str | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    """Further texts that mean a missing value, in any column."""
    encoding: str | None = None
    date_format: str | None = None
    """As for `strptime`, such as %d/%m/%Y."""
    header: bool | None = None
    """Whether the first row holds the columns' names. Without them they are x0, x1 and so on."""
    sheet: str | int | None = None
    """A worksheet's name, or its number counting from 1."""
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    weight: str | None = None
    rows: range | None = None
    """Only these rows of a Parquet file, which is how workers share one."""
    keep_empty: bool = False
    """Whether a row of empty cells counts, as one in which every value is missing."""

    def __post_init__(self) -> None:
        for name in ("missing", "categorical", "ignore"):
            given = getattr(self, name) or ()
            several = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, several)))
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
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise GlasstreeError(
                f"Unknown --encoding {self.encoding!r}. Common ones are utf-8, utf-16 and cp1252."
            ) from None
