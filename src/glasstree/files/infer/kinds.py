"""What a column of text looks like, judged from an even sample of its cells."""

import re

import polars as pl

from glasstree.data.schema import Kind
from glasstree.data.spelling import MISSING_MARKERS, TRUTHS
from glasstree.files.infer import dates
from glasstree.files.infer.numbers import number_readings
from glasstree.files.infer.text import bare

_SAMPLE = 200


def likely_kind(written: pl.Series, date_format: str | None = None) -> tuple[Kind, float]:
    """The kind other than text that most cells have, and their share."""
    sample = _sample(written)
    if sample.count() > len(sample) / 2 and all(
        map(_is_plain_word, set(sample.to_list()) - {None})
    ):
        return Kind.NUMBER, 0
    sample = bare(sample).drop_nulls()
    if len(sample) < _SAMPLE / 4 < len(written):
        sample = _sample(bare(written).drop_nulls())
    cells = sample.to_list()
    if not cells:  # In a column with no values, "none" is a category.
        answers = written.str.strip_chars().str.to_lowercase().is_in(["none", "nil", "-", "--"])
        return Kind.NUMBER, float(not answers.any())
    if date_format:
        dated = dates.by_format(sample, date_format)
        if dated.count() > 0.9 * len(cells):
            return Kind.TIME if dated.dtype == pl.Time else Kind.DATETIME, 1
    votes = {
        Kind.BOOLEAN: sum(cell.lower() in TRUTHS for cell in cells),
        Kind.NUMBER: max(values.count() for values in number_readings(sample, ".,").values()),
        Kind.DATETIME: sum(map(dates.is_date, cells)),
        Kind.TIME: sum(map(dates.is_span, cells)),
    }
    kind = max(votes, key=votes.__getitem__)
    share = votes[kind] / len(cells)
    if kind is Kind.TIME and dates.durations(written).count() > dates.times(written).count():
        return Kind.DURATION, share
    return kind, share


def _sample(cells: pl.Series) -> pl.Series:
    return cells if len(cells) < _SAMPLE else cells.gather_every(len(cells) // _SAMPLE + 1)


def _is_plain_word(cell: str) -> bool:
    """A quick test that spares most columns of text all the others."""
    text = cell.strip().lower()
    if text in MISSING_MARKERS or re.search("inf|true|false", text):
        return False
    return not re.search(r"\d", text) or (text[0].isalpha() and not dates.is_date(cell.strip()))
