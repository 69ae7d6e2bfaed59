"""Sends rows through a tree.

`records` has a row per splitter, with the fields named below. `members` holds, one after another,
a flag per level for each set of categories; its first flag is set, and serves every other test.
An ordinary tree has a record and a threshold per node instead, of the splitter under it. Its
records lie end to end, and name the columns of `X` directly.
"""

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.jit import any_layout, helper, kernel

TRUE, FALSE, NEITHER = 0, 1, 2
PARENT, COLUMN, MISSING, MEMBERS, LAST_LEVEL = 0, 1, 2, 3, 4
#: In a node's record: its true branch or, for a leaf, itself.
NEXT = PARENT
#: A node's record is padded to a power of two, so that finding it takes no multiplication.
NODE_WIDTH = 8
_WIDTH = np.uint64(NODE_WIDTH)

# Rows go through all splitters in runs that stay in the processor's nearest cache.
RUN = 64
_BITS = 2.0 ** np.arange(32)


@helper
def _outside(value: float, start: int, last: float, members: Array) -> int:
    """1 for a level that is not in the set. Any other value gives the answer for some level."""
    level = value if value > 0 else 0.0
    return int(members[np.uint64(start + int(level if level < last else last))] ^ 1)


@any_layout
def find_leaves(
    X: Floats,
    records: Array,
    thresholds: Floats,
    members: Array,
    leaves: Ints,
    rows: Array,
    nodes: Array,
) -> bool:
    """Walk an ordinary tree. `rows` and `nodes` are scratch space for a run of rows.

    These descend together, so that their memory reads overlap. No jump depends on a row, as the
    processor would often guess it wrong; those that have arrived are set aside every few levels.
    Returns whether it met a missing value.
    """
    any_missing = False
    for first in range(0, len(X), len(rows)):
        count = min(len(rows), len(X) - first)
        for i in range(count):
            rows[i], nodes[i] = first + i, 0
        while count:
            for _ in range(3):
                for i in range(count):
                    node = nodes[i]
                    at = node * _WIDTH
                    value = X[rows[i], records[at + np.uint64(COLUMN)]]
                    false = int(value >= thresholds[node])
                    if len(members) > 1:
                        start = records[at + np.uint64(MEMBERS)]
                        last = float(records[at + np.uint64(LAST_LEVEL)])
                        false |= _outside(value, start, last, members) & (value == value)
                    any_missing |= value != value
                    lacking = np.uint32(value != value) & records[at + np.uint64(MISSING)]
                    nodes[i] = records[at + np.uint64(NEXT)] + np.uint32(false) + lacking
            left = np.uint64(0)
            for i in range(count):
                row, node = rows[i], nodes[i]
                leaves[row], rows[left], nodes[left] = node, row, node
                left += np.uint64(records[node * _WIDTH + np.uint64(NEXT)] != node)
            count = int(np.int64(left))
    return any_missing


@any_layout
def walk_alternating(
    X: Floats,
    columns: Ints,
    records: Ints,
    thresholds: Floats,
    members: Array,
    values: Floats,
    scores: Floats,
    marks: Array,
    x: Floats,
    reached: Floats,
) -> bool:
    """Sum `values` (outputs × nodes) into `scores` (rows × outputs), in splitter order.

    If `marks` (rows × 32-bit words) has any, also set a bit in it for each node reached.
    `x` (columns + 1) and `reached` (nodes) are scratch space for a run of rows.
    Returns whether it met a missing value.
    """
    run, total, any_missing = x.shape[1], x[len(columns)], False
    for first in range(0, len(X), run):
        count = min(run, len(X) - first)
        rows, sums, bits = X[first:], scores[first:], marks[first:]
        for i in range(count):
            reached[0, i] = 1.0
            for j in range(len(columns)):
                x[j, i] = value = rows[i, np.uint64(columns[j])]
                any_missing |= value != value
        for s in range(len(records)):
            own, here = x[records[s, COLUMN]], reached[records[s, PARENT]]
            yes, no, threshold = reached[2 * s + 1], reached[2 * s + 2], thresholds[s]
            missing, start = records[s, MISSING], records[s, MEMBERS]
            if start:  # A member counts as 0 and any other level as 1, against a threshold of ½.
                last = float(records[s, LAST_LEVEL])
                for i in range(count):
                    total[i] = own[i] * 0.0 + _outside(own[i], start, last, members)
                own, threshold = total, 0.5
            # With no jumps, so that it runs on several rows at once.
            to_yes, to_no = 1.0 * (missing == TRUE), 1.0 * (missing == FALSE)
            for i in range(count):
                value, inside = own[i], here[i]
                lacking = inside if value != value else 0.0
                if_yes, if_no = lacking * to_yes, lacking * to_no
                yes[i] = inside if value < threshold else if_yes
                no[i] = inside if value >= threshold else if_no
        for output in range(len(values)):
            _add_up(reached, values[output], count, total)
            for i in range(count):
                sums[i, output] = total[i]
        for word in range(min((len(reached) + 31) // 32, marks.shape[1])):
            _add_up(reached[32 * word : 32 * word + 32], _BITS, count, total)
            for i in range(count):
                bits[i, word] = np.int64(total[i])
    return any_missing


@helper
def _add_up(reached: Floats, values: Floats, count: int, total: Floats) -> None:
    for i in range(count):
        total[i] = 0.0
    whole = len(reached) // 4 * 4
    for node in range(0, whole, 4):
        p, q, r, s = reached[node], reached[node + 1], reached[node + 2], reached[node + 3]
        a, b, c, d = values[node], values[node + 1], values[node + 2], values[node + 3]
        for i in range(count):
            total[i] = total[i] + a * p[i] + b * q[i] + c * r[i] + d * s[i]
    for node in range(whole, len(reached)):
        p, a = reached[node], values[node]
        for i in range(count):
            total[i] += a * p[i]


@kernel
def fill_stored(
    starts: Ints, indices: Ints, data: Array, places: Ints, dense: Floats, owners: Ints
) -> int:
    """Write into `dense` a row of zeros, then each compressed row that stores a wanted value.

    `places` has each column's place there, or -1. `owners` gets each row's. Returns their number.
    """
    count = 1
    for place in range(dense.shape[1]):
        dense[0, place] = 0.0
    for row in range(len(owners)):
        owner = 0
        # The matrix is the user's, and SciPy does not check its indices.
        for at in range(max(starts[row], 0), min(starts[row + 1], len(data))):
            column = np.uint64(indices[np.uint64(at)])
            if column < np.uint64(len(places)) and places[column] >= 0:
                if not owner:
                    owner, count = count, count + 1
                    for place in range(dense.shape[1]):
                        dense[owner, place] = 0.0
                dense[owner, places[column]] += data[np.uint64(at)]
        owners[row] = owner
    return count
