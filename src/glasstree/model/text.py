"""The tree printed by splits, and the words for a node that drawings and reports share with it."""

from collections.abc import Iterator

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.model.amounts import (
    added_columns,
    amount_text,
    count_text,
    effect_text,
    outcome_columns,
    round_times,
    rows_column,
    share_text,
    time_text,
    training_outcomes,
)
from glasstree.model.layout import by_classes, paragraph
from glasstree.model.notes import footnotes, how_to_read
from glasstree.model.splits import Branch
from glasstree.model.tree import Tree, estimates
from glasstree.model.wording import OR_MISSING, branch_text, safe_text

ROOT = "all rows"
MISSING_MARK = " *"
# Deeper lines show their depth as a number, so the text grows no faster than the tree.
_MAX_INDENT = 24


def reading_order(tree: Tree, shown: Bools | None = None) -> Iterator[int]:
    """The nodes depth first: splitters as added, the true branch before the false."""
    waiting = [0]
    while waiting:
        node = waiting.pop()
        yield node
        for splitter in reversed(tree.splitters_under[node]):
            if shown is None or shown[splitter]:
                waiting += [2 * splitter + 2, 2 * splitter + 1]


def splitters_within(tree: Tree, max_depth: int | None) -> Bools:
    """Flags the splitters of the top `max_depth` levels."""
    if max_depth is not None and max_depth < 0:
        raise GlasstreeError(f"max_depth must be 0 or more, not {max_depth}.")
    return np.asarray(tree.depths[1::2] <= (tree.n_splits if max_depth is None else max_depth))


def hidden_below(tree: Tree, shown: Bools) -> Ints:
    """For each node in view, how many splitters out of view lead up to it."""
    hidden, parents = [0] * tree.n_nodes, tree.splits.parent.tolist()
    for s in np.flatnonzero(~shown)[::-1].tolist():
        hidden[parents[s]] += 1 + hidden[2 * s + 1] + hidden[2 * s + 2]
    return np.array(hidden)


def condition_text(tree: Tree, node: int, missing: str = OR_MISSING) -> str:
    """The last condition on the way to `node`, which is not the root."""
    split = tree.splits[(node - 1) // 2]
    return branch_text(tree.schema.columns[split.column], split, Branch((node - 1) % 2), missing)


def numbered_text(tree: Tree, node: int, missing: str = OR_MISSING) -> str:
    return f"({(node + 1) // 2}) {condition_text(tree, node, missing)}"


def indent_text(depth: int) -> str:
    return "|   " * min(depth - 1, _MAX_INDENT) + f"[{depth}] " * (depth > _MAX_INDENT + 1)


def value_text(tree: Tree, node: int) -> str:
    """What a node adds or predicts; nothing for the inner nodes of an ordinary tree."""
    values: Floats = tree.values[node]
    if tree.alternating and len(values) == 1:
        return effect_text(tree, values[0], is_start=not node)
    if tree.alternating:
        pairs = zip(tree.target.classes, values.tolist(), strict=True)
        return ", ".join(f"{safe_text(label)} {value:+z.2f}" for label, value in pairs)
    if not tree.is_leaf[node]:
        return ""
    if not tree.target.classes:
        return amount_text(tree, values[0], signed=False)
    predicted = tree.class_of(values[None])[0]
    return f"{safe_text(tree.target.classes[predicted])} ({share_text(values[predicted])})"


def kind_text(tree: Tree, sized: bool = True) -> str:
    """Such as `Alternating tree for risk, 12 splits`."""
    kind = "Alternating tree" if tree.alternating else "Decision tree"
    text = f"{'Points' if tree.point_scale else kind} for {safe_text(tree.target.name)}"
    return f"{text}, {count_text(tree.n_splits, 'split')}" if sized else text


def figure_columns(tree: Tree, nodes: list[int]) -> list[list[str]]:
    """The columns beside the conditions: each is a heading, then a text for each of `nodes`."""
    if tree.alternating:
        columns = added_columns(tree, tree.values[nodes])
    else:
        columns = _predicted(tree, nodes)
    if not tree.rows[0]:
        return columns
    rows = tree.untilted_rows[nodes]
    columns.append(rows_column(rows, tree.target.exposure))
    if tree.target.event or (tree.alternating and tree.target.is_binary):
        columns += outcome_columns(tree, rows, training_outcomes(tree)[nodes])
    if tree.curves and not tree.alternating:
        times = round_times(tree.curves)
        chances = tree.curves.at(np.array(times))[nodes].T.tolist()
        headings = [f"{'no event ' * (at == 0)}by {time_text(t)}" for at, t in enumerate(times)]
        columns += [
            [name, *map(share_text, own)] for name, own in zip(headings, chances, strict=True)
        ]
    return columns


def tree_text(tree: Tree, max_depth: int | None = None) -> str:
    """A line per node: its splitter's number, its condition, its value and its training rows."""
    return view_text(tree, splitters_within(tree, max_depth))


def view_text(tree: Tree, shown: Bools) -> str:
    nodes, hidden = list(reading_order(tree, shown)), hidden_below(tree, shown).tolist()
    labels = ["", ROOT]
    for node, depth in zip(nodes[1:], tree.depths[nodes[1:]].tolist(), strict=True):
        labels.append(indent_text(depth) + numbered_text(tree, node, MISSING_MARK))
    columns = [labels, *figure_columns(tree, nodes)]
    if not shown.all():
        columns.append(["splits below", *(f"{hidden[n]:,}" if hidden[n] else "" for n in nodes)])
    notes = map(paragraph, (how_to_read(tree), *footnotes(tree)))
    width = 1 + tree.values.shape[1] * tree.alternating
    lines = by_classes(columns[:1], columns[1:width], columns[width:])
    return "\n".join([kind_text(tree), "", *lines, "", *notes])


def _predicted(tree: Tree, nodes: list[int]) -> list[list[str]]:
    values, target = estimates(tree)[nodes], tree.target
    # A node ends a route if no deeper one follows it, be it a leaf or only the last one in view.
    ends = (np.diff(tree.depths[nodes], append=0) <= 0).tolist()
    if not target.classes:
        texts = (amount_text(tree, value, signed=False) for value in values[:, 0].tolist())
        columns = [["hazard" if target.event else "predicts", *texts]]
    else:
        predicted, labels = tree.class_of(values), [safe_text(label) for label in target.classes]
        named = target.positive if target.is_binary else predicted
        heading = f"P({labels[target.positive]})" if target.is_binary else "probability"
        columns = [
            ["predicts", *(labels[k] for k in predicted.tolist())],
            [heading, *map(share_text, values[np.arange(len(nodes)), named].tolist())],
        ]
    for column in columns[: 1 if target.is_binary else None]:  # One class's rate compares well.
        column[1:] = [text * end for text, end in zip(column[1:], ends, strict=True)]
    return columns
