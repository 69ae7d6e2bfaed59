"""How trees fare on a shard's rows, as sums that add up over shards.

A tally has a row per node or per tree, and the columns named below. The error is a wrong class or
the target's own loss. The loss, which chooses between trees, is a `Measure` or that loss again.
"""

from collections.abc import Sequence
from enum import Flag, auto

import numpy as np

from glasstree.data.schema import Target
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.subtrees import add_residuals, add_up
from glasstree.losses.quantile import pinball
from glasstree.losses.tweedie import deviances
from glasstree.model.edits import leaf_estimates
from glasstree.model.links import number_of
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard

WEIGHT, ERROR, ERROR_SQUARED, LOSS, LOSS_SQUARED = range(5)


class Measure(Flag):
    """What a classifier's loss adds up."""

    BRIER = auto()
    BALANCED = auto()
    """The Brier score as if two classes were equally common, so that ranking a rare one counts."""
    ERRORS = auto()


def mistake_costs(target: Target) -> Floats:
    """What missing each class costs, and lastly a label not seen in training.

    A threshold of 0.2 says that a missed positive is as bad as four false alarms. Counted equally,
    every split that finds rows with a chance between 0.2 and 0.5 would look harmful.
    """
    costs = np.ones(len(target.classes) + 1)
    if target.is_binary:
        costs[target.positive] = 2 * (1 - target.threshold)
        costs[1 - target.positive] = 2 * target.threshold
    return costs


def count_classes(shard: Shard, tree: Tree) -> Floats:
    """The weight of each class, and lastly of unseen labels, at each node of an ordinary tree."""
    leaves = tree.router.leaves(shard.table, shard.threads)
    counts = _counts(leaves, shard.y, shard.weights, tree.n_nodes, len(tree.target.classes) + 1)
    add_up(tree.splits.parent, counts)
    return counts


def tally_nodes(shard: Shard, tree: Tree, measure: Measure) -> Floats:
    """For each node of an ordinary tree, as if it were a leaf."""
    predictions = leaf_estimates(tree)
    if tree.target.power:
        return _deviances_by_node(shard, tree, predictions[:, 0])
    if not tree.target.classes:
        leaves, sums = tree.router.leaves(shard.table, shard.threads), np.zeros((tree.n_nodes, 3))
        y, weights = np.array(shard.y, np.float64), np.array(shard.weights, np.float64)
        add_residuals(tree.parents, predictions.ravel(), leaves, y, weights, sums)
        return sums[:, [0, 1, 2, 1, 2]]
    counts = count_classes(shard, tree)
    nodes, labels = np.nonzero(counts)
    terms = _terms(tree, predictions, nodes, labels, measure) * counts[nodes, labels]
    return np.column_stack([np.bincount(nodes, term, tree.n_nodes) for term in terms]).astype(float)


def tally_trees(shard: Shard, trees: Sequence[Tree], measure: Measure) -> Floats:
    """For each of several trees of either form."""
    rows, sums = np.arange(len(shard.y)), []
    for tree in trees:
        scores = tree.scores(shard.table, shard.threads.count)
        sums.append(_terms(tree, scores, rows, shard.y, measure) @ shard.weights)
    return np.array(sums)


class PlacedRows:
    """Rows that know their leaf, in a tree whose subtrees move.

    `below` gives the splitter that hangs under each node for now, or -1.
    """

    def __init__(self, shard: Shard, tree: Tree, below: Ints) -> None:
        self._shard, self._tree = shard, tree
        self._leaves = tree.router.leaves(shard.table, shard.threads, below)

    def arrivals(self, leaves: Ints, below: Ints, ends: Ints) -> Floats:
        """The weight of each class that would go from `leaves` to each of `ends`, which ascend."""
        rows, reached = self._reroute(leaves, below)
        y, weights = self._shard.y[rows], self._shard.weights[rows]
        return _counts(ends.searchsorted(reached), y, weights, len(ends), self._tree.stats.shape[1])

    def move(self, leaves: Ints, below: Ints) -> None:
        rows, reached = self._reroute(leaves, below)
        self._leaves[rows] = reached

    def _reroute(self, leaves: Ints, below: Ints) -> tuple[Ints, Ints]:
        chosen = np.zeros(len(below), bool)
        chosen[leaves] = True
        rows = np.flatnonzero(chosen.take(self._leaves))
        table = self._shard.table.subset(rows)
        return rows, self._tree.router.leaves(table, self._shard.threads, below)


def row_losses(target: Target, y: Floats, predictions: Floats) -> Floats:
    if target.power:
        return deviances(y, predictions, target.power)
    residuals = y - predictions
    return pinball(residuals, target.quantile) if target.loss == "quantile" else residuals**2


def _deviances_by_node(shard: Shard, tree: Tree, rates: Floats) -> Floats:
    """Every row climbs from its leaf to the root."""
    nodes, y, weights = tree.router.leaves(shard.table, shard.threads), shard.y, shard.weights
    # A row's deviance is a line in the rate and its log, so the logs are taken once.
    logs, own = np.log(rates), deviances(y, np.ones(1), 1) - 2
    sums = np.zeros((3, tree.n_nodes))
    while len(nodes):
        losses = own + 2 * (rates[nodes] - y * logs[nodes])
        for power, total in enumerate(sums):
            total += np.bincount(nodes, weights * losses**power, tree.n_nodes)
        below = np.flatnonzero(nodes)
        nodes, y, weights, own = tree.parents[nodes[below]], y[below], weights[below], own[below]
    return sums.T[:, [0, 1, 2, 1, 2]]


def _counts(places: Ints, y: Ints, weights: Floats, height: int, width: int) -> Floats:
    counts = np.bincount(places * width + y, weights, height * width)
    return counts.astype(np.float64, copy=False).reshape(height, width)


def _terms(tree: Tree, scores: Floats, at: Ints, y: Array, measure: Measure) -> Floats:
    """The tally's columns × rows, for rows of weight 1 whose scores are `scores[at]`."""
    if not tree.target.classes:
        error = loss = row_losses(tree.target, y, number_of(tree.link, scores[at, 0]))
    else:
        error = (tree.class_of(scores)[at] != y).astype(np.float64)
        loss = error * mistake_costs(tree.target)[y] * (Measure.ERRORS in measure)
        if measure is not Measure.ERRORS:
            loss += _brier(tree, scores, at, y, Measure.BALANCED in measure)
    return np.array([np.ones(len(y)), error, error**2, loss, loss**2])


def _brier(tree: Tree, scores: Floats, at: Ints, y: Ints, balanced: bool) -> Floats:
    shares = np.zeros((len(scores), len(tree.target.classes) + 1))
    shares[:, :-1] = tree.probabilities_of(scores)
    factors = np.ones(shares.shape[1])
    if balanced:
        factors[:-1] = tree.rows[0] / np.maximum(tree.stats[0], 1) / len(tree.target.classes)
        shares *= factors / (shares @ factors)[:, None]
    squares = np.einsum("ij,ij->i", shares, shares)[at] - 2 * shares[at, y] + 1
    return np.asarray(squares * factors[y] / (2 if tree.target.is_binary else 1))
