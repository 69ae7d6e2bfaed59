"""Weights on a grid, where every sum of them is exact.

Exact sums make a histogram the same however threads and partitions divide the rows, and leave a
true zero when one histogram is subtracted from another.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from glasstree.data.outcomes import events_of
from glasstree.data.schema import Target
from glasstree.kernels.arrays import Floats, x_log_x
from glasstree.kernels.threads import ROWS_IN_CACHE, spans
from glasstree.model.statistics import rows_per_weight
from glasstree.shards.seam import Shard, Shards


def grid_offset(bound: float) -> float:
    """Adding and then subtracting this rounds a number so that sums up to `bound` are exact."""
    return math.ldexp(3.0, math.frexp(bound)[1])


def on_grid(values: Floats, bound: float) -> Floats:
    offset = grid_offset(bound)
    rounded = values + offset
    rounded -= offset
    return rounded


def weights_on_grid(weights: Floats, total: float) -> Floats:
    """The same, but a positive weight stays positive."""
    rounded = on_grid(weights, total)
    if not rounded.all():
        np.maximum(rounded, math.ulp(grid_offset(total)), out=rounded, where=weights > 0)
    return rounded


def row_count(shard: Shard) -> int:
    return len(shard.y)


def untilted_weights(shard: Shard, target: Target) -> Floats:
    """Without any class weights."""
    return (
        shard.weights * rows_per_weight(target)[shard.y] if target.class_weight else shard.weights
    )


def total_weight(shard: Shard) -> float:
    return float(shard.weights.sum())


def mean_target(shards: Shards[Shard]) -> tuple[float, float]:
    """The weight of all rows, and their mean, rounded so that it is the same for any partitions."""
    total, weighted, _ = shards.sum(_moments, 0.0, 1.0)
    return float(total), float(f"{weighted / total:.12g}")


def event_weight(shard: Shard) -> float:
    return float(shard.weights @ events_of(shard.y))


def class_totals(shard: Shard, n_classes: int) -> Floats:
    return np.bincount(shard.y, shard.weights, n_classes).astype(np.float64)


def reweighted(shard: Shard, factors: Floats | None, total: float) -> Shard:
    """The shard with each class's weights times its factor, which then add up to `total`."""
    weights = shard.weights if factors is None else shard.weights * factors[shard.y]
    return replace(shard, weights=weights_on_grid(weights, total))


def divided(shard: Shard, unit: float, total: float) -> Shard:
    return replace(shard, weights=weights_on_grid(shard.weights / unit, total))


@dataclass(frozen=True)
class Scale:
    """Brings a regression target near mean 0 and variance 1, so that tolerances mean the same."""

    centre: float
    unit: float
    total: float
    """The weight of all rows."""

    @classmethod
    def of(cls, shards: Shards[Shard]) -> "Scale":
        # Units are powers of two and centres are round, so that scaling itself loses nothing.
        largest = _power_of_two(max(shards.gather(_largest)))
        total, mean, _ = shards.sum(_moments, 0.0, largest) * (1, largest, 0)
        _, shift, squares = shards.sum(_moments, mean / total, largest) / total
        unit = _power_of_two(largest * math.sqrt(max(squares - shift**2, 0)) or largest)
        return cls(round((mean / total + shift * largest) / unit * 256) / 256 * unit, unit, total)

    def standard(self, y: Floats) -> Floats:
        return y / self.unit - self.centre / self.unit

    def channels(self, y: Floats) -> tuple[tuple[Floats, float], ...]:
        """What a row adds to a histogram beside its weight, and a bound on each one's sum."""
        y = self.standard(y)
        return (y, 4 * self.total), (y * y, 4 * self.total)

    def squared_errors(self, totals: Floats) -> Floats:
        """From rows of (weight, sum, sum of squares). What rounding could leave counts as none."""
        weight, mean = totals[:, 0], totals[:, 1] / np.maximum(totals[:, 0], 1e-300)
        errors = totals[:, 2] - totals[:, 1] * mean
        rounding = math.ulp(grid_offset(4 * self.total)) * (weight + 1) * (1 + 2 * abs(mean))
        return np.where(errors > rounding, errors, 0.0)

    @np.errstate(over="ignore")
    def stats(self, totals: Floats) -> Floats:
        """The same rows as weight, mean and squared error, in the target's own units."""
        weight = np.where(totals[:, 0] > 1e-14 * self.total, totals[:, 0], 0)
        means = self.centre + self.unit * (totals[:, 1] / np.where(weight, weight, np.inf))
        errors = np.nan_to_num(self.squared_errors(totals) * self.unit * self.unit)
        return np.column_stack([weight, means, errors * (weight > 0)])


@dataclass(frozen=True)
class RateScale(Scale):
    """For Poisson's criterion: the unit is the mean, and the deviance stands for squared error."""

    @classmethod
    def of(cls, shards: Shards[Shard]) -> "RateScale":
        total, mean = mean_target(shards)
        return cls(0.0, mean or 1.0, total)

    def channels(self, y: Floats) -> tuple[tuple[Floats, float], ...]:
        y = self.standard(y)
        return (y, 4 * self.total), (x_log_x(y), 64 * self.total)

    def squared_errors(self, totals: Floats) -> Floats:
        weight = np.maximum(totals[:, 0], 1e-300)
        halves = totals[:, 2] - weight * x_log_x(totals[:, 1] / weight)
        rounding = math.ulp(grid_offset(64 * self.total)) * 4 * (weight + totals[:, 1] + 1)
        return np.where(halves > rounding, 2 * halves / self.unit, 0.0)


def _power_of_two(value: float) -> float:
    return math.ldexp(0.5, math.frexp(value)[1])


def _largest(shard: Shard) -> float:
    return float(max(shard.y.max(initial=0), -shard.y.min(initial=0)))


def _moments(shard: Shard, centre: float, unit: float) -> Floats:
    moments = np.zeros(3)
    for rows in spans(len(shard.y), ROWS_IN_CACHE):
        deviations = shard.y[rows] / unit - centre / unit
        weighted = deviations * shard.weights[rows]
        moments += shard.weights[rows].sum(), weighted.sum(), (weighted * deviations).sum()
    return moments
