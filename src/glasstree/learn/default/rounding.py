"""The roundest threshold among those that the rows cannot tell apart."""

import math
from decimal import Decimal

import numpy as np

from glasstree.binning.thresholds import short_decimals
from glasstree.binning.window import Window
from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default import tuning

# Ever finer units, from a number's first digit: 100, 50, 10, 5 and so on.
_FACTORS, _SHIFTS = np.tile([10, 5], 8)[:, None], np.arange(8).repeat(2)[:, None]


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
        ends = np.column_stack([self.lows, self.highs])[first : last + 1].ravel()
        shares = self.shares[first : last + 2].repeat(2)[1:-1]
        # Among whole numbers, "under 12" parts them as 11.5 does, and likewise among tenths.
        grain = _grain(low, high, self.lows[middle], self.highs[middle])
        likely = np.interp(0.5 + tuning.ROUNDING * np.array([-0.5, 0.5]), shares, ends) + grain / 2
        low, high = max(low, likely[0]), min(high, likely[1])
        if not low < high:
            return None
        number = float(roundest(np.array([low]), np.array([high]))[0][0])
        if step:
            number = min(multiples_beside(number, step), key=lambda near: abs(near - number))
        return number if low < number <= high else None


def multiples_beside(number: float, step: float) -> list[float]:
    """The multiple at or under a number, and the next. Worked in decimal, so 3 × 0.1 is 0.3."""
    unit = Decimal(str(step))
    count = math.floor(Decimal(repr(number)) / unit)
    return [float(count * unit) + 0.0, float((count + 1) * unit) + 0.0]


@np.errstate(all="ignore")
def roundest(low: Floats, high: Floats) -> tuple[Floats, Ints]:
    """The number in each (low, high] with the fewest half digits, and how many it has."""
    exponents = np.floor(np.log10(np.maximum(np.abs(low), np.abs(high)))) - _SHIFTS
    # Only whole powers of ten are exact, and only up to the 22nd.
    up, down = 10.0 ** exponents.clip(0, 22), 10.0 ** (-exponents).clip(0, 22)
    counts = np.floor((low / 2 + high / 2) * down / up / _FACTORS + 0.5 + 1e-9)
    numbers = counts * _FACTORS * up / down + 0.0
    fits = (low < numbers) & (numbers <= high) & (np.abs(exponents) <= 22)
    first, is_found = fits.argmax(axis=0), fits.any(axis=0)
    numbers = numbers[first, np.arange(len(low))]
    if not is_found.all():
        numbers[~is_found] = short_decimals(low[~is_found], high[~is_found])
    return numbers, np.where(is_found, first, len(_SHIFTS))


def _grain(*numbers: Floats | float) -> float:
    """The unit of the last digit that any of the numbers has, or 1 if all are whole."""
    digits = (Decimal(repr(float(number))).normalize().as_tuple().exponent for number in numbers)
    return float(10.0 ** min(0, *map(int, digits)))
