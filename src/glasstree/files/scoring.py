"""A file's rows for a saved model, with or without their labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from glasstree.data.schema import MAX_CLASSES, Label, Target
from glasstree.data.table import ColumnTable, Table
from glasstree.errors import GlasstreeError, listing, warn
from glasstree.files.batches import Batch, read_batches
from glasstree.files.labelled import require_labels, skipped_text
from glasstree.files.matching import as_labels
from glasstree.files.names import find_column
from glasstree.files.notes import warn_of_doubts
from glasstree.files.options import ReadOptions
from glasstree.files.outcomes import Outcome, combined, has_label, paired, some_of, values_of
from glasstree.files.table import read_file
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.tree import Tree
from glasstree.progress import report


class Labels(Protocol):
    """The columns of true values and of weights. By default, the model's target and no weights."""

    @property
    def target(self) -> str | None: ...
    @property
    def weight(self) -> str | None: ...
    @property
    def exposure(self) -> str | None: ...
    @property
    def event(self) -> str | None: ...


@dataclass
class LabelCount:
    """The labels met while reading rows for a saved model."""

    target: Target
    kept: int = 0
    skipped: int = 0
    seen: set[Label] = field(default_factory=set)

    @classmethod
    def start(cls, tree: Tree, labels: Labels) -> "LabelCount":
        target = tree.target
        if labels.event and not target.event:
            raise GlasstreeError("--event is for a survival model, and this is none.")
        name, event = labels.target or target.name, labels.event or target.event
        return cls(
            replace(target, name=name, event=event, exposure=labels.exposure or target.exposure)
        )

    def __add__(self, other: "LabelCount") -> "LabelCount":
        kept, skipped = self.kept + other.kept, self.skipped + other.skipped
        return LabelCount(self.target, kept, skipped, self.seen | other.seen)

    def add(self, labels: Outcome) -> Ints:
        """Count these labels, and return the positions of the rows that have one."""
        labelled = has_label(labels)
        rows = np.flatnonzero(labelled)
        self.kept += len(rows)
        self.skipped += len(labelled) - len(rows)
        if self.target.classes:
            self.seen.update(values_of(labels).drop_nulls().unique().head(2 * MAX_CLASSES))
        return rows

    def check(self, path: Path) -> None:
        target, seen = self.target, self.seen
        require_labels(path, target.name, self.kept)
        if unseen := sorted(seen - set(target.classes)):
            if len(unseen) == len(seen):
                raise GlasstreeError(
                    f"Column {target.name!r} holds {listing(unseen)}, but the model's classes are "
                    f"{listing(target.classes)}. Relabel the rows, or pass --target."
                )
            warn(
                f"The model never saw {listing(unseen)} in {target.name!r}. "
                "Such rows count as errors."
            )
        if self.skipped:
            warn(skipped_text(self.skipped, target.name))


def read_for(
    tree: Tree,
    path: Path,
    options: ReadOptions,
    keep: Sequence[str] = (),
    dates: Sequence[str] = (),
    lined_up: bool = True,
) -> Iterator[Batch]:
    """The columns that `tree` tests, read as its schema says, and the `keep` columns as text."""
    needed = tree.router.columns.tolist()
    return _counted(read_batches(path, tree.schema, options, needed, None, keep, dates, lined_up))


def read_labelled_for(
    tree: Tree, path: Path, labels: Labels, options: ReadOptions
) -> Iterator[Batch]:
    """As `read_for`, with `target` and `weights`. Unlabelled rows are skipped, with a warning."""
    count = LabelCount.start(tree, labels)
    yield from labelled_batches(tree, path, labels, options, count)
    count.check(path)


def labelled_batches(
    tree: Tree,
    path: Path,
    labels: Labels,
    options: ReadOptions,
    count: LabelCount,
    keep: Sequence[str] = (),
    dates: Sequence[str] = (),
) -> Iterator[Batch]:
    """As `read_labelled_for`, but the labels are only added to `count`, and not checked."""
    options = replace(options, weight=labels.weight)
    needed = tree.router.columns.tolist()
    for batch in _counted(
        read_batches(path, tree.schema, options, needed, count.target, keep, dates)
    ):
        assert batch.target is not None
        rows = count.add(batch.target)
        if len(rows):
            yield batch if len(rows) == batch.table.n_rows else batch.subset(rows)


def read_all_for(
    tree: Tree, path: Path, labels: Labels, options: ReadOptions
) -> tuple[pl.DataFrame, Outcome, Floats | None]:
    """Every column of the labelled rows, whether or not the model knows it, and their labels and
    weights. The file may lack columns that the model tests.
    """
    count = LabelCount.start(tree, labels)
    options, model = replace(options, weight=labels.weight), replace(tree, target=count.target)
    reading = read_file(path, options, count.target.name, model, strict=False)
    assert reading.target is not None
    X, second = reading.frame, (count.target.exposure, count.target.event)
    exposure, event = (X[find_column(name, X.columns)] if name else None for name in second)
    X = X.drop(own.name for own in (exposure, event) if own is not None)
    y = paired(as_labels(reading.target, tree.target), exposure, event)
    rows = count.add(y)
    count.check(path)
    warn_of_doubts(reading.notes)
    return X[rows], some_of(y, rows), None if reading.weights is None else reading.weights[rows]


class AllRows(NamedTuple):
    table: Table
    y: Outcome | None
    weights: Floats | None


def joined(tree: Tree, batches: Iterable[Batch]) -> AllRows:
    """The batches as one table. A frame would not do: it has no rows if the tree tests no column,
    and a model fitted on an array would match its columns by position.
    """
    parts, arrays = list(batches), [np.empty(0)] * len(tree.schema.columns)
    for column in tree.router.columns.tolist():
        arrays[column] = np.concatenate([part.table.column(column) for part in parts])
    labels = [part.target for part in parts if part.target is not None]
    weights = [part.weights for part in parts if part.weights is not None]
    return AllRows(
        ColumnTable(arrays, sum(part.table.n_rows for part in parts)),
        combined(pl.concat, labels) if labels else None,
        np.concatenate(weights) if weights else None,
    )


def _counted(batches: Iterator[Batch]) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        yield batch
        done += batch.table.n_rows
        report("rows", done)
