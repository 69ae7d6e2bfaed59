"""How much evidence repeated rows are, whether they are copied or weighted.

Rows of a few coarse columns coincide by chance: each repeat is one more case, and belongs on either
side of a fold. Rows that could not coincide are one case, however often they stand in the table.
"""

from dataclasses import dataclass, replace

import numpy as np

from glasstree.data.schema import Kind
from glasstree.data.table import SparseTable
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.shards.hashing import hashed, hashed_outcomes, hashed_rows, numbered
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training

#: Weights that overstate the evidence by less than this factor are taken as they are.
SLIGHT = 1.05
# So few different rows could teach nothing but by their repeats, as in a table of XOR. With more
# columns, which chance would hardly repeat, the number is smaller.
_FEW_PATTERNS, _FEW_COLUMNS, _FEWEST_PATTERNS = 30, 3, 10
# A table of fewer rows may list counts twice, where a column of it was left out.
_FEW_ROWS = 100
_MANY_ONES = 0.2
# A row that makes this share of all repeats is a common case, and no copy.
_COMMON = 1 / 3
# The rows and the values that the judgement looks at, and those that choose the sampled columns.
_SAMPLE, _SAMPLED_VALUES, _PROBE = 20_000, 2_000_000, 1_000
# Repeats are put down to chance unless they are this many times more than expected.
_UNLIKELY = 10


@dataclass(frozen=True)
class Repeats:
    by_chance: bool = True
    units: tuple[float, ...] = ()
    """Where rows repeat by chance: the weight of one case, for each class."""
    inflation: float = 1.0
    """The weight of a typical case."""
    are_counts: bool = False
    """Whether a row's weight is a number of cases."""
    is_one_to_one: bool = True
    """Whether each row is one case already."""


@dataclass(frozen=True)
class _Patterns:
    """The different rows of a sample."""

    keys: Array
    values: Array
    """Patterns × columns of hashes. The last column is the target."""
    labels: Ints
    weights: Floats
    n_rows: Floats
    fractional: Floats
    ones: Floats
    """How many of its rows have a weight of 1."""

    def __add__(self, other: "_Patterns") -> "_Patterns":
        arrays = zip(vars(self).values(), vars(other).values(), strict=True)
        return _Patterns(*map(np.concatenate, arrays)).merged()

    def merged(self) -> "_Patterns":
        numbers, firsts = numbered(self.keys)
        if len(firsts) == len(numbers):
            return self
        amounts = self.weights, self.n_rows, self.fractional, self.ones
        sums = (np.bincount(numbers, own).astype(np.float64) for own in amounts)
        return _Patterns(self.keys[firsts], self.values[firsts], self.labels[firsts], *sums)


def judge_repeats(training: Training) -> Repeats:
    columns, n_classes = usable_columns(training), len(training.target.classes)
    keyed, share = _key_columns(training, columns)
    # A quick look at a few columns clears most tables.
    quick = training.shards.sum(_sampled, keyed, share, keyed[:0], n_classes)
    if not len(quick.keys) or _inflation(quick, np.ones(len(quick.keys))) < SLIGHT:
        return Repeats()
    share = min(share, share * _SAMPLED_VALUES / (len(columns) + 1) / len(quick.keys))
    seen = training.shards.sum(_sampled, keyed, share, columns, n_classes)
    if len(seen.keys) < (_FEW_PATTERNS if len(columns) <= _FEW_COLUMNS else _FEWEST_PATTERNS):
        are_counts = bool((seen.weights > seen.n_rows).any())
        return Repeats(are_counts=are_counts, is_one_to_one=not are_counts)
    cases, are_counts = np.empty(len(seen.keys)), False
    units = np.ones(max(n_classes, 1))
    for label in np.unique(seen.labels).tolist():
        own = seen.labels == label
        counted = _are_counts(seen, own)
        counts = np.maximum(np.rint((seen.weights if counted else seen.n_rows)[own]), 1)
        # Chance never makes the counts of many rows all multiples of one number.
        copies = np.gcd.reduce(counts.astype(np.int64)) if len(counts) >= _FEW_PATTERNS else 1
        cases[own] = counts / copies
        units[label] = seen.weights[own].sum() / cases[own].sum()
        are_counts |= bool(counted and (cases[own] > seen.n_rows[own]).any())
    if_copies = cases_among_copies(cases, seen.keys - seen.values[:, -1])
    inflation, inflation_if_copies = _inflation(seen, cases), _inflation(seen, if_copies)
    is_slight = inflation_if_copies < SLIGHT * inflation
    if not is_slight and _repeat_by_chance(seen.values, cases, share):
        is_one_to_one = bool((cases == seen.n_rows).all())
        return Repeats(True, tuple(units.tolist()), inflation, are_counts, is_one_to_one)
    rows_per_case = _inflation(replace(seen, weights=seen.n_rows), if_copies)
    is_one_to_one = 1 / SLIGHT < rows_per_case < SLIGHT
    return Repeats(False, (), inflation if is_slight else inflation_if_copies, False, is_one_to_one)


def cases_among_copies(amounts: Floats, keys: Array) -> Floats:
    """The cases that each different row stands for, where repeats are copies: as a rule, one.

    But copying repeats many rows. One that makes much of all repeats, such as a row of zeros, is a
    common case, and no fold could be measured without it. `keys` leave out the target.
    """
    cases = amounts / np.median(amounts)
    numbers = numbered(keys)[0]
    repeats = np.bincount(numbers, np.maximum(cases - 1, 0))
    is_common = repeats >= max(_COMMON * repeats.sum(), _UNLIKELY)
    return np.where(is_common[numbers], np.maximum(cases, 1), 1)


def usable_columns(training: Training) -> Ints:
    return np.flatnonzero(~training.schema.has_kind(Kind.IDENTIFIER))


def row_keys(shard: Shard, columns: Ints) -> Array:
    """A hash of each row's values and target."""
    return hashed_rows(shard, columns) + hashed_outcomes(shard)


def _inflation(seen: _Patterns, cases: Floats) -> float:
    """Each class counts by its part in the variance of the gradient, so a rare one most."""
    weights, counts = np.bincount(seen.labels, seen.weights), np.bincount(seen.labels, cases)
    # A model works where the classes meet, and there they are more even than in the whole table.
    shares = np.sqrt(weights) / np.sqrt(weights).sum()
    parts = shares * (1 - shares) ** 2 + 1e-100 * shares
    return float(f"{parts @ (weights / np.maximum(counts, 1)) / parts.sum():.12g}")


def _are_counts(seen: _Patterns, own: Bools) -> bool:
    """Counts are whole, and many are 1, unless the table lists each row once and a good part of
    all possible ones. Other weights are a survey's.
    """
    if seen.n_rows.sum() < _FEW_ROWS:
        return True
    if seen.fractional[own].any():
        return False
    if seen.ones[own].sum() > _MANY_ONES * seen.n_rows[own].sum():
        return True
    if seen.n_rows[own].mean() >= SLIGHT:
        return False
    possible = np.log([len(np.unique(column)) for column in seen.values.T[:-1]]).sum()
    return bool(possible < np.log(seen.weights.sum() * _UNLIKELY))


def _repeat_by_chance(values: Array, cases: Floats, share: float) -> bool:
    """Whether most repeats are about as many as the other rows lead one to expect.

    Columns may depend on each other, so a row is also judged by those that differ in one alone.
    """
    keys, total = values.sum(axis=1, dtype=np.uint64), cases.sum()
    repeated = np.flatnonzero(cases > 1)
    own, is_typical = cases[repeated], cases[repeated] <= _UNLIKELY * np.median(cases)
    if_independent, by_neighbours = np.full(len(own), total / share), np.zeros(len(own))
    for place, column in enumerate(values.T.copy(), 1):
        numbers, rest = numbered(column)[0], numbered(keys - column)[0]
        is_alone = np.bincount(numbers) == 1
        # A value that no other row has is only as likely as shared values are in its column,
        # unless it is far commoner than those, as a zero or a blank among amounts is.
        doubts = (is_alone[numbers[repeated]] & is_typical) * (is_alone.sum() / len(cases))
        chances = np.bincount(numbers, cases)[numbers[repeated]] / total * (1 - doubts)
        neighbours = np.bincount(rest, cases)[rest[repeated]] - own
        if place < values.shape[1]:  # The target may follow from the columns.
            if_independent *= chances
        odds = chances / np.maximum(1 - chances, 1e-9)
        by_neighbours = np.maximum(by_neighbours, neighbours * odds)
    repeats = own - 1
    likely = np.maximum(if_independent, by_neighbours) * _UNLIKELY >= repeats
    return bool(repeats @ likely >= repeats.sum() / 2)


def _key_columns(training: Training, columns: Ints) -> tuple[Ints, float]:
    """Enough columns to tell most rows apart, and the share of their values to sample."""
    n_rows, step = training.n_rows, training.n_rows // _PROBE + 1
    share = min(_SAMPLE / n_rows, 1.0)
    if any(training.shards.gather(_is_sparse)):
        return columns, share
    chance = 1.0  # That two rows agree in the columns so far.
    for count in (4, 32, len(columns)):
        probe = np.sort(np.hstack(training.shards.gather(_probe, columns[:count], step)), axis=1)
        n_distinct = 1 + np.count_nonzero(probe[:, 1:] > probe[:, :-1], axis=1)
        # Where most values differ, far more of them exist than the probe has seen.
        agreeing = np.maximum(1 - n_distinct / probe.shape[1], 1 / probe.shape[1]) / n_distinct
        order = np.argsort(agreeing, kind="stable")
        chances = np.cumprod(agreeing[order])
        if (chance := chances.min(initial=1)) * n_rows < 0.01:
            return columns[order[: np.argmax(chances * n_rows < 0.01) + 1]], share
    return columns, min(max(share, _SAMPLE * chance), 1.0)


def _is_sparse(shard: Shard) -> bool:
    return isinstance(shard.table, SparseTable)


def _probe(shard: Shard, columns: Ints, step: int) -> Floats:
    X, places = shard.table.block(slice(-shard.first_row % step, None, step), columns)
    return X.T[places]


def _sampled(shard: Shard, keyed: Ints, share: float, columns: Ints, n_classes: int) -> _Patterns:
    """The sample goes by the hash of the `keyed` columns, so it has all copies of a row or none."""
    keys = hashed_rows(shard, keyed)
    rows = np.flatnonzero(keys <= np.uint64(min(int(share * 2**64), 2**64 - 1)))
    rows = rows[shard.weights[rows] > 0]
    weights = shard.weights[rows]
    keys = hashed_rows(shard.subset(rows), columns) if len(columns) > len(keyed) else keys[rows]
    labels = shard.y[rows].astype(np.int64) if n_classes else np.zeros(len(rows), np.int64)
    amounts = weights, np.ones(len(rows)), weights - np.floor(weights), 1.0 * (weights == 1)
    seen = _Patterns(keys + hashed_outcomes(shard, rows), rows[:, None], labels, *amounts).merged()
    if not len(columns):
        return seen
    firsts = shard.subset(seen.values[:, 0])  # Until now, each pattern's first row.
    X, places = firsts.table.block(slice(None), columns)
    values = np.column_stack([hashed(X[:, places], columns), hashed_outcomes(firsts)])
    return replace(seen, values=values)
