"""Finds the best cut of an ordinary tree's leaves, each by the cheapest means."""

import numpy as np

from glasstree.binning.nodes import NodeRows
from glasstree.binning.scanner import Found, Scanner
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.kernels.cuts import TOTAL
from glasstree.kernels.threads import spans
from glasstree.shards.seam import Shards

# The numbers in the histograms that are kept, and in those made at once.
_KEPT, _AT_ONCE = 3 << 19, 1 << 19
# However small they are, as listing more places would take longer than a small fit.
_MOST_KEPT = 4096


class LeafSearch:
    """A large leaf keeps its histogram, so that only its smaller child has to be counted.

    A leaf with fewer rows than a histogram has slots is searched straight from its rows, where
    those are dense and in one piece. Every route finds the same cut.
    """

    def __init__(self, rows: Shards[NodeRows], scanner: Scanner, by_ratio: bool) -> None:
        self.rows, self.scanner, self.by_ratio = rows, scanner, by_ratio
        self.from_rows = rows.in_one_piece and rows.sum(NodeRows.is_dense)
        self.is_sparse = rows.in_one_piece and not self.from_rows
        self.all_columns = slice(0, len(scanner.columns))
        self.size = int(scanner.offsets[-1]) * scanner.channels
        self.large = max(100, self.size / len(scanner.columns))
        if self.from_rows and self.size > _KEPT:
            self.large = np.inf
        self.kept = np.empty((0, 0, 0))
        self.free = list(range(min(_KEPT // self.size, _MOST_KEPT)))[::-1]
        self.places: dict[int, int] = {}
        """Where in `kept` some leaves' histograms are."""

    def best(self, nodes: Ints, sizes: Floats, wanted: Bools, parents: Ints) -> Found:
        """A cut for each `wanted` node. With `parents`, the nodes come in pairs of siblings."""
        found = Found.nothing((len(nodes),), self.scanner.channels)
        is_large = wanted & (sizes >= self.large)
        needs_histogram = is_large if self.from_rows else wanted
        derived = self._derived(parents, sizes, needs_histogram) if self.places else {}
        is_counted = needs_histogram.copy()
        for larger, place in derived.items():
            smaller = larger ^ 1
            is_counted[larger], is_counted[smaller] = False, True
            if self.is_sparse and not wanted[smaller]:
                # A few sparse rows touch far fewer slots than their histogram has.
                self.rows.change(NodeRows.subtract, nodes[[smaller]], self.kept[place : place + 1])
                is_counted[smaller] = False
        counted = is_counted.nonzero()[0]
        for part in spans(len(counted), _AT_ONCE // self.size):
            own = counted[part]
            histograms = self.rows.sum(NodeRows.histograms, nodes[own], self.all_columns)
            for at, histogram in zip(own.tolist(), histograms, strict=True):
                if at ^ 1 in derived:
                    self.kept[derived[at ^ 1]] -= histogram
                if is_large[at] and self.free:
                    self._keep(nodes.item(at), histogram)
            places = wanted[own].nonzero()[0]
            self._scan(histograms, places, own[places], found)
        if derived:
            self._scan(self.kept, np.array([*derived.values()]), np.array([*derived]), found)
        for larger, place in derived.items():
            if is_large[larger]:
                self.places[nodes.item(larger)] = place
            else:
                self.free.append(place)
        if self.from_rows:
            self._scan_rows(nodes, (wanted & ~(needs_histogram | is_counted)).nonzero()[0], found)
        found.cuts["node"] = nodes
        return found

    def _derived(self, parents: Ints, sizes: Floats, needs_one: Bools) -> dict[int, int]:
        """The larger siblings that take over their parents' histograms, and where those are."""
        derived = {}
        for pair, parent in enumerate(parents.tolist()):
            if parent in self.places:
                larger = 2 * pair + (sizes.item(2 * pair + 1) >= sizes.item(2 * pair))
                if needs_one[larger]:
                    derived[larger] = self.places.pop(parent)
                else:
                    self.free.append(self.places.pop(parent))
        return derived

    def _keep(self, node: int, histogram: Floats) -> None:
        if not len(self.kept):
            self.kept = np.empty((len(self.free), *histogram.shape))
        self.places[node] = place = self.free.pop()
        self.kept[place] = histogram

    def _scan_rows(self, nodes: Ints, among: Ints, found: Found) -> None:
        cuts_each = len(self.scanner.columns) if self.by_ratio else 1
        for part in spans(len(among), _AT_ONCE // (32 * cuts_each)):
            own = among[part]
            scanned = self.rows.sum(NodeRows.scan_rows, nodes[own], self.scanner, self.by_ratio)
            found.put(own, self._one_each(scanned))

    def _scan(self, histograms: Floats, places: Ints, into: Ints, found: Found) -> None:
        if len(places):
            scanned = self.scanner.histograms(histograms, None, self.by_ratio, places)
            found.put(into, self._one_each(scanned))

    def _one_each(self, found: Found) -> Found:
        """C4.5's rule, where asked: the best gain ratio among the columns of at least mean gain."""
        if not self.by_ratio:
            return found[:, 0]
        gains, sums = found.cuts["gain"], found.sums.sum(axis=3)
        usable = gains > -np.inf
        mean = np.where(usable, gains, 0).sum(axis=1) / np.maximum(usable.sum(axis=1), 1)
        true = found.true_sums().sum(axis=2)
        with np.errstate(all="ignore"):
            share = true / sums[..., TOTAL]
            ratios = gains / -(share * np.log(share) + (1 - share) * np.log1p(-share))
        ratios = np.where(gains >= mean[:, None] - 1e-9, ratios, -np.inf)
        best = np.argmax(ratios >= ratios.max(axis=1, keepdims=True) - 1e-9, axis=1)
        return found[np.arange(len(best)), best]
