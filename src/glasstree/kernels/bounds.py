"""Rules out the bins inside which no cut can have the least Z, so that exact search is quick."""

from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.cuts import ABSENT, LEFT, TOTAL
from glasstree.kernels.jit import helper, kernel

_LONGEST = 16


@helper
def _roots_within(first: float, second: float, most: float) -> bool:
    """Whether √first + √second ≤ most, without the cost of the roots."""
    rest = most * abs(most) - first - second
    return 4 * first * second <= rest * abs(rest)


@kernel
def find_doubts(
    histograms: Floats,
    nodes: Ints,
    offsets: Ints,
    mixed: Bools,
    smoothing: float,
    bar: float,
    cuts: Array,
    sums: Floats,
) -> int:
    """List the runs of bins that may hide a gain of `bar`, each with the sums of a cut before it.

    Z is concave in the two weights on the true side, so within a bin it is least at a corner: at
    one of the bin's edges, or with all its weight of one class and none of the other's.
    Returns how many runs there are, even if `cuts` has no room for them all.
    """
    count = 0
    for node in nodes:
        for j in range(len(offsets) - 1):
            histogram, is_mixed = histograms[node, offsets[j] : offsets[j + 1]], mixed[offsets[j] :]
            all_n, all_p, absent = 0.0, 0.0, len(histogram) - 1
            for slot in range(absent):
                all_n, all_p = all_n + histogram[slot, 0], all_p + histogram[slot, 1]
            most, n, p, first, last = (all_n + all_p - bar) / 2, 0.0, 0.0, -9, -9
            for slot in range(absent):
                more_n, more_p = n + histogram[slot, 0], p + histogram[slot, 1]
                one = _roots_within(
                    (more_n + smoothing) * (p + smoothing),
                    (all_n - more_n + smoothing) * (all_p - p + smoothing),
                    most,
                )
                other = _roots_within(
                    (n + smoothing) * (more_p + smoothing),
                    (all_n - n + smoothing) * (all_p - more_p + smoothing),
                    most,
                )
                if (one | other) and is_mixed[slot] and more_n + more_p > n + p:
                    # Near runs share a pass of the rows, and none is so long as to fill memory.
                    is_new = slot > last + 4 or slot >= first + _LONGEST
                    first, last = slot if is_new else first, slot
                    count += is_new
                    cut, own = cuts[min(count, len(cuts)) - 1], sums[min(count, len(cuts)) - 1]
                    cut.last = slot
                    if is_new:
                        cut.node, cut.column, cut.first = node, j, slot
                        own[LEFT, 0], own[LEFT, 1] = n, p
                        for c in range(2):
                            own[ABSENT, c] = histogram[absent, c]
                            own[TOTAL, c] = histogram[absent, c] + (all_p if c else all_n)
                n, p = more_n, more_p
    return count
