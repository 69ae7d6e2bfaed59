"""The `Training` that the same rows would give in memory, with its shards on the workers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from dask.delayed import Delayed
from distributed import Client

from glasstree.cluster.connection import current_client
from glasstree.cluster.coordinator import Coordinator
from glasstree.cluster.host import ROOT
from glasstree.cluster.partition import Partition, partitions_of
from glasstree.cluster.shards import OnCluster
from glasstree.cluster.stored import Shelf, StoredTable
from glasstree.cluster.value_counts import as_coded, describe_partitions
from glasstree.data import labels
from glasstree.data.columns import Numbers
from glasstree.data.kinds import UNREAD, encode_column
from glasstree.data.outcomes import exposure_of
from glasstree.data.schema import Column, Kind, Schema, Target, Task
from glasstree.shards.groups import joint_numbers, read_groups, read_times, renumbered
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.training import Training, check_shape


@contextmanager
def training_on_cluster(
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    task: Task,
    declared_order: bool = False,
    times: Any = None,
) -> Iterator[Training]:
    sources = partitions_of(X, y, sample_weight, groups, times)
    with current_client() as client, loaded(client, sources) as partitions:
        training = training_of(partitions, X.shape[1], task, declared_order)
        del partitions  # The workers then drop whatever the encoding has replaced.
        yield training


@contextmanager
def loaded(client: Client, sources: Sequence[Delayed]) -> Iterator[OnCluster[Partition]]:
    """The partitions that `sources` compute, each as a `Given`."""
    with closing(Coordinator(client, sources)) as coordinator:
        yield OnCluster(coordinator, ROOT)


@dataclass(frozen=True)
class _Outline:
    number: int
    n_rows: int
    total_weight: float
    n_weighted: int
    n_unlabelled: int
    first_unlabelled: int
    target_name: str
    groups: list[Any] | None
    """The distinct ones, as they first appear."""
    is_timed: bool

    @classmethod
    def of(cls, partition: Partition) -> "_Outline":
        weights = np.ones(partition.n_rows) if partition.weights is None else partition.weights
        name, unlabelled = labels.find_unlabelled(partition.y)
        groups = None
        if partition.groups is not None:
            groups = read_groups(partition.groups, partition.n_rows).distinct
        return cls(
            partition.number,
            partition.n_rows,
            float(weights.sum()),
            int(np.count_nonzero(weights)),
            int(unlabelled.sum()),
            int(unlabelled.argmax()),
            name,
            groups,
            partition.times is not None,
        )


def training_of(
    partitions: Shards[Partition], n_columns: int, task: Task, declared_order: bool
) -> Training:
    outlines = partitions.gather(_Outline.of)
    *first_rows, n_rows = accumulate((outline.n_rows for outline in outlines), initial=0)
    check_shape(n_rows, n_columns)
    starts = {outline.number: row for outline, row in zip(outlines, first_rows, strict=True)}
    [(names, named)] = partitions.sum(_heading, outlines[0].number)
    schema = Schema(describe_partitions(partitions, names, declared_order), named)
    target = _target(partitions, outlines, starts, task)
    unit = labels.weight_unit(
        sum(outline.total_weight for outline in outlines),
        sum(outline.n_weighted for outline in outlines),
    )
    groups = joint_numbers(outline.groups or [] for outline in outlines)
    shards = partitions.derive(_encoded, schema, target, starts, unit, groups)
    return Training(shards, schema, target, n_rows, bool(groups), outlines[0].is_timed)


def _heading(partition: Partition, number: int) -> list[tuple[list[str], bool]]:
    return [(partition.names, partition.named)] if partition.number == number else []


def _target(
    partitions: Shards[Partition],
    outlines: list[_Outline],
    starts: dict[int, int],
    task: Task,
) -> Target:
    name = outlines[0].target_name
    if lacking := [outline for outline in outlines if outline.n_unlabelled]:
        first = starts[lacking[0].number] + lacking[0].first_unlabelled
        raise labels.unlabelled_error(name, sum(own.n_unlabelled for own in lacking), first)
    if task is not Task.CLASSIFICATION:
        return partitions.gather(_described, task, starts)[0]
    classes = [label for _, label in partitions.sum(_classes)]
    order = partitions.gather(_declared_order)[0]
    dtype = pd.CategoricalDtype(order, ordered=True) if set(classes) <= set(order) else None
    return labels.describe_classes(pd.Series(classes, name=name, dtype=dtype))[0]


def _described(partition: Partition, task: Task, starts: dict[int, int]) -> Target:
    """Any fault of a time, an event or an exposure shows here, with its place in the table."""
    first_row = starts[partition.number]
    target, encoded = labels.describe_target(partition.y, task, first_row)
    exposure_of(partition.y, encoded, first_row)
    return target


def _declared_order(partition: Partition) -> list[Any]:
    return labels.declared_order(partition.y)


def _classes(partition: Partition) -> Counter[tuple[type, Any]]:
    """With their types, since 1 and 1.0 together are floats."""
    return Counter((type(c), c) for c in labels.describe_classes(partition.y)[0].classes)


def _encoded(
    partition: Partition,
    schema: Schema,
    target: Target,
    starts: dict[int, int],
    unit: float,
    groups: dict[Any, int],
) -> Shard:
    shelf, n_rows = Shelf(partition.room), partition.n_rows
    table = StoredTable([shelf.put(_values(partition, c)) for c in schema.columns], n_rows)
    weights = (
        np.broadcast_to(1.0, n_rows) if partition.weights is None else partition.weights / unit
    )
    y = labels.encode_target(partition.y, target)
    shard = Shard(table, y, weights, starts[partition.number], exposure=exposure_of(partition.y, y))
    if groups:
        shard = replace(shard, groups=renumbered(read_groups(partition.groups, n_rows), groups))
    if partition.times is not None:
        shard = replace(shard, times=read_times(partition.times, n_rows))
    return shard


def _values(partition: Partition, column: Column) -> Any:
    if column.kind is Kind.IDENTIFIER:
        return UNREAD
    raw = partition.column(column.name)
    if isinstance(raw, Numbers) and column.kind is Kind.DATE:
        return raw.values
    return encode_column(column, as_coded(raw) if column.kind.has_levels else raw)
