"""The roundest threshold among those that the rows cannot tell apart."""

import math
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from glasstree.binning.window import Window
from glasstree.kernels.arrays import Floats
from glasstree.learn.default import tuning


class Places:
    """How likely a threshold is to lie in each gap of a window of `MovingRows.flips`."""

    def __init__(self, window: Window, noise: float) -> None:
        self.lows, self.highs = window.most[:-1], window.least[1:]
        losses, rows = window.sums[:-1, 0].cumsum(), window.sums[:, 1]
        shares = (np.exp((losses.min() - losses) / (2 * noise)) * (rows[1:] + rows[:-1])).cumsum()
        self.shares = np.append(0, shares / shares[-1])
        """The chance that it lies before each gap."""

    def gap_at(self, share: float) -> int:
        return int(self.shares.searchsorted(share * (1 - 1e-9))) - 1

    def likely(self) -> tuple[int, int]:
        """The first and the last gap to which it may be rounded."""
        return self.gap_at((1 - tuning.ROUNDING) / 2), self.gap_at((1 + tuning.ROUNDING) / 2)

    def roundest(self, step: float | None) -> float | None:
        """A likely number of the fewest digits, or None. With a `step`, a multiple of it."""
        (first, last), middle = self.likely(), self.gap_at(0.5)
        low, high = float(self.lows[first]), float(self.highs[last])
        if not math.isfinite(high - low):
            return None
        centre = float(self.lows[middle] / 2 + self.highs[middle] / 2)
        # Among whole numbers, "under 12" parts them as 11.5 does, and likewise among tenths.
        grain = _grain(low, high, self.lows[middle], self.highs[middle])
        ends = np.column_stack([self.lows, self.highs])[first : last + 1].ravel()
        shares = self.shares[first : last + 2].repeat(2)[1:-1]
        for unit in _units(max(abs(low), abs(high)), step):
            numbers = multiples_beside(centre, unit)
            offsets = np.abs(np.interp(np.subtract(numbers, grain / 2), ends, shares, 0, 1) - 0.5)
            for offset, number in sorted(zip(offsets.round(9).tolist(), numbers, strict=True)):
                if offset <= tuning.ROUNDING / 2 and low < number <= high:
                    return number
        return None


def multiples_beside(number: float, step: Decimal | float) -> list[float]:
    """The multiple at or under a number, and the next. Worked in decimal, so 3 × 0.1 is 0.3."""
    unit = Decimal(str(step))
    count = math.floor(Decimal(repr(number)) / unit)
    return [float(count * unit) + 0.0, float((count + 1) * unit) + 0.0]


def _units(largest: float, step: float | None) -> Iterator[Decimal]:
    """Ever finer: 100, 50, 10, 5 and so on, or those that are multiples of `step`, and then it."""
    first, least = Decimal(largest).adjusted() + 1, Decimal(str(step or 0))
    for exponent in range(first, first - 16, -1):
        for unit in (Decimal(1).scaleb(exponent), Decimal(5).scaleb(exponent - 1)):
            if not least or (ratio := unit / least) == ratio.to_integral_value():
                yield unit
    if least:
        yield least


def _grain(*numbers: Floats | float) -> float:
    """The unit of the last digit that any of the numbers has, or 1 if all are whole."""
    digits = (Decimal(repr(float(number))).normalize().as_tuple().exponent for number in numbers)
    return float(10.0 ** min(0, *map(int, digits)))
