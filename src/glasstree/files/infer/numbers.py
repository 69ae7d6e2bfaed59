"""Numbers as spreadsheets write them: 1,234.5 or 1.234,5, $12, 45%, (7) and so on."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse

import polars as pl

from glasstree.data.spelling import is_marker

# Only a decimal point can be meant, whereas 1.234 may mean 1234.
_PLAIN_FRACTION = re.compile(r"[+-]?(?![1-9]\d{0,2}\.\d{3}$)\d*\.\d+(?:[eE][+-]?\d+)?")
_PLAIN = re.compile(r"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)?", re.ASCII)
_SWAP_MARKS = str.maketrans(",.", ".,")
_ADORNMENTS = {
    "−": "-",
    r"^([-(]?)[$€£¥₽₹] ?": "$1",
    r" ?[$€£¥₽₹](\)?)$": "$1",
    r"^\((.*)\)$": "-$1",
    r"^(.*[0-9])-$": "-$1",
    " ?%$": "e-2",
}


def are_plain_fractions(cells: Sequence[str], mark: str = ".") -> bool:
    """Whether these are numbers as programs write them, with a mark that is surely decimal."""
    if mark == ",":
        cells = [cell.translate(_SWAP_MARKS) for cell in cells]
    return any(map(_PLAIN_FRACTION.fullmatch, cells)) and all(map(_PLAIN.fullmatch, cells))


def plain_numbers(cells: pl.Series, marks: Collection[str]) -> tuple[str, pl.Series] | None:
    """The decimal mark, if any, and the numbers, where the cells can be read in only one way.

    Missing markers may stand among the numbers.
    """
    head = list(filterfalse(is_marker, set(cells.head(100).to_list()) - {None}))
    if "." in marks and are_plain_fractions(head):
        mark, values = ".", cells.cast(pl.Float64, strict=False)
    elif all(map(_PLAIN.fullmatch, head)):
        mark, values = "", cells.cast(pl.Int64, strict=False)
    elif "," in marks and are_plain_fractions(head, ","):
        if cells.str.contains(".", literal=True).any():
            return None
        mark, values = ",", cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    else:
        return None
    if values.null_count() > cells.null_count():
        unread = cells.filter(values.is_null()).drop_nulls().unique()
        if not (head and all(map(is_marker, unread))):
            return None
    return mark, values


def whole_numbers(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Those columns of text that hold only plain whole numbers, as numbers.

    polars takes all the columns in one step, where reading each by itself would dominate the time
    for a wide table.
    """
    likely = {values.name for values in _as_whole(cells.head(100) for cells in columns)}
    return _as_whole(cells for cells in columns if cells.name in likely)


def _as_whole(columns: Iterable[pl.Series]) -> list[pl.Series]:
    if not (texts := pl.DataFrame(list(columns))).width:
        return []
    numbers = texts.select(pl.all().cast(pl.Int64, strict=False))
    are_codes = texts.select((pl.all().str.starts_with("0") & (pl.all() != "0")).any()).row(0)
    return [
        values
        for cells, values, is_code in zip(texts, numbers, are_codes, strict=True)
        if values.null_count() == cells.null_count() and not is_code
    ]


def number_readings(cells: pl.Series, marks: Collection[str]) -> dict[str, pl.Series]:
    """The cells as read with each decimal mark; null where one is no number."""
    if cells.str.contains(r"[^-+0-9.,eE]|-$").any():
        cells = cells.str.normalize("NFKC")
        for pattern, plain in _ADORNMENTS.items():
            cells = cells.str.replace(pattern, plain)
    return {mark: _reading(cells, mark) for mark in marks}


def number_of(text: str, mark: str | None = None) -> float:
    """One text as a number, or NaN. It has the decimal `mark` if it can be read so."""
    readings = number_readings(pl.Series([text.strip()]), [mark or ".", ".", ","]).values()
    return next((float(reading[0]) for reading in readings if reading.count()), math.nan)


def _reading(cells: pl.Series, mark: str) -> pl.Series:
    gap = "[, '’]" if mark == "." else "[. '’]"
    if cells.str.contains(gap).any():
        # Groups of two before the last one are India's way.
        grouped = rf"^[+-]?[1-9][0-9]{{0,2}}(?:(?:{gap}[0-9]{{3}})+|(?:,[0-9]{{2}})+,[0-9]{{3}})"
        valid = ~cells.str.contains(gap) | cells.str.contains(
            rf"{grouped}(?:[{mark}][0-9]*)?(?:e-2)?$"
        )
        cells = cells.str.replace_all(gap, "").set(~valid.fill_null(True), None)
    if mark == ",":
        cells = cells.str.replace(",", ".", literal=True)
    values = cells.cast(pl.Float64, strict=False)
    for dtype in (pl.Int64, pl.Int128):  # Long integers stay exact, to be refused and not rounded.
        if (whole := cells.cast(dtype, strict=False)).null_count() == values.null_count():
            return whole
    return values
