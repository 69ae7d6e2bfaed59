"""Columns of text: trims spaces, finds missing markers, and matches cells to known levels."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import product

import polars as pl

from glasstree.data.columns import distinct_texts
from glasstree.data.schema import OTHER
from glasstree.data.spelling import MANY_NUMBERS, MISSING_MARKERS, loose_text, near_duplicates
from glasstree.errors import GlasstreeError, listing
from glasstree.files.notes import Doubt

#: In a column of text these may be real categories.
WORDLIKE_MARKERS = ["na", "n/a", "nan", "null"]
_WORDLIKE_SPELLINGS = {
    "".join(letters)
    for marker in WORDLIKE_MARKERS
    for letters in product(*zip(marker, marker.upper(), strict=True))
}
#: Missing in a column of text too.
_NO_WORD = ["", "?", "#N/A"]
_WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?([^0-9.,]{1,12})")
_PLACE = re.compile("[A-Z]{2}")


def only_where(values: pl.Series, kept: pl.Series) -> pl.Series:
    """`values`, with null in each row that is not `kept`."""
    return (
        values.to_frame("values")
        .select(pl.when(kept).then("values"))
        .to_series()
        .alias(values.name)
    )


def nulled(cells: pl.Series, texts: Sequence[str]) -> pl.Series:
    if not texts or not (marked := cells.is_in(list(texts))).any():
        return cells
    return only_where(cells, ~marked)


def bare(written: pl.Series) -> pl.Series:
    """Cells that should hold values, less the spaces around them and every missing marker."""
    cells = written.str.strip_chars()
    # Lowering every cell costs more than finding the few that have no digit.
    wordy = cells.filter(~cells.str.contains("^[^#]*[0-9]")).unique().drop_nulls()
    return nulled(cells, wordy.filter(wordy.str.to_lowercase().is_in(MISSING_MARKERS)).to_list())


def words(cells: pl.Series) -> tuple[pl.Series, set[str]]:
    """Text with one spelling for spaces and accents, and its distinct values."""
    written = distinct_texts(cells)
    texts = list(map(str.strip, written))
    if not all(map(str.isascii, texts)):
        texts = [unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in texts]
    distinct = set(texts)
    blanks = distinct.intersection(_NO_WORD)
    distinct -= blanks
    return nulled(_replaced(cells, written, texts), list(blanks)), distinct


def possible_markers(distinct: set[str]) -> set[str]:
    """Those of a column's texts that are blanks if the table writes blanks so. Among codes of two
    capitals, NA is Namibia or North America.
    """
    markers = distinct & _WORDLIKE_SPELLINGS
    places = filter(_PLACE.fullmatch, distinct)
    if "NA" in markers and len(list(places)) > max(1, len(distinct) / 2):
        markers.remove("NA")
    return markers


def categories(cells: pl.Series) -> pl.Series:
    """Text that the user calls categorical. Among digits, the usual markers stay missing."""
    digits = bare(cells)
    if digits.cast(pl.Float64, strict=False).count() < digits.count():
        return words(cells)[0]
    # 3.0 is the category 3, unless the digits after the point matter in other cells.
    whole = digits.str.replace(r"\.0+$", "")
    return digits if whole.str.contains(".", literal=True).any() else whole


def levels(cells: pl.Series, known: Collection[str], pooled: bool = False) -> pl.Series:
    """Each text as the known level that it spells. An unknown one that marks a gap becomes null.

    If rare words were `pooled`, then "none" is one of them, as it was in training.
    """
    exact, loose = set(known), {loose_text(level): level for level in known}
    gaps: Collection[str] = MISSING_MARKERS
    if pooled and not all(level[:1].isdigit() for level in exact - {OTHER}):
        gaps = [*map(str.lower, _NO_WORD), *WORDLIKE_MARKERS]

    def level(written: str) -> str | None:
        text = written if written in exact else written.strip()
        if text in exact:
            return text
        return loose.get(loose_text(text), None if text.lower() in gaps else text)

    written = distinct_texts(cells)
    return _replaced(cells, written, list(map(level, written)))


def _replaced(cells: pl.Series, old: list[str], new: Sequence[str | None]) -> pl.Series:
    return cells if new == old else cells.replace_strict(old, new, return_dtype=pl.String)


def doubts_of(name: str, distinct: set[str]) -> list[Doubt]:
    """Notes on any of a column's distinct texts that may not be meant as a category."""
    column, doubts = f"Column {name!r}", []
    if len(distinct) > MANY_NUMBERS and (unit := _common_unit(distinct)):
        raise GlasstreeError(
            f"{column} has the unit {unit!r} in its cells, as in {min(distinct)!r}. "
            "Remove the unit, or pass --categorical or --ignore with the column."
        )
    if markers := distinct & _WORDLIKE_SPELLINGS:
        doubts.append(
            f"{column} has the category {min(markers)!r}. "
            f"If it means a missing value, pass --missing {min(markers)!r}."
        )
    if len(distinct) < 1000 and (groups := near_duplicates(distinct)):
        alike = sorted(text for group in groups for text in group)
        doubts.append(
            f"{column} has categories that differ only in letter case or punctuation: "
            f"{listing(alike)}. They are kept apart. If they are the same, respell them."
        )
    return list(map(Doubt, doubts))


def _common_unit(texts: Collection[str]) -> str | None:
    """The text that follows a number in every cell, as in 12 kg."""
    units = (match and match[1] for match in map(_WITH_UNIT.fullmatch, texts))
    first = next(units)
    return first if first and all(unit == first for unit in units) else None
