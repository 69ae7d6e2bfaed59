"""Drops splitters from an alternating tree and, given its training rows, refits the rest."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from glasstree.data.schema import Task
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.router import alike
from glasstree.model.tree import Tree
from glasstree.prune import nodes as named
from glasstree.prune.alternating.merging import without_cheapest
from glasstree.prune.choice import Series, select
from glasstree.prune.job import Job, Pruned, pass_train
from glasstree.prune.survival import tally_hazard_trees
from glasstree.quality.tally import ERROR, LOSS, WEIGHT, Measure, tally_trees
from glasstree.refit.algebra import one_blas_thread
from glasstree.refit.calibration import at_set_base_rate
from glasstree.refit.model import best_fit, like, working_tree
from glasstree.refit.whole import within_points_of
from glasstree.shards.seam import Shard, Shards

# A step's refit ends when it would gain under this much a row. A fold's only has to rank sizes.
_TOLERANCE, _FOLD_TOLERANCE = 1e-12, 1e-6


def cost_complexity(
    job: Job, *, alpha: float | None = None, max_splits: int | None = None, rule: str = "near_least"
) -> Pruned:
    return select(job, CheapestFirst, Measure.BRIER, rule, max_splits, alpha)


def reduced_error(job: Job) -> Pruned:
    job.held_out("reduced_error")
    return select(job, CheapestFirst, Measure.ERRORS, "least", None)


def nodes(job: Job, *, nodes: Iterable[int] | int | None = None) -> Pruned:
    tree = named.nodes(job, nodes=nodes).tree
    if job.train is None:
        return Pruned.to(within_points_of(job.tree, tree))
    working = working_tree(tree, job.train)
    tree = like(job.tree, best_fit(working, tree, job.train), working)
    return Pruned.to(at_set_base_rate(tree, job.train))


class CheapestFirst(Series):
    """Each step has one splitter more than the last: the one that is cheapest to do without."""

    def __init__(self, job: Job) -> None:
        if job.train is None:
            trees = [within_points_of(job.tree, tree) for tree in _without_rows(job.tree)]
        else:
            trees = _refitted(job.tree, job.train, _FOLD_TOLERANCE if job.is_fold else _TOLERANCE)
        self._trees = self._models = trees[::-1]
        self.sizes = np.array([tree.n_splits for tree in self._trees])
        self._train_error: Floats | None = None
        if job.train is not None and not job.is_fold:
            self._models = [at_set_base_rate(tree, job.train) for tree in self._trees]
            tally = self.tally(job.train, Measure.BRIER)
            self._train_error = tally[:, ERROR] / tally[:, WEIGHT]
            self.alpha = _prices(self.sizes, tally[:, LOSS] / tally[:, WEIGHT])

    def cut(self, step: int) -> Pruned:
        return Pruned.to(self._models[step])

    def n_leaves(self) -> Ints:
        return np.array([tree.n_leaves for tree in self._trees])

    def train_error(self) -> Floats | None:
        return self._train_error

    def tally(self, rows: Shards[Shard], measure: Measure) -> Floats:
        if self._trees[0].target.task is Task.SURVIVAL:
            return rows.sum(tally_hazard_trees, self._trees)
        tallies = []
        for trees in _stages(self._trees[::-1]):
            rows = rows.derive(_pooled, trees[0])
            tallies.append(rows.sum(tally_trees, trees, measure))
        return np.concatenate(tallies)[::-1]


def _is_much_smaller(tree: Tree, than: Tree) -> bool:
    """A smaller tree tells fewer rows apart, so that it pays to pool them anew."""
    return tree.n_splits < 0.7 * than.n_splits - 1


def _stages(shrinking: list[Tree]) -> list[list[Tree]]:
    stages = [shrinking[:1]]
    for tree in shrinking[1:]:
        if _is_much_smaller(tree, stages[-1][0]):
            stages.append([])
        stages[-1].append(tree)
    return stages


def _pooled(shard: Shard, tree: Tree) -> Shard:
    """One row for all those of a class that no pruning of `tree` tells apart."""
    if not tree.target.classes:
        return shard
    groups, firsts = alike(tree.router.marks(shard.table, shard.threads), shard.y)
    weights = np.bincount(groups, shard.weights).astype(np.float64)
    return replace(shard.subset(firsts), weights=weights)


@one_blas_thread()
def _refitted(tree: Tree, rows: Shards[Shard], tolerance: float) -> list[Tree]:
    """From the refitted tree down to its root, each time without the splitter that costs least."""
    working, counted_for, trees = working_tree(tree, rows), tree, []
    while True:
        best = best_fit(working, tree, rows, tolerance)
        trees.append(like(tree, best, working))
        if not best.n_splits:
            return trees
        # Rows that stand in for those of another loss hold only near the values that they had.
        if working.shards is not rows or _is_much_smaller(best, counted_for):
            working, counted_for = working_tree(best, rows), best
            working.fit(tolerance)
        working.drop_cheapest()


def _without_rows(tree: Tree) -> list[Tree]:
    """From the tree down to its root, dropping what moves the training rows' scores least."""
    if tree.n_splits and not tree.rows[0]:
        raise GlasstreeError(
            f"This tree does not say how many rows reach its nodes. {pass_train()}"
        )
    trees = [tree]
    while trees[-1].n_splits:
        trees.append(without_cheapest(trees[-1]))
    return trees


def _prices(sizes: Ints, losses: Floats) -> Floats:
    """The least price per splitter from which no step above each one is the best."""
    prices, step = np.zeros(len(sizes)), 0
    while step < len(sizes) - 1:
        slopes = (losses[step] - losses[step + 1 :]) / (sizes[step + 1 :] - sizes[step])
        prices[step:-1] = max(slopes.max(), 0)
        step += 1 + int(slopes.argmax())
    return prices
