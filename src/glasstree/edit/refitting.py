"""New counts and values for a tree whose conditions are settled."""

from dataclasses import replace

import numpy as np

from glasstree.edit.fixing import check_held
from glasstree.edit.monotone import check_leaves, check_rules
from glasstree.edit.privacy import fewest_rows
from glasstree.edit.rates import recorded
from glasstree.errors import GlasstreeError
from glasstree.losses import surrogate_for
from glasstree.model.amounts import count_text
from glasstree.model.card import is_bedside
from glasstree.model.edits import balanced_leaves, smoothed_estimates
from glasstree.model.history import Edit, set_base_rate
from glasstree.model.statistics import MEAN, SQUARED_ERROR
from glasstree.model.tree import Tree
from glasstree.points import PointScale
from glasstree.refit.calibration import at_set_base_rate
from glasstree.refit.counting import recounted
from glasstree.refit.model import best_fit, like, working_tree
from glasstree.refit.whole import in_log_odds, most_points
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.weights import mean_target


def refitted(tree: Tree, before: Tree, added: list[str], shard: Shard) -> Tree:
    """`tree` is an edit of `before`, to which the rules `added` are new."""
    _check_classes(tree, shard)
    if tree.alternating:
        tree = _with_best_values(tree, before, added, shard)
    else:
        check_leaves(tree := _with_leaf_values(tree, before, shard))
    kept = ", keeping the base rate that was set" * bool(set_base_rate(tree.history))
    change = Edit(f"Refitted on {count_text(len(shard.y), 'row')}{kept}.")
    return recorded(at_set_base_rate(tree, InMemory(shard)), change)


def _check_classes(tree: Tree, shard: Shard) -> None:
    if len(tree.target.classes) < 2:
        return
    weights = np.bincount(shard.y, shard.weights)
    if np.count_nonzero(weights) == 1:
        raise GlasstreeError(
            f"Every row is {tree.target.classes[weights.argmax()]!r}, so a refit would predict "
            "nothing else. Pass rows of the other classes too."
        )


def _with_best_values(tree: Tree, before: Tree, added: list[str], shard: Shard) -> Tree:
    start, shards = in_log_odds(tree), InMemory(shard)
    if tree.monotone and tree.splits != before.splits:  # Old values in new places could break it.
        start = replace(start, values=start.values * (np.arange(tree.n_nodes) == 0)[:, None])
    working = working_tree(start, shards)
    check_held(best := best_fit(working, tree, shards))
    check_rules(best, before, added)
    if is_bedside(before):
        return PointScale(max_points=most_points(before)).applied(best, shards)
    return like(before, best, working)


def _with_leaf_values(tree: Tree, before: Tree, shard: Shard) -> Tree:
    """A node with a handful of rows predicts as the one above, and keeps no mean of its own,
    unless the tree was grown with nodes that small.
    """
    target, cox = tree.target, surrogate_for(tree.target, InMemory(shard))
    if target.prior_rate:
        target = replace(target, prior_rate=mean_target(InMemory(shard))[1] or target.prior_rate)
    tree = cox.finished(tree) if cox else recounted(replace(tree, target=target), shard)
    rows, known = tree.untilted_rows, before.untilted_rows
    least = known[known > 0].min(initial=fewest_rows(len(shard.y)))
    sources, stats = np.arange(tree.n_nodes), tree.stats.copy()
    for node in (1 + np.flatnonzero(rows[1:] < least * (1 - 1e-6))).tolist():
        sources[node] = sources[tree.parents[node]]
        if not target.classes:
            stats[node, [MEAN, SQUARED_ERROR]] = stats[sources[node], MEAN], 0
    values = smoothed_estimates(tree, sources) * tree.is_leaf[:, None]
    curves = tree.curves and tree.curves.of_nodes(sources)
    return replace(balanced_leaves(replace(tree, values=values)), stats=stats, curves=curves)
