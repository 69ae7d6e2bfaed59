"""Sums over the rows that reach each node of a tree of either form."""

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.kernels.subtrees import add_up
from glasstree.model.router import alike
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard


def node_sums(shard: Shard, tree: Tree, amounts: Floats) -> Floats:
    """Nodes × columns, from rows × columns."""
    if not tree.alternating:
        leaves = tree.router.leaves(shard.table, shard.threads)
        by_leaf = [np.bincount(leaves, own, tree.n_nodes) for own in amounts.T]
        sums = np.column_stack(by_leaf).astype(np.float64)
        add_up(tree.splits.parent, sums)
        return sums
    marks = tree.router.marks(shard.table, shard.threads)
    cells, firsts = alike(marks)
    reached = np.unpackbits(
        marks[firsts].view(np.uint8), axis=1, count=tree.n_nodes, bitorder="little"
    )
    by_cell = np.column_stack([np.bincount(cells, own, len(firsts)) for own in amounts.T])
    return np.asarray(np.einsum("cn,ck->nk", reached, by_cell), np.float64)
