"""A user's file as the commands need it: labelled rows to fit, or batches for a saved model."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from glasstree.cli.options import ColumnOptions, FileOptions, LabelOptions
from glasstree.cli.targets import describe_target
from glasstree.data.labels import encode_target, encode_weights
from glasstree.data.schema import MAX_CLASSES, Label, Target
from glasstree.errors import GlasstreeError, listing, warn
from glasstree.files import Batch, ReadOptions, find_column, read_batches, read_file
from glasstree.files.names import folded
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.model.text import count_text
from glasstree.model.tree import Tree
from glasstree.progress import report


@dataclass(frozen=True)
class Labelled:
    X: pl.DataFrame
    y: pl.Series
    target: Target
    weights: Floats | None = None
    groups: pl.Series | None = None
    times: pl.Series | None = None
    notes: list[str] = field(default_factory=list)
    """What was skipped or left out, and why."""

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def truth(self) -> Array:
        """`y` as `quality.measure` takes it."""
        return encode_target(self.y, self.target)

    def subset(self, rows: Ints) -> "Labelled":
        """`rows` are ascending. A frame read in many chunks filters faster than it gathers."""
        chosen = np.zeros(len(self), bool)
        chosen[rows] = True
        others = {name: getattr(self, name) for name in ("y", "weights", "groups", "times")}
        subsets = {name: part[rows] for name, part in others.items() if part is not None}
        return replace(self, X=self.X.filter(chosen), **subsets)


@dataclass
class LabelCount:
    """The labels met while reading rows for a saved model."""

    target: Target
    kept: int = 0
    skipped: int = 0
    seen: set[Label] = field(default_factory=set)

    @classmethod
    def start(cls, tree: Tree, labels: LabelOptions) -> "LabelCount":
        return cls(replace(tree.target, name=labels.target or tree.target.name))

    def __add__(self, other: "LabelCount") -> "LabelCount":
        kept, skipped = self.kept + other.kept, self.skipped + other.skipped
        return LabelCount(self.target, kept, skipped, self.seen | other.seen)

    def judge(self, path: Path) -> None:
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


def source_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else path.name


def read_to_fit(path: Path, columns: ColumnOptions, file: FileOptions) -> Labelled:
    """The labelled rows of a file, with each column's kind found from its values."""
    rows, skipped = read_labelled(path, columns, file)
    require_labels(path, rows.y.name, len(rows))
    if rows.weights is not None and not rows.weights.any():
        raise GlasstreeError("Every labelled row has a weight of zero. Check --weight.")
    weights = encode_weights(rows.weights, len(rows))
    notes = rows.notes + [skipped_text(skipped, rows.y.name)] * bool(skipped)
    return replace(
        rows, target=describe_target(rows.y, weights, columns), weights=weights, notes=notes
    )


def read_labelled(path: Path, columns: ColumnOptions, file: FileOptions) -> tuple[Labelled, int]:
    """The same before the target and weights are judged, and the number of rows with no label."""
    reading = read_file(path, _read_options(columns, file), columns.target)
    assert reading.target is not None
    X, y, weights, notes = reading.frame, reading.target, reading.weights, list(reading.notes)
    labelled = _has_label(y)
    if not labelled.all():
        X, y = X.filter(labelled), y.filter(labelled)
        weights = None if weights is None else weights[labelled]
    groups, times = _fold_column(X, columns.group), _fold_column(X, columns.time)
    if (
        times is not None
        and len(times)
        and not (times.dtype.is_numeric() or times.dtype.is_temporal())
    ):
        raise GlasstreeError(
            f"--time needs dates or numbers, but column {times.name!r} holds {times[0]!r}. "
            "If these are dates, pass --date-format."
        )
    for name in dict.fromkeys(column.name for column in (groups, times) if column is not None):
        X = X.drop(name)
        notes.append(f"Left out {name!r}, which only divides the rows for validation.")
    if not X.width:
        raise GlasstreeError(f"{source_name(path)} has no column to predict {y.name!r} from.")
    return Labelled(X, y, Target(y.name), weights, groups, times, notes), len(labelled) - len(y)


def read_for(
    tree: Tree, path: Path, file: FileOptions, keep: Sequence[str] = ()
) -> Iterator[Batch]:
    """The columns that `tree` tests, read as its schema says, and the `keep` columns as text."""
    needed = tree.router.columns.tolist()
    return _counted(read_batches(path, tree.schema, ReadOptions(**asdict(file)), needed, keep=keep))


def read_labelled_for(
    tree: Tree, path: Path, labels: LabelOptions, file: FileOptions
) -> Iterator[Batch]:
    """As `read_for`, with `target` and `weights`. Unlabelled rows are skipped, with a warning."""
    count = LabelCount.start(tree, labels)
    yield from labelled_batches(tree, path, labels, file, count)
    count.judge(path)


def labelled_batches(
    tree: Tree, path: Path, labels: LabelOptions, file: FileOptions, count: LabelCount
) -> Iterator[Batch]:
    """The same, but what there is to say of the labels is left in `count`."""
    options = ReadOptions(**asdict(file), weight=labels.weight)
    needed = tree.router.columns.tolist()
    for batch in _counted(read_batches(path, tree.schema, options, needed, count.target)):
        assert batch.target is not None
        rows = np.flatnonzero(_has_label(batch.target))
        count.kept += len(rows)
        count.skipped += len(batch.target) - len(rows)
        if tree.target.classes:
            count.seen.update(batch.target.drop_nulls().unique().head(2 * MAX_CLASSES))
        if len(rows):
            yield batch if len(rows) == len(batch.target) else _subset(batch, rows)


def _read_options(columns: ColumnOptions, file: FileOptions) -> ReadOptions:
    """Columns that divide the rows are read even if ignored, and a group's name is any text."""
    dividing = {folded(name) for name in (columns.group, columns.time) if name}
    if dividing & {folded(name) for name in (columns.target, columns.weight) if name}:
        raise GlasstreeError("--group and --time cannot name the target or the weight.")
    group = [columns.group] if columns.group and columns.group != columns.time else []
    return ReadOptions(
        **asdict(file),
        categorical=[*columns.categorical, *group],
        ignore=[name for name in columns.ignore if folded(name) not in dividing],
        weight=columns.weight,
    )


def _counted(batches: Iterator[Batch]) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        yield batch
        done += batch.table.n_rows
        report("rows", done)


def _subset(batch: Batch, rows: Ints) -> Batch:
    assert batch.target is not None
    return replace(
        batch,
        frame=batch.frame[rows],
        table=batch.table.subset(rows),
        target=batch.target[rows],
        weights=None if batch.weights is None else batch.weights[rows],
    )


def _has_label(y: pl.Series) -> Array:
    return (y.fill_nan(None) if y.dtype.is_float() else y).is_not_null().to_numpy()


def require_labels(path: Path, name: str, count: int) -> None:
    if not count:
        raise GlasstreeError(f"{source_name(path)} has no rows with a value of {name!r}.")


def skipped_text(count: int, name: str) -> str:
    return f"Skipped {count_text(count, 'row')} with no value of {name!r}."


def _fold_column(X: pl.DataFrame, name: str | None) -> pl.Series | None:
    if name is None:
        return None
    column = X[find_column(name, X.columns)]
    if missing := len(column) - _has_label(column).sum():
        raise GlasstreeError(
            f"Column {column.name!r} divides the rows for validation, but is missing in "
            f"{count_text(missing, 'row')}. Fill it in, or drop those rows."
        )
    return column
