"""Finds the whole points whose totals follow a model's scores most closely.

The distance is the rows' squared error in log-odds, each weighted by p(1 - p): to second order,
how far the probabilities move. All the integers are chosen together, by a local search.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from glasstree.explain.effects import against_average
from glasstree.kernels.arrays import Bools, Floats
from glasstree.model.bands import BandTable
from glasstree.model.from_zero import FromZero
from glasstree.model.monotone import least_jumps
from glasstree.model.splits import Branch, Test
from glasstree.model.tree import Tree

# Each band counts as if it had one more row at even odds. That holds those without rows in place.
_ONE_ROW = 0.25
# The range of the strongest table, before capping, is tried at these multiples of `max_points`.
_STRETCHES = np.geomspace(0.6, 4, 24)
_PAIRS_TRIED = 64


class Search:
    """Points are a value for each node. The root's is left to the caller."""

    def __init__(self, tree: Tree, hessian: Floats, max_points: int | None) -> None:
        self._tree, self._goal, self._most = tree, tree.values[:, 0], max_points
        self._shares = hessian[0] / max(hessian[0, 0], 1e-300)
        effects = np.vstack([0 * hessian[0], *against_average(tree, np.eye(tree.n_nodes))])
        self._metric = hessian - np.outer(hessian[0], self._shares) + _ONE_ROW * effects.T @ effects
        self._parted = np.array([_parts_blanks(tree, table) for table in tree.band_tables], bool)
        self._from_zero = FromZero(tree)
        ends = tree.is_leaf[1::2] & tree.is_leaf[2::2]
        self._steps = (ends * np.sign(self._goal[2::2] - self._goal[1::2]))[:, None]
        self._moves = _moves(tree)
        self._pulls = self._moves @ self._metric
        self._crossed = self._pulls @ self._moves.T

    def intercept(self, points: Floats, slope: float) -> float:
        """The log-odds at a total of 0 that leave no error on average."""
        return float(self._shares @ (self._goal - slope * points))

    def on_scale(self, slope: float, known: Floats | None = None) -> Floats:
        """The best points found, where one is worth `slope` in log-odds. `known` are allowed."""
        goal, sign = self._goal / abs(slope), np.sign(slope)
        starts = np.array([goal.round(), 0 * goal if known is None else known])
        starts[:, 0] = 0
        points = min(starts[self._allowed(starts)], key=lambda own: self._error(own, abs(slope)))
        while (better := self._improved(points, goal)) is not None:
            points = better
        return np.asarray(sign * points)

    def on_several_scales(self) -> Iterator[tuple[Floats, float]]:
        """Points and their slope. A finer scale separates weak bands, and caps strong ones."""
        assert self._most
        widest, known = self._from_zero.shifted(self._tree.values)[1].max(initial=0) or 1.0, None
        for slope in (widest / self._most / _STRETCHES).tolist():
            points = self.on_scale(slope, known)
            if known is None or (points != known).any():
                yield points, slope
            known = points

    def _error(self, points: Floats, slope: float) -> float:
        errors = slope * points - self._goal
        return float(errors @ self._metric @ errors)

    def _improved(self, points: Floats, goal: Floats) -> Floats | None:
        """After the best allowed move, or else pair of moves; None if none gains."""
        gains = 2 * self._pulls @ (goal - points) - self._crossed.diagonal()
        least = 1e-9 * self._crossed.max(initial=0)
        allowed = np.flatnonzero(self._allowed(points + self._moves))
        gains, moves = gains[allowed], self._moves[allowed]
        if gains.max(initial=0) > least:
            return np.asarray(points + moves[np.argmax(gains >= gains.max() - least)])
        gains = np.triu(gains[:, None] + gains - 2 * self._crossed[np.ix_(allowed, allowed)])
        first, second = np.nonzero(gains > least)
        order = np.argsort(-(gains[first, second] / least).round(), kind="stable")[:_PAIRS_TRIED]
        tried = points + moves[first[order]] + moves[second[order]]
        return next(iter(tried[self._allowed(tried)]), None)

    def _allowed(self, tried: Floats) -> Bools:
        """For alternatives × nodes, in which more points are more risk."""
        tree, values = self._tree, tried.T
        # A step of the model may vanish in rounding, but never changes sign.
        allowed = (self._steps * (values[2::2] - values[1::2]) >= 0).all(axis=0)
        for jumps in least_jumps(tree, values).values():
            allowed &= jumps >= 0
        if self._most and tree.n_splits:
            bands, starts = self._from_zero.shifted(values)[1], self._from_zero.starts
            allowed &= ((bands >= 0) & (bands <= self._most)).all(axis=0)
            # A blank, which is each table's last band, must not be as low as the lowest.
            blanks = bands[np.append(starts[1:], len(bands)) - 1]
            is_flat = np.maximum.reduceat(bands, starts) == 0
            allowed &= ((blanks > 0) | is_flat)[self._parted].all(axis=0)
        return np.asarray(allowed)


def _parts_blanks(tree: Tree, table: BandTable) -> bool:
    """Whether the table's blanks can get points that no other band does."""
    return table.entry is not None and any(
        meets
        and (tree.splits.missing[s] == Branch.NEITHER or tree.splits.test[s] == Test.IS_MISSING)
        for s, meets in zip(table.splitters, table.meets_blanks, strict=True)
    )


def _moves(tree: Tree) -> Floats:
    """Moves × nodes: a point more or less for a node, for a splitter's blanks, or for one band."""
    single = np.eye(tree.n_nodes)
    moves = list(single[1:])
    for table in tree.band_tables:
        moves += [
            single[2 * s + 1] + single[2 * s + 2] - single[tree.splits.parent[s]]
            for s, meets in zip(table.splitters, table.meets_blanks, strict=True)
            if meets and tree.splits.missing[s] == Branch.NEITHER
        ][:1]
        by_cut = sorted(table.splitters, key=lambda s: tree.splits.threshold[s])
        moves += [single[2 * low + 2] - single[2 * high + 2] for low, high in pairwise(by_cut)]
    up = np.reshape(moves, (-1, tree.n_nodes))
    up[:, 0] = 0
    return np.vstack([up, -up])
