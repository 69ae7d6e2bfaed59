"""The model printed by column: a table of bands for each, of which a row takes one line."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from glasstree.data.schema import OTHER
from glasstree.model.amounts import (
    added_columns,
    count_text,
    has_factors,
    outcome_columns,
    rows_column,
)
from glasstree.model.card import Card, card_of, is_bedside
from glasstree.model.layout import aligned, by_classes, paragraph
from glasstree.model.notes import code_notes, neutral_text, scale_notes, sum_text, weight_notes
from glasstree.model.risk import risk_columns
from glasstree.model.text import ROOT, kind_text
from glasstree.model.tree import Tree

_INDENT = "    "
_LABEL_WIDTH = 40
_LEVEL = re.compile(r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,]+)(?:, )?""")


def column_text(tree: Tree) -> str:
    card, size = card_of(tree), count_text(len(np.unique(tree.splits.column)), "column")
    title = f"{kind_text(tree, sized=False)}: {size}, {count_text(tree.n_splits, 'split')}"
    risks = ["", *aligned(risk_columns(tree))] if tree.point_scale else []
    notes = map(paragraph, column_notes(tree, card))
    return "\n".join([title, "", *card_lines(tree, card), *risks, "", *notes])


def card_lines(tree: Tree, card: Card, more: Sequence[list[str]] = ()) -> list[str]:
    """Each of `more` has a heading, and a text for all rows and for each listed band."""
    labels, numbers, places = _lines(card)

    def spread(column: list[str]) -> list[str]:
        """From a heading and a text for each line with figures, to one for every line."""
        texts = dict(zip(places, column[1:], strict=True))
        return [column[0], *(texts.get(place, "") for place in range(len(labels)))]

    values = np.vstack([card.start, *(own.values[own.listed] for own in card.tables)])
    added = added_columns(tree, values)
    if (is_bedside(tree) or tree.target.event) and not card.start.any():
        added[0][1] = ""
    return by_classes(
        [["", *labels], ["", *numbers]],
        list(map(spread, added)),
        list(map(spread, [*count_columns(tree, card), *more])),
    )


def column_notes(tree: Tree, card: Card) -> list[str]:
    columns = [own.table.banding.column for own in card.tables]
    partial = any(own.table.banding.within for own in card.tables)
    add = f"Take one line from each table{' that applies' * partial}"
    if has_factors(tree):
        add += f", and multiply them{f' and the line for {ROOT}' * bool(card.start.any())}"
    else:
        add += f", and add them to the line for {ROOT}" if card.start.any() else ", and add them up"
    blanks = []
    if not all(own.lists_blanks for own in card.tables):
        blanks.append(f"A missing value {neutral_text(tree)} unless it has a line.")
    open_ended = [OTHER in column.codes for column in columns if column.kind.has_levels]
    if not all(open_ended):
        unless = f", unless its table has {OTHER}" * any(open_ended)
        blanks.append(f"A category that is not listed counts as missing{unless}.")
    notes = [sum_text(tree, add), *scale_notes(tree), " ".join(blanks)]
    notes += code_notes(tree, special=False) + weight_notes(tree)
    if card.tables:
        notes.append("The numbers in brackets are those of the splits.")
    return [note for note in notes if note]


def _lines(card: Card) -> tuple[list[str], list[str], list[int]]:
    """Each line's label and splitters' numbers, and the places of the lines that have figures."""
    labels, numbers, places = [ROOT], [""], [0]
    for own in card.tables:
        labels.append(own.table.heading)
        numbers.append("")
        for band in own.table.bands[: len(own.listed)]:
            places.append(len(labels))
            first, *more = _wrapped(band.text) if band.allowed.levels else [band.text]
            labels += [_INDENT + first, *(f"{_INDENT}  {text}" for text in more)]
            named = ", ".join(str(splitter + 1) for splitter in band.splitters)
            numbers += [named and f"({named})", *[""] * len(more)]
    return labels, numbers, places


def _wrapped(levels: str) -> Iterator[str]:
    """Broken only after a level's comma. A comma within a level is inside quotes."""
    line = ""
    for level in _LEVEL.findall(levels):
        if line and len(line) + len(level) > _LABEL_WIDTH:
            yield line.rstrip()
            line = ""
        line += level
    yield line


def count_columns(tree: Tree, card: Card) -> list[list[str]]:
    """The rows and their share or mean, for all rows and then for each listed band."""
    width = len(tree.target.classes) or 1
    parts = [card.counts, *(own.listed_counts(width) for own in card.tables)]
    rows = np.concatenate([part.rows for part in parts])
    if np.isnan(rows).all():
        return []
    outcomes = np.vstack([part.outcomes for part in parts])
    return [rows_column(rows, card.exposure), *outcome_columns(tree, rows, outcomes)]
