"""Finds the totals and the notes under the table of a CSV file or a worksheet."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, zip_longest

import numpy as np
import polars as pl

from glasstree.errors import warn
from glasstree.files.infer.header import ENOUGH_COLUMNS, Rows, are_values, is_value, is_word
from glasstree.files.infer.numbers import number_readings
from glasstree.kernels.arrays import Floats

#: How many rows to give `find_footer`.
TAIL_ROWS = 100

_SUMMARY = re.compile(
    r"((grand )?totals?|totaa?le?|sum(me?)?|gesamt|итого|всего|average|mean):?", re.IGNORECASE
)
_NOTE = re.compile(r"[*#†©`(\[]|(sources?|notes?|quelle) ?:", re.IGNORECASE)

#: Given a row of the tail, all the table's rows above it, a chunk at a time.
Above = Callable[[int], Iterable[pl.DataFrame]]


def find_footer(
    tail: Rows, width: int, levels: frozenset[str], above: Above, place: Callable[[int], str]
) -> int:
    """How many of the last rows under the header belong to the table. It warns of the others.

    A row that holds one of the `levels` always belongs to the table.
    """
    rows = [[cell.strip() for cell in row] for row in tail]
    filled = [at for at, row in enumerate(rows) if any(row)]
    n_full = len(filled)
    least = max(
        (n + 1 for n, at in enumerate(filled) if not levels.isdisjoint(rows[at])), default=1
    )
    while n_full > least and _is_like_a_note(rows[filled[n_full - 1]], width):
        n_full -= 1
    marked = (n for n in range(n_full, len(filled)) if _is_note(rows, filled[n], width))
    end = next(marked, len(filled))
    # Totals may be followed by anything that is like a note, and may look like one.
    totals: list[int] = []
    for last in range(end - 1, max(n_full - 2, 1), -1):
        while last >= max(least, 2) and _holds_totals(rows, filled[last], above):
            totals, end, last = [filled[last], *totals], last, last - 1
        if totals:
            break
    if width > 1 and end > least:
        _warn_if_labelled(rows[: filled[end - 1] + 1], place)
    for at in totals:
        warn(f"Skipped {place(at)}, which holds totals.")
    if notes := filled[end + len(totals) :]:
        more = f" and {len(notes) - 1:,} more" * (len(notes) > 1)
        text = next(filter(None, rows[notes[0]]))[:40]
        warn(f"Skipped {place(notes[0])}{more} as a note under the table: {text!r}.")
    return filled[end - 1] + 1 if end < len(filled) else len(rows)


def _warn_if_labelled(rows: Rows, place: Callable[[int], str]) -> None:
    *above, last = rows
    if (label := _label(last)) and not any(label in row for row in above):
        warn(f"Kept {place(len(above))}, labelled {label!r}, as data. Delete it if it is not.")


def _is_like_a_note(row: list[str], width: int) -> bool:
    first, *others = filter(None, row)
    if width == 1 or not (others and is_word(first)):
        return width > 1 and not others
    return len(row) != width or len(others) == 1 < width - 1 or bool(_NOTE.match(first))


def _is_note(rows: Rows, at: int, width: int) -> bool:
    """Whether it is a note, and not a row of data with few values."""
    row, body = rows[at], [own for own in rows[:at] if any(own)]
    place, first = next((place, cell) for place, cell in enumerate(row) if cell)
    column = [own[place] for own in body if len(own) > place]
    if not is_word(first) or first in column or any(any(own[:place]) for own in body):
        return False
    if _NOTE.match(first) and not any(map(_NOTE.match, column)):
        return True
    n_cells = _count(row)
    if len(row) == width and 2 * n_cells > width:
        return False
    stretches = [is_filled for is_filled, _ in groupby(map(any, rows[:at]))]
    if not stretches[-1] and stretches.count(True) == 1:  # It follows the table's only gap.
        return True
    is_prose = len(first.split()) > 2 + max(len(cell.split()) for cell in column or [""])
    is_unusual = len(row) != width or n_cells < min(map(_count, body))
    return (is_unusual and is_prose) or (n_cells == 1 and are_values(column))


def _count(row: list[str]) -> int:
    return len(row) - row.count("")


def _holds_totals(rows: Rows, at: int, above: Above) -> bool:
    """Whether a row holds its columns' sums or means. A label alone may be a real category."""
    row, label = rows[at], _label(rows[at])
    labels = [place for place, cell in enumerate(row) if is_word(cell)]
    if len(labels) > 1 and not label:
        return False
    end = at
    while end and (_label(rows[end - 1]) not in ("", label) or not any(rows[end - 1])):
        end -= 1  # Means may stand under totals, or totals under means.
    body = [own[:ENOUGH_COLUMNS] for own in rows[:end] if any(own)]
    columns = list(zip_longest(*body, fillvalue=""))[: len(row)]
    if any(place >= len(columns) or row[place] in columns[place] for place in labels):
        return False
    places = [place for place in range(len(columns)) if is_value(row[place])]
    has_gap = any(not cell and all(cells) for cell, cells in zip(row, columns, strict=False))
    is_only_label = bool(label) and len(labels) == 1
    if is_only_label and has_gap:
        return True
    if not places or len(body) < 3:
        return is_only_label and len(columns) > 1
    needed = len(places) / 2 if labels or has_gap else max(len(places), 2)
    cells = pl.Series([cell for place in places for cell in (*columns[place], row[place])])
    for mark in ".,":
        numbers = _numbers(cells, mark).reshape(len(places), -1)
        stated, seen = numbers[:, -1], np.nan_to_num(numbers[:, :-1])
        if is_only_label and _is_unlike_data(stated, seen):
            return True
        # The last rows alone rule out nearly every table, which spares adding up its columns.
        rising = (seen >= 0).all(axis=1) & seen.any(axis=1)
        reached = (stated >= 0.99 * seen.sum(axis=1))[rising]
        if not (label or (reached.mean() >= 0.5 if rising.any() else has_gap)):
            continue
        sums, n_terms, counts = _sums(above(end), places, mark)
        is_sum = np.isclose(stated, sums, rtol=1e-3) & (n_terms > 1)
        is_telling = label or not all(map(_may_be_chance, sums[is_sum], n_terms[is_sum]))
        if is_sum.sum() >= needed and is_telling:
            return True
        rounding = [_rounding(row[place], mark) for place in places]
        is_mean = np.isclose(stated, sums / counts.clip(1), 1e-3, rounding)
        is_new = (stated[:, None] != seen).all(axis=1)
        if label and is_mean.sum() >= needed and (is_mean & is_new).any():
            return True
    return False


def _is_unlike_data(stated: Floats, seen: Floats) -> bool:
    """A number far above its column, or a fraction under whole numbers. Such a row is a summary
    even if it does not add up, as when rows were filtered out after it was made.
    """
    is_fraction = (stated % 1 > 0) & (seen % 1 == 0).all(axis=1)
    return bool((is_fraction | (np.abs(stated) > 1.5 * np.abs(seen).max(axis=1))).any())


def _label(row: list[str]) -> str:
    """The row's first cell that is filled, if it is a word such as "Total" or "Average"."""
    first = next(filter(None, row), "")
    return first if _SUMMARY.fullmatch(first) else ""


def _rounding(cell: str, mark: str) -> float:
    """Half a unit of the last digit."""
    return 0.5 * 0.1 ** sum(map(str.isdigit, cell.partition(mark)[2])) / (100 if "%" in cell else 1)


def _may_be_chance(total: float, n_terms: int) -> bool:
    """A few round numbers often add up to the next, as 1 and 1 do to 2, or 100 and 200 to 300."""
    return n_terms < 10 and float(f"{total:.0e}") == total


def _numbers(cells: pl.Series, mark: str) -> Floats:
    if cells.dtype == pl.String:
        cells = number_readings(cells.str.strip_chars(), mark)[mark]
    numbers = cells.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _sums(chunks: Iterable[pl.DataFrame], places: Sequence[int], mark: str) -> Floats:
    """Each column's sum, its count of numbers other than zero, and its count of all numbers."""
    found = np.zeros((len(places), 3))
    for cells in chunks:
        columns = (_numbers(cells[:, place], mark) for place in places)
        found += [(np.nansum(x), (np.abs(x) > 0).sum(), (x == x).sum()) for x in columns]
    return found.T
