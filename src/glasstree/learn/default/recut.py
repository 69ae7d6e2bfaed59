"""Moves each threshold to a round number near where it best serves the tree."""

import math
from dataclasses import replace

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.thresholds import thresholds_between
from glasstree.binning.window import Frame, Window, look
from glasstree.data.schema import Kind
from glasstree.kernels.arrays import Floats
from glasstree.learn.default.moving_rows import MovingRows, Ranges
from glasstree.learn.default.rounding import Places
from glasstree.learn.default.settings import Settings
from glasstree.model.splits import Splits, Test
from glasstree.model.tree import Tree
from glasstree.refit.tree import WorkingTree
from glasstree.shards.seam import Shard, Shards


def neighbourhoods(tree: Tree, bins: Bins) -> Ranges:
    """For each threshold, about a sixth of the rows on either side."""
    ranges, columns = {}, bins.columns.searchsorted(tree.splits.column)
    for splitter in np.flatnonzero(tree.splits.test == Test.BELOW.value).tolist():
        edges = bins.edges_of(columns[splitter])
        place = int(edges.searchsorted(tree.splits.threshold[splitter]))
        reach = max((len(edges) + 1) // 6, 6)
        low = edges[place - reach] if place >= reach else -np.inf
        ranges[splitter] = low, edges[min(place + reach, len(edges) - 1)]
    return ranges


def recut(
    tree: Tree, shards: Shards[Shard], settings: Settings, ranges: Ranges, noise: float
) -> tuple[WorkingTree, Ranges]:
    """Each threshold moved within its range, and the values between which each is likely to lie.

    One that would repeat another or leave a branch too few rows keeps its rows as they are.
    """
    loss, least, first = settings.loss, settings.min_samples_leaf, tree.splits.threshold
    likely, held, moving = Ranges(), set[int](), ranges
    while True:
        thresholds = tree.splits.threshold.copy()
        if moving:
            rows = shards.derive(MovingRows, tree, moving, loss)
        for splitter, ends in moving.items():
            flips = rows.derive(MovingRows.flips, splitter)
            ends = _between_neighbours(tree.splits, thresholds, splitter, ends)
            if places := _places(flips, ends, thresholds[splitter], None if held else noise):
                low, high = places.likely()
                likely[splitter] = places.lows[low], places.highs[high]
                thresholds[splitter] = _threshold(tree, splitter, places, settings.round_to)
                rows.change(MovingRows.move, splitter, thresholds[splitter])
        trial = WorkingTree(_with_thresholds(tree, thresholds), shards, loss, least)
        moving = {s: ranges[s] for s in sorted(_to_blame(trial) & ranges.keys() - held)}
        if not moving:
            return trial, likely
        held.update(moving)
        thresholds[list(moving)] = first[list(moving)]
        tree = _with_thresholds(tree, thresholds)


def _between_neighbours(
    splits: Splits, thresholds: Floats, splitter: int, ends: tuple[float, float]
) -> tuple[float, float]:
    """Narrowed so as not to reach the next thresholds on its column under the same node."""
    alike = (splits.column == splits.column[splitter]) & (splits.parent == splits.parent[splitter])
    others, own = thresholds[alike & (splits.test == Test.BELOW.value)], thresholds[splitter]
    above = np.nextafter(others[others > own], -np.inf)
    return others[others < own].max(initial=ends[0]), above.min(initial=ends[1])


def _with_thresholds(tree: Tree, thresholds: Floats) -> Tree:
    return replace(tree, splits=replace(tree.splits, threshold=thresholds))


def jumps(values: Floats) -> Floats:
    """How far apart each splitter's two values are, in the output where they differ most."""
    return np.asarray(np.abs(values[1::2] - values[2::2]).max(axis=1, initial=0))


def _places(
    flips: Shards[Window], ends: tuple[float, float], now: float, noise: float | None
) -> Places | None:
    """With no `noise`, the threshold stays in its gap. Looks closer while one gap stands out."""
    frame = Frame.around(*np.array([[ends[0]], [math.nextafter(now, -math.inf)], [ends[1]]]))
    places = None
    while frame and len((window := look(flips, frame)).owners) > 1:
        if noise is None:
            gap = min(max(int(window.most.searchsorted(now)) - 1, 0), len(window.owners) - 2)
            window = window.taken(np.array([gap, gap + 1]))
        places = Places(window, noise or 1.0)
        (first, last), middle = places.likely(), np.array([places.gap_at(0.5)])
        if last - first > 2:
            break
        frame = window.beside(middle, middle + 1, 1)
    return places


def _threshold(tree: Tree, splitter: int, places: Places, steps: dict[int, float]) -> float:
    columns = tree.splits.column[splitter : splitter + 1]
    step, middle = steps.get(columns[0]), places.gap_at(0.5)
    if tree.schema.columns[columns[0]].kind is Kind.NUMBER:
        number = places.roundest(step)
        if number is not None or step:
            return tree.splits.threshold[splitter] if number is None else number
    gap = places.lows[middle : middle + 1], places.highs[middle : middle + 1]
    return float(thresholds_between(*gap, columns, tree.schema)[0])


def _to_blame(trial: WorkingTree) -> set[int]:
    """The unsound splitters, those that they repeat, and those above them."""
    tree, blamed = trial.tree, set[int]()
    for splitter in np.flatnonzero(trial.unsound()).tolist():
        split = tree.splits[splitter]
        blamed |= {other for other, alike in enumerate(tree.splits) if alike == split}
        while node := tree.splits.parent[splitter]:
            blamed.add(splitter := int(node - 1) // 2)
    return blamed
