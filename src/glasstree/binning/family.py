"""Sums for every prediction node of an alternating tree, from as few rows as possible."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.nodes import summed_histograms
from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shards

# Histograms are made for this many numbers at a time, to bound memory on wide tables.
_MOST_NUMBERS = 1 << 22


class Family:
    """A branch that with its sibling covers its parent is not counted: it is the difference."""

    def __init__(self) -> None:
        self.n_nodes = 1
        self.counted = [0]
        self.derived: list[tuple[int, int, int]] = []
        """A node, its parent and its sibling."""

    def add(self, parent: int, larger: int | None) -> None:
        """A splitter. `larger` is the branch to derive; None if some rows take neither."""
        true = self.n_nodes
        self.n_nodes += 2
        if larger is None:
            self.counted += [true, true + 1]
        else:
            self.counted.append(true + 1 - larger)
            self.derived.append((true + larger, parent, true + 1 - larger))

    def expansion(self) -> Floats:
        """Counted nodes × all nodes: each node's rows as a sum and difference of counted ones."""
        expansion = np.zeros((self.n_nodes, len(self.counted)))
        expansion[self.counted, range(len(self.counted))] = 1
        for node, parent, sibling in self.derived:
            np.subtract(expansion[parent], expansion[sibling], out=expansion[node])
        return expansion.T

    def histograms(
        self, nodes: Shards[Any], bins: Bins, channels: int, wanted: set[int]
    ) -> Iterator[tuple[slice, Ints, Floats]]:
        """For each run of columns: some nodes, the `wanted` among them, and their histograms."""
        counted, derived = self.counted, self.derived
        if len(wanted) < self.n_nodes:
            needed = set(wanted)
            for node, parent, sibling in reversed(derived):
                if node in needed:
                    needed.update((parent, sibling))
            counted = [node for node in counted if node in needed]
            derived = [entry for entry in derived if entry[0] in needed]
        order = counted + [node for node, _, _ in derived]
        for part in bins.parts(_MOST_NUMBERS // (len(order) * channels)):
            made = summed_histograms(nodes, np.array(counted), part, len(derived))
            of = dict(zip(order, made, strict=True))
            for node, parent, sibling in derived:
                np.subtract(of[parent], of[sibling], out=of[node])
            yield part, np.array(order), made
