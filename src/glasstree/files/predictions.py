"""The columns that `glasstree predict` writes."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from glasstree.data.table import Table
from glasstree.model.tree import Tree
from glasstree.model.wording import number_text


def predictions(
    tree: Tree, table: Table, reasons: int = 0, at: Sequence[float] = (), **wording: Any
) -> pl.DataFrame:
    """`prediction`, `probability_CLASS` for each class, `risk_at_TIME` for each time of a
    survival model, and any points and reasons.
    """
    results = _scored(tree, table)
    if at:
        risks = zip(at, 1 - tree.predict_survival(table, at).T, strict=True)
        results = results.with_columns(
            **{f"risk_at_{number_text(t)}": pl.Series(r) for t, r in risks}
        )
    if not (tree.point_scale or reasons):
        return results
    from glasstree.explain.reasons import points_and_reasons

    return results.hstack(points_and_reasons(tree, table, reasons, **wording))


def _scored(tree: Tree, table: Table) -> pl.DataFrame:
    if not (classes := tree.target.classes):
        return pl.DataFrame({"prediction": tree.predict(table)})
    scores = tree.scores(table)
    shares = zip(classes, tree.probabilities_of(scores).T, strict=True)
    return pl.DataFrame(
        {"prediction": pl.Series(classes).gather(tree.class_of(scores))}
        | {f"probability_{label}": share for label, share in shares}
    )
