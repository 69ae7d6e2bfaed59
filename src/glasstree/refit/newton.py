"""Finds the node values of least loss plus ridge penalty."""

from dataclasses import dataclass
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np

from glasstree.errors import warn
from glasstree.kernels.arrays import Floats
from glasstree.refit.cells import Derivatives
from glasstree.refit.fixed import Equations
from glasstree.refit.monotone import NOT_CONVERGED, Constraints
from glasstree.shards.seam import Shards

#: The root's ridge. It only keeps the value finite where a class has no rows.
ROOT_RIDGE = 1e-7
_MOST_STEPS = 300
# After so many steps, a new Hessian costs less than going on with an old one.
_MOST_BORROWED = 4
# A share of the objective.
_NEGLIGIBLE = 1e-8


@dataclass(frozen=True)
class Point:
    """Values (nodes × outputs), and the objective's shape there."""

    values: Floats
    derivatives: Derivatives
    expansion: Floats
    ridges: Floats
    cells: Shards[Any]
    pulls: Equations | None = None
    """Half the square of each one's error is added to the objective."""
    nearby_inverse: Floats | None = None
    """That of a point close by, which stands in for `inverse` where the curvature is unknown."""

    @cached_property
    def objective(self) -> float:
        penalty = (self.ridges @ self.values**2).sum()
        if self.pulls:
            penalty += np.square(self.pulls.left @ self.values - self.pulls.right).sum()
        return self.derivatives.loss + float(penalty) / 2

    @cached_property
    def gradient(self) -> Floats:
        penalty = self.ridges[:, None] * self.values
        if self.pulls:
            penalty += self.pulls.left.T @ (self.pulls.left @ self.values - self.pulls.right)
        return self.expansion.T @ self.derivatives.gradients + penalty

    @property
    def is_curved(self) -> bool:
        return bool(len(self.derivatives.pairs))

    @cached_property
    def hessian(self) -> Floats:
        """Outputs × nodes × nodes: of the loss alone, each output taken on its own."""
        pairs = self.derivatives.pairs
        if not self.is_curved:
            pairs = _derivatives(self.cells, self.expansion @ self.values, curved=True).pairs
        lower = pairs.transpose(2, 0, 1)
        return self.expansion.T @ np.maximum(lower, lower.transpose(0, 2, 1)) @ self.expansion

    @cached_property
    def inverse(self) -> Floats:
        if self.nearby_inverse is not None and not self.is_curved:
            return self.nearby_inverse
        penalty = np.diag(self.ridges)
        if self.pulls:
            penalty += self.pulls.left.T @ self.pulls.left
        return np.linalg.inv(self.hessian + penalty)

    def solve(self, vector: Floats) -> Floats:
        return (self.inverse @ vector.T[:, :, None])[:, :, 0].T


@dataclass(frozen=True)
class Problem:
    cells: Shards[Any]
    """States with the method `derivatives` of `Cells`."""
    expansion: Floats
    ridges: Floats
    constraints: Constraints | None = None
    pulls: Equations | None = None

    def at(self, values: Floats, curved: bool, nearby_inverse: Floats | None = None) -> Point:
        if values.shape[1] > 1:  # Adding to every class changes only the penalty.
            values = values - values.mean(axis=1, keepdims=True)
        derivatives = _derivatives(self.cells, self.expansion @ values, curved)
        shape = self.expansion, self.ridges, self.cells, self.pulls
        return Point(values, derivatives, *shape, nearby_inverse)

    def minimise(self, values: Floats, tolerance: float, inverse: Floats | None = None) -> Point:
        """Newton's method, until a step would gain under `tolerance`. `values` must be feasible.

        With several outputs the Hessian lacks the terms between them, and L-BFGS makes up for it.
        It does the same for an `inverse` Hessian from close by, which saves summing a new one.
        It warns if it has to stop early.
        """
        point = curved = self.at(values, inverse is None, inverse)
        history: list[tuple[Floats, Floats]] = []
        slope = 0.0
        for count in range(_MOST_STEPS):
            curved = point if point.is_curved else curved
            step = _quasi_newton(curved, point.gradient, history)
            if self.constraints:
                step = self.constraints.restrain(point.values, step, point.inverse[0])
            slope = float((point.gradient * step).sum())
            if -slope < 2 * tolerance:
                return point
            length, noise = 1.0, 1e-13 * abs(point.objective)
            inverse = None if count == _MOST_BORROWED else inverse
            is_exact = values.shape[1] == 1 and inverse is None
            anew = is_exact or (inverse is None and count in (0, _MOST_BORROWED, 18))
            while (trial := self.at(point.values + length * step, anew, inverse)).objective > (
                point.objective + 0.1 * length * slope + noise
            ):
                length /= 2
                if length < 1e-9:
                    return _stopped_short(point, -slope / 2)
            moved = trial.values - point.values, trial.gradient - point.gradient
            history = [] if is_exact else [*history[-15:], moved]
            point = trial
        return _stopped_short(point, -slope / 2)


def _stopped_short(point: Point, gain: float) -> Point:
    """`gain` is what the next step promised. Rounding alone can keep a tiny one out of reach."""
    if not gain <= _NEGLIGIBLE * max(abs(point.objective), 1):
        warn(NOT_CONVERGED)
    return point


def _derivatives(cells: Shards[Any], coefficients: Floats, curved: bool) -> Derivatives:
    derivatives: Derivatives = cells.sum(methodcaller("derivatives", coefficients, curved))
    return derivatives


def _quasi_newton(curved: Point, gradient: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    step, shares = -gradient, []
    history = [(moved, turned) for moved, turned in history if np.vdot(moved, turned) > 0]
    for moved, turned in reversed(history):
        shares.append(np.vdot(moved, step) / np.vdot(moved, turned))
        step = step - shares[-1] * turned
    step = curved.solve(step)
    for (moved, turned), share in zip(history, reversed(shares), strict=True):
        step = step + moved * (share - np.vdot(turned, step) / np.vdot(moved, turned))
    return step
