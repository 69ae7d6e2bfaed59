"""A file's labelled rows, ready to fit."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from glasstree.data.labels import encode_weights
from glasstree.data.schema import Target
from glasstree.errors import GlasstreeError
from glasstree.files.findings import Findings
from glasstree.files.names import find_column, folded
from glasstree.files.options import ReadOptions
from glasstree.files.outcomes import Outcome, has_label, loss_hints, paired, some_of
from glasstree.files.table import read_file
from glasstree.files.targets import describe_target
from glasstree.kernels.arrays import Floats
from glasstree.model.amounts import count_text


@dataclass(frozen=True)
class Roles:
    """The target, its task, and the other columns that are not predictors."""

    target: str
    task: str | None = None
    positive: str | None = None
    group: str | None = None
    time: str | None = None
    exposure: str | None = None
    event: str | None = None
    loss: str | None = None

    def __post_init__(self) -> None:
        if self.event and (self.exposure or self.loss or self.task):
            raise GlasstreeError(
                "--event makes a survival model: drop --exposure, --loss and --task."
            )
        if self.exposure or self.loss:
            if self.task == "classification":
                raise GlasstreeError("--loss and --exposure are for numbers, not for classes.")
            object.__setattr__(self, "task", "regression")


@dataclass(frozen=True)
class Labelled:
    X: pl.DataFrame
    y: Outcome
    target: Target
    weights: Floats | None
    groups: pl.Series | None
    times: pl.Series | None
    notes: list[str]
    """What was skipped or left out, and why."""
    findings: Findings

    def __len__(self) -> int:
        return self.X.height

    @property
    def dividing_names(self) -> tuple[str, str]:
        group, time = ("" if own is None else own.name for own in (self.groups, self.times))
        return group, time


def source_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else path.name


def read_to_fit(path: Path, roles: Roles, options: ReadOptions) -> Labelled:
    """The labelled rows of a file, with each column's kind found from its values."""
    rows, skipped = read_labelled(path, roles, options)
    require_labels(path, rows.target.name, len(rows))
    if rows.weights is not None and not rows.weights.any():
        raise GlasstreeError("Every labelled row has a weight of zero. Check --weight.")
    weights = encode_weights(rows.weights, len(rows))
    notes = rows.notes + [skipped_text(skipped, rows.target.name)] * bool(skipped)
    return replace(
        rows,
        target=describe_target(rows.y, weights, roles.task, roles.positive),
        weights=weights,
        notes=notes,
    )


def read_labelled(path: Path, roles: Roles, options: ReadOptions) -> tuple[Labelled, int]:
    """The rows before the target and weights are checked, and the number with no label."""
    reading = read_file(path, _with_fold_columns(options, roles), roles.target)
    assert reading.target is not None
    X, y, weights, notes = reading.frame, reading.target, reading.weights, list(reading.notes)
    exposure, event = (_second_column(X, name) for name in (roles.exposure, roles.event))
    X = X.drop(own.name for own in (exposure, event) if own is not None)
    if not (roles.task or roles.event):
        notes += loss_hints(X, y)
    outcome = paired(y, exposure, event)
    labelled = has_label(outcome)
    if not labelled.all():
        X, outcome = X.filter(labelled), some_of(outcome, np.flatnonzero(labelled))
        weights = None if weights is None else weights[labelled]
    groups, times = _fold_column(X, roles.group), _fold_column(X, roles.time)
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
    rows = Labelled(X, outcome, Target(y.name), weights, groups, times, notes, reading.findings)
    return rows, len(labelled) - X.height


def _with_fold_columns(options: ReadOptions, roles: Roles) -> ReadOptions:
    """The group and time columns are read even if ignored, and groups are read as categories."""
    dividing = {folded(name) for name in (roles.group, roles.time) if name}
    others = [folded(n) for n in (roles.target, options.weight, roles.exposure, roles.event) if n]
    if dividing.intersection(others):
        raise GlasstreeError("--group and --time cannot name the target or the weight.")
    if (roles.exposure or roles.event) and others.count(others[-1]) > 1:
        raise GlasstreeError("--exposure and --event cannot name the target or the weight.")
    needed = dividing | {folded(name) for name in (roles.exposure, roles.event) if name}
    group = [roles.group] if roles.group and roles.group != roles.time else []
    return replace(
        options,
        categorical=[*options.categorical, *group],
        ignore=[name for name in options.ignore if folded(name) not in needed],
    )


def require_labels(path: Path, name: str, count: int) -> None:
    if not count:
        raise GlasstreeError(f"{source_name(path)} has no rows with a value of {name!r}.")


def skipped_text(count: int, name: str) -> str:
    return f"Skipped {count_text(count, 'row')} with no value of {name!r}."


def _second_column(X: pl.DataFrame, name: str | None) -> pl.Series | None:
    return None if name is None else X[find_column(name, X.columns)]


def _fold_column(X: pl.DataFrame, name: str | None) -> pl.Series | None:
    if name is None:
        return None
    column = X[find_column(name, X.columns)]
    if missing := len(column) - has_label(column).sum():
        raise GlasstreeError(
            f"Column {column.name!r} divides the rows for validation, but is missing in "
            f"{count_text(missing, 'row')}. Fill it in, or drop those rows."
        )
    return column
