"""The chance of no event by each time."""

from dataclasses import dataclass

import numpy as np

from glasstree.kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Curves:
    """Step functions that start at 1, fall at `times`, and stay level after the last."""

    times: tuple[float, ...]
    chances: tuple[tuple[float, ...], ...]
    """An alternating tree has one curve, its baseline at a score of 0, which a row's relative
    hazard raises to that power. An ordinary tree has a Kaplan-Meier curve for each node.
    """

    def at(self, times: Floats) -> Floats:
        """Curves × times."""
        steps = np.pad(np.array(self.chances), ((0, 0), (1, 0)), constant_values=1)
        return steps[:, np.searchsorted(self.times, times, "right")]

    def raised(self, power: float) -> "Curves":
        """The curves at so many times the hazard."""
        return Curves(self.times, tuple(map(tuple, np.power(self.chances, power).tolist())))

    def of_nodes(self, nodes: Ints) -> "Curves":
        return Curves(self.times, tuple(self.chances[node] for node in nodes.tolist()))
