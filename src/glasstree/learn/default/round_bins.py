"""Bins that end at round numbers, so that any band made of them does."""

import math
from dataclasses import replace

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.thresholds import thresholds_between
from glasstree.data.schema import Kind
from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default.rounding import multiples_beside, roundest
from glasstree.learn.default.settings import Settings

# Each bin is a candidate for banding, so a column with twice as many keeps every second, and so on.
_MOST_BINS = 64


def edges_at_multiples(bins: Bins, steps: dict[int, float]) -> Bins:
    """The bins of each column in `steps` end just under its multiples. Some may then be empty."""
    if not steps:
        return bins
    edges, mixed = bins.edges.copy(), bins.mixed.copy()
    for place in np.flatnonzero(np.isin(bins.columns, list(steps))).tolist():
        step, start = steps[bins.columns[place]], bins.offsets[place]
        for slot, edge in enumerate(bins.edges_of(place).tolist(), start):
            if math.isfinite(edge):
                edges[slot] = math.nextafter(multiples_beside(edge, step)[1], -math.inf)
            mixed[slot] = True
    return replace(bins, edges=edges, mixed=mixed)


def round_bins(bins: Bins, places: Ints, settings: Settings) -> tuple[Bins, Floats]:
    """Those of some binned columns, with each edge moved to just under the roundest number within
    half a bin. Also how many half digits that number has, for each slot.
    """
    bins = _coarse(bins, places)
    owners, edges = np.arange(len(places)).repeat(bins.sizes), bins.edges.copy()
    slots = np.flatnonzero(~bins.categorical[owners] & (edges < np.inf))
    columns = bins.columns[owners[slots]]
    with np.errstate(all="ignore"):
        widths = np.diff(edges / 2, prepend=np.nan)  # NaN for a column's first bin.
        reach = np.fmin(np.where(bins.mixed, widths, np.nan)[slots], widths[slots + 1])
        reach[~np.isfinite(reach)] = 0
        low = edges[slots] - reach * bins.mixed[slots]
        high = np.where(bins.mixed[slots + 1], edges[slots] + reach, edges[slots + 1])
        just_above = np.nextafter(edges[slots], np.inf)
        is_fixed = np.isin(columns, list(settings.round_to))
        low[is_fixed], high = edges[slots][is_fixed], np.where(is_fixed, just_above, high)
        high = np.maximum(high, just_above)
        numbers, half_digits = roundest(low, high)
        thresholds = thresholds_between(low, high, columns, settings.schema, lambda *_: numbers)
        edges[slots] = np.nextafter(thresholds, -np.inf)
    detail = np.zeros(len(edges))
    detail[slots] = half_digits * settings.schema.has_kind(Kind.NUMBER)[columns]
    return replace(bins, edges=edges), detail


def _coarse(bins: Bins, places: Ints) -> Bins:
    """Some binned columns, with fewer edges in those of numbers that have very many."""
    kept, mixed = [np.empty(0, np.int64)], [np.empty(0, bool)]
    for place in places.tolist():
        start, stop = bins.offsets[place : place + 2].tolist()
        stride = 1 if bins.categorical[place] else max((stop - start) // _MOST_BINS, 1)
        kept.append(np.array([*range(start, stop - 2)[::-stride][::-1], stop - 2, stop - 1]))
        mixed.append(bins.mixed[kept[-1]] | (stride > 1))
    offsets, edges = np.cumsum([*map(len, kept)]), bins.edges[np.concatenate(kept)]
    return Bins(bins.columns[places], bins.categorical[places], offsets, edges, np.hstack(mixed))
