"""An estimator's `pruning=`: grows the trees that a method needs, and prunes."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.folds.dealing import Folds, Pair
from glasstree.folds.loop import usable_folds
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.learn.ordinary.growth import Growth
from glasstree.model.tree import Tree
from glasstree.prune.choice import choose
from glasstree.prune.cost_complexity import cost_complexity
from glasstree.prune.job import Job, Pruned
from glasstree.prune.models import kept_path
from glasstree.prune.optimal import optimal
from glasstree.prune.path import PruningPath
from glasstree.prune.reduced_error import reduced_error
from glasstree.shards.seam import Shard, Shards

#: Starts an unpruned tree for each subset: all rows (None), or a fold's training rows.
Grow = Callable[[list[int | None], Folds | None], Growth]


def full_tree(grow: Grow) -> Tree:
    return grow([None], None)(None)[0]


def grow_and_prune(
    grow: Grow,
    shards: Shards[Shard],
    pruner: Callable[..., Pruned],
    folds: Callable[[], Folds],
    options: Mapping[str, Any],
) -> tuple[Tree, PruningPath | None]:
    """The pruned tree, and the table behind its size if the method makes one."""

    def prune(job: Job) -> Pruned:
        return pruner(job, **options)

    limited = any(options.get(limit) is not None for limit in ("alpha", "max_splits"))
    if pruner is reduced_error:
        cut = _hold_out(grow, shards, folds(), prune)
    elif pruner in (cost_complexity, optimal) and not limited:
        cut = _cross_validate(grow, shards, folds(), prune)
    else:
        cut = prune(Job(full_tree(grow), shards))
    return cut.tree, kept_path(cut)


def _cross_validate(
    grow: Grow, shards: Shards[Shard], folds: Folds, prune: Callable[[Job], Pruned]
) -> Pruned:
    """Most splits of a full tree only fit noise. So the trees grow best first up to a limit, and
    go on to a higher one while the best size is over half of it.
    """
    usable = usable_folds(shards, folds)
    if not usable:
        return Pruned.to(full_tree(grow))
    cap = _first_cap(usable[0].weights.sum())
    growth = grow([None, *(fold.number for fold in usable)], folds)
    while True:
        tree, *others = growth(cap)

        def fold_jobs(others: list[Tree] = others) -> Iterator[Job]:
            for fold in usable:  # Each tree is let go, as routing rows doubles its memory.
                yield Job(others.pop(0), valid=fold.held_out())

        cut = prune(Job(tree, folds=fold_jobs))
        assert cut.path is not None
        if not _still_improving(cut.path, cap):
            return cut
        cap *= 8


def _first_cap(weight: float) -> int:
    return int(min(max(128, 2 * math.sqrt(weight)), 2048))


def _still_improving(path: PruningPath, cap: int) -> bool:
    """Whether the upper half of the sizes beats the lower by more than a flat curve's wiggles."""
    assert path.valid_loss is not None and path.valid_loss_se is not None
    return bool(path.n_splits[choose(path.valid_loss, path.valid_loss_se, "near_least")] >= cap / 2)


def _hold_out(
    grow: Grow, shards: Shards[Shard], folds: Folds, prune: Callable[[Job], Pruned]
) -> Pruned:
    """Grow on some rows and prune on the others: as many folds as come nearest to a third."""
    weights = shards.sum(_joined_weights, folds)
    shares = weights[:, 1] / np.maximum(weights.sum(axis=1), 1e-300)
    misses = np.where(weights.all(axis=1), np.abs(shares - 1 / 3), np.inf)
    if np.isinf(misses.min()):
        return Pruned.to(full_tree(grow))
    joined = _Joined(folds, 1 + int(misses.argmin()))
    valid = usable_folds(shards, joined)[0].in_place(held_out=True)
    return prune(Job(grow([0], joined)(None)[0], valid=valid))


@dataclass(frozen=True)
class _Joined(Folds):
    """One fold that holds out all that the last few of `folds` do. Those are the latest in time."""

    folds: Folds
    n_joined: int
    count: int = 1

    def pairs(self, shard: Shard) -> list[Pair]:
        *_, (_, masks) = zip(range(self.n_joined), _joining(shard, self.folds), strict=False)
        train, test = (np.flatnonzero(mask).astype(np.int32) for mask in masks)
        return [(train, test)]


def _joining(shard: Shard, folds: Folds) -> Iterator[tuple[Bools, Bools]]:
    """The rows that all train on and that any holds out, for ever more folds from the last."""

    def flags(rows: Ints) -> Bools:
        return np.bincount(rows, minlength=len(shard.y)) > 0

    train, test = np.ones(len(shard.y), bool), np.zeros(len(shard.y), bool)
    for training, held_out in reversed(folds.pairs(shard)):
        train, test = train & flags(training), test | flags(held_out)
        yield train, test


def _joined_weights(shard: Shard, folds: Folds) -> Floats:
    return np.array([[shard.weights @ mask for mask in masks] for masks in _joining(shard, folds)])
