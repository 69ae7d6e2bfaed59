"""Finds the row of column names, and the first row of data, in a CSV file or a worksheet."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_low

from glasstree.data.inputs import check_width
from glasstree.data.spelling import MISSING_MARKERS, TRUTHS
from glasstree.errors import GlasstreeError, listing
from glasstree.files.infer.dates import is_date, is_span
from glasstree.files.names import are_numbered, folded
from glasstree.files.notes import Doubt
from glasstree.files.options import ReadOptions

#: How many rows to give `find_header`.
HEAD_ROWS = 100
#: More columns than this add time and no evidence.
ENOUGH_COLUMNS = 200

Rows = list[list[str]]

# What numbers, amounts, dates and times look like, loosely.
_VALUE = re.compile(r"[-−+($€£\s.]*\d[\d\s.,:/'’eETZ+%)$€£-]*|[-+]?inf(inity)?", re.IGNORECASE)
# What programs call columns that they know no names for.
_PLACEHOLDER = re.compile(r"(?:[vxcf]|var|col|column|field|unnamed:)[ _]?\d+|[A-Z]|", re.IGNORECASE)
_TYPE = re.compile(
    r"<?(u?int(eger)?|float|double|dbl|real|decimal|num(eric|ber)?|str(ing)?|text|object|chr"
    r"|(var)?char(acter)?|factor|fct|categor(y|ical)|nominal|continuous|discrete|bool(ean)?"
    r"|logical|lgl|date|(date)?time(stamp)?)\d*([(\[].*[)\]])?>?",
    re.IGNORECASE,
)
_DASHES = re.compile("[-–—=][-–—=+]*")
_MOST_HEADER_ROWS = 4


@dataclass
class Header:
    names: list[str]
    unnamed: set[str]
    first_row: int
    """Where the data start."""
    found: bool
    notes: list[str]


def find_header(rows: Rows, options: ReadOptions, expected: Collection[str]) -> Header:
    """`rows` come after those that the user skips, and `expected` are some names in the header."""
    rows = [[cell.strip() for cell in row] for row in rows]
    check_width(max(map(len, rows), default=0))
    if not any(map(any, rows)):
        raise GlasstreeError("It is empty.")
    if (at := _first_header_row(rows, options, expected)) is None:
        return _no_header(rows, options, expected)
    stop = _first_data_row(rows, at, options)
    if options.skip is None and stop > at + 1:
        at = _row_of_names(rows, range(at, stop), expected)
    notes = []
    if skipped := sum(map(any, rows[:at])):
        notes.append(f"Skipped {skipped} line{'s' * (skipped > 1)} of text above the table.")
    for row in filter(any, rows[at + 1 : stop]):
        notes.append(
            Doubt(
                f"Skipped the row {listing(list(filter(None, row)), 3)} under the names, which "
                "holds no data. If it holds the names, pass --skip with the lines above it."
            )
        )
    names, unnamed = _names(rows[at])
    return Header(names, unnamed, stop, True, notes)


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell)) or cell.lower() in TRUTHS or is_date(cell) or is_span(cell)


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_MARKERS and not is_value(cell)


def are_values(cells: Collection[str]) -> bool:
    counts = Counter(cells).items()
    return sum(n for c, n in counts if is_value(c)) > 2 * sum(n for c, n in counts if is_word(c))


def _first_header_row(rows: Rows, options: ReadOptions, expected: Collection[str]) -> int | None:
    if options.header is False:
        return None
    top = _first_full_row(rows)
    if options.skip is not None:
        return next(at for at, row in enumerate(rows) if any(row))
    at = _row_naming(rows, expected, top)
    if at is None and (options.header or options.kept.header is not False):
        at = _row_above_values(rows)
        if at is None and (options.header or _heads_words(rows[top:], expected)):
            return top
    return at


def _no_header(rows: Rows, options: ReadOptions, expected: Collection[str]) -> Header:
    # The lines that the model's file had above its table go, unless they are data here.
    above = rows[: options.kept.skip or 0] if options.skip is None else []
    width = max(len(row) for row in rows[len(above) :] or rows if any(row))
    are_titles = all(len(row) < width or not any(row) for row in above)
    if not are_titles or len(above) == len(rows):
        above, width = [], max(len(row) for row in rows if any(row))
    notes: list[str] = []
    if options.header is None and not _are_positions(expected):
        notes.append(
            Doubt(
                f"Found no header, so the columns are x0 to x{width - 1}. "
                "If the first row holds their names, pass --header."
            )
        )
    return Header([f"x{index}" for index in range(width)], set(), len(above), False, notes)


def _are_positions(names: Collection[str]) -> bool:
    return len(names) > 1 and are_numbered(names)


def _filled(row: list[str]) -> int:
    """An empty first cell counts, as pandas and R leave the column of row labels unnamed."""
    return len(row) - row[1:].count("") if any(row) else 0


def _first_full_row(rows: list[list[str]]) -> int:
    """The first row that is no title. A title starts with a word and leaves the rest empty."""
    most = max(map(_filled, rows))
    for at, row in enumerate(rows):
        cells = [cell for cell in row if cell]
        if cells and (_filled(row) > most / 2 or len(cells) > 2 or not is_word(cells[0])):
            return at
    return 0


def _row_naming(rows: Rows, expected: Collection[str], top: int) -> int | None:
    """The row with most of the expected names, unless it only repeats a row of data."""
    wanted = set(map(folded, expected))
    if (len(wanted) > 1 or len(rows[top]) == len(wanted)) and wanted <= set(map(folded, rows[top])):
        return top
    if not (words := set(filter(is_word, wanted))):
        return None
    best, best_rank, fullest = None, (1, 0), 0
    for at, row in enumerate(rows):
        rank = (len(words.intersection(map(folded, row))), _filled(row))
        # Details of an export, such as "Owner, Ann", are as full as a table of two columns.
        stands_out = _filled(row) > fullest or (fullest == 2 and all(map(is_word, row)))
        if (stands_out or rank[0] > 1) and rank > best_rank:
            best, best_rank = at, rank
        fullest = max(fullest, _filled(row))
    return best


def _row_above_values(rows: Rows) -> int | None:
    """The first row with most words, if one of them stands over a column of values."""
    rows = [row[:ENOUGH_COLUMNS] + row[ENOUGH_COLUMNS:][-1:] for row in rows]
    words = [sum(map(is_word, row)) for row in rows[: _first_run(rows) + 1]]
    at = words.index(max(words))
    # Under a row as full as itself, it is a row of data with a typing error.
    as_full = (above for above in range(at) if _filled(rows[above]) >= _filled(rows[at]))
    at = next((above for above in as_full if not _counts_columns(rows[above])), at)
    columns = list(zip_longest(*rows[at:], fillvalue=""))
    return next(
        (
            at
            for under in range(1, _MOST_HEADER_ROWS + 1)
            if any(is_word(cells[0]) and are_values(cells[under:]) for cells in columns)
        ),
        None,
    )


def _counts_columns(row: list[str]) -> bool:
    """Whether the row is 0, 1, 2 and so on, as pandas names columns that have no names."""
    return len(row) > 2 and row[:ENOUGH_COLUMNS] == list(map(str, range(len(row))))[:ENOUGH_COLUMNS]


def _first_run(rows: Rows) -> int:
    """Where rows of data have surely begun: two ordinary ones that hold values in the same place.
    Otherwise the end.
    """
    usual = max(median_low(map(_filled, filter(any, rows))), max(map(_filled, rows)) / 2 + 0.5)
    for at, (row, following) in enumerate(pairwise(rows)):
        if min(_filled(row), _filled(following)) >= usual and any(
            is_value(one) and is_value(other) for one, other in zip(row, following, strict=False)
        ):
            return at
    return len(rows)


def _heads_words(rows: Rows, expected: Collection[str]) -> bool:
    """Whether the first row is a header over text columns: its cells do not occur again."""
    first = [cell for cell in rows[0] if cell]
    if not all(map(is_word, first)):
        return False
    if expected and are_numbered(expected):
        return False
    columns = zip_longest(*rows, fillvalue="")
    return 2 * sum(bool(name) and name in rest for name, *rest in columns) < len(first)


def _first_data_row(rows: Rows, at: int, options: ReadOptions) -> int:
    """The first row after any further names, units or types under row `at`."""
    blanks = {entry.rpartition("=")[2] for entry in (*options.missing, *options.kept.missing)}
    rows = [["" if cell in blanks else cell for cell in row[:ENOUGH_COLUMNS]] for row in rows]
    for stop in range(min(at + _MOST_HEADER_ROWS, len(rows) - 1), at + 1, -1):
        if all(
            options.levels.isdisjoint(row) and _describes(row, rows[at], rows[stop:])
            for row in rows[at + 1 : stop]
        ):
            return stop
    return at + 1


def _describes(row: list[str], names: list[str], body: Rows) -> bool:
    """Whether a row says something about the columns of `body`, and is no row of it."""
    columns = zip(row, zip_longest(*body, fillvalue=""), strict=False)
    if any(map(is_value, row)):
        return False
    if _DASHES.fullmatch("".join(row)):  # A rule, or the units of columns that have none.
        marks = set(row) - {""}
        return all(map(marks.isdisjoint, body)) and any(map(any, body))
    said = [(cell, cells) for cell, cells in columns if is_word(cell)]
    if not said or any(cell in cells for cell, cells in said):
        return False
    if len(said) > 1 and all(_TYPE.fullmatch(cell) for cell, _ in said):
        return True
    over_values = sum(are_values(cells) for _, cells in said)
    if all(map(_PLACEHOLDER.fullmatch, names)) and len(set(row)) == len(said) == len(names):
        # Among words alone, only columns that repeat themselves show it.
        return bool(over_values) or all(len(set(cells)) < len(cells) / 4 for _, cells in said)
    return over_values > 1 or (over_values == len(said) and len(names) > 1 and len(said[0][0]) < 12)


def _row_of_names(rows: Rows, header: range, expected: Collection[str]) -> int:
    """The first row of a header, unless another has the expected names or it has none at all."""
    wanted = set(map(folded, expected))
    first, second = rows[header[0]], rows[header[1]]
    # Under x and y, a row of units may be as full as one of names.
    is_numbered = all(map(_PLACEHOLDER.fullmatch, first)) and any(c[1:] for c in first)
    are_names = all(second[1:]) and len(set(second)) == len(second)
    likely = header[is_numbered and are_names and not all(map(_TYPE.fullmatch, second))]
    return max(header, key=lambda at: (len(wanted & set(map(folded, rows[at]))), at == likely))


def _names(cells: list[str]) -> tuple[list[str], set[str]]:
    counts = Counter(cells)
    for name, count in counts.items():
        if name and count > 1:
            raise GlasstreeError(
                f"{count} columns are named {name!r}. Rename them, "
                "or pass --no-header if the first row is data."
            )
    names = list(cells)
    for index, cell in enumerate(cells):
        if not cell:
            names[index] = f"x{index}"
            while names[index] in counts:
                names[index] += "_"
    return names, set(names) - set(cells)
