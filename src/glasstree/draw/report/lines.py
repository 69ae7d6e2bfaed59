"""The model itself, listed once: as tables of bands, or with a line for each node."""

import math
from collections.abc import Iterator

import numpy as np

from glasstree.draw.palette import strengths, tint
from glasstree.draw.report.evidence import Evidence
from glasstree.draw.report.spread import FEWEST_ROWS
from glasstree.draw.report.tables import Cell, Line, Part, TextTable
from glasstree.draw.view import top_splitters
from glasstree.explain.scorecard import Scorecard
from glasstree.kernels.arrays import Array, Bools, Floats
from glasstree.model.amounts import (
    added_columns,
    count_text,
    effect_text,
    outcome_columns,
    rows_column,
)
from glasstree.model.card import Card, CardTable
from glasstree.model.column_text import count_columns
from glasstree.model.counting import COUNT, TOTAL, WEIGHT
from glasstree.model.disclosure import without_small_means
from glasstree.model.text import (
    MISSING_MARK,
    ROOT,
    condition_text,
    figure_columns,
    hidden_below,
    reading_order,
)
from glasstree.model.tree import Tree

_MOST_INDENT = 12


def band_table(evidence: Evidence, card: Card, scorecard: Scorecard | None) -> TextTable:
    tree = evidence.tree
    values = np.vstack([card.start, *(own.values[own.listed] for own in card.tables)])
    columns = added_columns(tree, values)
    leans = values / (np.abs(values[1:]).max(initial=0) or 1)
    leans[0] = 0
    if tree.point_scale and tree.point_scale.slope < 0:  # Orange is always more risk.
        leans = -leans
    if evidence.folds.intervals:
        columns.append(["95% interval", "", *_intervals(evidence, card)])
    if scorecard:
        nodes = scorecard.points(tree)
        bands = ((own.table.reaches @ nodes[own.table.nodes])[own.listed] for own in card.tables)
        columns.append(_points_column(np.concatenate([nodes[:1], *bands])))
    columns += count_columns(tree, card)
    if not evidence.is_training:
        bandings, by_band = [table.banding for table in tree.band_tables], evidence.bands
        sizes = list(map(len, bandings))
        if bandings and not (tree.target.classes or tree.target.event):
            by_band = without_small_means(by_band, tree, bandings, sizes, FEWEST_ROWS)
        by_table = np.split(by_band, np.cumsum(sizes, dtype=int))
        sums = dict(zip(tree.band_tables, by_table, strict=False))
        listed = (sums[own.table][own.listed] for own in card.tables)
        columns += _measured_columns(tree, np.vstack([evidence.nodes[:1], *listed]))

    headings, cells = _cells(columns, leans)
    parts = [Part([Line(ROOT, next(cells), "start")])]
    for number, own in enumerate(card.tables):
        lines = [
            Line(band.text, next(cells), f"{number}.{place}", 1, _numbers(band.splitters))
            for place, band in zip(own.listed, own.table.bands, strict=False)
        ]
        parts.append(Part(lines, own.table.heading))
    return TextTable(["", *headings], parts)


def listed_splitters(tree: Tree) -> Bools:
    return top_splitters(tree, 150, 100)


def outline_table(evidence: Evidence, scorecard: Scorecard | None) -> TextTable:
    tree, shown = evidence.tree, listed_splitters(evidence.tree)
    nodes, hidden = list(reading_order(tree, shown)), hidden_below(tree, shown)
    columns = figure_columns(tree, nodes)
    if scorecard:
        columns.insert(1, _points_column(scorecard.points(tree)[nodes]))
    if not evidence.is_training:
        columns += _measured_columns(tree, evidence.nodes[nodes])
    headings, cells = _cells(columns, strengths(tree, nodes))
    lines = [Line(ROOT, next(cells), "0")]
    for node, depth in zip(nodes[1:], tree.depths[nodes[1:]].tolist(), strict=True):
        remarks = [f"level {depth}"] * (depth > _MOST_INDENT + 1)
        remarks += [f"+ {count_text(hidden[node], 'split')} below"] * bool(hidden[node])
        label, indent = condition_text(tree, node, MISSING_MARK), min(depth - 1, _MOST_INDENT)
        number = _numbers(((node - 1) // 2,))
        lines.append(Line(label, next(cells), str(node), indent, number, ", ".join(remarks)))
    return TextTable(["", *headings], [Part(lines)])


def _cells(columns: list[list[str]], leans: Floats) -> tuple[list[str], Iterator[list[Cell]]]:
    """The headings, and each line's cells. The first columns are coloured by `leans`."""
    headings, *lines = zip(*columns, strict=True)
    cells = (
        [Cell(text, tint(own[k]) if text and k < len(own) else "") for k, text in enumerate(texts)]
        for texts, own in zip(lines, leans.tolist(), strict=True)
    )
    return list(headings), cells


def _numbers(splitters: tuple[int, ...]) -> str:
    return f"({', '.join(str(splitter + 1) for splitter in splitters)})" if splitters else ""


def _points_column(points: Array) -> list[str]:
    return ["rounded points", *(f"{own:+z.0f}" for own in points.tolist())]


def _intervals(evidence: Evidence, card: Card) -> Iterator[str]:
    known = {(own.column, own.within, own.band): own for own in evidence.folds.intervals or ()}

    def text(own: CardTable, place: int) -> str:
        table = own.table
        band = known.get((table.banding.column.name, table.within_text, table.bands[place].text))
        if band is None or math.isnan(band.low):
            return ""
        shift = own.values[place, 0] - band.value  # A table of points may count from 0.
        return " to ".join(effect_text(evidence.tree, end + shift) for end in (band.low, band.high))

    return (text(own, place) for own in card.tables for place in own.listed)


def _measured_columns(tree: Tree, sums: Floats) -> list[list[str]]:
    """The report's own rows on each line, and what was seen in them."""
    target, rows = tree.target, sums[:, WEIGHT]
    known = sums[:, COUNT] >= (1 if target.classes or target.event else FEWEST_ROWS)
    means = sums[:, [TOTAL, TOTAL]] / np.where(known, rows, np.nan)[:, None]  # For either class.
    if target.exposure:
        rows = np.where(known | (rows == 0), rows, np.nan)
    columns = [rows_column(rows, target.exposure), *outcome_columns(tree, rows, means)]
    return [[f"{heading} here", *texts] for heading, *texts in columns]
