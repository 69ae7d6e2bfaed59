"""The line from a total of points to the log-odds, or to the log of the hazard.

It is a regression on the total, fitted to the model's predictions. One fitted to the labels would
undo the model's shrinkage, and have no solution where the totals separate the classes.
"""

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.from_zero import FromZero
from glasstree.model.links import Link, LogOdds
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard, Shards

# A trial step of the fit may go far astray, and its loss must stay finite.
_FARTHEST = 100
_MAX_STEPS, _SMALL_GAIN = 100, 1e-14


def nearest_lines(
    tree: Tree, choices: Floats, starts: list[LogOdds], shards: Shards[Shard]
) -> list[tuple[LogOdds, float]]:
    """The line and its log loss for each choice of points (nodes × choices; no total under 0)."""
    highest = sum(bands.max(axis=0) for bands in FromZero(tree).by_table(choices)[1])
    sums = shards.sum(_by_total, tree, choices, int(np.max(highest)) + 1)
    return [_fitted(start, tree.link, *own) for start, own in zip(starts, sums, strict=True)]


def _by_total(shard: Shard, tree: Tree, choices: Floats, n_totals: int) -> Floats:
    """For each choice and total, the weight of its rows, and the events that they expect."""
    small = np.min_scalar_type(n_totals)
    totals = tree.router.sums(shard.table, choices, shard.threads, lambda own: own.astype(small))
    shares = _mean_and_area(tree.link, tree.decision_function(shard.table, shard.threads.count))[0]
    amounts = np.array([shard.weights, shard.weights * shares])
    return np.array([[np.bincount(own, by, n_totals) for by in amounts] for own in totals.T])


def _mean_and_area(link: Link, scores: Floats) -> tuple[Floats, Floats]:
    """The prediction at each score, and its integral up to there."""
    if link is Link.LOG:
        return (rates := np.exp(np.minimum(scores, _FARTHEST))), rates
    areas = np.logaddexp(0, scores)
    return np.exp(scores - areas), areas


def _fitted(start: LogOdds, link: Link, weights: Floats, expected: Floats) -> tuple[LogOdds, float]:
    """By Newton's method. The slope stays above 0, so that more points are always more risk."""
    design, least = np.vander(np.arange(len(weights)), 2, True), [-np.inf, start.slope / 100]

    def at(line: Floats) -> tuple[float, Floats]:
        scores = design @ line
        means, areas = _mean_and_area(link, scores)
        return float(weights @ areas - expected @ scores), means

    line = np.array(start)
    loss, means = at(line)
    for _ in range(_MAX_STEPS):
        gradient = (weights * means - expected) @ design
        curvatures = weights * means * (1 if link is Link.LOG else 1 - means)
        step = np.linalg.lstsq((design.T * curvatures) @ design, gradient, rcond=None)[0]
        while step @ gradient > _SMALL_GAIN * weights.sum():
            if (found := at(moved := np.maximum(line - step, least)))[0] < loss:
                break
            step /= 2
        else:
            break
        line, (loss, means) = moved, found
    return LogOdds(*(float(f"{term:.4g}") for term in line)), loss  # As printed.
