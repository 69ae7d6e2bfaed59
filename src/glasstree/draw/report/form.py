"""The form's fields, and the model as the page's script runs it."""

import datetime as dt
from typing import Any

import numpy as np

from glasstree.data.schema import OTHER, Column, Kind, Schema
from glasstree.data.spelling import MISSING_MARKERS
from glasstree.draw.report.columns import by_importance
from glasstree.draw.report.evidence import Evidence
from glasstree.draw.report.usual import ColumnSums, is_chosen
from glasstree.kernels.arrays import Floats
from glasstree.model.amounts import (
    amount_format,
    amount_text,
    effect_text,
    number_format,
    round_times,
    time_text,
)
from glasstree.model.banding import Banding
from glasstree.model.card import Card, CardTable
from glasstree.model.decision import Cutoff
from glasstree.model.notes import predicted_text
from glasstree.model.splits import Test
from glasstree.model.text import numbered_text
from glasstree.model.tree import Tree, node_steps
from glasstree.model.wording import name_text, number_text, safe_text, temporal_value

_EXAMPLES = {
    Kind.DATE: "2024-03-31",
    Kind.DATETIME: "2024-03-31 14:30",
    Kind.TIME: "14:30",
    Kind.DURATION: "2 days 03:00:00",
}
_LAST_MINUTE = 86_340e6


def form_fields(evidence: Evidence) -> list[dict[str, Any]]:
    """A field for each column that the tree tests, the most important first."""
    tree = evidence.tree
    return [_field(tree.schema, place, evidence.columns[place]) for place in by_importance(tree)]


def form_model(tree: Tree, card: Card | None) -> dict[str, Any]:
    """With a `card`, a case is listed by its bands, and else by its nodes."""
    rule, line = tree.decision, tree.point_scale or tree.log_odds
    return {
        "markers": sorted(MISSING_MARKERS),
        "splitters": [
            {
                "parent": split.parent,
                "column": split.column,
                "below": split.threshold if split.test is Test.BELOW else None,
                "levels": list(map(int, split.levels)),
                "missing": int(split.missing),
            }
            for split in tree.splits
        ],
        "values": tree.values.tolist(),
        "alternating": tree.alternating,
        "link": tree.link.value,
        "line": line._asdict() if line else None,
        "points": tree.point_scale is not None,
        "cutoff": {"operator": rule.operator, "value": rule.value}
        if isinstance(rule, Cutoff)
        else None,
        "classes": [safe_text(label) for label in tree.target.classes],
        "positive": int(tree.target.positive),
        "format": _format(amount_format(tree) if tree.target.classes else number_format(tree)),
        "predicts": predicted_text(tree.target),
        "survival": _survival(tree),
    } | (_bands(tree, card) if card else _nodes(tree))


def _format(style: str) -> dict[str, Any]:
    return {"digits": int(style[:-1].rpartition(".")[2]), "exponent": style.endswith("e")}


def _survival(tree: Tree) -> dict[str, Any] | None:
    """Only at round times, since each of a curve's own is one person's."""
    if tree.curves is None:
        return None
    times = round_times(tree.curves)
    labels = [f"{safe_text(tree.target.name)} = {time_text(time)}" for time in times]
    return {"times": labels, "chances": tree.curves.at(np.array(times)).tolist()}


def _effects(tree: Tree, values: Floats, is_start: bool = False) -> list[tuple[str, bool]]:
    """For each output, what a line does as it is printed, and whether it counts."""
    if tree.alternating:
        return [(effect_text(tree, own, is_start), own != 0) for own in values.tolist()]
    return [(amount_text(tree, own, not is_start), True) for own in values.tolist()]


def _nodes(tree: Tree) -> dict[str, Any]:
    conditions = [numbered_text(tree, node) for node in range(1, tree.n_nodes)]
    steps = [_effects(tree, own, not node) for node, own in enumerate(node_steps(tree))]
    return {"conditions": conditions, "steps": steps}


def _bands(tree: Tree, card: Card) -> dict[str, Any]:
    tables = [_table(tree, own) for own in card.tables]
    return {"start": _effects(tree, card.start, is_start=True), "tables": tables}


def _table(tree: Tree, own: CardTable) -> dict[str, Any]:
    def bands(banding: Banding) -> dict[str, Any]:
        return {"column": banding.place, "cuts": banding.cuts, "groups": banding.groups}

    tests = [(Banding.parting(c.place, c.column, [c.allowed]), c) for c in own.table.banding.within]
    return bands(own.table.banding) | {
        "within": [bands(test) | {"inside": test.inside(c.allowed)} for test, c in tests],
        "heading": own.table.heading,
        "texts": [band.text for band in own.table.bands],
        "effects": [_effects(tree, values) for values in own.values],
    }


def _field(schema: Schema, place: int, sums: ColumnSums) -> dict[str, Any]:
    column, conventions, typical = sums.column, schema.conventions, sums.typical
    usual_way = conventions.decimal if column.kind is Kind.NUMBER else conventions.date_order
    way = dict(conventions.exceptions).get(column.name, usual_way)
    field: dict[str, Any] = {
        "column": place,
        "name": name_text(column),
        "kind": column.kind.value,
        "way": way,
        "missing": column.missing,
        "special": column.special,
        "complete": column.complete,
        "zoned": None if column.zone is None else bool(column.zone),
        "example": _EXAMPLES.get(column.kind, "12.5").replace(".", way if way == "," else "."),
        "options": None,
        "usual": None,
    }
    if is_chosen(column):
        levels = ("false", "true") if column.kind is Kind.BOOLEAN else column.levels
        unseen = column.kind.has_levels and OTHER not in levels
        return field | {
            "options": [level if level == OTHER else safe_text(level) for level in levels],
            "empty": "(blank, or another)" if unseen else "(blank)",
            "typical": typical,
            "hint": "",
        }
    hints = [f"as {field['example']}{'+01:00' * bool(column.zone)}"] * (column.kind in _EXAMPLES)
    if sums.usual:
        low, _, high = sums.usual
        field["usual"] = low, high
        hints = [f"usually {_typed(column, low, way)} to {_typed(column, high, way)}"]
    if column.special:
        hints.append(f"codes: {'; '.join(_typed(column, code, way) for code in column.special)}")
    text = "" if typical is None else _typed(column, typical, way)
    return field | {"typical": text, "hint": "; ".join(hints)}


def _typed(column: Column, value: float, way: str | None) -> str:
    """As the form reads it back."""
    if not column.kind.is_temporal:
        return number_text(value).replace(".", "," if way == "," else ".")
    moment = temporal_value(
        column.kind, min(value, _LAST_MINUTE) if column.kind is Kind.TIME else value
    )
    if isinstance(moment, dt.time):
        return f"{moment:%H:%M}"
    return f"{moment} 00:00Z" if column.zone and isinstance(moment, dt.date) else str(moment)
