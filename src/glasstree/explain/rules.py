"""A model as a table of rules."""

from typing import Any

import numpy as np

from glasstree.convert import as_tree
from glasstree.data.outcomes import observed
from glasstree.explain.routes import (
    actual_values,
    check_rows_given,
    node_totals,
    row_weights,
    steps,
)
from glasstree.explain.scorecard import Scorecard, scale_of
from glasstree.explain.tables import frame_like
from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.amounts import has_factors, training_outcomes
from glasstree.model.paths import RuleTexts
from glasstree.model.text import reading_order
from glasstree.model.tree import Tree
from glasstree.model.wording import OR_MISSING
from glasstree.quality.figure import shares


def rules(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    exposure: Any = None,
    points: bool | Scorecard = False,
) -> Any:
    """A table of rules: each node of an alternating tree, or each leaf of an ordinary one.

    A row's score is the sum of `value` over the rules that it meets.

    Parameters
    ----------
    model
        A fitted glasstree estimator, a `Tree` or a scikit-learn decision tree.
    X, y, sample_weight, exposure
        Rows on which to count support and class shares, in place of the training rows.
    points
        Add the values as whole points: True for the default `Scorecard`, or a scale of your own.

    Returns
    -------
    A table with `node`, `split`, `rule`, `value`, `rows`, `support`, and `class` and `share` or in
    regression `mean`. An alternating tree adds `path_value`, an ordinary classifier `prediction`,
    and more than two classes `value_CLASS` for each.
    """
    tree, scorecard = as_tree(model), scale_of(points, model)
    return frame_like(X, rule_columns(tree, X, y, sample_weight, scorecard, exposure=exposure))


def rule_columns(
    tree: Tree,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    scorecard: Scorecard | None = None,
    most: int | None = None,
    missing: str = OR_MISSING,
    exposure: Any = None,
) -> dict[str, Any]:
    """The columns of `rules`, for at most the `most` rules that cover the most rows."""
    target = tree.target
    rows, outcomes = tally(tree, X, y, sample_weight, exposure)
    nodes = np.fromiter(reading_order(tree), np.int64)
    nodes = nodes if tree.alternating else nodes[tree.is_leaf[nodes]]
    nodes = nodes[np.sort(np.argsort(-rows[nodes], kind="stable")[:most])]
    values = steps(tree) if tree.alternating else tree.values
    named: Ints = values[nodes].argmax(axis=1)
    if target.is_binary:
        named = np.full(len(nodes), target.positive)

    texts = RuleTexts(tree, missing)
    columns: dict[str, Any] = {
        "node": nodes,
        "split": (nodes + 1) // 2,
        "rule": [texts.of_node(node) for node in nodes.tolist()],
    }
    if target.classes and not tree.alternating:
        columns["prediction"] = tree.classes[tree.class_of(values[nodes])].tolist()
    if target.classes:
        columns["class"] = tree.classes[named].tolist()
    columns["value"] = values[nodes, named]
    if tree.alternating:
        columns["path_value"] = _along_paths(tree, values)[nodes, named]
    if has_factors(tree):
        columns["factor"] = np.exp(columns["value"])
    if scorecard:
        columns["points"] = scorecard.points(tree)[nodes]
    elif tree.point_scale:
        columns["points"] = tree.values[nodes, 0].astype(np.int64)
    columns["rows"] = rows[nodes] if rows[0] or X is not None else np.full(len(nodes), np.nan)
    columns["support"] = shares(rows[nodes], rows[0])
    columns["share" if target.classes else "mean"] = outcomes[nodes, named]
    if len(target.classes) > 2:
        columns |= {f"value_{label}": values[nodes, k] for k, label in enumerate(target.classes)}
    return columns


def _along_paths(tree: Tree, values: Floats) -> Floats:
    """The joint effect of each path: the sum of its nodes' values, the root's left out."""
    sums = values.copy()
    sums[0] = 0
    for node, parent in enumerate(tree.parents[1:].tolist(), 1):
        sums[node] += sums[parent]
    return sums


def tally(
    tree: Tree, X: Any, y: Any, sample_weight: Any, exposure: Any = None
) -> tuple[Floats, Floats]:
    """The rows at each node, and their share in each class or their mean (NaN if unknown)."""
    width = len(tree.target.classes) or 1
    check_rows_given(X, y, sample_weight, exposure)
    if X is None:
        return tree.untilted_rows, training_outcomes(tree)
    table = tree.encode(X)
    with Threads(None) as threads:
        if y is None:
            rows = node_totals(tree, table, threads, [row_weights(table, sample_weight)])
            return rows[:, 0], np.full((tree.n_nodes, width), np.nan)
        actual, weights = actual_values(tree, table, y, sample_weight, exposure)
        if not tree.target.classes:
            amounts = [weights, weights * observed(actual, tree.target)]
            rows, sums = np.hsplit(node_totals(tree, table, threads, amounts), 2)
        else:  # The last column counts labels that the model does not know.
            sums = node_totals(tree, table, threads, [weights], actual, width + 1)
            rows = sums.sum(axis=1, keepdims=True)
    return rows[:, 0], shares(sums[:, :width], rows)
