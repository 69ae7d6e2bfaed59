"""What the quality of a classifier and of a regression share: adding up, and intervals."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from glasstree.data.schema import Target
from glasstree.kernels.arrays import Bools, Floats
from glasstree.quality.figure import Figure
from glasstree.quality.intervals import (
    Estimate,
    Interval,
    degrees_of_freedom,
    interval,
    ratio_interval,
    share,
)
from glasstree.quality.sums import Cells, Moments

Sums = TypeVar("Sums", Cells, Moments)


class Calibration(NamedTuple):
    """What a calibration table compares in each band of predictions."""

    scores: Floats
    """Each cell's prediction, by which the bands are cut."""
    expected: Floats
    observed: Callable[[Bools], Estimate]
    """Among the cells that are marked."""


@dataclass(frozen=True, eq=False)
class Measured(ABC, Generic[Sums]):
    target: Target
    parts: tuple[Sums, ...]
    n_scored: int
    """Rows, each as often as it was scored."""
    model: int = 0
    """Which of the models in the sums this is about."""
    case_weight: float | None = None
    """Where weights count cases, that of one case. Otherwise a row is one, however heavy it is."""
    repeats: float = 1
    """How often each row was scored, by repeated cross-validation. Repeats add no evidence."""

    def __add__(self, other: Self) -> Self:
        parts = self.parts + other.parts
        # Merging only once the rest outgrow the first keeps the work linear in the batches.
        if sum(map(len, parts[1:])) >= len(parts[0]):
            parts = (parts[0].merged(parts),)
        return replace(self, parts=parts, n_scored=self.n_scored + other.n_scored)

    @cached_property
    def sums(self) -> Sums:
        return self.parts[0].merged(self.parts) if len(self.parts) > 1 else self.parts[0]

    @property
    def rows(self) -> int:
        return round(self.n_scored / self.repeats)

    @property
    def weight(self) -> float:
        return self.sums.weight / self.repeats

    def of_model(self, model: int, target: Target) -> Self:
        """The same rows as another of the models sees them, or under another threshold."""
        return replace(self, parts=(self.sums,), model=model, target=target)

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """Of the figures of quality. The first is the one to go by, and higher is better."""

    @property
    @abstractmethod
    def rate_names(self) -> list[str]:
        """Of the figures that describe the rows and what is done with them."""

    @cached_property
    def useful_threshold(self) -> float | None:
        """Another threshold to give figures at, where the model's own flags too few rows."""
        return None

    @abstractmethod
    def estimate(self, name: str) -> Estimate: ...

    @abstractmethod
    def _baseline(self, name: str) -> float: ...

    def _unit(self, name: str) -> float:
        return math.nan

    def figures(self) -> list[Figure]:
        return [self.figure(name) for name in self.names]

    def figure(self, name: str) -> Figure:
        return self.judged(name, self.estimate(name), self._baseline(name))

    def judged(self, name: str, estimate: Estimate, baseline: float = math.nan) -> Figure:
        return Figure(name, estimate.value, baseline, self._unit(name), *self.interval(estimate))

    def standard_error(self, estimate: Estimate) -> float:
        variance = self._variance(estimate.gradient) + estimate.doubt
        return math.sqrt(variance) if variance > 0 else math.nan

    def interval(self, estimate: Estimate) -> Interval:
        variance, freedom = self._variance(estimate.gradient) + estimate.doubt, math.inf
        # Wilson's interval already allows for a share that rests on few rows.
        if self.sums.groups is not None and estimate.scale is not share:
            freedom = degrees_of_freedom(self.sums.by_group(estimate.gradient)[1])
        per_row = self._variance(estimate.basis)
        return interval(estimate.value, variance, per_row, freedom, estimate.scale)

    def difference(self, other: Self, name: str) -> Figure:
        """This model's figure less that of another in the same sums, paired row by row."""
        return self.judged(name, self.estimate(name) - other.estimate(name), 0.0)

    def ratio_to(self, other: Self, name: str) -> Figure:
        """This figure over that on other rows, which may share groups with these."""
        ours: Estimate = self.estimate(name)
        theirs: Estimate = other.estimate(name)
        if not theirs.value > 0:
            return Figure(name, math.nan, 1.0)
        correlation = 0.0
        if self.sums.groups is not None:
            keys, above = self.sums.by_group(ours.gradient)
            others, below = other.sums.by_group(theirs.gradient)
            _, here, there = np.intersect1d(keys, others, return_indices=True)
            spread = float(np.linalg.norm(above) * np.linalg.norm(below))
            correlation = float(above[here] @ below[there]) / (spread or 1)
        ends = (ours.value, *self.interval(ours)), (theirs.value, *other.interval(theirs))
        low, high = ratio_interval(*ends, correlation)
        return Figure(name, ours.value / theirs.value, 1.0, low=low, high=high)

    def _variance(self, gradient: Floats) -> float:
        if self.sums.groups is None:
            variance = self.sums.variance(gradient, counted=self.case_weight is not None)
            return self.repeats * (self.case_weight or 1) * variance
        by_group = self.sums.by_group(gradient)[1]
        return self.repeats * float(by_group @ by_group)
