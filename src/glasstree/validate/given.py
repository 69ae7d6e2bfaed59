"""The rows of a call in Python: a frame or an array, in memory or on Dask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from glasstree.convert import as_tree, threads_of
from glasstree.data.inputs import Columns, open_input
from glasstree.data.outcomes import Paired, as_times
from glasstree.data.schema import Target
from glasstree.data.table import Table
from glasstree.errors import GlasstreeError, listing, suggestion, warn
from glasstree.explain.tables import is_arrow, is_pandas
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.amounts import count_text
from glasstree.model.tree import Tree
from glasstree.model.upward import is_dask
from glasstree.quality import predictions_of
from glasstree.validate.rows import Answer, Rows, Source
from glasstree.validate.segments import Keyed, Period, group_keys


class Given(Source):
    """`groups` and `by` may name columns of `X`."""

    def __init__(
        self,
        models: Sequence[Any],
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        by: Any = None,
        period: Period | None = None,
        at: float | None = None,
    ) -> None:
        if period and by is None:
            raise GlasstreeError("period needs by, the column of dates.")
        self.trees, self.like = list(map(as_tree, models)), library_of(X)
        self.by = None if by is None else name_of(by, "segment")
        self.is_grouped, self.has_outcomes = groups is not None, y is not None
        y = as_times(y) if self.has_outcomes and self.trees[0].target.event else y
        self._X, self._vectors = X, (y, sample_weight, column_of(X, groups), column_of(X, by))
        self._read = _Reader(
            self.trees, period, 1 if is_dask(X) else threads_of(models[0]).count, at
        )

    def sum(self, question: Callable[[Rows], Answer]) -> Answer:
        counted = partial(_counted, question)
        sums = self._on_dask(counted, self._read) if is_dask(self._X) else counted(self._rows)
        self.n_rows, classes = sums["rows"], listing(self.trees[0].target.classes)
        if not sums["weight"]:
            raise GlasstreeError("sample_weight is all zero." if self.n_rows else "X has no rows.")
        if sums["unseen"] == self.n_rows:
            raise GlasstreeError(f"y has none of the model's classes, {classes}. Relabel the rows.")
        if sums["unseen"]:
            warn(
                f"In {count_text(sums['unseen'], 'row')}, y is none of the model's classes, "
                f"{classes}. Such rows count as errors."
            )
        answer: Answer = sums["answer"]
        return answer

    def batches(self) -> list[Rows]:
        read = replace(self._read, untested=self.untested_places)
        if is_dask(self._X):
            return self._on_dask(lambda rows: [rows], read)
        return [replace(self._rows, untested=read.others(self._X))]

    def predictions(self) -> Any:
        if is_dask(self._X):
            return predictions_of(self.trees[0], self._X)
        return plain_predictions(self.trees[0].target, self._rows.predictions[:, 0])

    @cached_property
    def _rows(self) -> Rows:
        return self._read(self._X, *self._vectors)

    def _on_dask(self, question: Callable[[Rows], Answer], read: "_Reader") -> Answer:
        from glasstree.cluster.sums import sum_over_partitions

        X, columns = self._X, set(getattr(self._X, "columns", ()))
        tested = {tree.schema.names[at] for tree in self.trees for at in tree.router.columns}
        if all(tree.schema.named for tree in self.trees) and tested and tested <= columns:
            wanted = tested | {self.trees[0].schema.names[at] for at in read.untested}
            X = X[sorted(wanted & columns)]  # Then Dask reads no other column of the files.
        return sum_over_partitions(lambda *given: question(read(*given)), X, *self._vectors)


@dataclass(frozen=True)
class _Reader:
    trees: Sequence[Tree]
    period: Period | None
    n_jobs: int
    at: float | None
    untested: Sequence[int] = ()

    def __call__(self, X: Any, y: Any, weights: Any, groups: Any, by: Any) -> Rows:
        tables = [tree.encode(X) for tree in self.trees]
        rows = Rows.of(self.trees, tables, y, weights, groups, by, self.period, self.n_jobs)
        return replace(rows, at=self.at, untested=self.others(X) if self.untested else ())

    def others(self, X: Any) -> list[Ints]:
        if isinstance(X, Table):  # Encoded for the model, which left the others out.
            return []
        opened, names = open_input(X), self.trees[0].schema.names
        places: Sequence[int] = self.untested
        if isinstance(opened, Columns) and opened.named:
            found = {name: place for place, name in enumerate(opened.names)}
            places = [found[names[at]] for at in places if names[at] in found]
        return [group_keys(opened.column(place), opened.n_rows) for place in places]


def column_of(X: Any, given: Any) -> Any:
    """The column of `X` that `given` names, or else `given` itself."""
    if not isinstance(given, str):
        return given
    opened = None if is_dask(X) else open_input(X)
    names = opened.names if isinstance(opened, Columns) else list(getattr(X, "columns", ()))
    if given not in names:
        raise GlasstreeError(f"X has no column {given!r}.{suggestion(given, map(str, names))}")
    return opened.column(names.index(given)) if isinstance(opened, Columns) else X[given]


def outcomes_of(X: Any, y: Any, exposure: Any, event: Any) -> Any:
    """`y`, with the exposure or the event that goes with it. Those may name columns of `X`."""
    if exposure is None and event is None:
        return required(y)
    return Paired(required(y), column_of(X, exposure), column_of(X, event))


def required(y: Any) -> Any:
    if y is None:
        raise GlasstreeError("This needs y, each row's outcome. Without outcomes, use drift.")
    return y


def plain_predictions(target: Target, predictions: Floats) -> Floats:
    """Of a survival model, only the relative hazard."""
    return predictions[:, 0] if target.event else predictions


def name_of(given: Any, usual: str) -> str:
    """Of a column given by its name or by its values."""
    return given if isinstance(given, str) else str(getattr(given, "name", None) or usual)


def library_of(X: Any) -> Any:
    """For `frame_like`, without keeping the rows."""
    X = X._meta if is_dask(X) else X
    if is_pandas(X):
        return type(X)()
    return X.select([]) if is_arrow(X) else None


def _counted(question: Callable[[Rows], Any], rows: Rows) -> Keyed[Any]:
    classes = rows.trees[0].target.classes
    n_unseen = np.count_nonzero(rows.y == len(classes)) if classes else 0
    return Keyed(answer=question(rows), rows=len(rows), unseen=n_unseen, weight=rows.weights.sum())
