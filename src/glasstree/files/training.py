"""The table that a model learns from, read once into memory or onto a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from glasstree.data.schema import Schema
from glasstree.data.sentinels import likely_codes, warn_of_codes
from glasstree.files.findings import Findings
from glasstree.files.labelled import Roles, read_to_fit
from glasstree.files.options import ReadOptions
from glasstree.files.outcomes import values_of
from glasstree.kernels.threads import Threads
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training


@dataclass(frozen=True)
class Opened:
    training: Training
    y: pl.Series
    """The target. On a cluster, only its distinct values and some repeats."""
    notes: list[str]
    """What was skipped or left out, and why."""
    group: str
    time: str
    """The names of the columns that divide the rows, if any do."""


@contextmanager
def open_in_memory(
    path: Path, roles: Roles, options: ReadOptions, jobs: int | None, declared_order: bool
) -> Iterator[Opened]:
    with Threads(jobs) as threads:
        rows = read_to_fit(path, roles, options)
        given = rows.X, rows.y, rows.weights, rows.groups, rows.target.task, declared_order
        training = replace(Training.in_memory(*given, threads, rows.times), target=rows.target)
        y = values_of(rows.y)
        yield Opened(as_read(training, rows.findings), y, rows.notes, *rows.dividing_names)


def as_read(training: Training, findings: Findings) -> Training:
    """Store in the schema how the table was read, and warn of unmatched or likely codes."""
    schema = findings.kept_in(training.schema)
    findings.warn_of_unmatched()
    warn_of_codes(training.shards.sum(_likely_codes, schema))
    return replace(training, schema=schema)


def _likely_codes(shard: Shard, schema: Schema) -> list[tuple[int, str]]:
    return likely_codes(schema, shard.table)
