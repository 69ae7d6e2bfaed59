"""Moves all of a model's scores along one rising line, so that its ranking stays."""

from dataclasses import replace

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Floats
from glasstree.model.edits import with_root
from glasstree.model.history import set_base_rate
from glasstree.model.links import Link, LogOdds, number_of, softmax
from glasstree.model.tree import Tree, leaf_values
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import untilted_weights


def at_base_rate(tree: Tree, rate: Floats, scores: Floats, weights: Floats) -> Tree:
    """Shifted so that rows with these scores average `rate`: each class's share, or the mean."""
    if not tree.target.classes:
        return _at_mean(tree, rate, np.average(number_of(tree.link, scores), 0, weights))
    return _moved(tree, _best_line(_logits(tree, scores), weights, rate)[0])


def with_prior(tree: Tree, rate: Floats) -> Tree:
    """The same without rows, by Bayes' rule: only how common each class is has changed."""
    now = np.array(set_base_rate(tree.history) or leaf_values(tree.stats[:1], tree.target)[0])
    if tree.target.classes:
        return _moved(tree, np.log(rate / now.clip(1e-12)))
    is_known = tree.link is Link.IDENTITY and tree.rows[0]
    return _at_mean(tree, rate, tree.rows @ tree.values / tree.rows[0] if is_known else now)


def at_set_base_rate(tree: Tree, shards: Shards[Shard]) -> Tree:
    """A refit takes on its rows' base rate, so one that an edit has set is put back."""
    if not (rate := set_base_rate(tree.history)):
        return tree
    scores, _, weights = map(np.concatenate, zip(*shards.gather(scored, tree), strict=True))
    return at_base_rate(tree, np.array(rate), scores, weights)


def scored(shard: Shard, tree: Tree) -> tuple[Floats, Array, Floats]:
    """Each row's scores, target and weight, with no class weight."""
    weights = untilted_weights(shard, tree.target)
    return tree.scores(shard.table, shard.threads.count), shard.y, weights


def recalibrated(tree: Tree, scores: Floats, y: Array, weights: Floats) -> Tree:
    """With the slope and the intercepts that fit these rows best (Platt's scaling).

    A rate and a quantile are only moved, until they are right for the rows as a whole.
    """
    if tree.target.power:
        if not weights @ y:
            raise GlasstreeError(
                f"To recalibrate, {tree.target.name!r} must not be 0 in every row."
            )
        return at_base_rate(tree, np.average(y[:, None], 0, weights), scores, weights)
    if tree.target.loss == "quantile":
        residuals, level = y - scores[:, 0], [tree.target.quantile]
        return _moved(tree, np.quantile(residuals, level, weights=weights, method="inverted_cdf"))
    if tree.target.classes:
        shares = np.bincount(y, weights, len(tree.target.classes)) / weights.sum()
        if not shares.all():
            label = tree.target.classes[shares.argmin()]
            raise GlasstreeError(f"To recalibrate, the rows need every class. None is {label!r}.")
        shifts, slope = _best_line(_logits(tree, scores), weights, shares, y)
    else:
        (spread, shared), _ = np.cov(scores[:, 0], y, aweights=weights, bias=True)
        slope = shared / spread if np.ptp(scores) else 1.0
        shifts = np.average(y[:, None] - slope * scores, axis=0, weights=weights)
    if slope <= 0:
        raise GlasstreeError(
            "The model ranks these rows no better than chance, so no recalibration can keep its "
            "ranking. Check the labels, or refit it."
        )
    if scale := tree.point_scale:  # Every row keeps its points.
        shift = shifts[tree.target.positive] - shifts[1 - tree.target.positive]
        line = LogOdds(float(slope * scale.intercept + shift), float(slope * scale.slope))
        return replace(tree, point_scale=line)
    return _moved(tree, shifts, slope)


def _at_mean(tree: Tree, wanted: Floats, now: Floats) -> Tree:
    """Rates move by a factor, so that they stay positive."""
    if tree.link is Link.LOG:
        return _moved(tree, np.log(wanted / now))
    if tree.target.power:
        return replace(tree, values=tree.values * (wanted / now))
    return _moved(tree, wanted - now)


def _logits(tree: Tree, scores: Floats) -> Floats:
    """Rows × classes, whose softmax is the probabilities."""
    if tree.log_odds:
        return np.outer(tree.log_odds.at(scores[:, 0]), np.arange(2) == tree.target.positive)
    if tree.link is Link.SOFTMAX:
        return scores
    # A leaf's zero has no logarithm: it counts as half a row, and as less than any other leaf's.
    least = min(tree.values[tree.values > 0].min(), 1 / (1 + tree.rows[0])) / 2
    return np.asarray(np.log(scores.clip(least)))


def _moved(tree: Tree, shifts: Floats, slope: float = 1.0) -> Tree:
    """Each class's logit, or the prediction, becomes `slope` times itself plus its shift."""
    values, positive = tree.values * slope, tree.target.positive
    if tree.log_odds:
        values[0] += (shifts[positive] - shifts[1 - positive]) / tree.log_odds.slope
        if tree.point_scale:
            return with_root(tree, float(values[0, 0]))
    elif tree.alternating:
        values[0] += shifts
    elif tree.target.classes:
        values[tree.is_leaf] = softmax(slope * _logits(tree, tree.values[tree.is_leaf]) + shifts)
    else:
        values[tree.is_leaf] += shifts
    return replace(tree, values=values)


def _best_line(
    logits: Floats, weights: Floats, shares: Floats, y: Array | None = None
) -> tuple[Floats, float]:
    """The shifts that make the mean probabilities `shares`, and with `y` the slope of least log
    loss. One row's worth of pull toward a slope of 1 keeps it finite where classes lie apart.
    """
    from scipy.optimize import minimize  # Slow to import, and no fit comes here.

    pull, weights = 1 / max(weights.sum(), len(weights)), weights / weights.sum()
    observed = 0.0 if y is None else weights @ logits[np.arange(len(y)), y]
    logits = np.ascontiguousarray(logits.T)

    def objective(line: Floats) -> tuple[float, Floats]:
        shifts, slope = line[:-1], line[-1]
        moved = slope * logits + shifts[:, None]
        odds = np.exp(moved - (tops := moved.max(axis=0)))
        totals = odds.sum(axis=0)
        odds *= weights / totals
        loss = weights @ (np.log(totals) + tops) - shares @ shifts - slope * observed
        by_slope = 0.0 if y is None else np.vdot(odds, logits) - observed + pull * (slope - 1)
        return loss + pull * (slope - 1) ** 2 / 2, np.append(odds.sum(axis=1) - shares, by_slope)

    line = minimize(objective, np.append(0 * shares, 1), jac=True, tol=1e-11).x
    return line[:-1], float(line[-1])
