"""Cost-complexity pruning: the least cost + α × splitters, for every α."""

from functools import partial

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.subtrees import TIE, collapse_prices
from glasstree.model.tree import Tree
from glasstree.prune.choice import CLOSE, OrdinarySeries, Series, measure_for, select
from glasstree.prune.costs import gains, risks
from glasstree.prune.job import Job, Pruned


def cost_complexity(
    job: Job,
    *,
    alpha: float | None = None,
    max_splits: int | None = None,
    cost: str = "impurity",
    rule: str = "least",
) -> Pruned:
    series_of = partial(WeakestLinks, cost=cost)
    return select(job, series_of, measure_for(job.tree, cost), rule, max_splits, alpha)


class WeakestLinks(OrdinarySeries):
    """The nested prunings. Each is a prefix of the splitters in order of falling α."""

    alpha: Floats

    def __init__(self, job: Job, cost: str) -> None:
        self.tree = job.tree
        prices = _prices(job.tree, risks(job, cost)) / job.tree.rows[0]
        self._order = np.argsort(-prices)
        falling = np.append(prices[self._order], 0)
        drops = np.flatnonzero(falling[1:] < falling[:-1] * (1 - CLOSE)) + 1
        self.sizes = np.append(0, drops)
        self.alpha = falling[self.sizes]

    def cut(self, step: int) -> Pruned:
        return Pruned(self.tree, np.sort(self._order[: self.sizes[step]]))

    def totals(self, costs: Floats) -> Floats:
        gained = np.zeros((len(self._order) + 1, costs.shape[1]))
        gains(self.tree, costs).take(self._order, axis=0).cumsum(axis=0, out=gained[1:])
        return np.asarray(costs[0] - gained[self.sizes])

    def steps_like(self, other: Series) -> Ints:
        assert other.alpha is not None
        roots = np.sqrt(other.alpha)
        typical = np.append(np.inf, roots[1:] * roots[:-1])
        steps = np.searchsorted(-self.alpha, -typical * (1 + CLOSE))
        # A tree that was cut back or capped before must not be judged by larger ones.
        return np.asarray(np.minimum(steps, np.searchsorted(self.sizes, other.sizes[-1])))


def _prices(tree: Tree, costs: Floats) -> Floats:
    count, gained = tree.n_splits, gains(tree, costs)
    gained[np.abs(gained) <= TIE * costs[tree.splits.parent]] = 0
    prices, heaps, links = np.empty(count), np.full(tree.n_nodes, -1), np.full((count + 1, 2), -1)
    collapse_prices(tree.splits.parent, gained, np.ones(count), heaps, links, prices)
    return np.maximum(prices, 0)
