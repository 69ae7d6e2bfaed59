"""How well scores put one class above the rest."""

from dataclasses import dataclass

import numpy as np

from glasstree.kernels.arrays import Bools, Floats
from glasstree.model.router import alike
from glasstree.quality.figure import ratio


@dataclass(frozen=True)
class Ranking:
    """Weights by distinct score, of which a small tree has few however many rows it scores."""

    parts: tuple[Floats, ...]
    """Each holds three rows: scores, the weight of the class at each, and that of the rest."""

    @classmethod
    def of(cls, scores: Floats, in_class: Bools, weights: Floats) -> "Ranking":
        return cls((_by_score(scores, weights * in_class, weights * ~in_class),))

    def __add__(self, other: "Ranking") -> "Ranking":
        return Ranking(self.parts + other.parts)

    def totals(self) -> Floats:
        """The parts as one, by ascending score."""
        return self.parts[0] if len(self.parts) == 1 else _by_score(*np.hstack(self.parts))

    def auc(self) -> float:
        _, own, rest = self.totals()
        return ratio(own @ (np.cumsum(rest) - rest / 2), own.sum() * rest.sum())

    def roc(self) -> tuple[Floats, Floats]:
        """The false and the true positive rates, from (0, 0) to (1, 1)."""
        own, rest = (np.cumsum(np.append(0, weights[::-1])) for weights in self.totals()[1:])
        return rest / (rest[-1] or 1), own / (own[-1] or 1)


def _by_score(scores: Floats, own: Floats, rest: Floats) -> Floats:
    places, firsts = alike(np.add(scores, 0.0, dtype=np.float64).view(np.uint64)[:, None])
    order = np.argsort(scores[firsts])
    return np.array([scores[firsts], np.bincount(places, own), np.bincount(places, rest)])[:, order]
