"""Bins the stored values of a sparse table, and adds its rows into histograms."""

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.jit import add_four, kernel, load_four, times_four


@kernel
def encode_stored(starts: Ints, values: Floats, offsets: Ints, edges: Floats, slots: Ints) -> None:
    """The slot of each value. A column's lie in `values` from its entry of `starts`."""
    for j in range(len(starts) - 1):
        for at in range(starts[j], starts[j + 1]):
            slot, count = np.uint64(offsets[j]), np.uint64(offsets[j + 1] - offsets[j])
            while count > 1:  # No edge reaches NaN, which so ends in the last slot.
                half = count >> np.uint64(1)
                slot += np.uint64(0) if values[at] <= edges[slot + half - np.uint64(1)] else half
                count -= half
            slots[at] = slot


@kernel
def add_sparse_rows(
    starts: Ints,
    columns: Ints,
    slots: Ints,
    zero_slots: Ints,
    first_column: int,
    first_slot: int,
    labels: Ints,
    amounts: Floats,
    rows: Ints,
    sign: float,
    total: Floats,
    histogram: Floats,
) -> None:
    """As `histogram.add_rows` times `sign`, for one node and the columns that have `zero_slots`.

    A row's stored values lie in `columns` and `slots` from its entry of `starts`. Each row counts
    as all zeros, and then moves to the slots of those. `total` is zeroed scratch space.
    """
    width, first = amounts.shape[1], np.uint64(first_slot)
    for row in rows:
        for c in range(0, width, 4):
            if width == 1:
                label, weight = np.uint16(labels[row]), sign * amounts[row, 0]
                total[label] += weight
            else:
                four = times_four(sign, load_four(amounts, row * width + c))
                add_four(total, c, four)
            for at in range(starts[row], starts[row + np.uint32(1)]):
                column = np.uint64(columns[np.uint64(at)] - first_column)
                if column >= np.uint64(len(zero_slots)):
                    continue
                slot, zero = slots[np.uint64(at)] - first, zero_slots[column] - first
                if width == 1:
                    histogram[slot, label] += weight
                    histogram[zero, label] -= weight
                else:
                    add_four(histogram, np.int64(slot) * width + c, four)
                    add_four(histogram, np.int64(zero) * width + c, times_four(-1.0, four))
    for c in range(len(total)):
        for zero in zero_slots if total[c] else zero_slots[:0]:
            histogram[zero - first, c] += total[c]
