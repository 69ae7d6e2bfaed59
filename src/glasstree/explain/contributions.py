"""Each row's score, taken apart."""

from typing import Any, Literal

import numpy as np

from glasstree.convert import as_tree, threads_of
from glasstree.errors import check_choice
from glasstree.explain.routes import (
    Visits,
    class_position,
    column_places,
    default_classes,
    steps,
    tested_names,
)
from glasstree.explain.tables import Repeated, frame_like
from glasstree.kernels.arrays import Ints
from glasstree.kernels.threads import Threads
from glasstree.model.text import ROOT
from glasstree.model.tree import Tree


def explain(
    model: Any, X: Any, *, by: Literal["rule", "column"] = "rule", classes: Any = None
) -> Any:
    """A table of the nodes that each row of `X` reaches, whose contributions add up to its score.

    The score of an ordinary tree is its prediction (a number or a probability), and a node
    contributes the change from the node above.

    Parameters
    ----------
    model
        A fitted glasstree estimator, a `Tree` or a scikit-learn decision tree.
    X
        The rows to explain. The result's `row` is a position in it, from 0.
    by
        "column" totals the contributions by the column of each node's last condition.
    classes
        A class, or a list of them, whose score to explain. By default the positive class of two,
        and each row's predicted class of more.

    Returns
    -------
    A table with `row`, `node` and `rule` (or `column`), `contribution` and, for a classifier,
    `class`, in the frame library of `X`, else polars.
    """
    check_choice("`by`", by, ("rule", "column"))
    tree = as_tree(model)
    with threads_of(model) as threads:
        table = tree.encode(X, threads)
        rows = np.arange(table.n_rows)
        if classes is None:
            outputs = default_classes(tree, table, threads)
        else:
            asked = [class_position(tree, c) for c in (classes if np.ndim(classes) else [classes])]
            outputs = np.tile(np.array(asked, np.intp), len(rows))
            if len(asked) != 1:
                rows = rows.repeat(len(asked))
                table = table.subset(rows)
        visits = Visits.of(tree, table, threads)
        if by == "rule":
            counts, parts = np.diff(visits.starts), _by_rule(tree, visits, outputs)
        else:
            counts, parts = _by_column(tree, visits, outputs, threads)
        columns = {"row": lambda: rows.repeat(counts), **parts}
        if not tree.target.is_regression:
            columns["class"] = lambda: Repeated(tree.target.classes, outputs, counts)
        return frame_like(X, columns, threads, len(visits.nodes))


def _by_rule(tree: Tree, visits: Visits, outputs: Ints) -> dict[str, Any]:
    added, nodes = steps(tree), visits.nodes

    def contributions() -> Any:
        if len(outputs) and outputs.min() == outputs.max():
            return added[:, outputs[0]].take(nodes)
        cells = visits.spread(np.multiply(outputs, len(added), dtype=np.intp))
        return added.T.take(np.add(cells, nodes, out=cells))

    return {
        "node": nodes,
        "rule": lambda: Repeated.worded(nodes, tree.rule_texts.of_node),
        "contribution": contributions,
    }


def _by_column(
    tree: Tree, visits: Visits, outputs: Ints, threads: Threads
) -> tuple[Any, dict[str, Any]]:
    """The lines for each row, and the columns."""
    names = [f"({ROOT})", *tested_names(tree)]
    texts = Repeated.worded(np.arange(len(names)), names.__getitem__)
    return len(names), {
        "column": lambda: Repeated(texts.values, np.tile(texts.positions, len(outputs))),
        "contribution": visits.totals(steps(tree), outputs, column_places(tree), threads).ravel(),
    }
