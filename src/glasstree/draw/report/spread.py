"""Sums by value, which add up over batches and say where most rows lie without showing any."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.router import alike

#: No text and no amount on the page rests on fewer rows.
FEWEST_ROWS = 5
#: The columns of `Spread.sums`. Any further terms follow.
ROWS, WEIGHT = range(2)

_MOST_VALUES = 4096
# With fewer rows, what is left between the trimmed ends is no usual range.
_ENOUGH_FOR_A_RANGE = 6 * FEWEST_ROWS
_TAIL = 0.01


@dataclass(frozen=True, eq=False)
class Spread:
    """Values lose as few of their last bits as leaves few enough of them.

    That number depends only on the whole set, so the order of the batches does not matter.
    """

    values: Floats
    """Ascending."""
    sums: Floats
    lost_bits: int = 0

    @classmethod
    def of(cls, values: Floats, weights: Floats, *terms: Floats) -> "Spread":
        kept = np.isfinite(values) & (weights > 0)
        rows = slice(None) if kept.all() else kept
        sums = [np.ones(len(values)), weights, *(weights * own for own in terms)]
        return cls._pooled(np.add(values[rows], 0.0, dtype=np.float64), [s[rows] for s in sums], 0)

    def __add__(self, other: "Spread") -> "Spread":
        values, sums = np.append(self.values, other.values), np.vstack([self.sums, other.sums])
        return self._pooled(values, list(sums.T), max(self.lost_bits, other.lost_bits))

    def usual(self, unit: float = 0) -> tuple[float, float, float] | None:
        """The middle 98% and the median between, in round numbers and whole `unit`s.

        At least `FEWEST_ROWS` lie at or beyond each of them. None if there are too few for that.
        """
        rows, weights = self.sums[:, :2].cumsum(axis=0).T
        if not len(rows) or rows[-1] < _ENOUGH_FOR_A_RANGE:
            return None
        places = (weights / weights[-1]).round(9).searchsorted([_TAIL, 0.5, 1 - _TAIL])
        inner = rows.searchsorted([FEWEST_ROWS, rows[-1] - FEWEST_ROWS + 1])
        low, middle, high = (self.values[places.clip(*inner)] / (unit or 1)).tolist()

        def rounded(value: float, way: str) -> float:
            # Two digits of the value, or of the range if that is the smaller, as with years.
            exact, size = Decimal(repr(value)), Decimal(repr(min(high - low, abs(value))))
            place = size.adjusted() - 1 if size else int(exact.as_tuple().exponent)
            step = Decimal(1).scaleb(max(place, 0) if unit else place)
            return float((exact / step).to_integral_value(way) * step) * (unit or 1) + 0.0

        return (
            rounded(low, ROUND_FLOOR),
            rounded(middle, ROUND_HALF_EVEN),
            rounded(high, ROUND_CEILING),
        )

    def tenths(self) -> Floats:
        """The sums of up to ten ranges of like weight. One of few rows joins the next."""
        rows, weights = self.sums[:, ROWS], self.sums[:, WEIGHT]
        tenths = ((weights.cumsum() - weights / 2) * 10 / weights.sum()).round(9).astype(int)
        starts = [0]
        for end in (np.flatnonzero(np.diff(tenths)) + 1).tolist():
            if min(rows[starts[-1] : end].sum(), rows[end:].sum()) >= 2 * FEWEST_ROWS:
                starts.append(end)
        return np.asarray(np.add.reduceat(self.sums, starts))

    @classmethod
    def _pooled(cls, values: Floats, sums: list[Floats], lost_bits: int) -> "Spread":
        bits = values.view(np.uint64)
        ranked = np.sort(bits) >> lost_bits << lost_bits
        gaps = ranked[1:] ^ ranked[:-1]
        if np.count_nonzero(gaps) >= _MOST_VALUES:
            lost_bits = int(np.partition(gaps, -_MOST_VALUES)[-_MOST_VALUES]).bit_length()
        cut = bits >> lost_bits << lost_bits
        places, firsts = alike(cut[:, None])
        order = np.argsort(values := cut.take(firsts).view(np.float64), kind="stable")
        pooled = [np.bincount(places, own, len(values)) for own in sums]
        return cls(values[order], np.array(pooled, np.float64).T[order], lost_bits)
