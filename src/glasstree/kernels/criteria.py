"""What each candidate condition gains, for every learner, from the sums of its true rows.

`left` has those sums, as channels × candidates, and `total` the sums of all rows. The channels are
the classes' weights, but (weight, sum, sum of squares) for SQUARED_ERROR and POISSON, and (rows,
each output's gradient, each output's curvature) for NEWTON. The compiler vectorises these loops.
"""

import math

import numpy as np

from glasstree.kernels.arrays import Floats, Record
from glasstree.kernels.jit import helper

GINI, ENTROPY, LISTBB, Z, SQUARED_ERROR, NEWTON, POISSON = range(7)


@helper
def _x_log_x(x: float, table: Floats) -> float:
    if x < len(table) and x == int(x):
        return float(table[int(x)])
    return x * math.log(x) if x > 0 else 0.0


@helper
def _x_log_rate(events: float, exposure: float) -> float:
    return events * math.log(events / exposure) if events > 0 else 0.0


@helper
def score_ordinary(
    criterion: int, left: Floats, total: Floats, count: int, logs: Floats, work: Floats
) -> None:
    """The drop in weighted impurity."""
    gains, sizes, size = work[0], work[1], 0.0
    for i in range(count):
        gains[i] = sizes[i] = 0.0
    for c in range(1 if criterion >= SQUARED_ERROR else len(total)):
        size += total[c]
        for i in range(count):
            sizes[i] += left[c, i]
    if criterion == POISSON:  # Half the drop in deviance.
        before = _x_log_rate(total[1], size)
        for i in range(count):
            gains[i] = _x_log_rate(left[1, i], sizes[i]) - before
            gains[i] += _x_log_rate(total[1] - left[1, i], size - sizes[i])
        return
    if criterion == ENTROPY:
        before = _x_log_x(size, logs)
        for c in range(len(total)):
            before -= _x_log_x(total[c], logs)
            for i in range(count if total[c] else 0):
                gains[i] += _x_log_x(left[c, i], logs) + _x_log_x(total[c] - left[c, i], logs)
        for i in range(count):
            gains[i] += before - _x_log_x(sizes[i], logs) - _x_log_x(size - sizes[i], logs)
        return
    # Gini impurity is the squared error of the class indicators; two of those are alike.
    single = criterion == SQUARED_ERROR or len(total) == 2
    for c in range(1 if single else 0, 2 if single else len(total)):
        mean = total[c] / size
        for i in range(count if mean or single else 0):
            gains[i] += (left[c, i] - sizes[i] * mean) * (left[c, i] - sizes[i] * mean)
    factor = 2 * size if single and criterion == GINI else size
    for i in range(count):
        gains[i] *= factor / (sizes[i] * (size - sizes[i]))


@helper
def score_newton(
    left: Floats, total: Floats, count: int, ridge: float, direction: int, bound: int, gains: Floats
) -> None:
    """Twice the drop in loss after one Newton step on the two new values alone.

    The first `bound` candidates must move the score in `direction`.
    """
    outputs = len(total) // 2
    for i in range(count):
        gains[i] = 0.0
    for c in range(1, 1 + outputs):
        slope, curvature = total[c], total[c + outputs]
        before = slope * slope / (curvature + ridge)
        for i in range(count):
            g, h = left[c, i], left[c + outputs, i] + ridge
            other_g, other_h = slope - g, curvature + 2 * ridge - h
            gain = (g * g * other_h + other_g * other_g * h) / (h * other_h) - before
            wrong = (i < bound) & (direction * (g * other_h - other_g * h) < 0)
            gains[i] += -np.inf if wrong else gain


@helper
def score_z(
    left: Floats, total: Floats, absent: Floats, count: int, smoothing: float, gains: Floats
) -> None:
    """The weight of all rows less Z."""
    negative, positive = total[0] - absent[0], total[1] - absent[1]
    for i in range(count):
        n, p = left[0, i], left[1, i]
        true = math.sqrt((n + smoothing) * (p + smoothing))
        false = math.sqrt((negative - n + smoothing) * (positive - p + smoothing))
        gains[i] = negative + positive - 2 * (true + false)


@helper
def score_listbb(
    left: Floats, total: Floats, count: int, floored: int, rule: Record, work: Floats
) -> None:
    """Donskoy's steps as one rank: admitted, then least Ω, then Z₁ if it counts. The gain is D.

    The first `floored` candidates are admitted only if they cut off enough.
    """
    gains, ranks, sizes, in_true, in_false = work[0], work[1], work[2], work[3], work[4]
    for i in range(count):
        gains[i] = sizes[i] = in_true[i] = in_false[i] = 0.0
    size, classes = 0.0, 0
    for c in range(len(total)):
        whole, own = total[c], left[c]
        size, classes = size + whole, classes + (whole > 0)
        for i in range(count if whole > 0 else 0):
            sizes[i] += own[i]
            gains[i] -= own[i] * (whole - own[i])
            in_true[i] += 1.0 if own[i] > 0 else 0.0
            in_false[i] += 1.0 if own[i] < whole else 0.0
    for i in range(count):
        a, b, omega = sizes[i], size - sizes[i], in_true[i] + in_false[i]
        pure = max(a if in_true[i] == 1 else 0.0, b if in_false[i] == 1 else 0.0)
        admitted = omega == classes or i >= floored or min(a, b) >= rule.min_share * size
        ranks[i] = (admitted * 2 * len(total) - omega) * size
        ranks[i] += pure if pure > rule.min_pure and omega != classes else 0.0
        gains[i] += a * b


@helper
def keep_best_rank(ranks: Floats, count: int, gains: Floats) -> float:
    """The best rank among the candidates that are allowed. All of a lower one lose their gain."""
    best = -np.inf
    for i in range(count):
        best = max(best, ranks[i] if gains[i] > -np.inf else -np.inf)
    for i in range(count):
        gains[i] = gains[i] if ranks[i] == best else -np.inf
    return best


@helper
def cannot_beat(
    cut: Record, histogram: Floats, total: Floats, column: Record, rule: Record
) -> bool:
    """Whether a column is sure to have no better cut. That rules out most sparse columns at once.

    One branch of any cut has the bin of 0, so the other has at most the rest of the rows.
    """
    if cut.gain == -np.inf:
        return False
    zeros, absent = histogram[column.zero], histogram[-1]
    if rule.criterion == GINI and len(total) == 2:
        # The gain is convex in that branch's two weights, so it is greatest at a corner.
        first, second, bar = total[0] - zeros[0], total[1] - zeros[1], cut.gain
        return bool(
            _gini_gain(first, 0.0, total) <= bar
            and _gini_gain(0.0, second, total) <= bar
            and _gini_gain(first, second, total) <= bar
        )
    if rule.criterion != LISTBB:
        return False
    rest = size = most = 0.0
    classes, floored = 0, column.floored
    for c in range(len(total)):
        if zeros[c] == 0 and total[c] > 0:
            return False
        rest, size = rest + total[c] - zeros[c], size + total[c]
        most, classes = max(most, total[c] - zeros[c]), classes + (total[c] > 0)
        floored &= absent[c] == 0
    # With every class among the zeros, the best that a cut can do is to leave the rest pure.
    admitted = (not floored) | (rest >= rule.min_share * size)
    return bool((admitted * 2 * len(total) - classes - 1) * size + most < cut.rank)


@helper
def _gini_gain(first: float, second: float, total: Floats) -> float:
    true, size, excess = first + second, total[0] + total[1], first * total[1] - second * total[0]
    return 2 * excess * excess / (size * true * (size - true)) if true else 0.0
