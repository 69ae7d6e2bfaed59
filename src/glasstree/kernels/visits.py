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
    outputs: Array,
    places: Array,
    weights: Ints,
    effects: Floats,
    keys: Ints,
    sums: Floats,
    best: Ints,
    found: tuple[Ints, Ints, Array, Floats],
) -> int:
    """For each row, the places whose lines' `weights` add up to most, and to over 0.

    `lines` is any number × rows, `places` has each line's, and `weights` and `effects` are lines ×
    outputs. The earlier of two equal places or lines wins. `found` gets rows, ranks from 1, and
    each place's heaviest line and sum of effects. Returns how many it found.
    `keys` (2 × places), `sums` (places) and `best` (ranks) are scratch space for a run of rows.
    """
    totals, heaviest, run, count = keys[0], keys[1], best.shape[1], np.uint64(0)
    rows, ranks, found_lines, found_effects = found
    for first in range(0, len(outputs), run):
        size, own = min(run, len(outputs) - first), outputs[first:]
        # A weight fills the high half of a key and a position the low, so `max` picks both.
        for place in range(len(sums)):
            for i in range(size):
                totals[place, i], heaviest[place, i], sums[place, i] = _LOW - place, _LEAST, 0.0
        for slot in range(len(lines)):
            met = lines[slot, first:]
            for i in range(size):
                at, key = places[met[i]], weights[met[i], own[i]] << 32
                totals[at, i] += key
                heaviest[at, i] = max(heaviest[at, i], key + _LOW - slot)
                sums[at, i] += effects[met[i], own[i]]
        # Each total sinks through the ranks. With no jumps, that runs on several rows at once.
        for rank in range(len(best)):
            for i in range(size):
                best[rank, i] = 0
            for place in range(len(sums)):
                for i in range(size):
                    one, other = best[rank, i], totals[place, i]
                    best[rank, i], totals[place, i] = max(one, other), min(one, other)
        for i in range(size):
            for rank in range(len(best)):
                if best[rank, i] <= _LOW:
                    break
                at = np.uint64(_LOW - (best[rank, i] & _LOW))
                rows[count], ranks[count], found_effects[count] = first + i, rank + 1, sums[at, i]
                found_lines[count] = lines[np.uint64(_LOW - (heaviest[at, i] & _LOW)), first + i]
                count += np.uint64(1)
    return int(count)
