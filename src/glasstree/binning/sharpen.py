"""Moves a cut from a bin's edge to the best gap between raw values nearby."""

from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.nodes import NodeRows
from glasstree.binning.scanner import Found, Scanner
from glasstree.binning.window import Frame, Window, look
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.cuts import ABSENT, LEFT, TOTAL
from glasstree.model.splits import Test
from glasstree.shards.seam import Shards


def sharpen(
    found: Found, nodes: Shards[Any], bins: Bins, scanner: Scanner, ridges: Floats | None = None
) -> None:
    """Settle each threshold in place: search the two bins beside it, ever more finely.

    `ridges` is for a single cut.
    """
    cuts = found.cuts
    base, is_threshold = bins.offsets[cuts["column"]], cuts["test"] == Test.BELOW.value
    first, last = base + cuts["first"], base + cuts["last"]
    cuts["low"], cuts["high"] = bins.edges[first], bins.edges[last]
    doubtful = (is_threshold & (bins.mixed[first] | bins.mixed[last])).nonzero()[0]
    if len(doubtful):
        near = found.take(doubtful)
        lowest = np.where(near.cuts["first"] > 0, bins.edges[first[doubtful] - 1], -np.inf)
        frame = Frame.around(lowest, near.cuts["low"], near.cuts["high"])
        windows = nodes.derive(NodeRows.window, near.cuts)
        while frame:
            window = look(windows, frame)
            below, above = rescan(near, window, frame.pivot, scanner, ridges)
            frame = window.beside(below, above, len(near))
        found.put(doubtful, near)
    locate(cuts, bins, doubtful)


def rescan(
    found: Found,
    window: Window,
    pivots: Floats | None,
    scanner: Scanner,
    ridges: Floats | None = None,
) -> tuple[Ints, Ints]:
    """Move each cut, now just above its pivot or else below its window, to the best gap in that.

    Returns the buckets on either side of each gap.
    """
    counts = np.bincount(window.owners, minlength=len(found))
    active = counts.nonzero()[0]
    ends = counts.cumsum()[active]
    starts, channels = ends - counts[active], scanner.channels
    # A histogram per cut: its buckets, with all smaller and all larger values added to the
    # outermost ones, and then the missing values.
    sums, buckets = found.sums.take(active, 0), window.sums[:, :channels]
    before = sums[:, LEFT]
    if pivots is not None:
        on_left = window.most <= pivots[window.owners]
        before = before - np.add.reduceat(buckets * on_left[:, None], starts)
    after = sums[:, TOTAL] - sums[:, ABSENT] - before - np.add.reduceat(buckets, starts)
    offsets = np.zeros(len(active) + 1, np.int64)
    offsets[1:] = ends + np.arange(1, len(offsets))
    sources = np.arange(offsets[-1]) - np.arange(len(active)).repeat(counts[active] + 1)
    histogram = buckets.take(sources, axis=0, mode="clip")
    histogram[offsets[:-1]] += before
    histogram[offsets[1:] - 2] += after
    histogram[offsets[1:] - 1] = sums[:, ABSENT]
    finer = replace(
        scanner, offsets=offsets, columns=scanner.columns.take(found.cuts["column"][active])
    )
    best = finer.histograms(histogram[None], ridges, each_column=True)[0]

    cuts, below, above = found.cuts, starts + best.cuts["first"], starts + best.cuts["last"]
    for name in ("rank", "gain", "missing"):
        cuts[name][active] = best.cuts[name]
    cuts["low"][active], cuts["high"][active] = window.most[below], window.least[above]
    found.sums[active] = best.sums
    return below, above


def at_bin_edges(cuts: Array, bins: Bins) -> Array:
    """Cuts as the scan left them, made ready to send rows down without being sharpened."""
    cuts = cuts.copy()
    cuts["low"] = bins.edges[bins.offsets[cuts["column"]] + cuts["first"]]
    cuts["high"] = np.nextafter(cuts["low"], np.inf)
    is_threshold = cuts["test"] == Test.BELOW.value
    cuts["last"] = np.where(is_threshold, cuts["first"], -1)
    cuts["first"] += is_threshold
    return cuts


def locate(cuts: Array, bins: Bins, moved: Ints) -> None:
    """Narrow each settled cut to the one bin that it may divide, or to none."""
    first, last = cuts["first"], cuts["last"]
    kept = first[moved], last[moved]
    is_threshold = cuts["test"] == Test.BELOW.value
    np.copyto(first, last, where=is_threshold)
    last -= is_threshold
    if not len(moved):
        return
    edge = bins.edges[bins.offsets[cuts["column"][moved]] + kept[0]]
    low_is_first, high_is_first = cuts["low"][moved] <= edge, cuts["high"][moved] <= edge
    first[moved] = np.where(high_is_first, kept[0], kept[1])
    last[moved] = first[moved] - (low_is_first & ~high_is_first)
