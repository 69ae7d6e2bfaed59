"""What single Python values stand for: a kind, and a number as `Kind` describes."""

import datetime as dt
import re
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from glasstree.data.columns import EXACT
from glasstree.data.schema import Kind
from glasstree.data.spelling import TRUTHS
from glasstree.errors import GlasstreeError

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MICROSECOND = dt.timedelta(microseconds=1)
_NUMBER = re.compile(
    r"[+-]?(?:(\d{1,400})|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.ASCII
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?")
_MONTH = re.compile(r"(?:19|20)\d\d-\d\d")
_TIME = re.compile(r"\d\d:\d\d:\d\d(?:\.\d+)?")

Meaning = tuple[Kind, float]


def meaning(value: Any) -> Meaning | None:
    """None for a word or any other object. Text counts only where it can be read in one way.

    An integer is returned as it is, for `check_exact` to see.
    """
    if isinstance(value, str):
        value = _parsed(value.strip())
    match value:
        case None:
            return None
        case bool() | np.bool_():
            return Kind.BOOLEAN, float(value)
        case np.datetime64() | np.timedelta64():
            kind = Kind.DATETIME if isinstance(value, np.datetime64) else Kind.DURATION
            return kind, float(value.astype(f"{value.dtype.kind}8[us]").view(np.int64))
        case Integral():
            return Kind.NUMBER, int(value)
        case Decimal() if value.is_finite() and value == value.to_integral_value():
            return Kind.NUMBER, int(value)
        case Real() | Decimal():
            return Kind.NUMBER, float(value)
        case dt.datetime():
            moment = value if value.tzinfo else value.replace(tzinfo=dt.UTC)
            return Kind.DATETIME, float((moment - _EPOCH) // _MICROSECOND)
        case dt.date():
            return Kind.DATETIME, float((value - _EPOCH.date()) // _MICROSECOND)
        case dt.time():
            moment = dt.datetime.combine(_EPOCH, value, dt.UTC)
            return Kind.TIME, float((moment - _EPOCH) // _MICROSECOND)
        case dt.timedelta():
            return Kind.DURATION, float(value // _MICROSECOND)
    return None


def zone_of(value: Any) -> str | None:
    """The time zone of a date and time: empty if it has none, and None for any other value."""
    if isinstance(value, str):
        value = _parsed(value.strip())
    if isinstance(value, dt.date | np.datetime64):
        return str(getattr(value, "tzinfo", None) or "")
    return None


def check_exact(name: str, numbers: list[float]) -> None:
    if any(isinstance(number, int) and abs(number) > EXACT for number in numbers):
        raise GlasstreeError(
            f"Column {name!r} has integers above 2^53, which float64 cannot tell apart. "
            "Leave it out if it is an identifier, or make it categorical."
        )


def _parsed(text: str) -> Any:
    lowered = text.lower()
    if lowered[:1].isalpha() and not lowered.startswith("inf"):
        return TRUTHS.get(lowered)
    if number := _NUMBER.fullmatch(lowered):
        return int(text) if number[1] else float(text)
    with suppress(ValueError):
        if _DATE.fullmatch(text):
            return dt.datetime.fromisoformat(text)
        if _MONTH.fullmatch(text):
            return dt.datetime.fromisoformat(f"{text}-01")
        if _TIME.fullmatch(text):
            return dt.time.fromisoformat(text)
    return None
