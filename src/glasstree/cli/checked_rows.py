"""A file's rows for the commands that check saved models: in batches, or in pieces on a cluster."""

import operator
import shutil
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Any

import numpy as np
from cyclopts import Group, Parameter

from glasstree.cli.options import FileOptions, LabelOptions, Name
from glasstree.cli.rows import read_options
from glasstree.errors import GlasstreeError
from glasstree.files import Batch, ReadOptions, find_column
from glasstree.files.formats.opening import open_source
from glasstree.files.labelled import source_name
from glasstree.files.names import Names
from glasstree.files.scoring import LabelCount, labelled_batches, read_for
from glasstree.model.tree import Tree
from glasstree.validate.rows import Answer, Rows, Source
from glasstree.validate.segments import Keyed, Period, group_keys

GroupColumn = Annotated[
    Name,
    Parameter(help="Rows that share a value here, such as one patient's, are not independent."),
]


@Parameter(name="*", group=Group("Segments", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class SegmentOptions:
    by: Name = None
    """Also give the figures for each value of this column. It need not be in the model."""
    period: Period | None = None
    """Where --by holds dates, the span that makes one segment."""


@dataclass
class FileRows(Source):
    trees: Sequence[Tree]
    path: Path
    labels: LabelOptions
    file: FileOptions
    cluster: str | None = None
    by: str | None = None
    period: Period | None = None
    group: str | None = None
    keep: Sequence[str] = ()
    has_outcomes: bool = True
    untested: Sequence[str] = ()
    at: float | None = None

    def __post_init__(self) -> None:
        if self.period and not self.by:
            raise GlasstreeError("--period needs --by, the column of dates.")
        self.name, self.is_grouped = source_name(self.path), self.group is not None

    def sum(self, question: Callable[[Rows], Answer]) -> Answer:
        summed, options = partial(self._summed, question), read_options(self.file)
        if self.cluster:
            from glasstree.files.pieces import for_each_piece

            parts = for_each_piece(self.cluster, summed, self.path, options, self.trees[0].schema)
            sums = reduce(operator.add, parts)
        else:
            sums = summed(self._readable, options)
        if self.has_outcomes:
            sums["labels"].check(self.path)
        if "answer" not in sums:
            raise GlasstreeError(f"{self.name} has no rows.")
        if not sums["weight"]:
            raise GlasstreeError("Every row has a weight of zero. Check --weight.")
        self.n_rows = sums["rows"]
        answer: Answer = sums["answer"]
        return answer

    def batches(self) -> list[Rows]:
        first, schema = self.files()[0] if self.cluster else self._readable, self.trees[0].schema
        with open_source(first, read_options(self.file), schema.names) as source:
            found = map(
                Names(source.names).match, (schema.names[at] for at in self.untested_places)
            )
        wider = replace(self, path=self._readable, untested=[name for name in found if name])
        return wider.sum(lambda rows: [rows])

    @cached_property
    def _readable(self) -> Path:
        """Standard input or a pipe is copied, since it may have to be read again."""
        is_standard = str(self.path) == "-"
        if self.cluster or not (is_standard or self.path.is_fifo()):
            return self.path
        folder = mkdtemp()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        stream = nullcontext(sys.stdin.buffer) if is_standard else self.path.open("rb")
        with stream as given, (copy := Path(folder, source_name(self.path))).open("wb") as file:
            shutil.copyfileobj(given, file)
        return copy

    def files(self) -> list[Path]:
        """The files that are read, and so must not be written."""
        if not self.cluster:
            return [self.path]
        from glasstree.files.pieces import find_files

        return find_files(self.path)

    def _summed(self, question: Callable[[Rows], Any], path: Path, file: ReadOptions) -> Keyed[Any]:
        labels = replace(self.labels, target=self.labels.target or self.trees[0].target.name)
        counts = [LabelCount.start(tree, labels) for tree in self.trees]
        keep = [name for name in (self.by, self.group, *self.keep, *self.untested) if name]
        dates = [self.by] if self.by and self.period else []
        if not self.has_outcomes:
            file = replace(file, weight=self._unlabelled_weight())
        readers = [
            labelled_batches(tree, path, labels, file, count, keep, dates)
            if self.has_outcomes
            else read_for(tree, path, file, keep, dates, lined_up=False)
            for tree, count in zip(self.trees, counts, strict=True)
        ]
        sums = Keyed[Any](labels=counts[0])
        for rows in map(self._rows, _in_step(readers)):
            sums += Keyed(answer=question(rows), rows=len(rows), weight=rows.weights.sum())
        return sums

    def _unlabelled_weight(self) -> str | None:
        """The column that weights unlabelled rows: for a model of rates, the exposure."""
        exposure = self.labels.exposure or self.trees[0].target.exposure
        if exposure and self.labels.weight:
            raise GlasstreeError(
                "Without outcomes, give the weight times the exposure as --exposure."
            )
        return exposure or self.labels.weight

    def _rows(self, batches: list[Batch]) -> Rows:
        first, tables = batches[0], [batch.table for batch in batches]

        def column(name: str | None) -> Any:
            return first.kept[find_column(name, first.kept.columns)] if name else None

        dividing = column(self.group), column(self.by), self.period
        rows = Rows.of(self.trees, tables, first.target, first.weights, *dividing)
        kept = first.kept.select(map(column, self.keep)) if self.keep else None
        untested = [group_keys(column(name), len(rows)) for name in self.untested]
        return replace(rows, kept=kept, untested=untested, at=self.at)


def _in_step(readers: Sequence[Iterable[Batch]]) -> Iterator[list[Batch]]:
    """The same rows from each reader, whose batches may differ in size."""
    streams = [(batch for batch in reader if batch.table.n_rows) for reader in readers]
    heads = [next(stream, None) for stream in streams]
    while batches := [batch for batch in heads if batch]:
        if len(batches) < len(heads):
            raise GlasstreeError("The models read different numbers of rows from the file.")
        size = min(batch.table.n_rows for batch in batches)
        yield [_part(batch, 0, size) for batch in batches]
        heads = [
            _part(batch, size, n_rows) if (n_rows := batch.table.n_rows) > size else next(own, None)
            for batch, own in zip(batches, streams, strict=True)
        ]


def _part(batch: Batch, start: int, stop: int) -> Batch:
    return batch if stop - start == batch.table.n_rows else batch.subset(np.arange(start, stop))
