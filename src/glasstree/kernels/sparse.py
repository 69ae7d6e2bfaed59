"""Adds the rows of a sparse table into histograms."""

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.jit import add_four, kernel, load_four


@kernel
def add_sparse_rows(
    starts: Ints,
    slots: Ints,
    offsets: Ints,
    zero_slots: Ints,
    labels: Ints,
    amounts: Floats,
    rows: Ints,
    total: Floats,
    histogram: Floats,
) -> None:
    """As `histogram.add_rows`, for one node and the slots from the first to the last of `offsets`.

    A row's stored values lie in `slots` from its entry of `starts`. Each column's slot for zero
    gets all that its other slots lack of `total`, which is zeroed scratch space.
    """
    width, first, size = amounts.shape[1], np.uint32(offsets[0]), len(histogram)
    for row in rows:
        own = slots[starts[row] : starts[row + np.uint32(1)]]
        if width == 1:
            label = np.uint16(labels[row])
            total[label] += amounts[row, 0]
            for slot in own:
                if np.uint32(slot - first) < size:
                    histogram[slot - first, label] += amounts[row, 0]
            continue
        for c in range(0, width, 4):
            four = load_four(amounts, row * width + c)
            add_four(total, c, four)
            for slot in own:
                if np.uint32(slot - first) < size:
                    add_four(histogram, np.int64(slot - first) * width + c, four)
    for j in range(len(zero_slots)):
        for c in range(len(total)):
            rest = total[c]
            for slot in range(offsets[j] - first, offsets[j + 1] - first):
                rest -= histogram[np.uint32(slot), c]
            histogram[zero_slots[j] - first, c] += rest
