"""A shard's rows, grouped by the nodes that they reach."""

from typing import Any

import numpy as np

from glasstree.binning.codes import Amounts, Codes, DenseCodes, SparseCodes
from glasstree.binning.scanner import Found, Scanner
from glasstree.binning.window import Window
from glasstree.kernels import partition, scan
from glasstree.kernels.arrays import Array, Floats, Ints, Record
from glasstree.kernels.jit import FITS_IN_CACHE
from glasstree.kernels.threads import ROWS_IN_CACHE, spans
from glasstree.model.splits import Branch, Test
from glasstree.shards.seam import Shard, Shards


class NodeRows:
    """Each node is a range of `rows`. The roots come first, then the two branches of each cut."""

    def __init__(self, shard: Shard, codes: Codes, amounts: Amounts, roots: list[Ints]) -> None:
        self.shard, self.codes, self.amounts = shard, codes, amounts
        if not shard.weights.all():
            roots = [rows[shard.weights[rows] > 0] for rows in roots]
        self.rows = np.concatenate(roots, dtype=np.uint32, casting="unsafe")
        ends = np.cumsum([0, *map(len, roots)])
        self.ranges = np.column_stack([ends[:-1], ends[1:]])
        self._scratch: list[Floats] = []
        """Zeroed histograms of one column, which an exact search makes too large to make anew."""
        self._seen: dict[int, tuple[Array, Array]] = {}
        """For the large nodes of the last window: the cut, and the branches that it gave."""

    def rows_of(self, node: int) -> Ints:
        return self.rows[self.ranges[node, 0] : self.ranges[node, 1]]

    def totals(self, nodes: Ints) -> Floats:
        """The sum of each node's amounts."""
        values, labels, channels = self.amounts.values, self.amounts.labels, self.amounts.channels
        totals = np.zeros((len(nodes), channels))
        for total, own in zip(totals, map(self.rows_of, nodes.tolist()), strict=True):
            for part in spans(len(own), ROWS_IN_CACHE):
                rows = own[part].astype(np.intp)
                if values.shape[1] == 1:
                    total += np.bincount(labels.take(rows), values.take(rows), channels)
                else:
                    total += np.einsum("ij->j", values.take(rows, axis=0))
        return totals

    def histograms(self, nodes: Ints, part: slice, spare: int = 0) -> Floats:
        """Nodes × slots × channels for a run of columns, and `spare` empty ones after them."""
        offsets = self.codes.bins.offsets
        slots = offsets[part.stop] - offsets[part.start]
        histograms = np.zeros((len(nodes) + spare, slots, self.amounts.channels))
        self.codes.add(self.amounts, self.rows, self.ranges.take(nodes, 0), part, histograms)
        return histograms

    def is_dense(self) -> bool:
        return isinstance(self.codes, DenseCodes)

    def subtract(self, nodes: Ints, histograms: Floats) -> None:
        """Take sparse rows out of histograms in place, so only for rows in one piece."""
        assert isinstance(self.codes, SparseCodes)
        every = slice(0, len(self.codes.bins.columns))
        self.codes.add(self.amounts, self.rows, self.ranges[nodes], every, histograms, -1.0)

    def scan_rows(self, nodes: Ints, scanner: Scanner, each_column: bool) -> Found:
        """What scanning the nodes' histograms would find, without making them. For dense rows."""
        assert isinstance(self.codes, DenseCodes)
        codes, amounts, widest = self.codes.matrix, self.amounts, scanner.widest
        found, ranges = scanner.nothing(len(nodes), each_column), self.ranges.take(nodes, 0)
        starts = _starts(ranges)
        most_bins = min(widest, int((ranges[:, 1] - ranges[:, 0]).max()))

        def search(own: slice) -> None:
            try:
                scratch = self._scratch.pop()
            except IndexError:
                scratch = np.zeros((widest, scanner.channels))
            flags = np.zeros((2, widest // 64 + 1), np.uint64)
            given = (codes, amounts.labels, amounts.values, self.rows, ranges[own], scratch, flags)
            scan.scan_rows(*given, *scanner.arguments(found[own], None, most_bins))
            self._scratch.append(scratch)

        self.shard.threads.share(search, starts, 16 * codes.shape[1])
        return found

    def window(self, cuts: Array) -> Window:
        """The rows of each cut's node in its bins from `first` to `last`, with their raw values.

        An end bin of a single value, such as 0, may have most of the rows. It gets an empty bucket.
        """
        ranges, bins, cuts = self.ranges.take(cuts["node"], 0), self.codes.bins, cuts.copy()
        ends = bins.offsets[cuts["column"]] + np.array([cuts["first"], cuts["last"]])
        is_single = ~bins.mixed[ends]
        cuts["first"] += is_single[0]
        cuts["last"] -= is_single[1]
        starts, self._seen = _starts(ranges), {}
        branches = self._by_bin(cuts, ranges, starts)
        if len(self.shard.y) > FITS_IN_CACHE:
            for k in np.flatnonzero(np.diff(starts) > FITS_IN_CACHE // 8).tolist():
                self._seen[cuts["node"].item(k)] = cuts[k], branches[starts[k] : starts[k + 1]]
        _, owners, rows, values = self._undecided(cuts, ranges, starts, branches)
        amounts = self.amounts.spread(rows)
        if len(singles := is_single.nonzero()[1]):
            owners = np.concatenate([owners, singles])
            values = np.concatenate([values, bins.edges[ends[is_single]]])
            amounts = np.concatenate([amounts, np.zeros((len(singles), amounts.shape[1]))])
        return Window.of(owners, values, amounts)

    def split(self, cuts: Array, keep_parents: bool = False) -> None:
        """Add the two branches of each cut. They take over their node's range unless it is kept."""
        ranges = self.ranges.take(cuts["node"], 0)
        if keep_parents:
            ranges = self._copied(ranges)
        starts, children = _starts(ranges), np.empty((2 * len(cuts), 2), np.int64)
        branches = self._by_bin(cuts, ranges, starts)
        places, owners, _, values = self._undecided(cuts, ranges, starts, branches)
        if len(places):
            by_value = (values >= cuts["high"][owners]) | (cuts["test"] == Test.IS_MISSING.value)[
                owners
            ]
            branches[places] = np.where(np.isnan(values), cuts["missing"][owners], by_value)

        def regroup(own: slice) -> None:
            spare = np.empty(starts[own.stop] - starts[own.start], np.uint32)
            out = children[2 * own.start : 2 * own.stop]
            partition.regroup(self.rows, ranges[own], starts[own], branches, spare, out)

        self.shard.threads.share(regroup, starts, 1)
        self.ranges = np.concatenate([self.ranges, children])

    def _copied(self, ranges: Ints) -> Ints:
        copies, stop = np.empty_like(ranges), int(self.ranges[:, 1].max())
        if (needed := stop + _starts(ranges).item(-1)) > len(self.rows):
            # In place, or the rows would for a moment be held twice. No view of them is kept.
            self.rows = self.rows if self.rows.flags.owndata else self.rows.copy()
            self.rows.resize(needed, refcheck=False)
        for k, (first, last) in enumerate(ranges.tolist()):
            copies[k] = start, stop = stop, stop + last - first
            self.rows[start:stop] = self.rows[first:last]
        return copies

    def _by_bin(self, cuts: Array, ranges: Ints, starts: Ints) -> Array:
        """The branch that each row of each range takes at its cut, as far as the bins can tell."""
        branches, unseen = np.empty(starts[-1], np.uint8), ranges
        if self._seen:  # Reading a large node's bins again would miss the cache for every row.
            unseen = ranges.copy()
            for k, node in enumerate(cuts["node"].tolist()):
                if node in self._seen and _lies_within(cuts[k], self._seen[node][0]):
                    branches[starts[k] : starts[k + 1]], unseen[k] = self._seen[node][1], 0
            self._seen = {}
        self.codes.branches(self.rows, unseen, cuts, starts, branches)
        return branches

    def _undecided(
        self, cuts: Array, ranges: Ints, starts: Ints, branches: Array
    ) -> tuple[Ints, Ints, Ints, Floats]:
        """The rows that only raw values can decide: their places, cuts, numbers and values."""
        places = (branches > Branch.NEITHER.value).nonzero()[0]
        if not len(places):
            return places, places, places, np.empty(0)
        owners = starts.searchsorted(places, "right") - 1
        rows = self.rows[places + (ranges[:, 0] - starts[:-1])[owners]]
        values = self.shard.table.take(rows, self.codes.bins.columns[cuts["column"]][owners])
        return places, owners, rows, values


def _lies_within(cut: Record, wider: Record) -> bool:
    """Whether `cut` agrees with a threshold `wider` on every bin that that one decides."""
    alike = all(cut[name] == wider[name] for name in ("column", "test", "missing"))
    return bool(alike and wider["first"] <= cut["first"] and cut["last"] <= wider["last"])


def summed_histograms(rows: Shards[Any], nodes: Ints, part: slice, spare: int) -> Floats:
    """`NodeRows.histograms` over all shards. The spare ones do not travel."""
    if rows.in_one_piece:
        return rows.sum(NodeRows.histograms, nodes, part, spare)
    return np.pad(rows.sum(NodeRows.histograms, nodes, part), ((0, spare), (0, 0), (0, 0)))


def _starts(ranges: Ints) -> Ints:
    starts = np.zeros(len(ranges) + 1, np.int64)
    np.add.accumulate(ranges[:, 1] - ranges[:, 0], out=starts[1:])
    return starts
