"""Rules out the columns and bins in which no cut can have the least Z, so that few are searched.

A cut's gain is the weight of the rows less Z. Z is concave in the two weights on the true side, so
within a bin it is least at a corner: at one of the bin's edges, or with all its weight of one class
and none of the other's.
"""

import math

from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.cuts import ABSENT, LEFT, TOTAL
from glasstree.kernels.jit import helper, kernel

_LONGEST = 16


@helper
def _reaches(n: float, p: float, all_n: float, all_p: float, smoothing: float, bar: float) -> bool:
    """Whether the cut with these true weights gains `bar`. Squaring avoids the cost of roots."""
    true = (n + smoothing) * (p + smoothing)
    false = (all_n - n + smoothing) * (all_p - p + smoothing)
    most = (all_n + all_p - bar) / 2
    rest = most * abs(most) - true - false
    return 4 * true * false <= rest * abs(rest)


@kernel
def screen(
    histograms: Floats,
    nodes: Ints,
    ceilings: Floats,
    offsets: Ints,
    categorical: Bools,
    mixed: Bools,
    smoothing: float,
    tolerance: float,
    bar: float,
    work: Floats,
    gains: Floats,
    hopeful: Bools,
) -> float:
    """Raise `bar` to within `tolerance` of the best gain between bins, and return it.

    `gains` gets each node's best, if that may reach the bar, and `hopeful` (nodes × columns) flags
    where a cut inside a bin may. `ceilings` bound the nodes' gains. `work` is zeroed scratch.
    """
    n, p, n_before, p_before = work[0, 1:], work[1, 1:], work[0], work[1]
    for k in range(len(nodes)):
        for j in range(len(categorical) if ceilings[k] >= bar else 0):
            histogram, all_n, all_p = histograms[nodes[k], offsets[j] : offsets[j + 1]], 0.0, 0.0
            size, is_mixed, edges, corners = len(histogram) - 1, mixed[offsets[j] :], 0, 0
            for slot in range(size):
                n[slot] = all_n = all_n + histogram[slot, 0]
                p[slot] = all_p = all_p + histogram[slot, 1]
            for slot in range(size if categorical[j] else 0):
                n[slot], p[slot] = histogram[slot, 0], histogram[slot, 1]
            for slot in range(size):
                edges += _reaches(n[slot], p[slot], all_n, all_p, smoothing, bar)
                one = _reaches(n[slot], p_before[slot], all_n, all_p, smoothing, bar)
                other = _reaches(n_before[slot], p[slot], all_n, all_p, smoothing, bar)
                corners += (one | other) & is_mixed[slot]
            hopeful[k, j] = corners > 0
            for slot in range(size if edges else 0):
                true = (n[slot] + smoothing) * (p[slot] + smoothing)
                false = (all_n - n[slot] + smoothing) * (all_p - p[slot] + smoothing)
                gain = all_n + all_p - 2 * (math.sqrt(true) + math.sqrt(false))
                gains[k] = max(gains[k], gain)
                if 0 < n[slot] + p[slot] < all_n + all_p:
                    bar = max(bar, gain - tolerance)
    return bar


@kernel
def find_doubts(
    histograms: Floats,
    nodes: Ints,
    hopeful: Bools,
    offsets: Ints,
    mixed: Bools,
    smoothing: float,
    bar: float,
    cuts: Array,
    sums: Floats,
) -> int:
    """List the runs of bins that may hide a gain of `bar`, each with the sums of a cut before it.

    Returns how many runs there are, even if `cuts` has no room for them all.
    """
    count = 0
    for k in range(len(nodes)):
        for j in range(len(offsets) - 1):
            if not hopeful[k, j]:
                continue
            histogram = histograms[nodes[k], offsets[j] : offsets[j + 1]]
            all_n, all_p, absent = 0.0, 0.0, len(histogram) - 1
            for slot in range(absent):
                all_n, all_p = all_n + histogram[slot, 0], all_p + histogram[slot, 1]
            n, p, first, last, given = 0.0, 0.0, -9, -9, (all_n, all_p, smoothing, bar)
            for slot in range(absent):
                more_n, more_p = n + histogram[slot, 0], p + histogram[slot, 1]
                may_reach = _reaches(more_n, p, *given) | _reaches(n, more_p, *given)
                if may_reach and mixed[offsets[j] + slot] and more_n + more_p > n + p:
                    # Near runs share a pass of the rows, and none is so long as to fill memory.
                    is_new = slot > last + 4 or slot >= first + _LONGEST
                    first, last = slot if is_new else first, slot
                    count += is_new
                    cut, own = cuts[min(count, len(cuts)) - 1], sums[min(count, len(cuts)) - 1]
                    cut.last = slot
                    if is_new:
                        cut.node, cut.column, cut.first = nodes[k], j, slot
                        own[LEFT, 0], own[LEFT, 1] = n, p
                        for c in range(2):
                            own[ABSENT, c] = histogram[absent, c]
                            own[TOTAL, c] = histogram[absent, c] + (all_p if c else all_n)
                n, p = more_n, more_p
    return count
