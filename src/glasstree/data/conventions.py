"""How a model's training file wrote its values, so that later files are read alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conventions:
    """A field is None if the file did not show it. The model file stores each under its name.

    They decide what is ambiguous in a later file. That file's own evidence overrules them.
    """

    decimal: str | None = None
    date_order: str | None = None
    """Of day, month and year in dates that are all digits: "dmy", "mdy" or "ymd"."""
    exceptions: tuple[tuple[str, str], ...] = ()
    """The columns that had a decimal mark or a date order of their own."""
    first_years: tuple[tuple[str, int], ...] = ()
    """For each column of dates, the first of the hundred years that two digits stand for."""
    missing: tuple[str, ...] = ()
    """The texts that meant a blank, each as CODE or COLUMN=CODE."""
    words: tuple[tuple[str, str], ...] = ()
    """Each column with a category such as "NA", which elsewhere is a blank, and that text."""
    date_format: str | None = None
    time_zone: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quotes_texts: bool = False
    """Whether every text was in quotes, so that a bare NA was a blank."""
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    ignore: tuple[str, ...] = ()
