"""Which nodes the default learner searches in a round, on a large table.

What a node offers changes slowly, and most offer little. So a round searches the new nodes, the
root, and those that offered most when they were last searched.
"""

import numpy as np

from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default import tuning


class NodeQueue:
    def __init__(self) -> None:
        self._gains, self._rounds, self._round = np.empty(0), np.empty(0), 0

    def next_round(self, n_nodes: int) -> tuple[Floats, int]:
        """The gain to hope for at each node, and how many nodes to search."""
        new, self._round = n_nodes - len(self._gains), self._round + 1
        self._gains = np.concatenate([self._gains, [np.inf] * new])
        self._rounds = np.concatenate([self._rounds, [0] * new])
        hopes = self._gains.copy()
        hopes[0] = np.inf
        return hopes, max(tuning.FEWEST_SEARCHED, int(tuning.SEARCHED_SHARE * n_nodes))

    def record(self, nodes: Ints, gains: Floats) -> None:
        """What the nodes offered in some of the columns."""
        known = np.where(self._rounds[nodes] == self._round, self._gains[nodes], 0)
        self._gains[nodes], self._rounds[nodes] = np.maximum(gains, known), self._round
