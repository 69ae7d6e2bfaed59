"""Dates written as numbers: a spreadsheet's count of days, such as 45385, or 20240403."""

import re

import polars as pl

from glasstree.data.spelling import MANY_NUMBERS
from glasstree.files.infer.dates import by_format
from glasstree.files.names import folded

_DAY_ZERO = -25_569
# The first days of 1990 and 2040, and of 1928 and 2100.
_USUAL_DAYS, _POSSIBLE_DAYS = (32_874, 51_136), (10_228, 73_051)
_LIKE_A_DATE = re.compile(r"\b(date|datum|fecha|dob|dt|born|birth\w*|day|time\w*)\b|ed (at|on)$")


def numbered_dates(cells: pl.Series) -> pl.Series:
    """Null where a cell is neither kind of number."""
    days = cells.str.extract(r"^([0-9]{5}(?:[.,][0-9]+)?)$").str.replace(",", ".").cast(pl.Float64)
    seconds = ((days + _DAY_ZERO) * 86_400).round().cast(pl.Int64)
    compact = by_format(cells.str.extract(r"^((?:19|20)[0-9]{6})$"), "%Y%m%d")
    return (seconds * 1_000_000).cast(pl.Datetime("us")).fill_null(compact)


def may_be_serial_dates(values: pl.Series) -> bool:
    """Whether the name or the range of the numbers suggests a spreadsheet's dates."""
    if not _are_within(values, _POSSIBLE_DAYS):
        return False
    if _LIKE_A_DATE.search(_words(values.name)):
        return True
    return _are_within(values, _USUAL_DAYS) and values.n_unique() > MANY_NUMBERS


def _words(name: str) -> str:
    return folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))


def _are_within(values: pl.Series, limits: tuple[int, int]) -> bool:
    if not (values.dtype.is_numeric() and values.count()):
        return False
    if not limits[0] <= (values[0] or limits[0]) <= limits[1]:
        return False  # Nearly every column stops here, which matters where there are thousands.
    return all(part.is_between(*limits).all() for part in (values.head(20), values))
