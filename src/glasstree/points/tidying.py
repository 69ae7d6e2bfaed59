"""Changes to a tree's splitters that change no row's score."""

from dataclasses import replace

import numpy as np

from glasstree.model.edits import nodes_of, renumbered
from glasstree.model.splits import Branch, Test
from glasstree.model.tree import Tree


def blanks_apart(tree: Tree) -> Tree:
    """Blanks that follow a branch to a leaf take neither, so that they can get their own points."""
    splits, values, missing = tree.splits, tree.values.copy(), tree.splits.missing.copy()
    for s in np.flatnonzero((missing != Branch.NEITHER) & (splits.test != Test.IS_MISSING))[::-1]:
        if tree.is_leaf[taken := 2 * s + 1 + missing[s]]:
            value, missing[s] = values[taken, 0], Branch.NEITHER
            values[2 * s + 1 : 2 * s + 3] -= value
            values[splits.parent[s]] += value
    return replace(tree, splits=replace(splits, missing=missing), values=values)


def without_idle(tree: Tree) -> Tree:
    """The tree less the splitters whose branches have the same value and nothing below."""
    splits, values, kept = tree.splits, tree.values[:, 0].copy(), np.ones(tree.n_splits, bool)
    skips_blanks = splits.missing == Branch.NEITHER
    for table in tree.band_tables:
        skips_blanks[table.splitters] &= table.meets_blanks
    for s in range(tree.n_splits - 1, -1, -1):
        value, parent = values[2 * s + 1], splits.parent[s]
        below = tree.splitters_under[2 * s + 1] + tree.splitters_under[2 * s + 2]
        if value != values[2 * s + 2] or kept[below].any():
            continue
        kept[s] = False
        alike = (
            kept & skips_blanks & (splits.column == splits.column[s]) & (splits.parent == parent)
        )
        if not skips_blanks[s]:
            values[parent] += value
        elif alike.any():  # What it adds to all but blanks, another can add.
            values[nodes_of(np.flatnonzero(alike)[:1])[1:]] += value
        else:
            kept[s] = value != 0
    nodes = nodes_of(np.flatnonzero(kept))
    smaller = renumbered(splits, np.flatnonzero(kept))
    return replace(tree, splits=smaller, values=values[nodes, None], stats=tree.stats[nodes])
