"""Columns of text: trims spaces, finds missing markers, and matches cells to known levels."""

from collections.abc import Collection, Sequence

import polars as pl

from glasstree.data.columns import distinct_texts
from glasstree.data.schema import OTHER
from glasstree.data.spelling import MANY_NUMBERS, MISSING_MARKERS, loose_text
from glasstree.errors import GlasstreeError, listing
from glasstree.files.notes import Doubt

#: In a column of text these may be real categories.
WORDLIKE_MARKERS = ["na", "n/a", "nan", "null"]
#: Missing in a column of text too.
_NO_WORD = ["", "?", "#N/A"]
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?([^0-9.,]{1,12})$"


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


def words(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Text with one spelling for spaces and accents, and its distinct values."""
    written = distinct_texts(cells)
    plain = written.str.strip_chars().str.normalize("NFC").str.replace_all("\xa0", " ")
    plain = nulled(plain, _NO_WORD)
    return _replaced(cells, written, plain), plain.drop_nulls().unique()


def possible_markers(distinct: pl.Series) -> set[str]:
    """Those of a column's texts that are blanks if the table writes blanks so. Among codes of two
    capitals, NA is Namibia or North America.
    """
    markers = set(distinct.filter(distinct.str.to_lowercase().is_in(WORDLIKE_MARKERS)))
    if "NA" in markers and distinct.str.contains("^[A-Z]{2}$").sum() > max(1, len(distinct) / 2):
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
    return _replaced(cells, written, pl.Series(list(map(level, written)), dtype=pl.String))


def _replaced(cells: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    return cells if new.equals(old) else cells.replace_strict(old, new, return_dtype=pl.String)


def doubts_of(cells: pl.Series) -> list[Doubt]:
    """Notes on any of a column's distinct texts that may not be meant as a category."""
    distinct, column, doubts = cells.sort(), f"Column {cells.name!r}", []
    if len(distinct) > MANY_NUMBERS:
        units = distinct.str.extract(_WITH_UNIT)
        if not units.has_nulls() and units.n_unique() == 1:
            raise GlasstreeError(
                f"{column} has the unit {units[0]!r} in its cells, as in {distinct[0]!r}. "
                "Remove the unit, or pass --categorical or --ignore with the column."
            )
    lowered = distinct.str.to_lowercase()
    if markers := distinct.filter(lowered.is_in(WORDLIKE_MARKERS)).to_list():
        doubts.append(
            f"{column} has the category {markers[0]!r}. "
            f"If it means a missing value, pass --missing {markers[0]!r}."
        )
    if len(distinct) < 1000:
        letters = lowered.str.normalize("NFKC").str.strip_chars_end(".")
        if alike := distinct.filter(letters.is_duplicated()).to_list():
            doubts.append(
                f"{column} has categories that differ only in letter case or the like: "
                f"{listing(alike)}. They are kept apart. If they are the same, respell them."
            )
    return list(map(Doubt, doubts))
