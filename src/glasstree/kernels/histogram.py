"""Adds rows into histograms.

A row brings either one amount, its weight, for the channel of its class, or an amount for every
channel. The second kind comes in fours.
"""

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.jit import FITS_IN_CACHE, add_four, kernel, load_four, prefetch

_AHEAD = 12


def in_fours(channels: int) -> int:
    """The width that holds so many amounts."""
    return -(-channels // 4) * 4


@kernel
def add_rows(
    codes: Array,
    offsets: Ints,
    first_column: int,
    labels: Ints,
    amounts: Floats,
    rows: Ints,
    ranges: Ints,
    histograms: Floats,
) -> None:
    """Add each range of `rows` into its histogram, for columns whose slots start at `offsets`."""
    width, stride = amounts.shape[1], codes.shape[1]
    first = np.uint64(first_column)
    for k in range(len(ranges)):
        histogram, own = histograms[k], rows[ranges[k, 0] : ranges[k, 1]]
        is_scattered = len(own) * 4 < len(codes) > FITS_IN_CACHE
        for i in range(len(own)):
            row = own[i]
            if is_scattered and i + _AHEAD < len(own):
                prefetch(codes, own[i + _AHEAD] * stride + first_column)
                prefetch(amounts, own[i + _AHEAD] * width)
            if width == 1:
                label, weight = np.uint16(labels[row]), amounts[row, 0]
                for j in range(len(offsets)):
                    histogram[offsets[j] + codes[row, first + np.uint64(j)], label] += weight
                continue
            for c in range(0, width, 4):
                four = load_four(amounts, row * width + c)
                for j in range(len(offsets)):
                    slot = np.int64(offsets[j] + codes[row, first + np.uint64(j)])
                    add_four(histogram, slot * width + c, four)
