"""Each row's score, taken apart."""

from functools import partial
from typing import Any, Literal

import numpy as np

from glasstree.convert import as_tree, threads_of
from glasstree.data.table import Table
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
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.banding import locate_rows
from glasstree.model.card import Card, card_of, is_bedside
from glasstree.model.text import ROOT
from glasstree.model.tree import Tree

#: How many lines each row has, and the columns of all those lines.
Parts = tuple[Any, dict[str, Any]]


def explain(
    model: Any, X: Any, *, by: Literal["rule", "column", "band"] = "rule", classes: Any = None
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
        "band" gives the row's line in each table of the model printed by column, and "column"
        the total for each column.
    classes
        A class, or a list of them, whose score to explain. By default the positive class of two,
        and each row's predicted class of more.

    Returns
    -------
    A table with `row`, `node` and `rule` (or `column`, with `within` and `band`),
    `contribution` and, for a classifier, `class`, in the frame library of `X`, else polars.
    """
    check_choice("`by`", by, ("rule", "column", "band"))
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
        counts, parts = _PARTS[by](tree, table, outputs, threads)
        columns = {"row": lambda: rows.repeat(counts), **parts}
        if tree.target.classes:
            columns["class"] = lambda: Repeated(tree.target.classes, outputs, counts)
        return frame_like(X, columns, threads, int(np.broadcast_to(counts, len(rows)).sum()))


def _by_rule(tree: Tree, table: Table, outputs: Ints, threads: Threads) -> Parts:
    visits = Visits.of(tree, table, threads)
    nodes, counts = visits.nodes, np.diff(visits.starts)
    return counts, {
        "node": nodes,
        "rule": lambda: Repeated.worded(nodes, rule=tree.rule_texts.of_node)["rule"],
        "contribution": partial(_added, steps(tree), nodes, outputs, counts),
    }


def _by_band(tree: Tree, table: Table, outputs: Ints, threads: Threads) -> Parts:
    card = card_of(tree)
    names, within, bands = [f"({ROOT})"], [""], [""]
    for own, *_ in card.tables:  # With a line for the rows that it does not apply to.
        names += [own.banding.column.name] * (len(own.bands) + 1)
        within += [own.within_text] * (len(own.bands) + 1)
        bands += [*(band.text for band in own.bands), ""]
    lines, added = _card_lines(tree, card, table, threads)
    counts: Any = lines.shape[1]
    if any(own.table.banding.within for own in card.tables):
        outside = np.cumsum([len(own.values) + 1 for own in card.tables], dtype=lines.dtype)
        met = lines != np.append(outside[-1:], outside)
        lines, counts = lines[met], np.einsum("ij->i", met, dtype=np.int64)
    lines = lines.ravel().astype(np.intp)
    words = {"column": names, "within": within, "band": bands}
    texts = Repeated.worded(lines, **{name: own.__getitem__ for name, own in words.items()})
    return counts, {**texts, "contribution": partial(_added, added, lines, outputs, counts)}


def _card_lines(tree: Tree, card: Card, table: Table, threads: Threads) -> tuple[Array, Floats]:
    """Rows × (the start and each table): the row's line, counted through all tables. And lines ×
    outputs: what each adds. A table's last line is for the rows that it does not apply to.
    """
    padded = (np.vstack([own.values, 0 * card.start]) for own in card.tables)
    added = np.vstack([card.start, *padded])
    if tree.target.is_binary:
        other = -added if tree.alternating else (np.arange(len(added)) == 0)[:, None] - added
        added = np.hstack([other, added] if tree.target.positive else [added, other])
    lines, first = np.zeros((len(card.tables) + 1, table.n_rows), np.min_scalar_type(len(added))), 1
    bandings = [own.table.banding for own in card.tables]
    for at, bands in enumerate(locate_rows(bandings, table, threads)):
        np.add(bands, first, out=lines[at + 1], dtype=lines.dtype, casting="unsafe")
        first += len(bandings[at]) + 1
    return lines.T.copy(), added


def _added(added: Floats, lines: Ints, outputs: Ints, counts: Any) -> Floats:
    """What each line adds to its row's output. `counts` says how many lines each row has."""
    if len(outputs) and outputs.min() == outputs.max():
        return added[:, outputs[0]].take(lines)
    cells = np.multiply(outputs, len(added), dtype=np.intp).repeat(counts)
    return added.T.take(np.add(cells, lines, out=cells))


def _by_column(tree: Tree, table: Table, outputs: Ints, threads: Threads) -> Parts:
    totals: Floats
    if is_bedside(tree):  # Its printed tables count from 0, which its nodes do not.
        card = card_of(tree)
        lines, added = _card_lines(tree, card, table, threads)
        places = tree.router.columns.searchsorted([t.table.banding.place for t in card.tables]) + 1
        totals = added[lines, outputs[:, None]] @ np.eye(len(tree.router.columns) + 1)[[0, *places]]
    else:
        visits = Visits.of(tree, table, threads)
        totals = visits.totals(steps(tree), outputs, column_places(tree), threads)
    names = [f"({ROOT})", *tested_names(tree)]
    texts = Repeated.worded(np.arange(len(names)), column=names.__getitem__)["column"]
    return len(names), {
        "column": lambda: Repeated(texts.values, np.tile(texts.positions, len(outputs))),
        "contribution": totals.ravel(),
    }


_PARTS = {"rule": _by_rule, "band": _by_band, "column": _by_column}
