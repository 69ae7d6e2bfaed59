"""The conditions from which bands are made. Each is a run of one column's bins, perhaps with its
blanks. A column of categories has its bins in the order of their smooth effects.

A splitter kept from the growth on the labels is a step too. It counts as one more binned column,
of two bins: its true branch, and all other rows.
"""

import math
from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.cuts import MAX_MEMBERS
from glasstree.learn.default.settings import Settings
from glasstree.learn.default.slot_sums import SlotSums
from glasstree.learn.default.smooth import Smoothed
from glasstree.model.splits import Branch, Split, Splits, Test

_RUN = np.dtype(
    [
        ("owner", "i8"),  # among the binned columns
        ("start", "i8"),  # in the order of the slots
        ("stop", "i8"),
        ("takes_blanks", "i8"),
        ("choices", "f8"),
    ]
)


class Steps:
    """All that leave both branches enough rows, and from `first_kept` on the kept splitters."""

    def __init__(self, smooth: Smoothed, sums: SlotSums, settings: Settings) -> None:
        bins = self._bins = smooth.bins
        kept = self._kept = smooth.tree.splits
        self._offsets, rows = sums.offsets, sums.rows
        self._rows, self._order = rows, np.arange(len(rows))
        owners = np.flatnonzero(bins.categorical).tolist()
        sets = [self._sets(owner, smooth.effects) for owner in owners]
        self._before = np.append(0, rows[self._order].cumsum())
        runs = np.concatenate([self._thresholds(smooth.half_digits), *sets], dtype=_RUN)
        runs = self._with_blanks(runs, settings)
        self.first_kept = len(runs)
        runs = np.append(runs, self._runs(len(bins.columns) + np.arange(len(kept)), 1))

        self.owners, self._starts, self._stops, self._takes_blanks = (
            runs[name].copy() for name in ("owner", "start", "stop", "takes_blanks")
        )
        self._blanks, is_run = self._offsets[self.owners + 1] - 1, self._stops > self._starts
        self.columns: Ints = np.append(bins.columns, kept.column)[self.owners]
        self.parents: Ints = np.append(0 * bins.columns, kept.parent)[self.owners]
        """As the kept splitters number their nodes."""
        keys = settings.limits.sources[self.columns] * (2 * len(kept) + 1) + self.parents
        self.tables: Ints = np.unique(keys, return_inverse=True)[1]
        """A number for each of the user's columns under each node: a table that a reader meets."""
        self.directions = np.zeros(len(runs))
        """Which way a step must move the score from its true branch to its false, or 0."""
        for column, direction in settings.monotone.items():
            self.directions[: self.first_kept] += (
                direction * (is_run & (self.columns == column))[: self.first_kept]
            )
        simplest = np.full(len(self._offsets), np.inf)
        np.minimum.at(simplest, self.owners[is_run], runs["choices"][is_run])
        self.choices: Floats = np.maximum(runs["choices"] - simplest[self.owners], 0)
        """The log of how many more conditions on its column are as simple than the simplest."""
        is_first = self._starts == self._offsets[self.owners]
        self._positions = self._before[np.where(is_first, self._stops, self._starts)]
        self._positions[self.first_kept :] = [
            *map(self._position, kept, rows[len(bins.edges) :: 2])
        ]

    def __len__(self) -> int:
        return len(self.owners)

    def sums(self, by_slot: Floats) -> Floats:
        """Over each step's true branch."""
        before = np.zeros(len(by_slot) + 1)
        by_slot.take(self._order).cumsum(out=before[1:])
        sums = before.take(self._stops) - before.take(self._starts)
        return np.asarray(sums + by_slot.take(self._blanks) * self._takes_blanks)

    def true_bins(self, step: int) -> Ints:
        slots = self._order[self._starts[step] : self._stops[step]]
        if self._takes_blanks[step]:
            slots = np.append(slots, self._blanks[step])
        return np.asarray(slots - self._offsets[self.owners[step]])

    def within(self, rows: float, step: int) -> Bools:
        """Which steps would leave fewer than so many rows between themselves and this one."""
        return np.asarray(np.abs(self._positions - self._positions[step]) < rows - 1e-3)

    def splits(self, steps: list[int]) -> Splits:
        """Each must come after any that it hangs under."""
        nodes, splits = {0: 0}, list[Split]()
        for step in steps:
            if (kept := step - self.first_kept) < 0:
                splits.append(self._split(step))
            else:
                nodes |= {2 * kept + side: 2 * len(splits) + side for side in (1, 2)}
                splits.append(replace(self._kept[kept], parent=nodes[self.parents[step]]))
        return Splits.of(splits)

    def _split(self, step: int) -> Split:
        column = int(self.columns[step])
        edges = self._bins.edges[self._order[self._starts[step] : self._stops[step]]]
        missing = Branch.TRUE if self._takes_blanks[step] else Branch.FALSE
        if not len(edges):
            return Split(0, column, Test.IS_MISSING, missing=missing)
        if self._bins.categorical[self.owners[step]]:
            return Split(0, column, Test.IN_SET, 0.0, tuple(sorted(map(int, edges))), missing)
        return Split(0, column, Test.BELOW, math.nextafter(edges[-1], math.inf) + 0.0, (), missing)

    def _position(self, split: Split, true_rows: float) -> float:
        """The rows before a kept splitter, in the order of the slots. NaN if it is no run."""
        if split.parent or split.test is Test.IN_SET:
            return math.nan
        owner = int((self._bins.columns == split.column).argmax())
        start, stop = self._offsets[owner], self._offsets[owner + 1]
        blanks = self._rows[stop - 1] * (split.missing is Branch.TRUE)
        return float(self._before[start] + true_rows - blanks)

    def _runs(self, owners: Ints, count: Ints | int) -> Array:
        """So many bins from the start of these columns."""
        runs = np.zeros(len(owners), _RUN)
        runs["owner"], runs["start"] = owners, self._offsets[owners]
        runs["stop"] = runs["start"] + count
        return runs

    def _thresholds(self, half_digits: Floats) -> Array:
        bins = self._bins
        owners = np.arange(len(bins.columns)).repeat(bins.sizes)
        slots = np.flatnonzero(~bins.categorical[owners] & (bins.edges < np.inf))
        runs = self._runs(owners[slots], slots + 1 - self._offsets[owners[slots]])
        runs["choices"] = half_digits[slots] * math.log(10) / 2
        return runs

    def _sets(self, owner: int, effects: Floats) -> Array:
        """Puts a column's categories in order, and gives the runs at either end of it. The rare
        categories that share a bin cannot be listed.
        """
        start, pooled = int(self._offsets[owner]), self._offsets[owner + 1] - 2
        rows = self._rows[start:pooled]
        self._order[start:pooled] = start + np.lexsort((effects[start:pooled].round(9), rows == 0))
        count = int(np.count_nonzero(rows))
        longest = min(count if self._rows[pooled] else count // 2, MAX_MEMBERS)
        runs = [
            (owner, first, first + size, 0, math.log(max(math.comb(count, size) / 2, 1)))
            for size in range(1, longest + 1)
            for first in (start, start + count - size)
        ]
        return np.array(runs, _RUN)

    def _with_blanks(self, runs: Array, settings: Settings) -> Array:
        """Each run with the blanks on either side, or on the larger where they are too few to
        learn from; and the blanks alone. A blank never passes for a special code.
        """
        least, bins, owners = (
            max(settings.min_samples_leaf - 1e-6, 1e-300),
            self._bins,
            runs["owner"],
        )
        may_take = ~np.isin(bins.columns, settings.limits.flags)
        blanks = self._rows[bins.offsets[1:] - 1]
        known = np.diff(self._before[bins.offsets]) - blanks
        true = self._before[runs["stop"]] - self._before[runs["start"]]
        is_sound = np.minimum(true, known[owners] - true) >= least
        is_learnt, is_larger = (
            blanks[owners] >= least,
            may_take[owners] & (2 * true > known[owners]),
        )
        alone = self._runs(np.flatnonzero(may_take & (np.minimum(blanks, known) >= least)), 0)
        taking = np.append(runs[is_sound & may_take[owners] & (is_learnt | is_larger)], alone)
        taking["takes_blanks"] = 1
        return np.append(runs[is_sound & (is_learnt | ~is_larger)], taking)
