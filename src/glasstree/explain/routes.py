"""The nodes that each row reaches, and what each of them adds to its score."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.data.frames import SERIAL
from glasstree.data.labels import encode_outcomes, encode_weights
from glasstree.data.table import Table
from glasstree.errors import GlasstreeError, listing
from glasstree.kernels import visits
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.cells import list_marks
from glasstree.kernels.subtrees import add_up
from glasstree.kernels.threads import Threads
from glasstree.model.router import alike
from glasstree.model.tree import Tree, node_steps


@dataclass
class Visits:
    """The nodes reached, one row after another and in node order, and where each row's start."""

    nodes: Ints
    starts: Ints

    @classmethod
    def of(cls, tree: Tree, table: Table, threads: Threads = SERIAL) -> "Visits":
        if tree.alternating:
            return cls.marked(tree.router.marks(table, threads), threads)
        leaves = tree.router.leaves(table, threads)
        return cls._listed(
            tree.depths.take(leaves) + 1,
            lambda rows, *room: visits.list_paths(leaves[rows], tree.parents, *room),
            threads,
        )

    @classmethod
    def marked(cls, marks: Array, threads: Threads) -> "Visits":
        """From rows of 64-bit words, with a bit for each node."""
        counts = np.einsum("ij->i", np.bitwise_count(marks), dtype=np.int64)
        places = np.arange(64 * marks.shape[1])

        def fill(rows: slice, starts: Ints, nodes: Ints) -> None:
            list_marks(marks[rows], places, nodes[starts[0] :])

        return cls._listed(counts, fill, threads)

    @classmethod
    def _listed(
        cls, counts: Ints, fill: Callable[[slice, Ints, Ints], None], threads: Threads
    ) -> "Visits":
        starts = np.zeros(len(counts) + 1, np.int64)
        counts.cumsum(out=starts[1:])
        nodes = np.empty(starts[-1], np.int64)
        threads.share(lambda rows: fill(rows, starts[rows.start :], nodes), starts, 2)
        return cls(nodes, starts)

    def spread(self, by_row: Any) -> Any:
        """A value for each row, repeated for each of its visits."""
        return by_row.repeat(self.starts[1:] - self.starts[:-1])

    def totals(self, values: Floats, outputs: Ints, places: Ints, threads: Threads) -> Floats:
        """Rows × places: the sum of `values` (nodes × outputs) over a row's nodes of each place."""
        totals = np.zeros((len(outputs), places.max() + 1))
        outputs, values = outputs.astype(np.intp), values.copy()  # One type, so one compilation.

        def add(rows: slice) -> None:
            given = (self.starts[rows.start :], self.nodes, outputs[rows], values, places)
            visits.add_by_place(*given, totals[rows])

        threads.share(add, self.starts, 2)
        return totals


def node_totals(
    tree: Tree,
    table: Table,
    threads: Threads,
    amounts: list[Floats],
    labels: Any = 0,
    n_labels: int = 1,
) -> Floats:
    """For each node, the sum over its rows of each of `amounts`, by label."""

    def summed(places: Ints, labels: Any, amounts: Iterable[Floats]) -> Floats:
        cells, size = places * n_labels + labels, tree.n_nodes * n_labels
        sums = [np.bincount(cells, own, size).reshape(-1, n_labels) for own in amounts]
        return np.hstack(sums, dtype=np.float64)

    if not tree.alternating:
        sums = summed(tree.router.leaves(table, threads), labels, amounts)
        add_up(tree.splits.parent, sums)
        return sums
    marks, labels = tree.router.marks(table, threads), np.broadcast_to(labels, table.n_rows)
    groups, firsts = alike(marks, labels)
    visits = Visits.marked(marks[firsts], threads)
    pooled = (visits.spread(np.bincount(groups, own)) for own in amounts)
    return summed(visits.nodes, visits.spread(labels[firsts]), pooled)


def steps(tree: Tree) -> Floats:
    """Nodes × classes (one column in regression): what reaching a node adds to each score.

    In an ordinary tree that is the change in the prediction from the node above.
    """
    if tree.target.is_binary and tree.values.shape[1] == 1:
        return np.asarray(tree.values * ([-1.0, 1.0] if tree.target.positive else [1.0, -1.0]))
    return node_steps(tree)


def default_classes(tree: Tree, table: Table, threads: Threads) -> Ints:
    """The column of `steps` to explain each row by: the positive class, or the predicted one."""
    if len(tree.target.classes) > 2:
        return tree.results(tree.class_of, table, threads.count)
    return np.full(table.n_rows, tree.target.positive if tree.target.is_binary else 0, np.int8)


def actual_values(
    tree: Tree, table: Table, y: Any, sample_weight: Any, exposure: Any = None
) -> tuple[Array, Floats]:
    """Each row's target and weight, as `encode_outcomes` gives them."""
    actual, weights = encode_outcomes(y, tree.target, sample_weight, exposure)
    if len(actual) != table.n_rows:
        raise GlasstreeError(f"X has {table.n_rows:,} rows, but y has {len(actual):,}.")
    return actual, weights


def check_rows_given(X: Any, y: Any, sample_weight: Any, exposure: Any) -> None:
    if X is None and not (y is None and sample_weight is None and exposure is None):
        raise GlasstreeError("y, sample_weight and exposure describe rows, so pass X as well.")
    if y is None and exposure is not None:
        raise GlasstreeError("exposure turns y into rates, so pass y as well.")


def row_weights(table: Table, sample_weight: Any) -> Floats:
    weights = encode_weights(sample_weight, table.n_rows)
    return np.ones(table.n_rows) if weights is None else weights


def class_position(tree: Tree, label: Any) -> int:
    classes = tree.target.classes
    if not classes:
        raise GlasstreeError("This model has no classes to choose from.")
    if label not in classes:
        raise GlasstreeError(f"The model has no class {label!r}. It has {listing(classes, 20)}.")
    return classes.index(label)


def column_places(tree: Tree) -> Ints:
    """For each node, 1 + the place among the tested columns of its last condition; root: 0."""
    places = tree.router.columns.searchsorted(tree.splits.column) + 1
    return np.concatenate([[0], places.repeat(2)])


def tested_names(tree: Tree) -> list[str]:
    return [tree.schema.columns[column].name for column in tree.router.columns.tolist()]
