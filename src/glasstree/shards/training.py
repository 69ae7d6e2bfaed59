"""All that a learner is given: the rows, and what their columns and target mean."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from glasstree.data.frames import describe
from glasstree.data.kinds import UNREAD
from glasstree.data.labels import class_factors, describe_target, encode_weights
from glasstree.data.outcomes import exposure_of
from glasstree.data.schema import Kind, Schema, Target, Task
from glasstree.data.table import ColumnTable
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.threads import LONG_COLUMN, Threads
from glasstree.model.statistics import rows_per_weight
from glasstree.shards.groups import read_groups, read_times
from glasstree.shards.recoded import between, level_weights, recoded
from glasstree.shards.seam import InMemory, Shard, Shards
from glasstree.shards.weights import class_totals, divided, reweighted, total_weight


@dataclass(frozen=True)
class Evidence:
    """What the rows of a table are worth, as `shards.evidence.as_evidence` found."""

    n_given: int
    """The rows that the user gave."""
    inflation: float = 1.0
    """The weight of a typical case."""
    are_counts: bool = False
    """Whether a row stands for as many cases as its weight says, and not for one however heavy."""
    n_copies: int = 0
    rows: Ints | None = None
    """If rows were pooled or divided: the given row that each one is made from."""
    stand_ins: Ints | None = None
    """Then too: a row that stands for each given one, or -1 if that has no weight."""


@dataclass(frozen=True)
class Training:
    shards: Shards[Shard]
    schema: Schema
    target: Target
    n_rows: int
    is_grouped: bool = False
    is_timed: bool = False
    evidence: Evidence | None = None
    sources: tuple[int, ...] = ()
    """Where special codes have columns of their own: the user's column behind each column."""

    @classmethod
    def in_memory(
        cls,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        task: Task,
        declared_order: bool,
        threads: Threads,
        times: Any = None,
    ) -> "Training":
        schema, table = describe(X, declared_order, threads)
        check_shape(table.n_rows, len(schema.columns))
        target, encoded = describe_target(y, task)
        if len(encoded) != table.n_rows:
            raise GlasstreeError(f"X has {table.n_rows:,} rows, but y has {len(encoded):,}.")
        weights = encode_weights(sample_weight, table.n_rows)
        weights = np.broadcast_to(1.0, table.n_rows) if weights is None else weights
        groups = None if groups is None else read_groups(groups, table.n_rows).codes
        times = None if times is None else read_times(times, table.n_rows)
        shard = Shard(table, encoded, weights, 0, groups, threads, times, exposure_of(y, encoded))
        return cls(
            InMemory(shard), schema, target, table.n_rows, groups is not None, times is not None
        )

    def collected(self, columns: Ints) -> Shard:
        """All rows in one shard, with only some of the columns."""
        y, weights, *found = map(
            np.concatenate, zip(*self.shards.gather(_arrays, columns), strict=True)
        )
        arrays = dict(zip(columns.tolist(), found, strict=True))
        listed = [arrays.get(index, UNREAD) for index in range(len(self.schema.columns))]
        return Shard(ColumnTable(listed, self.n_rows), y, weights)

    def with_schema(self, schema: Schema) -> "Training":
        """With other levels. Those that `schema` lacks become missing."""
        shards = self.shards.derive(recoded, between(self.schema, schema))
        return replace(self, shards=shards, schema=schema)

    def level_weights(self, by_rows: bool = False) -> dict[int, Floats]:
        """For each category column, the weight of each level, or its rows that have any weight."""
        categories = np.flatnonzero(self.schema.has_kind(Kind.CATEGORY)).tolist()
        if not categories:
            return {}
        sizes = {index: len(self.schema.columns[index].levels) for index in categories}
        weights = self.shards.sum(_level_weights, sizes, by_rows)
        return dict(zip(sizes, np.split(weights, np.cumsum([*sizes.values()])[:-1]), strict=True))

    def without_unused_levels(self) -> "Training":
        if not (by_column := self.level_weights()):
            return self
        columns = list(self.schema.columns)
        for index, weights in by_column.items():
            levels = tuple(compress(columns[index].levels, weights > 0))
            columns[index] = replace(columns[index], levels=levels)
        return self.with_schema(replace(self.schema, columns=tuple(columns)))

    @property
    def untilted_weight(self) -> float:
        if not self.target.class_weight:
            return self.shards.sum(total_weight)
        totals = self.shards.sum(class_totals, len(self.target.classes))
        return float(totals @ rows_per_weight(self.target))

    @property
    def inflation(self) -> float:
        return self.evidence.inflation if self.evidence else 1.0

    @property
    def n_cases(self) -> float:
        if self.evidence and self.evidence.are_counts:
            return self.untilted_weight / self.inflation
        return self.n_rows

    def in_cases(self) -> "Training":
        """With weights that count cases, as a learner's smoothing and limits take them."""
        if not self.evidence or self.inflation == 1:
            return self
        total = self.shards.sum(total_weight) / self.inflation
        shards = self.shards.derive(divided, self.inflation, total)
        return replace(self, shards=shards, evidence=replace(self.evidence, inflation=1.0))

    def weighted(self, class_weight: Any) -> "Training":
        """With the classes tilted, and the weights on the grid that learners rely on."""
        target, factors = self.target, None
        if class_weight is None:
            total = self.shards.sum(total_weight)
        else:
            totals = self.shards.sum(class_totals, len(target.classes))
            factors = class_factors(class_weight, target.classes, totals)
            factors = factors * max(1.0, min(self.n_rows, totals.sum()) / (factors @ totals))
            target = replace(target, class_weight=tuple(factors.tolist()))
            total = float(factors @ totals)
        return replace(self, shards=self.shards.derive(reweighted, factors, total), target=target)


def check_shape(n_rows: int, n_columns: int) -> None:
    for count, what in ((n_rows, "sample(s)"), (n_columns, "feature(s)")):
        if not count:
            raise GlasstreeError(
                f"X is empty: it has 0 {what} (shape={n_rows, n_columns}) "
                "while a minimum of 1 is required."
            )


def _arrays(shard: Shard, columns: Ints) -> list[Array]:
    return [shard.y, shard.weights, *map(shard.table.column, columns.tolist())]


def _level_weights(shard: Shard, sizes: dict[int, int], by_rows: bool) -> Floats:
    shard = replace(shard, weights=np.sign(shard.weights)) if by_rows else shard
    work = len(shard.y) * len(sizes) * 3 * (len(shard.y) >= LONG_COLUMN)
    found = shard.threads.map(lambda pair: level_weights(shard, *pair), [*sizes.items()], work)
    return np.concatenate(found)
