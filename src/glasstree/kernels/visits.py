"""Lists the nodes that each row reaches, and totals and ranks what they add.

Row `i` has the entries of `nodes` from `starts[i]` to the next.
"""

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.jit import kernel

_LOW, _LEAST = 2**32 - 1, -(2**62)


@kernel
def list_paths(leaves: Ints, parents: Ints, starts: Ints, nodes: Ints) -> None:
    """The nodes from the root to each row's leaf."""
    for row in range(len(leaves)):
        node = leaves[row]
        for at in range(starts[row + 1] - 1, starts[row] - 1, -1):
            nodes[np.uint64(at)], node = node, parents[np.uint64(node)]


@kernel
def add_by_place(
    starts: Ints, nodes: Ints, outputs: Ints, values: Floats, places: Ints, totals: Floats
) -> None:
    """Add each node's value for the row's output to the row's total at the node's place."""
    for row in range(len(totals)):
        output = np.uint64(outputs[row])
        for at in range(starts[row], starts[row + 1]):
            node = np.uint64(nodes[np.uint64(at)])
            totals[row, np.uint64(places[node])] += values[node, output]


@kernel
def rank_places(
    lines: Array,
    places: Array,
    weights: Ints,
    effects: Floats,
    top: int,
    keys: Ints,
    sums: Floats,
    found: Ints,
    found_effects: Floats,
) -> int:
    """For each row, the `top` places whose lines' `weights` add up to most, and to over 0.

    `lines` is any number × rows, and the next three go by line. The earlier of two equal places
    or lines wins. `found` gets rows, ranks from 1, and each place's heaviest line, and
    `found_effects` each place's sum. `keys` (2 × places) and `sums` are scratch space.
    Returns how many it found.
    """
    totals, heaviest, count = keys[0], keys[1], 0
    for row in range(lines.shape[1]):
        # A weight fills the high half of a key and a position the low, so `max` picks both.
        for place in range(len(sums)):
            totals[place], heaviest[place], sums[place] = _LOW - place, _LEAST, 0.0
        for slot in range(len(lines)):
            line = lines[slot, row]
            place, key = places[line], weights[line] << 32
            totals[place] += key
            heaviest[place] = max(heaviest[place], key + _LOW - slot)
            sums[place] += effects[line]
        for rank in range(top):
            best = 0
            for place in range(len(sums)):
                best = max(best, totals[place])
            if best <= _LOW:
                break
            at = np.uint64(_LOW - (best & _LOW))
            found[0, count], found[1, count] = row, rank + 1
            found[2, count] = lines[np.uint64(_LOW - (heaviest[at] & _LOW)), row]
            found_effects[count], totals[at] = sums[at], 0
            count += 1
    return count
