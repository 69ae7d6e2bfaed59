"""Chooses the few steps whose sum comes nearest to the smooth model's scores.

It adds the best step until no more are worth reading, exchanges each for any that does better
beside the others, and drops those that no longer pay. Each step added takes one histogram.
"""

from dataclasses import dataclass

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default import tuning
from glasstree.learn.default.selection import Selection
from glasstree.learn.default.settings import Settings
from glasstree.learn.default.slot_sums import SlotSums
from glasstree.learn.default.smooth import Smoothed
from glasstree.learn.default.steps import Steps
from glasstree.model.splits import Splits
from glasstree.refit.tree import first_best

# The profit of a step that is owed: more than any other's, and yet it may go last.
_OWED = 1e100


@dataclass(frozen=True)
class Prices:
    """What must be gained, as a drop in the weighted sum of squares."""

    step: float
    table: float
    detail: float
    """For each unit of `Steps.choices`."""


@dataclass(frozen=True)
class Bands:
    splits: Splits
    """The one that would be least missed comes last."""
    gains: Floats
    stages: list[Floats]
    """The best values of the nodes at each size."""


def banded(
    smooth: Smoothed, settings: Settings, prices: Prices, ridge: float, fewest: int, most: int
) -> Bands:
    """As many steps as pay, within these limits."""
    bander = _Bander(smooth, settings, prices, ridge, most)
    bander.grow(fewest, most)
    bander.settle()
    if bander.shrink(fewest, most):
        bander.settle()
    return bander.taken_apart()


class _Bander:
    """It starts with the splitters of the smooth model."""

    def __init__(
        self, smooth: Smoothed, settings: Settings, prices: Prices, ridge: float, most: int
    ) -> None:
        self._limits, self._prices, self._least_rows = (
            settings.limits,
            prices,
            settings.min_samples_leaf,
        )
        sums = self._sums = SlotSums(smooth)
        steps = self._steps = Steps(smooth, sums, settings)
        self._fees = prices.detail * steps.choices
        self._uses = np.zeros(steps.tables.max(initial=0) + 1, np.int64)
        """How many chosen steps are in each table."""
        self._bars = (np.arange(len(steps)) >= steps.first_kept).astype(np.int64)
        """How many reasons there are not to add each step."""
        self._barred: dict[int, Ints] = {}
        """By each step: its copies, and those that would mark off too few rows beside it."""
        self._weights, self._groups = steps.sums(sums.weights), sums.groups[steps.owners]
        owed = len(self._limits.required) + len(self._limits.flags)
        room = min(max(most, smooth.tree.n_splits) + tuning.SPARE + owed, len(steps))
        self._selection = Selection(self._weights, steps.sums(sums.pulls), sums.total, ridge, room)
        best = np.square(self._selection.offers()).max(initial=0)
        self._least_gain = min(prices.step, best) / 100
        """Under this a step does nothing, even where a given size leaves room for it."""
        for step in range(steps.first_kept, len(steps)):
            self._add(step)

    def grow(self, fewest: int, most: int) -> None:
        """Until `SPARE` steps past the last that paid, and then any that are owed."""
        size, price, tried = len(self._selection.places), self._prices.step, set[int]()
        goal, debt = max(fewest, size) + tuning.SPARE, 0.0
        while len(self._steps) and ((owed := self._owed(tried)) or size < goal):
            offers = self._selection.offers()
            merits = self._merits(offers)
            if owed:
                tried.add(owed[0])
                merits[self._steps.columns != owed[0]] = -np.inf
            else:
                merits[offers * offers <= self._least_gain] = -np.inf
            if merits[step := first_best(merits / price)] > -np.inf:
                self._add(step)
                size, debt = size + 1, max(debt + price - merits[step], 0)
                goal = goal if debt else max(goal, min(size, most) + tuning.SPARE)
            elif not owed:
                return

    def settle(self) -> None:
        """Exchange each step for the best that could stand in its place."""
        selection, steps = self._selection, self._steps
        for place in selection.places.tolist():
            step, is_held = selection.chosen[place], self._held()[selection.places == place].item()
            if is_held and step >= steps.first_kept:
                continue
            self._count(step, -1)
            offers = selection.offers(place)
            merits = self._merits(offers)
            self._count(step, 1)
            if is_held:
                merits[steps.columns != steps.columns[step]] = -np.inf
            own = offers[step] ** 2 - self._fees[step]
            own -= self._prices.table * (self._uses[self._steps.tables[step]] == 1)
            if merits[best := first_best(merits / self._prices.step)] > own + self._least_gain:
                self._remove(place)
                self._add(best)

    def shrink(self, fewest: int, most: int) -> bool:
        """Drop the steps that are too many or do not pay. Returns whether there were any."""
        first = size = len(self._selection.places)
        while size > fewest:
            place, profit = self._least_missed()
            if size <= most and profit > 0:
                break
            self._remove(place)
            size -= 1
        return size < first

    def taken_apart(self) -> Bands:
        selection, steps, places, gains = self._selection, list[int](), list[int](), list[float]()
        coefficients = [selection.coefficients.copy()]
        selection.stop_offering()
        for _ in selection.places:
            place = self._least_missed()[0]
            places.insert(0, place)
            steps.insert(0, int(selection.chosen[place]))
            gains.insert(0, selection.costs()[place])
            self._remove(place)
            coefficients.insert(0, selection.coefficients.copy())
        by_size, values = np.array(coefficients), np.zeros((len(steps) + 1, 2 * len(steps) + 1, 1))
        values[:, 0, 0], values[:, 1::2, 0] = self._sums.mean + by_size[:, 0], by_size[:, places]
        stages: list[Floats] = [own[: 2 * size + 1] for size, own in enumerate(values)]
        return Bands(self._steps.splits(steps), np.array(gains), stages)

    def _merits(self, offers: Floats) -> Floats:
        merits = offers * offers - self._fees
        merits -= np.where(self._uses, 0, self._prices.table).take(self._steps.tables)
        merits[(self._bars > 0) | (offers * self._steps.directions > 0)] = -np.inf
        return merits

    def _held(self) -> Floats:
        """For each chosen step, infinity if another hangs under it, `_OWED` if it is, or else 0."""
        limits, steps = self._limits, self._selection.chosen[self._selection.places]
        held, parents = np.zeros(len(steps)), self._steps.parents[steps]
        if limits.required or limits.flags:
            held[limits.indispensable(self._steps.columns[steps], parents)] = _OWED
        if parents.any():
            above = self._steps.first_kept + (parents[parents > 0] - 1) // 2
            held[(steps[:, None] == above).any(axis=1)] = np.inf
        return held

    def _least_missed(self) -> tuple[int, float]:
        """The place of a step with none under it, and what it gains beyond its price."""
        selection, prices = self._selection, self._prices
        places = selection.places
        steps = selection.chosen[places]
        is_right = selection.coefficients[places] * self._steps.directions[steps] <= 0
        profits = selection.costs()[places] * is_right - self._fees[steps] - prices.step
        profits -= prices.table * (self._uses[self._steps.tables[steps]] == 1)
        profits = profits / prices.step + self._held()
        least = len(places) - 1 - first_best(-profits[::-1])
        return int(places[least]), float(profits[least])

    def _owed(self, tried: set[int]) -> list[int]:
        """The columns that must get a step, and have not had their turn."""
        if not (self._limits.required or self._limits.flags):
            return []
        steps = self._selection.chosen[self._selection.places]
        return self._limits.owed(self._steps.columns[steps], self._steps.parents[steps], tried)

    def _add(self, step: int) -> None:
        steps, sums, weights = self._steps, self._sums, self._weights
        own = weights[step]
        shared = steps.sums(sums.within(int(steps.owners[step]), steps.true_bins(step)))
        differing = weights + own - 2 * shared
        is_copy = np.minimum(differing, sums.total - differing) < 1e-9 * sums.total
        self._barred[step] = (is_copy | steps.within(self._least_rows, step)).nonzero()[0]
        blends = sums.blend * (self._groups != self._groups[step])
        self._selection.add(step, shared + blends * (weights * (own / sums.total) - shared))
        self._count(step, 1)

    def _remove(self, place: int) -> None:
        self._count(self._selection.chosen[place], -1)
        self._selection.remove(place)

    def _count(self, step: int, sign: int) -> None:
        self._bars[self._barred[step]] += sign
        self._uses[self._steps.tables[step]] += sign
