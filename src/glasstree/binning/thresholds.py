"""Where in the gap between two training values a threshold goes, and cuts as `Splits`."""

from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.data.schema import Kind, Schema
from glasstree.kernels.arrays import LARGEST, Array, Floats, Ints
from glasstree.model.splits import Splits, Test, no_levels

Place = Callable[[Floats, Floats], Floats]

_DAY = 86_400_000_000
_TIME_UNITS = (1, 1_000, 1_000_000, 60_000_000, 3_600_000_000, _DAY)


@np.errstate(all="ignore")
def short_decimals(low: Floats, high: Floats) -> Floats:
    """The number with the fewest digits in the middle half of each gap, in (low, high]."""
    start, stop = _finite(low, high)
    middle, quarter = start / 2 + stop / 2, stop / 4 - start / 4
    places = np.clip(np.floor(np.log10(quarter)), -320, 305)
    best = np.where((low < middle) & (middle <= high), middle, np.minimum(high, LARGEST))
    for exponent in (places, places + 1, places + 2):
        unit = 10.0 ** np.abs(exponent)
        digits = np.round(np.where(exponent < 0, middle * unit, middle / unit))
        number = np.where(exponent < 0, digits / unit, digits * unit)
        for i in np.flatnonzero(np.abs(exponent) > 22):  # Such a power of ten is not exact.
            number[i] = float(f"{digits[i]:.0f}e{exponent[i]:.0f}") if unit[i] < np.inf else np.nan
        fits = (np.abs(number - middle) <= quarter) & (low < number) & (number <= high)
        best = np.where(fits, number, best)
    return best + 0.0


def midpoints(low: Floats, high: Floats) -> Floats:
    """Halfway in decimal, so that 0.1 and 0.2 give 0.15 and not 0.15000000000000002."""
    ends = zip(*(side.tolist() for side in _finite(low, high)), strict=True)
    middle = np.array([float((Decimal(repr(a)) + Decimal(repr(b))) / 2) for a, b in ends])
    return np.where((low < middle) & (middle <= high), middle, np.minimum(high, LARGEST))


def thresholds_between(
    low: Floats, high: Floats, columns: Ints, schema: Schema, place: Place = short_decimals
) -> Floats:
    thresholds = place(low, high)
    for column in () if schema.all_numbers else set(columns.tolist()):
        if (kind := schema.columns[column].kind) is not Kind.NUMBER:
            own = columns == column
            thresholds[own] = _whole_thresholds(kind, low[own], high[own])
    return thresholds


def splits_of(
    cuts: Array,
    parents: Ints,
    bins: Bins,
    schema: Schema,
    place: Place = short_decimals,
) -> Splits:
    columns = bins.columns[cuts["column"]]
    thresholds, levels = np.zeros(len(cuts)), no_levels(len(cuts))
    numeric = np.flatnonzero(cuts["test"] == Test.BELOW.value)
    gaps = cuts["low"][numeric], cuts["high"][numeric]
    thresholds[numeric] = thresholds_between(*gaps, columns[numeric], schema, place)
    if len(sets := (cuts["test"] == Test.IN_SET.value).nonzero()[0]):
        slots = bins.offsets[cuts["column"][sets], None] + cuts["members"][sets]
        is_listed = np.arange(slots.shape[1]) < cuts["size"][sets, None]
        listed = bins.edges[slots[is_listed]].astype(np.int64).tolist()
        ends = pairwise([0, *cuts["size"][sets].cumsum().tolist()])
        for i, (start, stop) in zip(sets.tolist(), ends, strict=True):
            levels[i] = tuple(sorted(listed[start:stop]))
    return Splits(parents, columns, cuts["test"], thresholds, levels, cuts["missing"])


def _whole_thresholds(kind: Kind, low: Floats, high: Floats) -> Floats:
    """Between two levels, or at the roundest time."""
    middle = (low + high) / 2
    if not kind.is_temporal:
        return np.floor(middle) + 0.5
    best = np.floor(low) + 1
    for unit in _TIME_UNITS:
        rounded = np.floor(middle / unit + 0.5) * unit
        best = np.where((low < rounded) & (rounded <= high), rounded, best)
    return best


@np.errstate(all="ignore")
def _finite(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A gap that ends at infinity, cut short a little past its other end."""
    open_low, open_high = low == -np.inf, high >= LARGEST
    if not (open_low | open_high).any():
        return low, high
    low, high = np.where(open_low & open_high, -1, low), np.where(open_low & open_high, 1, high)
    start = np.where(low == -np.inf, high - 2 * np.maximum(np.abs(high), 1), low)
    stop = np.where(high >= LARGEST, low + 2 * np.maximum(np.abs(low), 1), high)
    return np.maximum(start, -LARGEST), np.minimum(stop, LARGEST)
