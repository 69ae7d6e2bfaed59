"""An interval for each band's value, as in a regression with an indicator for each band.

A table's values are known only up to a constant, so the error is that of a band's distance from
its table's average row. The bands are taken as given.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from glasstree.data.frames import SERIAL
from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.threads import spans
from glasstree.model.banding import locate_rows
from glasstree.model.card import card_of
from glasstree.model.links import Link
from glasstree.model.profile import main_score
from glasstree.model.tree import Tree
from glasstree.quality import predictions_of
from glasstree.quality.intervals import interval, unbounded
from glasstree.refit.iterated import working_rows
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training
from glasstree.validate.cross_validation import case_weight
from glasstree.validate.segments import Keyed

# The work grows with the square of the bands, and nobody reads so many.
_MOST_SPLITS = 200
_BLOCK = 8_192
# Groups are pooled into this many larger ones, which bounds the sums and hardly moves a variance.
_POOLS = 2_048


class BandInterval(NamedTuple):
    column: str
    within: str
    band: str
    value: float
    low: float
    high: float


def band_intervals(tree: Tree, training: Training) -> list[BandInterval] | None:
    """From the rows that `tree` was fitted on. None unless it has one score, and is readable."""
    if len(tree.target.classes) not in (0, 2) or tree.n_splits > _MOST_SPLITS:
        return None
    if tree.target.loss == "quantile" or (
        tree.target.event and (tree.point_scale or not tree.alternating)
    ):
        return None  # These have no likelihood whose curvature would tell.
    if not tree.n_splits:
        return []
    working, shards = working_rows(tree, training.with_schema(tree.schema).shards)
    sums = shards.sum(_sums, working, case_weight(training))
    weights, intervals = sums["weights"], []
    per_row = sums["evidence"] / weights[0] ** 2
    if training.is_grouped:
        per_row = float(sums["group_weights"] @ sums["group_weights"]) / weights[0] ** 2
    variances = np.where(weights > 0, _variances(tree, sums), np.nan)
    starts = np.cumsum([1, *(len(table.banding) for table in tree.band_tables)])
    for own in card_of(tree).tables:
        table, values = own.table, main_score(tree.target, own.values).tolist()
        name, start = table.banding.column.name, starts[tree.band_tables.index(table)]
        for band in own.listed:
            ends = interval(values[band], variances[start + band], per_row, math.inf, unbounded)
            text = table.bands[band].text
            intervals.append(BandInterval(name, table.within_text, text, values[band], *ends))
    return intervals


def band_columns(intervals: Sequence[BandInterval]) -> dict[str, Any]:
    return {
        name: np.array([getattr(band, name) for band in intervals], kind)
        for name, kind in BandInterval.__annotations__.items()
    }


def _variances(tree: Tree, sums: Keyed[Any]) -> Floats:
    """The sandwich's, or the model's own if that is larger, as in a band of one class."""
    centring, start = np.eye(len(sums["weights"])), 1
    for table in tree.band_tables:
        own = slice(start, start := start + len(table.banding))
        centring[own, own] -= sums["weights"][own] / (sums["weights"][own].sum() or 1)
    curvature = centring.T @ sums["curvature"] @ centring
    lever = centring @ np.linalg.pinv(curvature, 1e-10, hermitian=True) @ centring.T
    observed, expected = sums["observed"], sums["expected"]
    if not tree.target.classes:
        expected = expected * observed[0, 0] / expected[0, 0]
    if "by_group" in sums:
        observed = sums["by_group"].T @ sums["by_group"]
    return np.asarray(
        np.maximum(*(((lever @ own) * lever).sum(axis=1) for own in (observed, expected)))
    )


def _sums(shard: Shard, tree: Tree, per_case: float | None) -> Keyed[Any]:
    blocks = (np.arange(rows.start, rows.stop) for rows in spans(len(shard.y), _BLOCK))
    return sum((_block_sums(shard, rows, tree, per_case) for rows in blocks), Keyed[Any]())


@np.errstate(over="ignore", invalid="ignore")
def _block_sums(shard: Shard, rows: Ints, tree: Tree, per_case: float | None) -> Keyed[Any]:
    """Over the indicators of the bands, after one for every row."""
    part, bandings = shard.subset(rows), [table.banding for table in tree.band_tables]
    located = locate_rows(bandings, part.table, SERIAL)
    marks = [
        bands == np.arange(len(own))[:, None] for own, bands in zip(bandings, located, strict=True)
    ]
    design = np.vstack([np.ones((1, len(rows))), *marks])
    residuals, curvatures, variances = _terms(tree, part)
    tilts = np.take(tree.target.class_weight, part.y) if tree.target.class_weight else 1
    weights = part.weights * tilts
    # The sum of the cases' squared weights.
    evidence = weights * tilts * (per_case or part.weights)
    sums = Keyed[Any](
        weights=design @ weights,
        evidence=evidence.sum(),
        curvature=(design * (weights * curvatures)) @ design.T,
        expected=(design * (evidence * variances)) @ design.T,
        observed=(design * (evidence * residuals**2)) @ design.T,
    )
    if shard.groups is not None:
        pools, pulls = shard.groups[rows] % _POOLS, design * (weights * residuals)
        sums["by_group"] = np.column_stack([np.bincount(pools, own, _POOLS) for own in pulls])
        sums["group_weights"] = np.bincount(pools, weights, _POOLS)
    return sums


def _terms(tree: Tree, shard: Shard) -> tuple[Floats, Floats | float, Floats | float]:
    """Each row's gradient of the log-likelihood, its curvature, and its variance by the model."""
    predictions = predictions_of(tree, shard.table, 1)
    if power := tree.target.power:  # A rate varies less, the more exposure it has.
        slopes = predictions ** (1 - power) if tree.link is Link.LOG else np.ones(len(predictions))
        curvatures = slopes * predictions if tree.link is Link.LOG else slopes
        variances = slopes**2 * predictions**power / np.where(shard.weights, shard.weights, 1)
        return slopes * (shard.y - predictions), curvatures, variances
    if not tree.target.classes:
        return shard.y - predictions, 1.0, 1.0
    chances = predictions[:, tree.target.positive]
    residuals, variances = (shard.y == tree.target.positive) - chances, chances * (1 - chances)
    if tree.log_odds is None:
        return residuals, 1.0, variances
    slope = tree.log_odds.slope
    return slope * residuals, slope**2 * variances, slope**2 * variances
