"""What the drawing of a tree says: in its boxes, on its edges, and above and below it."""

from decimal import ROUND_DOWN, Context, Decimal

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.allowed import allowed_by
from glasstree.model.amounts import (
    amount_text,
    count_text,
    effect_text,
    has_factors,
    share_text,
    time_text,
)
from glasstree.model.card import Card, CardTable
from glasstree.model.notes import (
    code_notes,
    combine_text,
    footnotes,
    how_to_read,
    neutral_text,
    sum_text,
    weight_notes,
)
from glasstree.model.splits import Branch
from glasstree.model.survival import Curves
from glasstree.model.text import MISSING_MARK, value_text
from glasstree.model.tree import Tree, estimates
from glasstree.model.wording import positive_text, predicate_text, safe_text

_MAX_CELLS = 3
_SIGNS = {">=": "≥", "!=": "≠"}


def edge_text(tree: Tree, node: int) -> str:
    split = tree.splits[(node - 1) // 2]
    column = tree.schema.columns[split.column]
    # A space that no line breaks at keeps the mark with its condition.
    mark = MISSING_MARK.replace(" ", "\N{NO-BREAK SPACE}")
    text = predicate_text(column, allowed_by(column, split, Branch((node - 1) % 2)), mark)
    return _SIGNS[text[:2]] + text[2:] if text[:2] in _SIGNS else text


def node_cells(tree: Tree, nodes: list[int]) -> list[list[tuple[str, int]]]:
    """For each node, the lines of its box, each with the output that colours it."""
    if not tree.alternating:
        return [[(_estimate_text(tree, values), 0)] for values in estimates(tree)[nodes]]
    if tree.values.shape[1] == 1:
        return [[(value_text(tree, node), 0)] for node in nodes]
    cells = []
    for values in tree.values[nodes]:
        shown = list(range(len(values)))
        if len(values) > _MAX_CELLS:
            shown = np.argsort(-values, kind="stable")[[0, 1, -1]].tolist()
        labels = [safe_text(tree.target.classes[k]) for k in shown]
        texts = [amount_text(tree, values[k]) for k in shown]
        cells.append([(f"{a}: {b}", k) for a, b, k in zip(labels, texts, shown, strict=True)])
    return cells


def outcome_text(tree: Tree, scores: Floats) -> str:
    """What the model makes of one row, given its scores (1 × outputs)."""
    if not tree.target.classes:
        number = amount_text(tree, tree.numbers_of(scores[:, 0])[0], signed=False)
        points = f", {scores[0, 0]:z.0f} points" * bool(tree.point_scale)
        return f"{'Relative hazard' if tree.target.event else 'Predicted'}: {number}{points}"
    predicted = int(tree.class_of(scores)[0])
    named = tree.target.positive if tree.target.is_binary else predicted
    parts = [f"Predicted: {safe_text(tree.target.classes[predicted])}"]
    if tree.alternating:
        score = scores[0, named if scores.size > 1 else 0]
        parts.append(
            f"{score:z.0f} points" if tree.point_scale else f"score {amount_text(tree, score)}"
        )
    share = share_text(tree.probabilities_of(scores)[0, named])
    return ", ".join([*parts, f"P({safe_text(tree.target.classes[named])}) {share}"])


def colour_note(tree: Tree) -> str:
    if tree.point_scale or tree.target.event:
        return "Orange raises the risk and blue lowers it."
    if tree.alternating:
        return f"Orange raises the {'product' if has_factors(tree) else 'sum'} and blue lowers it."
    if not tree.target.classes:
        return "Orange is above the overall mean and blue below."
    if tree.target.is_binary:
        return f"Orange predicts {positive_text(tree.target)}, and blue does not."
    return "A deeper colour is a surer prediction."


def curve_end(curves: Curves) -> float:
    """A round time no later than the last event, which is one person's own."""
    last = Decimal(max(curves.times, default=0))
    return float(Context(prec=2, rounding=ROUND_DOWN).plus(last)) or 1.0


def drawing_notes(tree: Tree, n_shown: int) -> list[str]:
    notes = [how_to_read(tree, "rounded box")]
    if tree.alternating and tree.n_splits:
        notes.append(
            "A row follows every dashed line, and each solid one whose condition it meets."
        )
    if tree.alternating and tree.values.shape[1] > _MAX_CELLS:
        notes.append("A box shows the two classes that it raises most and the one it lowers most.")
    if tree.curves and not tree.alternating:
        last = time_text(curve_end(tree.curves))
        notes.append(f"Each curve runs from 0 to {last} across and from 0 to 100% up.")
    marks = (note.replace("* also", "*\N{NO-BREAK SPACE}also") for note in footnotes(tree))
    notes += [colour_note(tree), *marks]
    if n_shown < tree.n_splits:
        notes.append(f"This view shows {n_shown:,} of {count_text(tree.n_splits, 'split')}.")
    return notes


def effects_notes(tree: Tree, card: Card, shown: list[CardTable], outputs: list[int]) -> list[str]:
    start, n_tables, n_classes = card.start, len(card.tables), len(tree.target.classes)
    add = f"{combine_text(tree)} a row's band in each chart that applies"
    if n_classes > 2:
        add += " and what all rows get"
    elif start.any():
        add += f" and {effect_text(tree, start[0], is_start=True)} for all rows"
    notes = [sum_text(tree, add), "A cut belongs to the band on its right."]
    if n_classes > 2:
        labels = tree.target.classes
        starts = (f"{effect_text(tree, start[k])} for {safe_text(labels[k])}" for k in outputs)
        notes.insert(1, f"All rows get {', '.join(starts)}.")
    if not all(own.lists_blanks for own in shown):
        notes.append(f"A missing value {neutral_text(tree)} unless it has a bar.")
    if any(own.counts for own in shown):
        notes.append(
            f"The grey figures are {safe_text(card.exposure) if card.exposure else 'rows'}."
        )
    if len(shown) < n_tables:
        notes.append(f"This view shows {len(shown)} of {n_tables:,} tables.")
    if len(outputs) < n_classes > 2:
        notes.append(f"It shows {len(outputs)} of {n_classes:,} classes.")
    return notes + code_notes(tree, special=False) + weight_notes(tree)


def _estimate_text(tree: Tree, values: Floats) -> str:
    if not tree.target.classes:
        return "hazard " * bool(tree.target.event) + amount_text(tree, values[0], signed=False)
    predicted = safe_text(tree.target.classes[tree.class_of(values[None])[0]])
    if tree.target.is_binary:
        return f"{predicted}: {rate_text(tree, values)}"
    return f"{predicted}: {share_text(values.max())}"


def rate_text(tree: Tree, values: Floats) -> str:
    """An ordinary tree's estimate at a node: with two classes always that of the positive one."""
    if not tree.target.is_binary:
        return _estimate_text(tree, values)
    label = safe_text(tree.target.positive_label)
    return f"P({label}) {share_text(values[tree.target.positive])}"
