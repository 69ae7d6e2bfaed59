"""An .xlsx sheet's extent, merged cells and precision, which fastexcel does not give."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

from glasstree.errors import GlasstreeError

# A sheet is loaded with all the cells of its rectangle, empty or not. Beyond this many, at least
# one in `_SPARSEST` must be filled.
_MANY_CELLS = 20_000_000
_SPARSEST = 20

_BLOCK = 1 << 22
_FILLED = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_BEYOND_Z = re.compile(rb' r="([A-Z][A-Z]+)')
_ROW = re.compile(rb'row [^>]*?\br="(\d+)"')
_LONG_FRACTIONS = [re.compile(own) for own in (rb"\.\d{10}", rb"E-\d+<", rb"e-\d+<")]
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


@dataclass(frozen=True)
class Outline:
    first_column: int = 0
    """The first column with a value. Rows and columns count from 0."""
    merged: tuple[tuple[int, int, int], ...] = ()
    """The column, the first row and the last row of each block of merged cells."""
    has_long_fractions: bool = True
    """Whether any number may have over nine decimals."""


def outline(path: Path, sheet: str) -> Outline:
    """Refuses a sheet that would not fit in memory. Other formats have an empty outline."""
    if not zipfile.is_zipfile(path):
        return Outline()
    with zipfile.ZipFile(path) as book:
        if (part := _part(book, sheet)) is None:
            return Outline()
        width, height, merged, is_long = _column(b"Z"), 0, [], False
        for block in _blocks(book, part):
            width = max([width, *map(_column, set(_BEYOND_Z.findall(block)))])
            height = max([height, *map(int, _ROW.findall(block))])
            merged += [(_column(c), int(a) - 1, int(b) - 1) for c, a, b in _MERGED.findall(block)]
            is_long = is_long or any(pattern.search(block) for pattern in _LONG_FRACTIONS)
        if not merged and (width + 1) * height <= _MANY_CELLS:
            return Outline(has_long_fractions=is_long)
        # Cells that have only a format take no room, so it takes this slower count to be sure.
        columns, n_rows, n_filled = set[bytes](), 0, 0
        for block in _blocks(book, part):
            found = _FILLED.findall(block)
            columns.update(column for column, _ in found)
            n_rows = max([n_rows, *(int(row) for _, row in found)])
            n_filled += len(found)
    widest = max(columns, key=_column, default=b"A")
    if (_column(widest) + 1) * n_rows > max(_MANY_CELLS, _SPARSEST * n_filled):
        raise GlasstreeError(
            f"Sheet {sheet!r} reaches to column {widest.decode()} and row {n_rows:,}, but "
            "nearly all of that is empty. Delete what lies outside the table."
        )
    return Outline(min(map(_column, columns), default=0), tuple(merged), is_long)


def _part(book: zipfile.ZipFile, sheet: str) -> str | None:
    """The name of the sheet's XML within the archive."""
    try:
        sheets, links = (
            ElementTree.fromstring(book.read(name))
            for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
    except (KeyError, ElementTree.ParseError):
        return None
    entry = next((own for own in sheets.iterfind(".//{*}sheet") if own.get("name") == sheet), None)
    ids = [] if entry is None else [own for key, own in entry.items() if key.endswith("}id")]
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    parts = (own[1:] if own.startswith("/") else f"xl/{own}" for own in targets)
    return next((part for part in parts if part in book.namelist()), None)


def _blocks(book: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Each ends with a whole tag."""
    with book.open(part) as file:
        rest = b""
        while block := file.read(_BLOCK):
            whole, end, rest = (rest + block).rpartition(b">")
            yield whole + end


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1
