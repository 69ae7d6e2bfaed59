"""Keeps an edit from fitting a value to the amounts of a few rows."""

from dataclasses import replace

import numpy as np

from glasstree.errors import warn
from glasstree.kernels.arrays import Bools, Ints
from glasstree.model.amounts import count_text
from glasstree.model.banding import locate_rows
from glasstree.model.disclosure import alike_bands
from glasstree.model.tree import Tree
from glasstree.shards.privacy import FEWEST_CASES, SMALL_TABLE
from glasstree.shards.seam import Shard


def fewest_rows(n_rows: float) -> int:
    return FEWEST_CASES if n_rows >= SMALL_TABLE else 1


def without_small_bands(shard: Shard, tree: Tree, before: Tree) -> Shard:
    """The rows, with no weight for those in a band or leaf of under five. Its value and its
    node's mean would give their amounts away. A tree grown with nodes that small keeps them.
    """
    if tree.target.classes or tree.target.event or len(shard.y) < SMALL_TABLE:
        return shard
    lightest = before.rows[before.rows > 0].min(initial=np.inf) * (1 - 1e-6)
    weights, groupings = shard.weights, _groupings(shard, tree)

    def in_small(groups: Ints) -> Bools:
        counts, totals = (np.bincount(groups, own) for own in (weights > 0, weights))
        small = (counts > 0) & (counts < FEWEST_CASES) & (totals < lightest)
        small[:1] = False
        return small.take(groups) if small.any() else np.zeros(1, bool)

    # Leaving some rows out can make another band small.
    while found := [rows for rows in map(in_small, groupings) if rows.any()]:
        weights = weights * ~np.any(found, axis=0)
    if not (n_left_out := int(np.sum(weights != shard.weights))):
        return shard
    warn(
        f"The edit leaves out {count_text(n_left_out, 'row')} in bands of under {FEWEST_CASES}, "
        "whose means would give away their amounts. Widen such a band to use them."
    )
    return replace(shard, weights=weights)


def _groupings(shard: Shard, tree: Tree) -> list[Ints]:
    """Each row's leaf, or its band in each table. 0 stands for none."""
    if not tree.alternating:
        return [tree.router.leaves(shard.table, shard.threads)]
    bandings = [table.banding for table in tree.band_tables]
    return [
        np.append(alike_bands(tree, banding) + 1, 0).astype(bands.dtype).take(bands)
        for banding, bands in zip(
            bandings, locate_rows(bandings, shard.table, shard.threads), strict=True
        )
    ]
