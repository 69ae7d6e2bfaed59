"""Calibration slope and intercept: a logistic regression on the predicted log-odds (Cox, 1958)."""

import numpy as np

from glasstree.kernels.arrays import Bools, Floats
from glasstree.model.links import MAX_EXPONENT
from glasstree.quality.intervals import Estimate, undefined
from glasstree.quality.ranking import Ranking, dot

_MAX_STEPS, _POOLS = 200, 8_192
# The error left after a Newton step is about the square of the step.
_SMALL_STEP = 1e-4
_ROUNDING = 1e-12


def calibration_intercept(ranking: Ranking, like: Floats) -> Estimate:
    """What to add to every row's log-odds, for the expected rate to be the one observed."""
    return _estimate(ranking, 1, like) if ranking.has_both else undefined(like)


def calibration_slope(ranking: Ranking, like: Floats) -> Estimate:
    """Below 1, the probabilities are too extreme. There is none unless the classes overlap."""
    if not ranking.has_both:
        return undefined(like)
    own, rest = (ranking.log_odds[_ends(weights > 0)] for weights in (ranking.own, ranking.rest))
    return _estimate(ranking, 2, like) if own[0] < rest[1] and rest[0] < own[1] else undefined(like)


def _ends(marked: Bools) -> list[int]:
    return [int(marked.argmax()), -1 - int(marked[::-1].argmax())]


def _estimate(ranking: Ranking, n_free: int, like: Floats) -> Estimate:
    """Of the intercept if that alone is free, and otherwise of the slope."""
    log_odds, own, weights = ranking.log_odds, ranking.own, ranking.own + ranking.rest
    line = np.array([0.0, 1.0])
    if len(log_odds) > 2 * _POOLS:  # Pooled neighbours lead so near that one step is left.
        starts = np.arange(0, len(log_odds), len(log_odds) // _POOLS)
        sums = (np.add.reduceat(terms, starts) for terms in (weights * log_odds, own, weights))
        total, hits, sizes = sums
        line, *_ = _fitted(total / sizes, hits, sizes, line, n_free) or (line,)
    if not (found := _fitted(log_odds, own, weights, line, n_free)):
        return undefined(like)
    line, expected, inverse = found
    gradient = np.array([[0], [1]]) - expected
    gradient *= inverse[-1, 0] + inverse[-1, 1] * log_odds if n_free == 2 else inverse[0, 0]
    return Estimate(float(line[n_free - 1]), ranking.by_cell(gradient), ranking.basis)


def _fitted(
    log_odds: Floats, own: Floats, weights: Floats, line: Floats, n_free: int
) -> tuple[Floats, Floats, Floats] | None:
    """By Newton's method from `line`: the line, its probabilities, and the inverse curvature."""
    reach = np.array([1, max(-log_odds[0], log_odds[-1])])

    def at(line: Floats) -> tuple[Floats, Floats, Floats]:
        expected = log_odds * -line[1]
        expected -= line[0]
        np.exp(np.minimum(expected, MAX_EXPONENT, out=expected), out=expected)
        expected += 1
        np.reciprocal(expected, out=expected)
        terms = weights * expected
        pull = observed - [terms.sum(), dot(terms, log_odds)]
        terms *= 1 - expected
        spread, mixed = terms.sum(), dot(terms, log_odds)
        terms *= log_odds
        return expected, pull, np.array([[spread, mixed], [mixed, dot(terms, log_odds)]])

    observed = np.array([own.sum(), dot(own, log_odds)])
    expected, pull, curvature = at(line)
    for _ in range(_MAX_STEPS):
        inverse = _inverse(curvature, n_free)
        step = inverse @ pull
        if (size := np.abs(step) @ reach) < _SMALL_STEP:
            return line + step, expected, inverse
        if np.abs(pull[:n_free]).max() < _ROUNDING * weights.sum():
            break  # The likelihood is flat, as when every row is certain and right.
        step /= max(1.0, size / 10)
        # A step that ends on a steep slope the other way has gone far past the optimum.
        while ((moved := at(line + step))[1] + pull / 2) @ step < 0:
            step /= 2
        line, (expected, pull, curvature) = line + step, moved
    return None


def _inverse(curvature: Floats, n_free: int) -> Floats:
    """Of the part for the free terms. It is written out, as `pinv` would take most of the time."""
    (a, b), (_, c) = curvature.tolist()
    if n_free == 1:
        return np.array([[1 / a if a else 0.0, 0.0], [0.0, 0.0]])
    if (determinant := a * c - b * b) > 1e-12 * (a + c) ** 2:
        return np.asarray(np.divide([[c, -b], [-b, a]], determinant))
    return np.linalg.pinv(curvature, hermitian=True)
