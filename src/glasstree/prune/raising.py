"""C4.5's subtree raising: a splitter may give way to the subtree of its larger branch.

Judging that means sending the smaller branch's rows down the larger one. All splitters that have
nothing undecided below them are judged together, so the rows are asked once a round.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.subtrees import TIE, hand_down
from glasstree.model.edits import nodes_of, renumbered, surviving
from glasstree.model.tree import Tree, ordinary_tree
from glasstree.prune.job import Pruned
from glasstree.quality.tally import PlacedRows
from glasstree.shards.seam import Shard, Shards


class Raising:
    """A tree being pruned. Nodes keep their numbers, and only the splitter `below` each changes."""

    def __init__(
        self,
        tree: Tree,
        rows: Shards[Shard],
        removed: Bools,
        expected_errors: Callable[[Floats], Floats],
        margin: float,
    ) -> None:
        self.tree, self.expected_errors, self.margin = tree, expected_errors, margin
        self.counts = tree.stats.copy()
        kept = surviving(tree.splits, removed)
        self.below = np.full(tree.n_nodes, -1)
        self.below[tree.splits.parent[kept]] = kept
        self.undecided = self.below >= 0
        self.rows = rows.derive(PlacedRows, tree, self.below.copy())

    def run(self) -> Pruned:
        while self.undecided.any():
            nodes = np.flatnonzero(self.undecided)
            true = 2 * self.below[nodes] + 1
            self._judge(nodes[~self.undecided[true] & ~self.undecided[true + 1]])
        live, _ = self._under(np.array([0]))
        hosts = live[self.below[live] >= 0]
        tree, parent, kept = self.tree, self.tree.splits.parent.copy(), np.sort(self.below[hosts])
        parent[self.below[hosts]] = hosts
        splits = renumbered(replace(tree.splits, parent=parent), kept)
        stats = self.counts[nodes_of(kept)]
        details = {"n_conditions": tree.n_conditions}
        return Pruned(tree, kept, ordinary_tree(tree.schema, tree.target, splits, stats, **details))

    def _judge(self, nodes: Ints) -> None:
        """Make each node a leaf, raise its larger branch, or leave it as it is."""
        below, counts, true = self.below, self.counts, 2 * self.below[nodes] + 1
        counts[nodes] = counts[true] + counts[true + 1]
        false_larger = counts[true + 1].sum(axis=1) >= counts[true].sum(axis=1) * (1 - TIE)
        large, small = true + false_larger, true + ~false_larger
        under, branch = self._under(np.concatenate([large, small]))
        owner, on_large, is_leaf = branch % len(nodes), branch < len(nodes), below[under] < 0

        def total(among: Bools, held: Floats) -> Array:
            return np.bincount(owner[among], self.expected_errors(held), len(nodes))

        can_rise = below[large] >= 0
        leaving, staying = (is_leaf & can_rise[owner] & side for side in (~on_large, on_large))
        joined = counts[under[staying]]
        if can_rise.any():
            trial = below.copy()
            trial[nodes] = below[large]
            joined += self.rows.sum(PlacedRows.arrivals, under[leaving], trial, under[staying])
        as_leaf = self.expected_errors(counts[nodes])
        as_is = total(is_leaf, counts[under[is_leaf]])
        as_raised = np.where(can_rise, total(staying, joined), np.inf)

        pruned = as_leaf <= np.minimum(as_is, as_raised) + self.margin
        raised = ~pruned & (as_raised <= as_is + self.margin)
        below[nodes[pruned]], below[nodes[raised]] = -1, below[large[raised]]
        counts[under[staying & raised[owner]]] = joined[raised[owner[staying]]]
        # A raised subtree has more rows than before, so all of it is judged again.
        self.undecided[under[on_large & ~is_leaf & raised[owner]]] = True
        self.undecided[nodes], self.undecided[large] = raised, False
        gone = is_leaf & (pruned[owner] | (raised[owner] & ~on_large))
        if gone.any():
            self.rows.change(PlacedRows.move, under[gone], below.copy())

    def _under(self, tops: Ints) -> tuple[Ints, Ints]:
        """The nodes at and under `tops`, and the position of each one's top."""
        marks = np.full(len(self.below), -1)
        marks[tops] = np.arange(len(tops))
        hand_down(self.below, marks)
        nodes = np.flatnonzero(marks >= 0)
        return nodes, marks[nodes]
