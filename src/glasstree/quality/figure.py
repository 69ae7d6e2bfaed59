"""One line of a table of quality."""

import math
from dataclasses import dataclass

import numpy as np

from glasstree.kernels.arrays import Floats


@dataclass(frozen=True)
class Figure:
    """NaN stands for what the rows leave undefined, such as the AUC of one class."""

    name: str
    value: float
    baseline: float = math.nan
    """The same figure for the best constant prediction: the rows' class shares, or their mean."""
    unit: float = math.nan
    """For a figure in the target's units, a typical size, which says how far to round it."""
    low: float = math.nan
    high: float = math.nan
    """The ends of the 95% interval."""

    def text(self, number: float, signed: bool = False) -> str:
        """Any number on this figure's scale, rounded as the figure is."""
        style = ".3f"
        if 0 < self.unit < math.inf:
            decimals = 3 - math.floor(math.log10(self.unit))
            style = f",.{max(decimals, 0)}f" if abs(decimals) < 10 else ".3e"
        return "n/a" if math.isnan(number) else f"{number:{'+' * signed}z{style}}"

    def interval_text(self, signed: bool = False) -> str:
        if math.isnan(self.low):
            return "n/a"
        return f"{self.text(self.low, signed)} to {self.text(self.high, signed)}"


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def shares(parts: Floats, wholes: Floats | float) -> Floats:
    """`ratio` of each part. NaN where the whole is 0."""
    return np.asarray(np.divide(parts, wholes, np.full(parts.shape, np.nan), where=wholes > 0))
