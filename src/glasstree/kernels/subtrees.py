"""Passes over an ordinary tree, from the leaves up or from the root down.

`parent[s]` is the node that splitter `s` hangs under, and 2s+1 and 2s+2 are its branches. A
splitter comes after the one above it, so going through them backwards is going bottom-up.
"""

from typing import Any

import numpy as np

from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.kernels.jit import helper, kernel

#: Sums that differ by less than this share of their size are a tie.
TIE = 1e-12


@kernel
def add_up(parent: Ints, values: Floats) -> None:
    """Overwrite each inner node's row of `values` with the sum over its leaves."""
    for s in range(len(parent) - 1, -1, -1):
        for j in range(values.shape[1]):
            values[parent[s], j] = values[2 * s + 1, j] + values[2 * s + 2, j]


@kernel
def hand_down(below: Ints, marks: Ints) -> None:
    """Copy each mark other than -1 to all nodes under it. `below` is each node's splitter or -1."""
    for node in range(len(below)):
        s = below[node]
        if s >= 0 and marks[node] >= 0:
            marks[2 * s + 1] = marks[2 * s + 2] = marks[node]


@kernel
def cut_upward(parent: Ints, costs: Floats, extras: Floats, leaves: Floats, removed: Bools) -> None:
    """Flag each splitter whose node costs no more as a leaf than its already pruned subtree.

    `extras` has a column per splitter and three rows: charge, margin and doubt, as in
    `prune.costs.bottom_up`. `costs` and `leaves` start as those of leaves and are overwritten.
    """
    for s in range(len(parent) - 1, -1, -1):
        node = parent[s]
        cost = costs[2 * s + 1] + costs[2 * s + 2] + extras[0, s]
        count = leaves[2 * s + 1] + leaves[2 * s + 2]
        margin = extras[1, s] + extras[2, s] * np.sqrt(count)
        removed[s] = costs[node] <= (cost + margin) * (1 + TIE)
        if not removed[s]:
            costs[node], leaves[node] = cost, count


@helper
def _meld(a: int, b: int, keys: Floats, links: Ints) -> int:
    """Join two skew heaps, the first greatest key on top. The last row of `links` is scratch."""
    start = last = len(keys)
    while a >= 0 and b >= 0:
        if keys[a] < keys[b] or (keys[a] == keys[b] and b < a):
            a, b = b, a
        links[last, 0] = a
        last, a = a, links[a, 1]
        links[last, 1] = links[last, 0]
    links[last, 0] = a if a >= 0 else b
    return int(links[start, 0])


@kernel
def best_first(
    priorities: Floats, branches: Ints, nodes: Ints, parent: Ints, keys: Floats, links: Ints
) -> None:
    """Renumber a tree as if it had grown by splitting the best leaf, or the oldest in a tie.

    `branches` has each old node's true branch, or -1, and `nodes[0]` is the root. The rest of
    `nodes` gets the old number of each new one, until `parent` is full. `keys` (new nodes) and
    `links` (new nodes + 1 × 2, starting at -1) are scratch.
    """
    top: Any = np.int64(0)
    for s in range(len(parent)):
        parent[s], true = top, branches[nodes[top]]
        top = _meld(links[top, 0], links[top, 1], keys, links)
        for side in range(2):
            new = 2 * s + 1 + side
            nodes[new], keys[new] = true + side, priorities[true + side]
            if branches[true + side] >= 0:
                top = _meld(top, new, keys, links)


@kernel
def collapse_prices(
    parent: Ints, gains: Floats, sizes: Floats, heaps: Ints, links: Ints, prices: Floats
) -> None:
    """The price per splitter at which each goes in cost-complexity pruning, in O(n log n).

    A splitter goes together with those below it that gain more per splitter than it does. So each
    subtree keeps a heap of such groups, and its top splitter takes them in while that raises its
    own mean. `sizes` start at 1, and `heaps` (per node) and `links` (splitters + 1 × 2) at -1.
    """
    for s in range(len(parent) - 1, -1, -1):
        prices[s] = gains[s]
        top, other = heaps[2 * s + 1], heaps[2 * s + 2]
        while True:
            top = _meld(top, other, prices, links)
            if top < 0 or prices[top] < prices[s]:
                break
            gains[s] += gains[top]
            sizes[s] += sizes[top]
            prices[s] = gains[s] / sizes[s]
            top, other = links[top, 0], links[top, 1]
        links[s, 0], heaps[parent[s]] = top, s
    for s in range(len(parent)):
        if parent[s] > 0 and prices[(parent[s] - 1) // 2] < prices[s]:
            prices[s] = prices[(parent[s] - 1) // 2]


@kernel
def least_by_size(parent: Ints, starts: Ints, least: Floats, on_true: Ints) -> None:
    """`least[starts[node] + k]`: the least cost of the node's subtree with exactly k splitters.

    It starts as the cost of a leaf at k = 0, and infinite otherwise. `on_true` gets how many of the
    k lie under the true branch.
    """
    for s in range(len(parent) - 1, -1, -1):
        at, yes, no = starts[parent[s]] + 1, starts[2 * s + 1], starts[2 * s + 2]
        room, n_no = starts[parent[s] + 1] - at, starts[2 * s + 3] - no
        for i in range(no - yes):
            cost = least[yes + i]
            for j in range(n_no if n_no < room - i else room - i):
                total, k = cost + least[np.uint64(no + j)], np.uint64(at + i + j)
                better = total < least[k]
                on_true[k] = i if better else on_true[k]
                least[k] = total if better else least[k]


@kernel
def add_by_size(parent: Ints, starts: Ints, on_true: Ints, totals: Floats) -> None:
    """Sum another measure over the leaves of the prunings that `least_by_size` chose."""
    for s in range(len(parent) - 1, -1, -1):
        at = starts[parent[s]] + 1
        for k in range(starts[parent[s] + 1] - at):
            i = on_true[at + k]
            totals[at + k] = totals[starts[2 * s + 1] + i] + totals[starts[2 * s + 2] + k - i]


@kernel
def add_residuals(
    above: Ints, predictions: Floats, leaves: Ints, y: Floats, weights: Floats, sums: Floats
) -> None:
    """Add each row's weight, and its residual² and residual⁴ at each node up from its leaf.

    Sums of powers of y would be quicker, but small residuals would drown in their rounding.
    """
    for row in range(len(leaves)):
        node = leaves[row]
        while node >= 0:
            square = (y[row] - predictions[node]) * (y[row] - predictions[node])
            sums[node, 0] += weights[row]
            sums[node, 1] += weights[row] * square
            sums[node, 2] += weights[row] * square * square
            node = above[node]
