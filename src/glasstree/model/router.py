"""Which nodes each row reaches: the one place that runs a tree's conditions on a table."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from glasstree.data.frames import SERIAL
from glasstree.data.kinds import warn_of_blanks
from glasstree.data.schema import Schema
from glasstree.data.table import MatrixTable, SparseTable, Table
from glasstree.kernels import traverse
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.cells import group
from glasstree.kernels.threads import Threads
from glasstree.model.codes import CodedColumns
from glasstree.model.splits import Splits, Test

_NO_MARKS = np.empty((0, 0), np.uint32)
_NO_VALUES = np.empty((0, 0))

#: Makes a result for each row. It runs on a block at a time, in the threads and in the cache.
Finish = Callable[[Array], Array]
_Packed = tuple[Array, Floats, Array]


def alike(marks: Array, labels: Ints | None = None) -> tuple[Ints, Ints]:
    """A number that rows with the same marks and label share, and each number's first row."""
    keys = marks if labels is None else np.column_stack([marks, labels.astype(np.uint64)])
    numbers, firsts = np.empty(len(marks), np.int32), np.empty(len(marks), np.int32)
    slots = np.zeros(2 << len(marks).bit_length(), np.int32)
    return numbers, firsts[: group(keys, slots, numbers, firsts)]


class Router:
    """Splitters packed as the traversal kernels want them."""

    def __init__(self, splits: Splits, schema: Schema) -> None:
        self.columns: Ints = np.array(sorted(set(splits.column.tolist())), np.int64)
        places: Ints = self.columns.searchsorted(splits.column)
        self._codes = CodedColumns.of(splits, schema, self.columns)
        if self._codes:
            splits, places = self._codes.rewired(splits, places)
        records = np.zeros((len(splits), 5), np.int64)
        records[:, traverse.PARENT], records[:, traverse.COLUMN] = splits.parent, places
        records[:, traverse.MISSING] = splits.missing
        # No value is below minus infinity, so only a missing one takes the true branch.
        thresholds = np.where(splits.test == Test.IS_MISSING.value, -np.inf, splits.threshold)
        members = bytearray([1])  # What tests no set asks this flag.
        for s in (splits.test == Test.IN_SET.value).nonzero()[0].tolist():
            start, size = len(members), len(schema.columns[splits.column.item(s)].levels)
            records[s, traverse.MEMBERS], records[s, traverse.LAST_LEVEL] = start, max(size - 1, 0)
            thresholds[s] = np.nan
            members += bytes(size)
            for level in splits.levels[s]:
                members[start + level] = 1
        self._packed = (records, thresholds, np.frombuffer(members, np.uint8))
        self._splits, self._schema, self._n_nodes = splits, schema, 2 * len(splits) + 1
        #: For `find_leaves`, by where the tested columns stand in a block of rows.
        self._by_node: dict[bytes, _Packed] = {}

    def leaves(
        self,
        table: Table,
        threads: Threads = SERIAL,
        below: Ints | None = None,
        finish: Finish = np.asarray,
        blanks: bool = False,
    ) -> Array:
        """The leaf of an ordinary tree that each row ends in.

        `below` rewires the tree: it gives the splitter under each node, or -1.
        With `blanks` it warns of those in columns that had none in training.
        """
        found: set[int] | None = set() if blanks else None
        known = self._by_node if below is None else {}

        def walk(X: Floats, places: Ints) -> Array:
            leaves = np.zeros(len(X), np.int64)
            scratch = np.empty((2, traverse.RUN), "u8")
            if (key := places.tobytes()) not in known:
                known[key] = self._wired(self._splits.below() if below is None else below, places)
            if len(places) and traverse.find_leaves(X, *known[key], leaves, *scratch):
                self._find_blanks(X, places, found)
            return finish(leaves)

        return self._warned(self._by_blocks(walk, table, threads, 12), found)

    def sums(
        self,
        table: Table,
        values: Floats,
        threads: Threads = SERIAL,
        finish: Finish = np.asarray,
        blanks: bool = False,
    ) -> Array:
        """Each row's sum of `values` (nodes × outputs) over the nodes it reaches, in node order."""
        by_output = values.T.copy()
        found: set[int] | None = set() if blanks else None

        def walk(X: Floats, places: Ints) -> Array:
            sums = np.empty((len(X), len(by_output)))
            if self._walk(X, places, by_output, sums, _NO_MARKS):
                self._find_blanks(X, places, found)
            return finish(sums)

        return self._warned(
            self._by_blocks(walk, table, threads, self._n_nodes, len(by_output)), found
        )

    def marks(self, table: Table, threads: Threads = SERIAL) -> Array:
        """Rows × 64-bit words, with bit `node` set where the row reaches that node."""

        def walk(X: Floats, places: Ints) -> Array:
            marks = np.zeros((len(X), self._n_nodes // 64 + 1), np.uint64)
            self._walk(X, places, _NO_VALUES, _NO_VALUES, marks.view(np.uint32))
            return marks

        return self._by_blocks(walk, table, threads, self._n_nodes)

    def reached(self, table: Table, threads: Threads = SERIAL) -> Array:
        """Rows × nodes, true where the row reaches the node. For large trees use `leaves`."""
        words = self.marks(table, threads).view(np.uint8)
        return np.unpackbits(words, axis=1, count=self._n_nodes, bitorder="little").view(bool)

    def _wired(self, below: Ints, places: Ints) -> _Packed:
        """The splitter under each node. A leaf has one that every row passes, and stays put."""
        records, thresholds, members = self._packed
        padded = np.zeros((len(records) + 1, traverse.NODE_WIDTH), np.uint32)
        padded[:-1, : records.shape[1]] = records
        padded[:-1, traverse.COLUMN] = places[records[:, traverse.COLUMN]]
        padded[-1, traverse.COLUMN] = padded[0, traverse.COLUMN]
        padded[:, traverse.MISSING] &= 1  # The kernel adds it to a node's number.
        by_node = padded.take(below, axis=0)
        by_node[:, traverse.NEXT] = np.where(below < 0, np.arange(len(below)), 2 * below + 1)
        return by_node.ravel(), np.append(thresholds, np.nan).take(below), members

    def _walk(self, X: Floats, places: Ints, values: Floats, sums: Floats, marks: Array) -> bool:
        run = min(traverse.RUN, len(X)) or 1
        x, reached = np.empty((len(places) + 1, run)), np.empty((self._n_nodes, run))
        return traverse.walk_alternating(X, places, *self._packed, values, sums, marks, x, reached)

    @cached_property
    def _complete(self) -> Ints:
        """The places, among the tested columns, of those that had no blank in training."""
        return np.flatnonzero([self._schema.columns[i].complete for i in self.columns.tolist()])

    def _find_blanks(self, X: Floats, places: Ints, found: set[int] | None) -> None:
        if found is not None:
            has_blanks = np.isnan(X.T[places[self._complete]]).any(axis=1)
            found.update(self.columns[self._complete[has_blanks]].tolist())

    def _warned(self, result: Array, found: set[int] | None) -> Array:
        """Here, and not on the threads that found them, where nobody would hear it."""
        for column in sorted(found or ()):
            warn_of_blanks(self._schema.names[column])
        return result

    def _by_blocks(
        self,
        walk: Callable[[Floats, Ints], Array],
        table: Table,
        threads: Threads,
        cost: int,
        n_outputs: int = 1,
    ) -> Array:
        """`walk` of each block of rows, joined. A row takes about `cost` array updates."""
        columns = self.columns
        if isinstance(table, SparseTable):
            table, columns = table.narrowed(columns)

        def decoded(X: Floats, places: Ints) -> Array:
            return walk(*self._codes.decoded(X, places)) if self._codes else walk(X, places)

        def of(rows: slice) -> Array:
            if not isinstance(table, SparseTable):
                return decoded(*table.block(rows, columns))
            X, owners = table.stored_block(rows, columns)
            return decoded(X, np.arange(len(columns))).take(owners, axis=0)

        # A block of a float64 matrix is a view, so its columns cost no memory.
        is_view = isinstance(table, MatrixTable) and table.matrix.dtype == np.float64
        blocks = table.blocks(max(32, 8 * n_outputs, 0 if is_view else len(columns)))
        if len(blocks) <= 1:
            return of(slice(0, table.n_rows))
        empty = of(slice(0, 0))
        joined = np.empty((table.n_rows, *empty.shape[1:]), empty.dtype)
        threads.map(lambda rows: np.copyto(joined[rows], of(rows)), blocks, cost * table.n_rows)
        return joined
