"""Finds the bins of a column, and the bin of each value.

Column `j` owns the slots from `offsets[j]` to `offsets[j + 1]`. A slot holds the values up to its
edge. The last but one takes all larger values, or the pooled categories, and the last is "missing".
"""

import numpy as np

from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.jit import any_layout, helper, kernel

#: Cells per slot in the evenly spaced index that starts each search.
CELLS = 4
#: What `choose_edges` makes of a value: no edge, an edge, the edge of a bin that holds nothing
#: else, or such a bin with one more edge just below, to keep out values that the sample lacks.
SKIPPED, EDGE, ALONE, FENCED = 0, 1, 2, 3


@kernel
def choose_edges(
    values: Floats,
    starts: Ints,
    extra_zeros: Ints,
    shares: Floats,
    room: int,
    whole: bool,
    roles: Array,
) -> None:
    """Mark the quantiles at `shares` in each column's sorted `values`, which end in any NaN."""
    for column in range(len(starts) - 1):
        start, stop, distinct = starts[column], starts[column + 1], 0
        while stop > start and not values[stop - 1] <= np.inf:
            stop -= 1
        for i in range(start, stop):
            distinct += i == start or values[i] != values[i - 1]
        total, seen, passed, last = stop - start + extra_zeros[column], 0, 0, start - 1
        for i in range(start, stop):
            if i + 1 < stop and values[i + 1] == values[i]:
                continue
            count = i - last + (extra_zeros[column] if values[i] == 0 else 0)
            seen, last = seen + count, i
            if whole and distinct <= room:
                roles[i] = ALONE
            elif 2 * distinct <= room:
                roles[i] = FENCED
            else:
                while passed < room and seen >= shares[passed] * total:
                    roles[i], passed = FENCED if roles[i] else EDGE, passed + 1


@helper
def _cell(value: float, origin: float, scale: float, size: int) -> int:
    place, top = (value - origin) * scale, size * CELLS - 2.0
    place = place if place > 0.0 else 0.0
    return np.uint32(place if place < top else top)  # type: ignore[return-value]


@kernel
def index_edges(offsets: Ints, edges: Floats, grid: Floats, index: Array) -> None:
    """Lay an even grid (origin, scale) over each column, and count the edges before each cell."""
    for j in range(len(grid)):
        base, size = offsets[j], offsets[j + 1] - offsets[j]
        origin, cell = edges[base], 0
        scale = (size * CELLS - 2) / (edges[base + max(size - 3, 0)] - origin)
        grid[j, 0], grid[j, 1] = origin, scale
        for slot in range(size - 1):
            own = _cell(edges[base + slot], origin, scale, size)
            while cell <= (own if slot < size - 2 else size * CELLS - 1):
                index[base * CELLS + cell], cell = slot, cell + 1


@any_layout
def encode(
    X: Floats,
    columns: Ints,
    offsets: Ints,
    edges: Floats,
    categorical: Bools,
    grid: Floats,
    index: Array,
    codes: Array,
) -> None:
    """The bin of each value. `grid` and `index` are from `index_edges`."""
    for first in range(0, len(X), 128):
        for j in range(len(columns)):
            base, size = offsets[j], offsets[j + 1] - offsets[j]
            own, cells = edges[base:], index[base * CELLS :]
            origin, scale = grid[j, 0], grid[j, 1]
            source, pooling = np.uint64(columns[j]), categorical[j]
            for row in range(first, min(first + 128, len(X))):
                value = X[np.uint64(row), source]
                cell = _cell(value, origin, scale, size)
                slot, count = cells[cell], cells[cell + np.uint32(1)] - cells[cell]
                while count > 2:
                    half = np.uint32(count >> 1)
                    slot += half if own[slot + half] < value else np.uint32(0)
                    count -= half
                code = slot + np.uint32(own[slot] < value)
                code += np.uint32(own[slot + np.uint32(1)] < value)
                if pooling and own[code] != value:
                    code = np.uint64(size - 2)
                codes[np.uint64(row), j] = code if value == value else np.uint64(size - 1)
