"""The rows of the classic learner, whose weights change after every round."""

import math

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.codes import Amounts, encode
from glasstree.binning.nodes import NodeRows
from glasstree.kernels.arrays import Floats
from glasstree.kernels.threads import ROWS_IN_CACHE, spans
from glasstree.shards.seam import Shard
from glasstree.shards.weights import weights_on_grid


class BoostedRows(NodeRows):
    def __init__(self, shard: Shard, bins: Bins) -> None:
        amounts = Amounts(shard.weights[:, None].copy(), shard.y, 2)
        super().__init__(shard, encode(shard, bins), amounts, [np.arange(len(shard.y))])

    def reweight(self, values: dict[int, float], bound: float) -> None:
        """Each node takes its value: w ← w·exp(-y·v). No total of weights may pass `bound`."""
        weights = self.amounts.values[:, 0]
        for node, value in values.items():
            factors, own = np.array([math.exp(value), math.exp(-value)]), self.rows_of(node)
            for part in spans(len(own), ROWS_IN_CACHE):
                rows = own[part].astype(np.intp)
                changed = weights.take(rows) * factors.take(self.shard.y.take(rows))
                weights[rows] = weights_on_grid(changed, bound)

    def sample_weights(self, nodes: list[int]) -> Floats:
        """Each class's weight at the nodes, before any reweighting."""
        y, weights = self.shard.y, self.shard.weights
        rows = map(self.rows_of, nodes)
        return np.array([np.bincount(y.take(own), weights.take(own), 2) for own in rows], float)
