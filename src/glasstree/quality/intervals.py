"""95% intervals by linearisation, as in survey statistics.

A figure is a smooth function of weighted sums over rows. Its variance is that of the sums along
its gradient, and the interval is taken on a scale where the figure is nearly normal.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from glasstree.kernels.arrays import Array, Floats

Interval = tuple[float, float]
UNKNOWN = math.nan, math.nan
#: A value, and the ends of its interval.
Bounded = tuple[float, float, float]

#: The interval from a value, its standard error, the effective number of rows, and a t quantile.
Scale = Callable[[float, float, float, float], Interval]


def unbounded(value: float, error: float, size: float, t: float) -> Interval:
    return (value - t * error, value + t * error) if error else UNKNOWN


def positive(value: float, error: float, size: float, t: float) -> Interval:
    """Even on a log scale."""
    if not (error and value > 0):
        return UNKNOWN
    factor = math.exp(min(t * error / value, 700))
    return value / factor, value * factor


def below_one(value: float, error: float, size: float, t: float) -> Interval:
    low, high = positive(1 - value, error, size, t)
    return 1 - high, 1 - low


def fraction(value: float, error: float, size: float, t: float) -> Interval:
    """Wilson's interval, for as many rows as would give a share this standard error."""
    if not (error and 0 < value < 1):
        return UNKNOWN
    return _wilson(value, value * (1 - value) / error**2, t)


def share(value: float, error: float, size: float, t: float) -> Interval:
    """A fraction of the rows, which is uncertain even if it is none or all of them."""
    return fraction(value, error, size, t) if error and 0 < value < 1 else _wilson(value, size, t)


def signed_fraction(value: float, error: float, size: float, t: float) -> Interval:
    """For twice a fraction, less one."""
    low, high = fraction((value + 1) / 2, error / 2, size, t)
    return 2 * low - 1, 2 * high - 1


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    gradient: Floats
    """How the value moves with each of the sums."""
    basis: Floats
    """The gradient of the share of the rows that it uses, from which their number follows."""
    scale: Scale = unbounded
    doubt: float = 0.0
    """Variance beyond that from the gradient, as when a share is exactly 0 or 1."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        gradient, doubt = self.gradient - other.gradient, self.doubt + other.doubt
        return Estimate(self.value - other.value, gradient, self.basis, unbounded, doubt)


def interval(
    value: float, variance: float, per_row: float, freedom: float, scale: Scale
) -> Interval:
    """`per_row` is one over the effective number of rows or groups, after Kish.

    `freedom` limits the degrees of freedom further, where few groups make most of the variance.
    """
    if not (0 < per_row < 0.75 and math.isfinite(value) and math.isfinite(variance)):
        return UNKNOWN
    error = math.sqrt(max(variance, 0) / (1 - per_row))
    return scale(value, error, 1 / per_row, t_quantile(min(1 / per_row - 1, freedom)))


def t_quantile(freedom: float) -> float:
    """Student's 97.5% point. Fisher's series mostly spares a command the slow import of SciPy."""
    if freedom < 30:
        from scipy.special import stdtrit

        return float(stdtrit(freedom, 0.975))
    z = 1.959963984540054
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term * freedom**-power for power, term in enumerate(terms))


def ratio_interval(above: Bounded, below: Bounded, correlation: float) -> Interval:
    """From the two values' own intervals, by Donner and Zou's recovery of variances (2012)."""

    def lowest(top: Bounded, bottom: Bounded) -> float:
        (value, low, _), (other, _, high) = top, bottom
        middle = value * other - correlation * (value - low) * (high - other)
        floor = low * (2 * value - low)
        root = math.sqrt(max(middle**2 - floor * high * (2 * other - high), 0))
        return floor / (middle + root) if floor else 0.0

    if math.isnan(sum(above) + sum(below)):
        return UNKNOWN
    return lowest(above, below), 1 / inverse if (inverse := lowest(below, above)) else math.inf


def degrees_of_freedom(by_group: Floats) -> float:
    """Satterthwaite's, for the sum of the squares of the groups' terms."""
    squares = (by_group / (np.abs(by_group).max(initial=0) or 1)) ** 2
    unevenness = len(squares) * float(squares.var()) if len(squares) else 0
    return 2 * float(squares.sum()) ** 2 / unevenness if unevenness else math.inf


def undefined(like: Array) -> Estimate:
    return Estimate(math.nan, np.zeros(len(like)), np.zeros(len(like)))


def mean_of(terms: Array, weights: Floats, scale: Scale, among: Array | None = None) -> Estimate:
    """The weighted mean of a term for each cell, over all cells or those that `among` marks."""
    inside = weights if among is None else weights * among
    if not (total := float(inside.sum())):
        return undefined(weights)
    basis = np.broadcast_to(1 / total, len(weights)) if among is None else among / total
    gradient = inside * terms
    value = float(gradient.sum()) / total  # Summed alike, so that all rows make exactly 1.
    np.subtract(terms, value, out=gradient)
    gradient *= basis
    return Estimate(value, gradient, basis, scale)


def quotient(above: Estimate, below: Estimate) -> Estimate:
    if not below.value > 0:
        return undefined(above.gradient)
    value = above.value / below.value
    gradient = (above.gradient - value * below.gradient) / below.value
    return Estimate(value, gradient, above.basis, positive)


def average(estimates: Sequence[Estimate], like: Floats) -> Estimate:
    """Of those that are defined."""
    known = [estimate for estimate in estimates if not math.isnan(estimate.value)]
    if len(known) < 2:
        return known[0] if known else undefined(like)
    value, gradient, basis = (
        sum(getattr(estimate, part) for estimate in known) / len(known)
        for part in ("value", "gradient", "basis")
    )
    doubt = sum(estimate.doubt for estimate in known) / len(known) ** 2
    return Estimate(value, np.asarray(gradient), np.asarray(basis), known[0].scale, doubt)


def _wilson(value: float, size: float, t: float) -> Interval:
    pull = t * t / size
    centre, half = value + pull / 2, math.sqrt(pull * (max(value * (1 - value), 0) + pull / 4))
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return min(max(low, 0.0), value), max(min(high, 1.0), value)
