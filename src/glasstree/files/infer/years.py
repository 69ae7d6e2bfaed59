"""The century of years that are written with two digits."""

import datetime as dt
from collections.abc import Collection

import polars as pl

# Until its century is known such a date is kept in these years, where no real date lies.
# They have the same leap years as 1969 to 2069.
_PARKED = (369, 469)
_LATEST = 2069


def without_century(dates: pl.Series) -> pl.Series:
    return dates.dt.offset_by("-1600y")


def has_early_years(dates: pl.Series) -> bool:
    return bool((dates < dt.datetime(1000, 1, 1)).any())


def short_years(dates: pl.Series) -> set[int]:
    """The two digits of each year that lacks its century."""
    if not has_early_years(dates):
        return set()
    years = dates.dt.year()
    return set(years.filter(years.is_between(*_PARKED)).unique() % 100)


def with_century(dates: pl.Series, first_year: int) -> pl.Series:
    years = dates.dt.year()
    shifts = (first_year + (years - first_year) % 100 - years) * years.is_between(*_PARKED)
    return dates.dt.offset_by(shifts.cast(pl.String) + "y")


def likely_first_year(digits: Collection[int]) -> int:
    """The years start after their widest gap, and as late as they can, but not in the future."""
    today = dt.date.today().year
    starts = [today - (today - own) % 100 for own in digits]
    span, first = min((max((own - start) % 100 for own in digits), start) for start in starts)
    return first - 100 * (first + span > _LATEST)


def are_recent(first: int, last: int) -> bool:
    """Whether these years are what any program would make of two digits."""
    return first >= _LATEST - 99 and last <= dt.date.today().year


def first_year_around(least: int, most: int) -> int:
    """The first of the hundred years that have these in their middle."""
    return least - (99 - (most - least)) // 2
