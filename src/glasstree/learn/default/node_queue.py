"""Which nodes the default learner searches in a round, on a large table.

What a node offers changes slowly, and most offer little. So a round searches the new nodes, the
root, and those that offered most when they were last searched.
"""

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default import tuning


class NodeQueue:
    def __init__(self) -> None:
        self._gains, self._is_searched = np.empty(0), np.empty(0, bool)

    def next_round(self, n_nodes: int) -> tuple[Floats, int]:
        """The gain to hope for at each node, and how many nodes to search."""
        self._gains = np.append(self._gains, [np.inf] * (n_nodes - len(self._gains)))
        self._gains[0], self._is_searched = np.inf, np.zeros(n_nodes, bool)
        return self._gains, max(tuning.FEWEST_SEARCHED, int(tuning.SEARCHED_SHARE * n_nodes))

    def record(self, nodes: Ints, gains: Floats) -> None:
        """What the nodes offered in some of the columns."""
        known = np.where(self._is_searched[nodes], self._gains[nodes], 0)
        self._gains[nodes], self._is_searched[nodes] = np.maximum(gains, known), True
