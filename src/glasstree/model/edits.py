"""The edits that add and remove splitters. A pruner only decides which."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glasstree.data.schema import Column, Kind
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.kernels.subtrees import add_up
from glasstree.model.allowed import Allowed
from glasstree.model.card import card_of, is_bedside
from glasstree.model.splits import Split, Splits
from glasstree.model.statistics import MEAN
from glasstree.model.tree import Tree, leaf_values

NOTHING = Allowed(present=False, missing=False)


def plain(column: Column, allowed: Allowed) -> Allowed:
    """A canonical form, so that conditions that allow the same values compare equal."""
    if column.kind.is_temporal:  # Its values are whole microseconds.
        low, high = (end and float(math.ceil(end)) for end in allowed[:2])
        allowed = allowed._replace(low=low, high=high)
    low, high = allowed.low, allowed.high
    if not allowed.takes_a_value or high == -math.inf:
        return Allowed(present=False, missing=allowed.missing, special=allowed.special)
    if not (column.kind.has_levels or column.kind is Kind.BOOLEAN):
        return allowed._replace(low=None if low == -math.inf else low)
    levels = frozenset(
        level
        for level in allowed.levels or range(len(column.levels) or 2)
        if (low is None or low <= level) and (high is None or level < high)
    )
    return Allowed(levels=levels or None, present=bool(levels), missing=allowed.missing)


def surviving(splits: Splits, removed: Bools) -> Ints:
    """The splitters that are neither `removed` nor under one that is."""
    gone = np.concatenate([[False], removed])
    above = np.concatenate([[0], (splits.parent + 1) // 2])
    while above.any():  # Each pass doubles the distance covered.
        gone, above = gone | gone[above], above[above]
    return np.flatnonzero(~gone[1:])


def nodes_of(splitters: Ints) -> Ints:
    """The root and these splitters' branches: the old number of each node of a smaller tree."""
    return np.concatenate([[0], (2 * splitters[:, None] + (1, 2)).ravel()])


def renumbered(splits: Splits, kept: Ints) -> Splits:
    """The splitters `kept`, in that order, which must put each after the one above it."""
    numbers = np.zeros(2 * len(splits) + 1, np.int64)
    numbers[nodes_of(kept)] = np.arange(2 * len(kept) + 1)
    return splits.take(kept, numbers[splits.parent[kept]])


def with_splits(tree: Tree, splits: Sequence[Split]) -> Tree:
    """The tree with more splitters after its own. Their nodes have no value and no rows yet."""
    values, stats = (
        np.concatenate([own, np.zeros((2 * len(splits), own.shape[1]))])
        for own in (tree.values, tree.stats)
    )
    return replace(tree, splits=tree.splits + Splits.of(splits), values=values, stats=stats)


def lifted(tree: Tree, removed: Bools) -> tuple[Tree, Ints]:
    """The tree less the flagged splitters, with what hung below them moved up, and the node that
    now stands for each old one. Splitters that come to repeat each other merge.

    Its values and stats are those of the old places, so it needs a refit.
    """
    hosts, kept = [0], dict[Split, int]()
    for s, split in enumerate(tree.splits):
        parent = hosts[split.parent]
        first = s if removed[s] else kept.setdefault(replace(split, parent=parent), s)
        true = 2 * len(kept) - 1 if first == s else hosts[2 * first + 1]
        hosts += [parent, parent] if removed[s] else [true, true + 1]
    nodes = nodes_of(np.array(list(kept.values()), np.int64))
    values, stats = tree.values[nodes], tree.stats[nodes]
    return replace(tree, splits=Splits.of(list(kept)), values=values, stats=stats), np.array(hosts)


def with_root(tree: Tree, root: float) -> Tree:
    """A model of points whose root is worth `root` of them, as nearly as can be.

    A bedside score goes on counting from 0, and its table of risks moves instead.
    """
    scale, values = tree.point_scale, tree.values.copy()
    assert scale is not None
    values[0] = values[0] - card_of(tree).start if is_bedside(tree) else round(root)
    if is_bedside(tree):
        scale = scale._replace(intercept=scale.intercept + scale.slope * (root - values.item(0)))
    return replace(tree, values=values, point_scale=scale)


def without(tree: Tree, removed: Bools) -> Tree:
    """The tree less the splitters flagged in `removed` and all below them.

    In an ordinary tree a new leaf predicts from its training rows. In an alternating tree the
    node above takes over the training rows' mean of what was removed, so scores stay centred.
    """
    kept = surviving(tree.splits, removed)
    nodes, splits = nodes_of(kept), renumbered(tree.splits, kept)
    if tree.alternating:
        values = tree.values.copy()
        for node in sorted(set(range(tree.n_nodes)).difference(nodes.tolist()), reverse=True):
            parent = tree.parents[node]
            if tree.rows[parent] > 0:
                values[parent] += values[node] * tree.rows[node] / tree.rows[parent]
        values = values[nodes]
        if tree.point_scale:
            whole = np.vstack([tree.values[:1], np.rint(values[1:]) + 0.0])
            card = replace(tree, splits=splits, values=whole, stats=tree.stats[nodes])
            return with_root(card, float(values[0, 0]))
    else:
        values = leaf_estimates(tree)[nodes]
        values[splits.parent] = tree.values[nodes[splits.parent]]
    curves = tree.curves.of_nodes(nodes) if tree.curves and not tree.alternating else tree.curves
    smaller = replace(tree, splits=splits, values=values, stats=tree.stats[nodes], curves=curves)
    return smaller if tree.history else balanced_leaves(smaller)


def leaf_estimates(tree: Tree) -> Floats:
    """What each node of an ordinary tree predicts, or would once all below it was pruned."""
    values = smoothed_estimates(tree)
    if tree.history:  # An edit may have moved the leaves away from their training rows.
        rows = tree.rows[:, None]
        values = np.divide(_leaf_sums(tree), rows, values.copy(), where=rows > 0)
    elif tree.target.prior_rate:  # The leaves have the factor of `balanced_leaves`.
        leaves = tree.rows * tree.is_leaf
        values = values * (leaves @ tree.values) / (leaves @ values)
    return np.where(tree.is_leaf[:, None], tree.values, values)


def balanced_leaves(tree: Tree) -> Tree:
    """An ordinary tree of rates, scaled so that its counts add up to those of its training rows,
    which shrinking upsets. Any other tree is returned as it is.
    """
    if tree.alternating or not tree.target.prior_rate:
        return tree
    observed, predicted = tree.rows[0] * tree.stats[0, MEAN], _leaf_sums(tree)[0, 0]
    if not (observed and predicted):
        return tree
    return replace(tree, values=tree.values * float(f"{observed / predicted:.12g}"))


def smoothed_estimates(tree: Tree, nodes: Ints | slice = slice(None)) -> Floats:
    """What nodes of an ordinary tree would predict as leaves. With classes, each counts as many
    more rows as the tree's `ridge` says, which are like the whole table.
    """
    stats = tree.stats[nodes]
    if tree.ridge and tree.target.classes:
        stats = stats + tree.ridge[0] * tree.stats[0] / tree.untilted_rows[0]
    return leaf_values(stats, tree.target)


def _leaf_sums(tree: Tree) -> Floats:
    """For each node of an ordinary tree, the sum of its training rows' predictions."""
    sums = tree.values * tree.rows[:, None]
    add_up(tree.splits.parent, sums)
    return sums
