"""Finer histograms of the raw values around cuts."""

from dataclasses import dataclass

import numpy as np

from glasstree.kernels.arrays import LARGEST, Bools, Floats, Ints
from glasstree.shards.seam import Shards

#: A window with more distinct values than this is summed into as many buckets.
_BUCKETS = 256


@dataclass(frozen=True)
class Frame:
    """For each cut, a range of values below it and one above, or NaN if it is settled."""

    low: Floats
    pivot: Floats
    """The end of the lower range."""
    resume: Floats
    high: Floats

    @classmethod
    def around(cls, low: Floats, pivot: Floats, high: Floats) -> "Frame":
        low, pivot, high = np.array([low, pivot, high]).clip(-LARGEST, LARGEST)
        return cls(np.where(low == -LARGEST, -np.inf, low), pivot, pivot, high)

    def __bool__(self) -> bool:
        return not np.isnan(self.low).all()

    @np.errstate(all="ignore")
    def buckets(self, values: Floats, owners: Ints) -> Floats:
        """Each value's bucket, where each range is divided evenly."""
        starts = np.concatenate([np.maximum(self.low, -LARGEST), self.resume])
        stops = np.concatenate([self.pivot, self.high])
        scales = np.where(np.isinf(stops - starts), 0.5, 1)
        starts, above = starts * scales, values > self.pivot[owners]
        own = owners + above * len(self.low)
        shares = (values * scales[own] - starts[own]) / (stops * scales - starts)[own]
        shares[np.isnan(shares)] = 0
        buckets: Floats = np.floor(shares.clip(-1 / _BUCKETS, 1) * (_BUCKETS // 2))
        return buckets + above * _BUCKETS


@dataclass(frozen=True)
class Window:
    """Buckets of values, sorted by the cut that owns them and then by value."""

    owners: Ints
    least: Floats
    most: Floats
    sums: Floats

    @classmethod
    def of(cls, owners: Ints, values: Floats, amounts: Floats) -> "Window":
        """A bucket for each distinct value."""
        values = np.minimum(values, LARGEST) + 0.0  # No threshold parts these, nor 0 from -0.
        return cls(owners, values, values, amounts)._tidied()

    def within(self, frame: Frame) -> "Window":
        """The part inside `frame`, with crowded windows summed into evenly spaced buckets."""
        inside = (self.least >= frame.low[self.owners]) & (self.most <= frame.high[self.owners])
        window = self if inside.all() else self.taken(np.flatnonzero(inside))
        owners = window.owners
        crowded = np.bincount(owners, minlength=len(frame.low)) > _BUCKETS
        crowded[owners[window.least < window.most]] = True
        if not crowded.any():
            return window
        buckets = frame.buckets(window.least, owners)
        return window._summed(~crowded[owners[1:]] | (buckets[1:] != buckets[:-1]))

    def beside(self, below: Ints, above: Ints, n_cuts: int) -> Frame:
        """Where to look next: in the buckets beside each gap, if they hold many values."""
        ends = np.array([self.least[below], self.most[below], self.least[above], self.most[above]])
        mixed, frame = (ends[0] < ends[1]) | (ends[2] < ends[3]), np.full((4, n_cuts), np.nan)
        frame[:, self.owners[below[mixed]]] = ends[:, mixed]
        return Frame(*frame)

    def _tidied(self) -> "Window":
        order = np.argsort(self.least)
        if last := self.owners.max(initial=0):
            # A stable sort of small integers takes linear time.
            owners = self.owners.astype(np.min_scalar_type(last))
            order = order[owners[order].argsort(kind="stable")]
        window = self.taken(order)
        return window._summed(window.least[1:] != window.least[:-1])

    def taken(self, buckets: Ints) -> "Window":
        return Window(
            self.owners[buckets],
            self.least[buckets],
            self.most[buckets],
            self.sums.take(buckets, axis=0),
        )

    def _summed(self, apart: Bools) -> "Window":
        """Merge each bucket with the one before it, unless `apart` says otherwise."""
        apart |= self.owners[1:] != self.owners[:-1]
        if apart.all():
            return self
        starts = np.flatnonzero(np.concatenate([[True], apart]))
        most, sums = np.maximum.reduceat(self.most, starts), np.add.reduceat(self.sums, starts)
        return Window(self.owners[starts], self.least[starts], most, sums)


def look(windows: Shards[Window], frame: Frame | None = None) -> Window:
    """All shards' windows as one, within `frame`: what one shard would send if it held all rows."""
    return windows.sum(_View.of, frame).window


@dataclass(frozen=True)
class _View:
    window: Window
    frame: Frame | None

    @classmethod
    def of(cls, window: Window, frame: Frame | None) -> "_View":
        return cls(window if frame is None else window.within(frame), frame)

    def __add__(self, other: "_View") -> "_View":
        arrays = zip(vars(self.window).values(), vars(other.window).values(), strict=True)
        return _View.of(Window(*map(np.concatenate, arrays))._tidied(), self.frame)
