"""The one loop over folds, for learners, pruners and validation alike."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from glasstree.folds.dealing import Folds
from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.training import Training


@dataclass(frozen=True)
class Fold:
    shards: Shards[Shard]
    folds: Folds
    number: int
    weights: Floats
    """Of its training rows, and of its held-out rows."""

    def in_place(self, held_out: bool) -> Shards[Shard]:
        """One side, beside the other rows with no weight. Nothing is copied."""
        return self.shards.derive(_in_place, self.folds, self.number, held_out)

    def held_out(self) -> Shards[Shard]:
        return self.shards.derive(_held_out, self.folds, self.number)

    def positions(self) -> Ints:
        """Those of the held-out rows in the whole table."""
        return np.concatenate(self.shards.gather(_positions, self.folds, self.number))

    def training(self, whole: Training) -> Training:
        """What its training rows would give as a table of their own."""
        extents = self.shards.gather(_extent, self.folds, self.number, bool(whole.target.classes))
        first_rows, counts, groups, labels = zip(*extents, strict=True)
        *starts, n_rows = accumulate(counts, initial=0)
        groups_left, labels_left = (np.unique(np.concatenate(own)) for own in (groups, labels))
        renumbering = dict(zip(first_rows, starts, strict=True)), groups_left, labels_left
        shards = self.shards.derive(_training_rows, self.folds, self.number, *renumbering)
        target = whole.target
        if len(labels_left) < len(target.classes):
            classes = tuple(target.classes[label] for label in labels_left)
            target = replace(target, classes=classes, positive=min(1, len(classes) - 1))
        is_grouped = whole.is_grouped and len(groups_left) > 1
        part = replace(whole, shards=shards, target=target, n_rows=n_rows, is_grouped=is_grouped)
        return part.without_unused_levels()


def usable_folds(shards: Shards[Shard], folds: Folds) -> list[Fold]:
    """Those with some weight on both sides."""
    weights = shards.sum(_weights, folds)
    return [Fold(shards, folds, k, own) for k, own in enumerate(weights) if own.all()]


def _weights(shard: Shard, folds: Folds) -> Floats:
    weights = [[shard.weights.take(rows).sum() for rows in pair] for pair in folds.pairs(shard)]
    return np.reshape(weights, (-1, 2))


def _in_place(shard: Shard, folds: Folds, fold: int, held_out: bool) -> Shard:
    rows, weights = folds.pairs(shard)[fold][held_out], np.zeros(len(shard.y))
    np.add.at(weights, rows, shard.weights[rows])
    return replace(shard, weights=weights)


def _held_out(shard: Shard, folds: Folds, fold: int) -> Shard:
    rows = folds.pairs(shard)[fold][1]
    return replace(shard.subset(rows), groups=None if shard.groups is None else shard.groups[rows])


def _positions(shard: Shard, folds: Folds, fold: int) -> Ints:
    return shard.first_row + folds.pairs(shard)[fold][1]


def _extent(
    shard: Shard, folds: Folds, fold: int, has_classes: bool
) -> tuple[int, int, Ints, Ints]:
    rows = folds.pairs(shard)[fold][0]
    groups = rows[:0] if shard.groups is None else np.unique(shard.groups[rows])
    labels = np.flatnonzero(np.bincount(shard.y[rows])) if has_classes else rows[:0]
    return shard.first_row, len(rows), groups, labels


def _training_rows(
    shard: Shard, folds: Folds, fold: int, starts: dict[int, int], groups: Ints, labels: Ints
) -> Shard:
    rows = folds.pairs(shard)[fold][0]
    kept, own_groups = shard.subset(rows), None
    if shard.groups is not None and len(groups) > 1:
        own_groups = groups.searchsorted(shard.groups[rows])
    return replace(
        kept,
        y=labels.searchsorted(kept.y).astype(kept.y.dtype) if len(labels) else kept.y,
        # A shard that is left empty must not pass for the next one, which starts at the same row.
        first_row=starts[shard.first_row] if len(rows) else -1,
        groups=own_groups,
        times=None if shard.times is None else shard.times[rows],
    )
