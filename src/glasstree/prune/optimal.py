"""Optimal pruning (Bohanec and Bratko): the least cost for each size, by dynamic programming."""

from functools import partial

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.kernels.subtrees import TIE, add_by_size, least_by_size
from glasstree.prune.choice import OrdinarySeries, measure_for, select
from glasstree.prune.costs import over_leaves, risks
from glasstree.prune.job import Job, Pruned


def optimal(
    job: Job, *, max_splits: int | None = None, cost: str = "errors", rule: str = "least"
) -> Pruned:
    series_of = partial(BestOfEachSize, cost=cost, max_splits=max_splits)
    return select(job, series_of, measure_for(job.tree, cost), rule, max_splits)


class BestOfEachSize(OrdinarySeries):
    """A step for each size that costs less than all smaller ones. Steps need not be nested."""

    def __init__(self, job: Job, cost: str, max_splits: int | None) -> None:
        tree = self.tree = job.tree
        entries = over_leaves(tree, np.ones(tree.n_nodes))[0].astype(np.int64)
        if max_splits is not None:
            entries = np.minimum(entries, min(max_splits, tree.n_splits) + 1)
        self._starts = np.append(0, np.cumsum(entries))
        self._on_true = np.zeros(self._starts[-1], np.int64)
        least = self._spread(risks(job, cost))
        least_by_size(tree.splits.parent, self._starts, least, self._on_true)
        record = np.minimum.accumulate(least[: entries[0]])
        self.sizes = np.append(0, 1 + np.flatnonzero(record[1:] < record[:-1] * (1 - TIE)))

    def cut(self, step: int) -> Pruned:
        below = self.tree.splits.below()
        kept, waiting = [], [(0, int(self.sizes[step]))]
        while waiting:
            node, size = waiting.pop()
            if size:
                splitter, on_true = below.item(node), self._on_true.item(self._starts[node] + size)
                kept.append(splitter)
                waiting += [(2 * splitter + 1, on_true), (2 * splitter + 2, size - 1 - on_true)]
        return Pruned(self.tree, np.sort(np.array(kept, np.int64)))

    def totals(self, costs: Floats) -> Floats:
        totals = np.empty((len(self.sizes), costs.shape[1]))
        for total, own in zip(totals.T, costs.T, strict=True):
            table = self._spread(own)
            add_by_size(self.tree.splits.parent, self._starts, self._on_true, table)
            total[:] = table[self.sizes]
        return totals

    def _spread(self, costs: Floats) -> Floats:
        """A table of nodes and sizes in which only the size 0 is filled in."""
        table = np.full(self._starts[-1], np.inf)
        table[self._starts[:-1]] = costs
        return table
