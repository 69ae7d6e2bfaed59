"""What an edit changed: the bands, the figures and the rows that change class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.convert import as_tree
from glasstree.data.labels import encode_weights
from glasstree.edit.columns import names_in
from glasstree.edit.tables import changed_lines
from glasstree.errors import GlasstreeError
from glasstree.explain.routes import actual_values, check_rows_given
from glasstree.kernels.arrays import Floats
from glasstree.model.amounts import share_text, weight_text
from glasstree.model.history import Edit
from glasstree.model.layout import aligned
from glasstree.model.tree import Tree
from glasstree.model.wording import safe_text
from glasstree.quality import Figure, measure_together, predictions_of
from glasstree.quality.survival import horizon_for


@dataclass(frozen=True, repr=False)
class Changes:
    """`print` it to read it."""

    before: Tree
    after: Tree
    figures: tuple[tuple[Figure, Figure], ...] = ()
    """Each figure before and after. Empty without labelled rows."""
    moves: Floats | None = None
    """Classes × classes: the rows that were predicted the one, and are now the other."""

    @property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(self.after.history[len(self.before.history) :])

    @property
    def changed_class(self) -> float | None:
        """How many rows are now predicted another class. None without rows or classes."""
        return None if self.moves is None else float(self.moves.sum() - self.moves.trace())

    def __repr__(self) -> str:
        figures = [
            ("", "before", "after"),
            ("splits", f"{self.before.n_splits:,}", f"{self.after.n_splits:,}"),
            *((new.name, new.text(old.value), new.text(new.value)) for old, new in self.figures),
        ]
        parts = (
            [edit.change for edit in self.edits],
            changed_lines(self.before, self.after),
            list(aligned(list(zip(*figures, strict=True)))),
            list(self._move_lines()),
        )
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _move_lines(self) -> Iterator[str]:
        if self.moves is None or (changed := self.changed_class) is None:
            return
        total, labels = self.moves.sum(), list(map(safe_text, self.after.target.classes))
        counts = f"{weight_text(changed)} of {weight_text(total)}"
        yield f"Rows that change class: {counts} ({share_text(changed / total)})"
        for old, new in zip(*np.nonzero(self.moves), strict=True):
            if old != new:
                yield f"    {labels[old]} to {labels[new]}: {weight_text(self.moves[old, new])}"


def changes(
    before: Any,
    after: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    exposure: Any = None,
) -> Changes:
    """How a model differs from the one that it was edited from.

    With `X` it counts the rows that change class, and with `y` too it gives the figures of both.
    If `X` lacks a column that was dropped, it can only give those after.
    """
    old, new = as_tree(before), as_tree(after)
    if old.target.classes != new.target.classes:
        raise GlasstreeError("These models predict different classes, so neither is an edit.")
    if X is None:
        check_rows_given(X, y, sample_weight, exposure)
        return Changes(old, new)
    needed = {old.schema.names[place] for place in old.router.columns.tolist()}
    trees = [old, new] if needed <= set(names_in(old, X)) else [new]
    tables = [tree.encode(X) for tree in trees]
    scores = list(map(Tree.scores, trees, tables))
    weights, moves = encode_weights(sample_weight, len(scores[0])), None
    if (count := len(new.target.classes)) and len(trees) == 2 and len(scores[0]):
        pairs = old.class_of(scores[0]).astype(np.intp) * count + new.class_of(scores[1])
        moves = np.bincount(pairs, weights, count * count).reshape(count, count).astype(float)
    if y is None:
        return Changes(old, new, moves=moves)
    truth, weights = actual_values(new, tables[-1], y, sample_weight, exposure)
    horizon, figures = horizon_for(new), []
    for tree, table in zip(trees, tables, strict=True):
        predictions = predictions_of(tree, table, horizon=horizon)[:, None]
        quality = measure_together(tree.target, truth, predictions, weights, None, horizon)
        figures.append(quality.figures())
    earlier = {figure.name: figure for figure in figures[0]} if len(trees) == 2 else {}
    paired = ((earlier.get(f.name, Figure(f.name, math.nan)), f) for f in figures[-1])
    return Changes(old, new, tuple(paired), moves)
