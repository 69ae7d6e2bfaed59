"""The working tree: an alternating tree with its rows, to change, check and refit."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from glasstree.binning.family import Family
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.losses import loss_for
from glasstree.losses.base import Loss
from glasstree.model.edits import nodes_of, surviving, without
from glasstree.model.splits import Branch
from glasstree.model.tree import Tree
from glasstree.refit.cells import Routes
from glasstree.refit.editable import EditableTree
from glasstree.refit.fixed import Equations, fixed_equations
from glasstree.refit.monotone import Constraints
from glasstree.refit.newton import Point, Problem
from glasstree.refit.removal import downdated, removal_costs
from glasstree.refit.ridge import USUAL_RIDGE, node_ridges
from glasstree.shards.seam import Shard, Shards

_MOST_TRIED = 3


class Counts(NamedTuple):
    """A tree's rows, summed into cells."""

    cells: Shards[Any]
    """States with the methods `derivatives` and `node_totals` of `Cells`."""
    expansion: Floats
    """Counted nodes × all nodes, as `Family` gives it."""

    @classmethod
    def of(cls, tree: Tree, shards: Shards[Shard], loss: Loss) -> "Counts":
        """Where every row takes a branch, the larger one is found by subtraction."""
        routes, splits, family = shards.derive(Routes, tree.router), tree.splits, Family()
        covers = splits.missing != Branch.NEITHER
        if not covers.all():
            through = routes.sum(Routes.through)[: tree.n_nodes]
            covers = through[1::2] + through[2::2] == through[splits.parent]
        larger = (tree.rows[2::2] > tree.rows[1::2]).tolist()
        for parent, side, whole in zip(splits.parent.tolist(), larger, covers, strict=True):
            family.add(parent, int(side) if whole else None)
        return cls(routes.derive(Routes.cells, family.counted, loss), family.expansion())


class WorkingTree(EditableTree):
    """`tree` always has the stats of the rows. Its values are the best only after a `fit`.

    Making one reads the rows, unless it is given their `counts`. So do `add` and `move`, but not
    `drop` and `fit`.
    """

    point: Point
    """Where the last `fit` ended, in the loss's units."""

    def __init__(
        self,
        tree: Tree,
        shards: Shards[Shard],
        loss: Loss | None = None,
        least_rows: float = 0.0,
        counts: Counts | None = None,
    ) -> None:
        self.shards, self.least_rows = shards, least_rows
        self.loss = loss or loss_for(tree.target, shards, tree.link)
        self._take(tree, counts)

    def _take(self, tree: Tree, counts: Counts | None = None) -> None:
        self._inverse: Floats | None = None
        """While `drop_cheapest` shrinks the tree, about the inverse of its Hessian."""
        self.counts = counts or Counts.of(tree, self.shards, self.loss)
        totals = self.counts.cells.sum(methodcaller("node_totals"))
        self.weight = float(self.loss.weights_and_sums(totals[:1])[0][0])
        stats = self.loss.stats(self.counts.expansion.T @ totals)
        self.tree = replace(tree, stats=stats, ridge=tree.ridge or USUAL_RIDGE)

    def _counted(self) -> Tree:
        return self.tree

    def fit(self, tolerance: float = 1e-17, start: Floats | None = None) -> Tree:
        """Refit every value, until a step would gain under `tolerance` a row.

        It sets out from the tree's values, or from `start`, which is in the loss's units.
        """
        tree = self.tree
        problem = Problem(
            *self.counts,
            node_ridges(tree.ridge, tree.depths, tree.untilted_rows),
            Constraints(list(tree.splits), dict(tree.monotone)) if tree.monotone else None,
        )
        start = self.loss.from_tree(tree.values) if start is None else start
        if fixed := fixed_equations(tree):
            self.point = self._holding(fixed, problem, start, tolerance * self.weight)
        else:
            self.point = problem.minimise(start, tolerance * self.weight, self._inverse)
        if self._inverse is not None:
            self._inverse = self.point.inverse
        self.tree = replace(tree, values=self.loss.to_tree(self.point.values))
        return self.tree

    def drop(self, removed: Bools) -> None:
        """Remove the splitters flagged, and all below them."""
        kept = nodes_of(surviving(self.tree.splits, removed))
        self.counts = Counts(self.counts.cells, self.counts.expansion[:, kept])
        self.tree, self._inverse = without(self.tree, removed), None

    def drop_cheapest(
        self,
        charge: Callable[[Floats, Ints], Floats] = lambda costs, _: costs,
        spared: Bools | None = None,
    ) -> None:
        """Remove a splitter with none under it, after a `fit`, if any is not `spared`. `charge`
        adjusts costs for depth.

        The quadratic estimate is too low where a branch is nearly pure, so it only sets the order
        in which to try them.
        """
        tree, depths = self.tree, self.tree.depths[1::2] - 1
        estimates = charge(removal_costs(self.point), depths)
        estimates[~(tree.is_leaf[1::2] & tree.is_leaf[2::2])] = np.inf
        if spared is not None:
            estimates[spared] = np.inf
        least, best = np.inf, self
        for _ in range(_MOST_TRIED):
            if estimates.min(initial=np.inf) >= least:
                break
            splitter = tree.n_splits - 1 - first_best(-estimates[::-1])
            estimates[splitter], trial = np.inf, copy(self)
            trial.drop(np.arange(tree.n_splits) == splitter)
            start = None
            if not (tree.monotone or self.point.pulls):
                start, trial._inverse = downdated(self.point, splitter)
            trial.fit(1e-5 * self.loss.outputs * self.point.objective / self.weight, start)
            cost = charge(
                np.array(2 * (trial.point.objective - self.point.objective)), depths[splitter]
            )
            if cost < least:
                least, best = float(cost), trial
        vars(self).update(vars(best))

    def _holding(self, fixed: Equations, problem: Problem, start: Floats, gain: float) -> Point:
        """The method of multipliers: a stiff pull on each equation, aimed again after each fit."""
        stiffness = 100 * math.sqrt(self.weight)
        goal = aim = self.loss.from_tree(np.vstack([[0], fixed.right]))[1:]  # Row 0 is the root.
        for _ in range(4):
            pulls = Equations(stiffness * fixed.left, stiffness * aim)
            point = replace(problem, pulls=pulls).minimise(start, gain)
            start, aim = point.values, aim + goal - fixed.left @ point.values
        return point


def first_best(merits: Floats) -> int:
    """The first of the greatest, where those that differ only by rounding tie."""
    best = merits.item(merits.argmax())
    return int((merits >= best - 1e-7 * min(1 + abs(best), 1e300)).argmax())
