"""Lists the nodes that each row reaches, and totals what they add.

Row `i` has the entries of `nodes` from `starts[i]` to the next.
"""

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.jit import kernel


@kernel
def list_paths(leaves: Ints, parents: Ints, starts: Ints, nodes: Ints) -> None:
    """The nodes from the root to each row's leaf."""
    for row in range(len(leaves)):
        node = leaves[row]
        for at in range(starts[row + 1] - 1, starts[row] - 1, -1):
            nodes[np.uint64(at)], node = node, parents[np.uint64(node)]


@kernel
def add_by_place(
    starts: Ints,
    nodes: Ints,
    outputs: Ints,
    values: Floats,
    places: Ints,
    totals: Floats,
    strongest: Ints,
) -> None:
    """Add each node's value for the row's output to the row's total at the node's place.

    If `strongest` has rows, it starts at -1 and gets the last node of greatest value there.
    """
    for row in range(len(totals)):
        output = np.uint64(outputs[row])
        for at in range(starts[row], starts[row + 1]):
            node = np.uint64(nodes[np.uint64(at)])
            place, value = np.uint64(places[node]), values[node, output]
            totals[row, place] += value
            if len(strongest):
                rival = strongest[row, place]
                if rival < 0 or value >= values[rival, output]:
                    strongest[row, place] = node
