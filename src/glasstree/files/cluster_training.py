"""A table's files on a cluster: loaded once, for the fit and for its validation."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
import polars as pl

from glasstree.cluster.host import in_order
from glasstree.cluster.partition import Given, Partition
from glasstree.cluster.tasks import deferred
from glasstree.cluster.training import loaded, training_of
from glasstree.data.schema import MAX_CLASSES, Task
from glasstree.errors import collecting_warnings, warn
from glasstree.files.findings import Findings
from glasstree.files.formats.source import is_categorical
from glasstree.files.labelled import Roles, read_labelled, require_labels, skipped_text
from glasstree.files.options import ReadOptions
from glasstree.files.outcomes import values_of
from glasstree.files.pieces import Piece, connect, find_pieces, in_agreement
from glasstree.files.targets import describe_target
from glasstree.files.training import Opened, as_read
from glasstree.kernels.arrays import Floats

# Choosing the task needs to know whether the target's values repeat. This many repeats are enough.
_REPEATS = 50


@dataclass(frozen=True)
class _Remarks:
    """What the reader found in one piece, besides its rows."""

    names: list[str]
    notes: list[str]
    warnings: list[str]
    skipped: int
    dividing: tuple[str, str]
    findings: Findings


@contextmanager
def open_on_cluster(
    address: str,
    data: Path,
    roles: Roles,
    options: ReadOptions,
    jobs: int | None,
    declared_order: bool,
) -> Iterator[Opened]:
    pieces = find_pieces(data, options)
    with connect(address, jobs) as client, ExitStack() as stack:
        sources = deferred(partial(_read, roles), in_agreement(client, pieces, [roles.target]))
        partitions = stack.enter_context(loaded(client, sources))
        labels = partitions.gather(_label_totals)
        remarks: list[_Remarks] = in_order(partitions.coordinator.remarks)
        require_labels(data, roles.target, len(labels))
        y, weights = _short_target(labels)
        target = describe_target(
            y, weights, "regression" if roles.event else roles.task, roles.positive
        )
        task = Task.SURVIVAL if roles.event else target.task
        training = training_of(partitions, len(remarks[0].names), task, declared_order)
        if target.is_binary:  # The positive class was chosen on the short target.
            training = replace(training, target=target)
        del partitions  # The workers then drop whatever the encoding has replaced.
        notes = list(dict.fromkeys(note for own in remarks for note in own.notes))
        if skipped := sum(own.skipped for own in remarks):
            notes.append(skipped_text(skipped, target.name))
        for message in dict.fromkeys(message for own in remarks for message in own.warnings):
            warn(message)
        findings = reduce(operator.add, (own.findings for own in remarks))
        yield Opened(as_read(training, findings), y, notes, *remarks[0].dividing)


def _read(roles: Roles, piece: Piece) -> Given:
    with collecting_warnings() as warnings:
        rows, skipped = read_labelled(piece.path, roles, piece.options)
    remarks = _Remarks(
        rows.X.columns, rows.notes, warnings, skipped, rows.dividing_names, rows.findings
    )
    return Given(rows.X, rows.y, rows.weights, rows.groups, remarks, rows.times)


def _label_totals(partition: Partition) -> tuple[pl.Series, Floats, int]:
    """The target's first distinct values, the weight of each, and the number of rows."""
    y = values_of(partition.y)
    y = y.cast(pl.String) if is_categorical(y) else y
    rows = pl.DataFrame({"y": y}).with_columns(
        weight=1.0 if partition.weights is None else pl.Series(partition.weights)
    )
    rows = rows.filter(y.is_in(y.unique(maintain_order=True).head(MAX_CLASSES + 1).implode()))
    totals = rows.group_by("y", maintain_order=True).sum()
    return totals["y"].alias(y.name), totals["weight"].to_numpy(), len(y)


def _short_target(totals: list[tuple[pl.Series, Floats, int]]) -> tuple[pl.Series, Floats]:
    """A short target with the same distinct values, and the same total weight for each."""
    values, weights, counts = zip(*totals, strict=True)
    y = pl.concat((own.to_frame() for own in values), how="vertical_relaxed").to_series()
    repeats = np.zeros(min(sum(counts) - len(y), _REPEATS * len(y), 100_000), np.int64)
    return pl.concat([y, y[repeats]]), np.concatenate([*weights, repeats])
