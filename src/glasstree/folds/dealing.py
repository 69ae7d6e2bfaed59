"""Cross-validation folds that depend on the rows and their order, never on the partitions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Ints
from glasstree.shards.groups import read_groups
from glasstree.shards.seam import Shard, Shards, scrambled
from glasstree.shards.weights import row_count

Pair = tuple[Ints, Ints]


class Folds(ABC):
    count: int

    @abstractmethod
    def pairs(self, shard: Shard) -> Sequence[Pair]:
        """The shard's training rows and held-out rows in each fold, ascending."""


@dataclass(frozen=True)
class DealtFolds(Folds):
    """Stratified folds: each class's rows go to the folds in turn, each round from a random one."""

    count: int
    seed: int
    by_class: bool
    dealt_before: dict[int, Ints]
    """By a shard's first row: where in the deal its first row of each stratum stands."""
    _dealt: dict[tuple[int, int], Sequence[Pair]] = field(default_factory=dict, compare=False)

    def pairs(self, shard: Shard) -> Sequence[Pair]:
        if (extent := (shard.first_row, len(shard.y))) not in self._dealt:
            self._dealt[extent] = self._deal(shard)
        return self._dealt[extent]

    def _deal(self, shard: Shard) -> Sequence[Pair]:
        strata = _strata(shard, self.by_class)
        folds = np.empty(len(shard.y), np.min_scalar_type(self.count))
        for stratum in np.flatnonzero(np.bincount(strata)):
            rows = strata == stratum
            first, skipped = divmod(self.dealt_before[shard.first_row][stratum], self.count)
            stop = skipped + np.count_nonzero(rows)
            rounds = np.arange(first, first + stop // self.count + 1)
            turns = (scrambled(rounds, self.seed) * self.count).astype(np.int32)
            dealt = (turns[:, None] + np.arange(self.count, dtype=np.int32)) % self.count
            folds[rows] = dealt.ravel()[skipped:stop]
        return _Pairs(folds, self.count)


@dataclass(frozen=True)
class GroupFolds(Folds):
    count: int
    fold_of_group: Ints

    def pairs(self, shard: Shard) -> Sequence[Pair]:
        assert shard.groups is not None
        return _Pairs(self.fold_of_group[shard.groups], self.count)


class ListedFolds(Folds):
    """Pairs of positions in the whole table, as a scikit-learn splitter gives them."""

    def __init__(self, pairs: Iterable[tuple[Array, Array]], n_rows: int) -> None:
        positions = np.arange(n_rows, dtype=np.int32)
        try:
            self._pairs = [(np.sort(positions[a]), np.sort(positions[b])) for a, b in pairs]
        except (IndexError, TypeError, ValueError) as error:
            raise GlasstreeError(f"cv must give pairs of row positions: {error}") from error
        self.count = len(self._pairs)
        if not self.count:
            raise GlasstreeError("cv gave no folds. A generator works only once: pass a list.")
        if not all(len(side) for pair in self._pairs for side in pair):
            raise GlasstreeError("cv gave a fold with no training rows, or no held-out rows.")

    def pairs(self, shard: Shard) -> list[Pair]:
        def own(positions: Ints) -> Ints:
            ends = np.searchsorted(positions, [shard.first_row, shard.first_row + len(shard.y)])
            return positions[ends[0] : ends[1]] - np.int32(shard.first_row)

        return [(own(train), own(test)) for train, test in self._pairs]


def make_folds(shards: Shards[Shard], count: int, by_class: bool, seed: int = 0) -> Folds:
    """Folds that keep groups whole, if the rows have any, and otherwise balance the classes."""
    first_rows, grouped, counts = zip(*shards.gather(_counts, by_class), strict=True)
    width = max(map(len, counts))
    table = np.zeros((len(counts), width), np.int64)
    for row, part in zip(table, counts, strict=True):
        row[: len(part)] = part
    totals = table.sum(axis=0)
    if not grouped[0]:
        before = np.cumsum(table, axis=0) - table + (np.cumsum(totals) - totals)
        count = max(2, min(count, int(totals.sum())))
        return DealtFolds(count, seed, by_class, dict(zip(first_rows, before, strict=True)))
    if width < 2:
        raise GlasstreeError("Cross-validation needs at least two groups, but there is only one.")
    count = min(count, width)
    # From the largest group down, to and fro over the folds, which keeps their sizes close.
    order = np.lexsort((scrambled(np.arange(width), seed), -totals))
    step = np.argsort(order) % (2 * count)
    return GroupFolds(count, np.minimum(step, 2 * count - 1 - step))


def as_seed(random_state: Any) -> int:
    """None too gives a fixed seed: a signed model must be reproducible."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(random_state or 0) % 2**32


def goes_by_position(cv: Any) -> bool:
    """Whether `cv` fits only the very rows that it was made for, and not a table made from them."""
    deals_any = hasattr(cv, "n_splits") or hasattr(cv, "n_repeats")
    return not (cv is None or isinstance(cv, Integral) or deals_any)


def folds_for(
    shards: Shards[Shard], cv: Any, by_class: bool, seed: Any, rows: tuple[Any, Any, Any]
) -> Folds:
    """What a user's `cv` stands for. Only a splitter needs `rows`, which are X, y and groups."""
    if isinstance(cv, Folds):
        return cv
    if isinstance(cv, Integral):
        return make_folds(shards, int(cv), by_class, as_seed(seed))
    n_rows, (X, y, groups) = shards.sum(row_count), rows
    if hasattr(cv, "split"):
        X = np.empty((n_rows, 0)) if X is None else X
        cv = cv.split(X, np.asarray(y), _comparable(groups, n_rows))
    return ListedFolds(cv, n_rows)


def _comparable(groups: Any, n_rows: int) -> Array | None:
    """A splitter sorts the groups, which a blank among texts would prevent."""
    if groups is None:
        return None
    coded = read_groups(groups, n_rows)
    return coded.codes if None in coded.distinct else np.asarray(groups)


def _strata(shard: Shard, by_class: bool) -> Ints:
    return shard.y if by_class else np.zeros(len(shard.y), np.int8)


def _counts(shard: Shard, by_class: bool) -> tuple[int, bool, Ints]:
    units = _strata(shard, by_class) if shard.groups is None else shard.groups
    return shard.first_row, shard.groups is not None, np.bincount(units)


class _Pairs(Sequence[Pair]):
    """Each pair is made when it is asked for: together they would hold every row many times."""

    def __init__(self, fold_of_row: Ints, count: int) -> None:
        self._folds, self._count = fold_of_row.astype(np.min_scalar_type(count)), count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, fold: Any) -> Any:
        if isinstance(fold, slice):
            return [self[one] for one in range(self._count)[fold]]
        is_held_out = self._folds == range(self._count)[fold]
        return tuple(side.nonzero()[0].astype(np.int32) for side in (~is_held_out, is_held_out))
