"""How much evidence the rows are: whether weights count cases, and whether rows are copies.

It is judged as for fitting, on all of the model's columns. That takes the rows in memory, so in
a large table each row counts as one case, whatever its weight.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Generic, NamedTuple

import numpy as np

from glasstree.data.schema import Schema
from glasstree.data.table import ColumnTable
from glasstree.errors import collecting_warnings
from glasstree.kernels.arrays import Array
from glasstree.model.router import alike
from glasstree.shards.repeats import SLIGHT, judge_repeats, row_keys
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.training import Training
from glasstree.validate.rows import Answer, Rows, Source
from glasstree.validate.segments import Keyed, group_keys

_MOST_VALUES = 5_000_000


class Weighed(NamedTuple, Generic[Answer]):
    answer: Answer
    case_weight: float | None = None
    """As in `Quality`."""
    n_copies: int = 0


@dataclass(frozen=True)
class _Hashes:
    """Of the rows' outcomes and tested columns, while they are unweighted and few enough."""

    room: int
    keys: tuple[Array, ...] = ()
    labels: tuple[Array, ...] = ()

    def __add__(self, other: "_Hashes") -> "_Hashes":
        keys = self.keys + other.keys
        if not (self.keys and other.keys) or sum(map(len, keys)) > self.room:
            return _Hashes(self.room)
        return _Hashes(self.room, keys, self.labels + other.labels)

    def show_no_copies(self) -> bool:
        """Whether repeats are too few to count, even if they were all of the rarest class."""
        if not self.keys:
            return False
        keys, sizes = np.sort(np.concatenate(self.keys)), np.bincount(np.concatenate(self.labels))
        return bool(np.sum(keys[1:] == keys[:-1]) < (1 - 1 / SLIGHT) * sizes[sizes > 0].min())


def _with_hashes(question: Callable[[Rows], Answer], room: int, rows: Rows) -> Keyed[Any]:
    tree, hashes = rows.trees[0], _Hashes(room)
    if rows.y is not None and 0 < len(rows) <= room and tree.n_splits and (rows.weights == 1).all():
        keys = row_keys(Shard(rows.tables[0], rows.y, rows.weights), tree.router.columns)
        hashes = _Hashes(
            room, (keys,), (rows.y if tree.target.classes else np.zeros(len(keys), int),)
        )
    return Keyed(answer=question(rows), hashes=hashes)


def weighed_sum(source: Source, question: Callable[[Rows], Answer]) -> Weighed[Answer]:
    """`source.sum`, in which the copies of a row are one group."""
    most_rows = _MOST_VALUES // max(len(source.trees[0].schema.columns), 1)
    sums = source.sum(partial(_with_hashes, question, 0 if source.is_grouped else most_rows))
    answer = sums["answer"]
    if source.is_grouped or source.n_rows > most_rows:
        return Weighed(answer)
    if sums["hashes"].show_no_copies():  # As most tables do, which saves reading all the columns.
        return Weighed(answer, 1.0)
    with collecting_warnings():  # The first reading gave them.
        batches = source.batches()
        if (shard := _numbered(batches)) is None:
            return Weighed(answer)
        columns = np.arange(len(batches[0].untested) + len(source.trees[0].router.columns))
        schema, target = Schema.of_numbers(len(columns)), source.trees[0].target
        repeats = judge_repeats(Training(InMemory(shard), schema, target, source.n_rows))
        if repeats.by_chance:
            is_counted = (repeats.are_counts and not target.exposure) or (shard.weights == 1).all()
            return Weighed(answer, max(repeats.inflation, 1.0) if is_counted else None)
        keys = row_keys(shard, columns).view(np.int64)
        n_distinct = len(np.unique(keys))
        if len(keys) < SLIGHT * n_distinct:
            return Weighed(answer)
        groups = np.split(keys, np.cumsum(list(map(len, batches))))
        grouped = (replace(rows, groups=own) for rows, own in zip(batches, groups, strict=False))
        return Weighed(reduce(operator.add, map(question, grouped)), None, len(keys) - n_distinct)


def _numbered(batches: list[Rows]) -> Shard | None:
    """With each column's values numbered as they first appear, however they were read."""
    tested = batches[0].trees[0].router.columns.tolist()
    parts = (
        [*(group_keys(rows.tables[0].column(at), len(rows)) for at in tested), *rows.untested]
        for rows in batches
    )
    keys = [np.concatenate(own).view(np.uint64) for own in zip(*parts, strict=True)]
    y = np.concatenate([rows.y for rows in batches if rows.y is not None])
    table = ColumnTable([alike(own[:, None])[0] for own in keys], len(y))
    return Shard(table, y, np.concatenate([rows.weights for rows in batches])) if keys else None
