"""From a grown tree to the final one: the blanks, and the exact values."""

from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.learn.default import tuning
from glasstree.learn.default.recut import jumps
from glasstree.learn.default.settings import Settings
from glasstree.model.splits import Branch, Test
from glasstree.model.tree import Tree
from glasstree.refit.tree import WorkingTree
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import untilted_weights


def settled(working: WorkingTree) -> Tree:
    """With exact values, and without any splitter that a monotone constraint has flattened."""
    working.drop(working.unsound())
    while True:
        tree = working.fit(start=0 * working.tree.values if working.tree.monotone else None)
        flat = jumps(working.point.values) < 1e-7
        flat &= tree.is_leaf[1::2] & tree.is_leaf[2::2]
        if not flat.any():
            return tree
        working.drop(flat)


def without_unlearnt_blanks(
    tree: Tree, shards: Shards[Shard], settings: Settings
) -> tuple[Tree, bool]:
    """Where too few rows were blank to learn a side from, a blank takes neither branch.

    A few follow the larger branch instead if they may be special codes, which always take one, or
    in regression, where the rows left out would show their amounts by subtraction. Also tells
    whether any of these rows had such a blank.
    """
    splits, limits, blanks = tree.splits, settings.limits, shards.sum(_blank_rows, tree)
    unlearnt = blanks < min(settings.min_samples_leaf, tuning.FEWEST_BLANKS) - 1e-3
    unlearnt &= splits.test != Test.IS_MISSING
    stays = np.isin(splits.column, limits.sources[limits.flags]) | (not tree.target.classes)
    sides = np.where(stays & (blanks > 0), tree.rows[2::2] >= tree.rows[1::2], Branch.NEITHER)
    splits = replace(splits, missing=np.where(unlearnt, sides, splits.missing))
    return replace(tree, splits=splits), bool(blanks[unlearnt].any())


def with_ridge_times(tree: Tree, factor: float) -> Tree:
    return replace(tree, ridge=tuple(ridge * factor for ridge in tree.ridge))


def _blank_rows(shard: Shard, tree: Tree) -> Floats:
    """How many of the rows that come to each splitter lack its column."""
    counts = np.zeros(tree.n_splits)
    for column in tree.router.columns.tolist():
        if len(rows := np.flatnonzero(np.isnan(shard.table.column(column)))):
            own, weights = tree.splits.column == column, untilted_weights(shard, tree.target)[rows]
            reached = tree.router.reached(shard.table.subset(rows))
            counts[own] = weights @ reached[:, tree.splits.parent[own]]
    return counts
