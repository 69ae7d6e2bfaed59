"""Chooses the default learner's size and shrinkage on held-out rows."""

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.learn.default import tuning
from glasstree.learn.default.grown import Grown
from glasstree.learn.default.settings import Settings
from glasstree.learn.default.size import path_of
from glasstree.losses.base import Loss
from glasstree.prune.path import PruningPath
from glasstree.refit.cells import Cells
from glasstree.refit.newton import ROOT_RIDGE
from glasstree.refit.tree import Counts
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import total_weight

_RIDGE_FACTORS = np.array([1, 3, 1 / 3, 10, 30, 100, 300])


class Trial:
    """A tree that grew on one fold's training rows, and its loss on the others."""

    def __init__(self, grown: Grown, held_out: Shards[Shard], loss: Loss) -> None:
        working, self.weight = grown.working(), held_out.sum(total_weight)
        self._counts = Counts.of(working.fit(grown.tolerance), held_out, loss)
        self._stages, self._hessian = grown.stages, working.point.hessian
        self._ridges = working.point.ridges

    def losses(self, size: int, factors: Floats) -> Floats:
        """At one size, with the ridge times each factor: a Newton step from the tree's values."""
        values = self._stages[min(size, len(self._stages) - 1)]
        nodes = slice(len(values))
        hessian, ridges = self._hessian[:, nodes, nodes], self._ridges[nodes]
        pull = (hessian + np.diag(ridges)) @ values.T[:, :, None]
        systems = [hessian + np.diag(np.append(ROOT_RIDGE, ridges[1:] * f)) for f in factors]
        shrunk = [np.linalg.solve(system, pull)[:, :, 0].T for system in systems]
        cells, expansion = self._counts
        return cells.sum(Cells.losses, [expansion[:, nodes] @ own for own in shrunk])


def choose_size(
    trials: list[Trial], grown: Grown, settings: Settings, inflation: float, validation: str
) -> tuple[int, float, PruningPath]:
    """The size, up to that `grown` on all the rows, and a factor for the ridge."""
    most, weight = (
        min(len(grown.parents), tuning.MOST_SPLITS),
        sum(trial.weight for trial in trials),
    )
    factors = _RIDGE_FACTORS[: 1 if settings.ridge else None]

    def losses(size: int, factors: Floats) -> Floats:
        return np.asarray(np.sum([trial.losses(size, factors) for trial in trials], axis=0))

    by_size = np.concatenate([losses(size, factors[:1]) for size in range(most + 1)])
    noise = inflation * settings.loss.dispersion(by_size.min(), weight)
    fee = tuning.WORTH_READING * min(by_size.min() / noise, weight / inflation / 2)
    costs = by_size / noise + fee * np.arange(most + 1)
    costs[1:] += tuning.FIRST_PRICE / 2
    size = max(int(np.argmin(costs)), min(len(settings.limits.required), most))
    best = np.argmin(losses(size, factors) / noise + (factors != 1))
    return (
        size,
        float(factors[best]),
        path_of(grown.parents, settings.loss, by_size / weight, size, validation),
    )
