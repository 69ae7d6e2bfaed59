"""Dates, times and durations as people and statistics packages write them."""

import datetime as dt
import re

import polars as pl

from glasstree.errors import GlasstreeError
from glasstree.files.infer.text import only_where
from glasstree.files.infer.years import has_early_years, without_century

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "dmy", "mdy", "ymd"

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_ENDINGS = "r?uary|ch|il|ust|t?ember|ober|[eyt]"
_PARTS = {
    "<Y>": r"(?:19|20)\d\d",
    "<m>": r"(?:0[1-9]|1[0-2])",
    "<d>": r"(?:0[1-9]|[12]\d|3[01])",
    "<B>": f"(?i:(?:{_MONTHS})(?:{_ENDINGS})?)",
    "<A>": r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6})",
}
# The format of each shape. {0} is what its first group matched, and {A}, {B} and {C} are the day,
# the month and the year in the order being tried.
_SHAPES = {
    r"\d{4}([-/.])\d\d?\1\d\d?": "%Y{0}%m{0}%d",
    r"\d\d?([-/])\d\d?\1\d{4}": "{A}{0}{B}{0}%Y",
    r"\d\d?/\d\d?/\d\d": "{A}/{B}/{C}",
    r"\d\d-<d>-\d\d": "{A}-{B}-{C}",
    r"\d\d?\.\d\d?\.\d{4}": "%d.%m.%Y",
    r"<d>\.<m>\.\d\d": "{dotted}",
    r"\d\d?([- /]?)<B>\1\d{4}": "%d{0}%B{0}%Y",
    r"\d\d?([- /]?)<B>\1\d\d": "%d{0}%B{0}%y",
    r"<B> \d\d?(,?) \d{4}": "%B %d{0} %Y",
    r"<A>, <B> \d\d?, \d{4}": "%A, %B %d, %Y",
    r"<A>, \d\d? <B> \d{4}": "%A, %d %B %Y",
    r"\d{4}([- ])<B>\1\d\d?": "%Y{0}%B{0}%d",
    r"<Y>([-/])<m>": "%Y{0}%m",
    r"<Y>([Mm])(?:<m>|[1-9])": "%Y{0}%m",
    r"<m>([-/])<Y>": "%m{0}%Y",
    r"<B>([- /]?)<Y>": "%B{0}%Y",
    r"<B>-\d\d": "%B-%y",
    r"<Y>([- ]?)<B>": "%Y{0}%B",
    r"<Y>([- ]?[Qq])[1-4]": "%Y{0}%q",
}
_DAYS = {re.compile(re.sub("<.>", lambda m: _PARTS[m[0]], s)): f for s, f in _SHAPES.items()}
_CLOCK = r"\d\d?(?P<mark>[:.])\d\d(?P<seconds>[:.]\d\d(?:\.\d+)?)?(?P<half> ?[AaPp][Mm])?"
_ZONE = r"Z| UTC| GMT| ?[+-]\d\d(?::?\d\d)?"
_AFTER_DAY = re.compile(rf"(?:(?P<gap>[T:-]|,? ){_CLOCK}(?P<zone>{_ZONE})?)?")
_SPAN = re.compile(
    r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?|([01]\d|2[0-3])(\.[0-5]\d){2}"
    r"|(-?\d+ days?,? \+?)?\d+:\d\d:[\d.]+"
)
_DURATION = (
    r"^(?:(?<days>-?[0-9]{1,7}) days?,? ?)?"
    r"(?:\+?(?<hours>[0-9]{1,7}):(?<minutes>[0-5][0-9])(?::(?<seconds>[0-5][0-9](?:\.[0-9]+)?))?)?$"
)


def is_date(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and format_of(cell, DAY_FIRST) is not None


def is_span(cell: str) -> bool:
    """Whether it is written like a time of day or a duration."""
    return bool(_SPAN.fullmatch(cell))


def format_of(cell: str, order: str) -> str | None:
    first, second, third = (f"%{letter}" for letter in order)
    dotted = "%y.%m.%d" if order == YEAR_FIRST else "%d.%m.%y"
    for shape, spelling in _DAYS.items():
        if (day := shape.match(cell)) and (rest := _AFTER_DAY.fullmatch(cell, day.end())):
            spelling = spelling.format(*day.groups(), A=first, B=second, C=third, dotted=dotted)
            if mark := rest["mark"]:
                spelling += rest["gap"] + ("%I" if rest["half"] else "%H") + f"{mark}%M"
                spelling += f"{mark}%S%.f" * bool(rest["seconds"]) + " %p" * bool(rest["half"])
                spelling += {None: "", " UTC": " UTC", " GMT": " GMT"}.get(rest["zone"], "%#z")
            return None if "%y" in spelling and "%Y" in spelling else spelling
    return None


def order_of(spelling: str | None) -> str | None:
    """The order that a format suggests for dates that are spelt otherwise."""
    first = re.match("%-?([dmy])", spelling or "")
    return first and {"d": DAY_FIRST, "m": MONTH_FIRST, "y": YEAR_FIRST}[first[1]]


def by_format(cells: pl.Series, spelling: str) -> pl.Series:
    """Dates and times in UTC, or times if the format has no date; null where a cell does not fit.

    Years of two digits come `without_century`.
    """
    spelling = spelling.replace(".%f", "%.f")
    if "%B" in spelling:  # polars can panic on long names where some cells are short.
        cells = cells.str.replace(f"(?i)({_MONTHS})(?:{_ENDINGS})", "$1")
        spelling = spelling.replace("%B", "%b")
    if "%q" in spelling:
        cells = cells.str.head(-1) + cells.str.tail(1).replace_strict(
            {"1": "1", "2": "4", "3": "7", "4": "10"}, default=None
        )
        spelling = spelling.replace("%q", "%m")
    if re.fullmatch("(%[YymbB]|[^%])*%[mbB](%[Yy]|[^%])*", spelling):
        cells, spelling = cells + " 1", spelling + " %d"
    if re.search("%[HI]", spelling) and "%M" not in spelling:
        cells, spelling = cells + " 00", spelling + " %M"
    if "%f" in spelling:  # polars would count these digits as nanoseconds.
        return _by_python(cells, spelling)
    try:
        if not _has_date(spelling):
            return cells.str.to_time(spelling, strict=False)
        values = cells.str.to_datetime(spelling, strict=False, time_unit="us", cache=False)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise GlasstreeError(f"The date format {spelling!r} cannot be used: {cause}") from None
    values = values.dt.replace_time_zone(None)
    if re.search("%[yD]", spelling):
        return without_century(values)
    if not has_early_years(values):
        return values
    # %Y would take the 24 of 3/4/24 for the year 24.
    years = values.dt.year()
    fits = (years >= 1000) | ((years == 1) & cells.str.contains("0001", literal=True))
    return only_where(values, fits)


def date_readings(cells: pl.Series) -> dict[str, pl.Series]:
    """The cells as read in each order; null where one is no date."""
    day_first, formats = _dates(cells, DAY_FIRST)
    patterns = {MONTH_FIRST: "%d[-/]%m", YEAR_FIRST: "%d[-/]%m|%d.%m.%y"}
    return {DAY_FIRST: day_first} | {
        order: _dates(cells, order)[0] if any(re.match(pattern, f) for f in formats) else day_first
        for order, pattern in patterns.items()
    }


def zones_of(cells: pl.Series) -> pl.Series:
    """The offset from UTC that ends each date and time, as it is written."""
    return cells.str.extract(rf"[0-9][:.][0-9.:]+(?: ?[AaPp][Mm])?({_ZONE})$")


def times(cells: pl.Series) -> pl.Series:
    values = pl.Series(cells.name, dtype=pl.Time).extend_constant(None, len(cells))
    for spelling in ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H.%M.%S"):
        if values.null_count() > cells.null_count():
            values = values.fill_null(by_format(cells, spelling))
    return values


def durations(cells: pl.Series) -> pl.Series:
    """As pandas and Python write them, "2 days 03:00:00", or as hours: "51:00:00"."""
    parts = cells.str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64)
    days, hours, minutes, seconds = parts.fill_null(0)
    whole = ((days * 24 + hours) * 60 + minutes).cast(pl.Int64) * 60_000_000
    values = whole + (seconds * 1e6).round().cast(pl.Int64)
    absent = parts["days"].is_null() & parts["hours"].is_null()
    return values.set(absent, None).cast(pl.Duration("us")).alias(cells.name)


def _has_date(spelling: str) -> bool:
    return bool(re.search("%[-_0]?[YyFDsc+]", spelling))


def _by_python(cells: pl.Series, spelling: str) -> pl.Series:
    def parsed(cell: str | None) -> dt.datetime | None:
        try:
            value = dt.datetime.strptime(cell or "", spelling)
        except ValueError:
            return None
        return value.replace(tzinfo=None) - (value.utcoffset() or dt.timedelta())

    values = pl.Series(cells.name, map(parsed, cells), pl.Datetime("us"))
    if not _has_date(spelling):
        return values.dt.time()
    return without_century(values) if "%y" in spelling else values


def _dates(cells: pl.Series, order: str) -> tuple[pl.Series, set[str]]:
    """Spellings may vary within a column, so each pass takes those of the cells still unread."""
    values = pl.Series(cells.name, dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    unread, tried = cells.drop_nulls(), set[str]()
    while formats := {f for cell in unread.head(100) if (f := format_of(cell, order))} - tried:
        for spelling in sorted(formats):
            values = values.fill_null(by_format(cells, spelling))
        tried |= formats
        unread = cells.filter(values.is_null()).drop_nulls()
    return values, tried
