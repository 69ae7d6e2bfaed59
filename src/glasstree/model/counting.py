"""Sums a table's rows by band. The sums add up over parts of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from glasstree.data.table import SparseTable, Table
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.histogram import add_rows
from glasstree.kernels.threads import Threads
from glasstree.model.banding import Banding, by_blocks
from glasstree.model.profile import Counts

WEIGHT, TOTAL, COUNT = 0, 1, 2


@dataclass(frozen=True)
class Outcomes:
    """What is summed. Sums have a column for each class, or else the three named above."""

    y: Array
    weights: Floats
    n_classes: int = 0
    """0 where `y` holds amounts."""

    def sums(self, rows: slice | Ints, bins: Sequence[Array], sizes: Sequence[int]) -> Floats:
        """A line for each bin of each kind in turn. `bins` has, for each kind, those of `rows`."""
        y, weights = self.y[rows], self.weights[rows]
        codes = np.empty(
            (len(y), len(bins)), np.uint8 if max(sizes, default=0) <= 256 else np.uint32
        )
        for place, own in enumerate(bins):
            codes[:, place] = own
        if self.n_classes:
            assert y.max(initial=0) < self.n_classes  # The kernel checks no bounds.
            labels, amounts = y.astype(np.int16), np.array(weights, float)[:, None]
        else:
            labels, amounts = np.empty(0, np.int16), np.zeros((len(y), 4))
            amounts[:, WEIGHT], amounts[:, TOTAL], amounts[:, COUNT] = (
                weights,
                weights * y,
                weights > 0,
            )
        offsets = np.array([0, *accumulate(sizes)], np.uint32)
        sums, every = (
            np.zeros((1, offsets[-1], self.n_classes or 4)),
            np.arange(len(y), dtype=np.uint32),
        )
        add_rows(codes, offsets[:-1], 0, labels, amounts, every, np.array([[0, len(y)]]), sums)
        return sums[0, :, : self.n_classes or 3]


def sum_by_band(
    bandings: Sequence[Banding],
    table: Table,
    outcomes: Outcomes,
    threads: Threads,
    others: Sequence[tuple[Array, int]] = (),
) -> Floats:
    """A line for each band of each banding in turn, then for each bin of `others`.

    These are pairs of each row's bin and the number of bins.
    """
    if isinstance(table, SparseTable) and not all(banding.within for banding in bandings):
        return _of_sparse(bandings, table, outcomes, threads, others)
    sizes = [len(banding) + 1 for banding in bandings] + [size for _, size in others]

    def of(rows: slice, located: list[Array]) -> Floats:
        return outcomes.sums(rows, located + [own[rows] for own, _ in others], sizes)

    sums = sum(by_blocks(bandings, table, threads, of))
    # Each banding's last line is for the rows that it does not apply to.
    return np.delete(sums, np.cumsum(sizes[: len(bandings)], dtype=np.intp) - 1, axis=0)


def _of_sparse(
    bandings: Sequence[Banding],
    table: SparseTable,
    outcomes: Outcomes,
    threads: Threads,
    others: Sequence[tuple[Array, int]],
) -> Floats:
    """A banding of all rows reads only the stored values, and gives the rest to the band of 0."""
    everything = [(np.zeros(table.n_rows, np.uint8), 1), *others]
    partial = [banding for banding in bandings if banding.within]
    sums = sum_by_band(partial, table, outcomes, threads, everything)
    *of_partial, total, of_others = np.split(sums, np.cumsum([*map(len, partial), 1]))
    whole = [banding for banding in bandings if not banding.within]
    matrix, starts = table.by_columns, [0, *accumulate(map(len, whole))]
    rows, lines, zeros = [], [], []
    for banding, start in zip(whole, starts, strict=False):
        stored = slice(matrix.indptr[banding.place], matrix.indptr[banding.place + 1])
        located = banding.locate(np.concatenate([matrix.data[stored], [0.0]])) + np.intp(start)
        rows.append(matrix.indices[stored])
        lines.append(located[:-1])
        zeros.append(located[-1])
    sums = outcomes.sums(np.concatenate(rows), [np.concatenate(lines)], starts[-1:])
    rest = total - np.add.reduceat(sums, starts[:-1])
    sums[zeros] += np.where(np.abs(rest) > 1e-12 * np.abs(total), rest, 0)
    of_whole = [sums[start:stop] for start, stop in pairwise(starts)]
    parts = [(of_partial if banding.within else of_whole).pop(0) for banding in bandings]
    return np.concatenate([*parts, of_others])


def counts_of(sums: Floats, by_class: bool, sizes: Sequence[int]) -> list[Counts]:
    """Each kind of bin's rows, and their shares or mean."""
    rows = sums.sum(axis=1) if by_class else sums[:, WEIGHT]
    totals = sums if by_class else sums[:, [TOTAL]]
    known = rows[:, None] > 0
    outcomes = np.divide(totals, rows[:, None], np.full(totals.shape, np.nan), where=known)
    ends = [0, *accumulate(sizes)]
    return [Counts(rows[a:b], outcomes[a:b]) for a, b in pairwise(ends)]
