"""From a model of log-odds to one of whole points."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from glasstree.convert import as_tree, threads_of
from glasstree.errors import GlasstreeError, option
from glasstree.explain.scorecard import Scorecard, check_has_log_odds, check_positive_named
from glasstree.kernels.arrays import Floats
from glasstree.losses import surrogate_for
from glasstree.model.from_zero import FromZero
from glasstree.model.links import Link, LogOdds
from glasstree.model.tree import Tree
from glasstree.points.calibration import nearest_lines
from glasstree.points.search import Search
from glasstree.points.tidying import blanks_apart, without_idle
from glasstree.prune.models import shard_of
from glasstree.refit.iterated import working_rows
from glasstree.refit.newton import Problem
from glasstree.refit.tree import WorkingTree, first_best
from glasstree.refit.whole import in_log_odds
from glasstree.shards.profile import profiled
from glasstree.shards.seam import InMemory, Shard, Shards

_MOST_POINTS = 100


def to_points(
    model: Any,
    X: Any,
    y: Any,
    scale: Scorecard | None = None,
    max_points: int | None = None,
    *,
    sample_weight: Any = None,
) -> Tree:
    """A `Tree` whose whole points are the model. `points` gives each row's total.

    Parameters
    ----------
    model
        A fitted alternating tree of two classes or of survival: an estimator or a `Tree`.
    X, y, sample_weight
        The training rows. The points are chosen to keep their scores as nearly as can be.
    scale
        A credit scale, on which more points mean less risk. By default `Scorecard()`.
    max_points
        Asks for a bedside scale instead: every band has from 0 to this many points, and more
        points mean more risk.
    """
    tree, point_scale = as_tree(model), PointScale(scale, max_points)
    point_scale.check(tree)
    check_positive_named(model)
    with threads_of(model) as threads:
        shard = shard_of(tree, (tree.encode(X, threads), y, sample_weight), "train", threads)
        assert shard
        return point_scale.applied(tree, InMemory(shard))


@dataclass(frozen=True)
class PointScale:
    """The arguments of `to_points`, checked before any work."""

    scale: Scorecard | None = None
    max_points: int | None = None

    def __post_init__(self) -> None:
        most, name = self.max_points, option("max_points", "--max-points")
        if not isinstance(self.scale, Scorecard | None):
            raise GlasstreeError(f"scale must be a Scorecard, not {self.scale!r}.")
        if most is not None and self.scale:
            credit = option("scale", "--base, --odds or --double")
            raise GlasstreeError(f"{name} asks for a bedside scale, so leave out {credit}.")
        whole = isinstance(most, Integral) and not isinstance(most, bool)
        if most is not None and not (whole and 1 <= most <= _MOST_POINTS):
            raise GlasstreeError(
                f"{name} must be a whole number from 1 to {_MOST_POINTS}, not {most!r}."
            )

    def applied(self, tree: Tree, shards: Shards[Shard]) -> Tree:
        """The rows' weights include any class weights."""
        self.check(tree)
        model = in_log_odds(tree)
        if model.log_odds:
            model = replace(model, values=model.values * model.log_odds.slope, link=Link.LOGIT)
        tree, rows = working_rows(blanks_apart(model) if self.max_points else model, shards)
        working = WorkingTree(tree, rows)
        tree, start = working.tree, working.loss.from_tree(tree.values)
        point = Problem(*working.counts, np.zeros(tree.n_nodes)).at(start, curved=True)
        search = Search(tree, point.hessian[0], self.max_points)
        if self.max_points:
            card = _bedside(tree, search, rows)
        else:
            card = _credit(tree, search, (self.scale or Scorecard()).log_odds)
        return profiled(_with_baseline(card, model, shards) if model.curves else card, shards)

    def check(self, tree: Tree) -> None:
        if not (tree.alternating and tree.curves):
            check_has_log_odds(tree)
        elif not self.max_points:
            cure = option("max_points=5", "--max-points 5")
            raise GlasstreeError(
                f"A survival model has points on the bedside scale only. Pass {cure}."
            )


def _in_points(tree: Tree, points: Floats, line: LogOdds) -> Tree:
    return replace(tree, values=points[:, None] + 0.0, point_scale=line)


def _credit(tree: Tree, search: Search, line: LogOdds) -> Tree:
    points = search.on_scale(line.slope)
    points[0] = round((search.intercept(points, line.slope) - line.intercept) / line.slope)
    return without_idle(_in_points(tree, points, line))


def _with_baseline(card: Tree, model: Tree, shards: Shards[Shard]) -> Tree:
    """The card as a survival model, with the baseline that suits its own relative hazards."""
    cox, logs = surrogate_for(model.target, shards), in_log_odds(card)
    assert cox
    rootless = cox.finished(logs)
    assert rootless.curves
    curves = rootless.curves.raised(np.exp(-logs.values[0, 0]))
    return replace(rootless, values=card.values, point_scale=card.point_scale, curves=curves)


def _bedside(tree: Tree, search: Search, shards: Shards[Shard]) -> Tree:
    """On the scale that keeps the probabilities best, with a total of 0 for the lowest bands."""
    found = list(search.on_several_scales())
    choices = np.column_stack([points for points, _ in found])
    choices[0] -= FromZero(tree).shifted(choices)[0]
    starts = [
        LogOdds(search.intercept(points, slope), slope)
        for points, (_, slope) in zip(choices.T, found, strict=True)
    ]
    fits = nearest_lines(tree, choices, starts, shards)
    best = first_best(-np.array([loss for _, loss in fits]))
    return without_idle(_in_points(tree, choices[:, best], fits[best][0]))
