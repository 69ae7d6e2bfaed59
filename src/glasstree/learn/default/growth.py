"""The default learner's growth loop: add the splitter that tells most, then refit every value."""

import math
from dataclasses import replace

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.family import Family
from glasstree.binning.thresholds import splits_of
from glasstree.kernels.arrays import Bools, Floats
from glasstree.kernels.cuts import CUT
from glasstree.learn.default import tuning
from glasstree.learn.default.moving_rows import Ranges, narrowed
from glasstree.learn.default.recut import jumps, neighbourhoods, recut
from glasstree.learn.default.scored_rows import ScoredRows
from glasstree.learn.default.search import Choice, next_splitters
from glasstree.learn.default.settings import Settings
from glasstree.learn.default.shortlist import Shortlister, SoFar, small_change
from glasstree.model.edits import without
from glasstree.model.links import Link
from glasstree.model.statistics import SQUARED_ERROR, statistics_of
from glasstree.model.tree import Tree
from glasstree.refit.monotone import Constraints
from glasstree.refit.newton import Point, Problem
from glasstree.refit.ridge import node_ridges
from glasstree.refit.tree import Counts, WorkingTree
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import total_weight


class Growth:
    """`inflation` is how far weights overstate the evidence, after sampling or class weights."""

    def __init__(
        self,
        shards: Shards[Shard],
        bins: Bins,
        settings: Settings,
        inflation: float,
    ) -> None:
        self.shards, self.bins, self.settings = shards, bins, settings
        self.inflation, self.weight = inflation, shards.sum(total_weight)
        self.lister = Shortlister(shards, bins, settings, inflation)
        self.rows = shards.derive(ScoredRows, bins, settings, self.weight)
        self.family, self.cuts, self.depths = Family(), np.empty(0, CUT), np.zeros(1, np.int64)
        # Any weaker, and the Hessian could not be inverted accurately.
        self.least_ridge = 1e-7 * self.weight
        self.ridge = settings.ridge or max(inflation, self.least_ridge)
        self._refit(np.zeros((1, settings.loss.outputs)), 1e-9 * self.weight)
        self._is_steady, self._noise_at_recut = False, self.noise
        self._tried: set[int] = set()
        self.unevenness = np.empty(0)
        """For each splitter, how many times the usual noise its own rows have; at least 1."""
        self.stages, self.losses = [self.point.values], [self.point.derivatives.loss]
        """The values and the loss at each size."""

    @property
    def size(self) -> int:
        return len(self.cuts)

    @property
    def noise(self) -> float:
        """Twice a drop in loss, over this, is a gain."""
        return self.noise_at(self.point.derivatives.loss)

    def noise_at(self, loss: float) -> float:
        return self.inflation * self.settings.loss.dispersion(loss, self.weight)

    @property
    def tolerance(self) -> float:
        """The drop in loss that a refit may leave. With more outputs, luck gains more."""
        slack = min(self.settings.loss.outputs, max(self.weight / self.inflation / 500, 1))
        return tuning.CLOSE_ENOUGH * self.noise * slack

    def is_sharp(self, jumps: Floats) -> Bools:
        return jumps > tuning.SHARP * math.sqrt(self.noise / self.inflation)

    def tree(self) -> Tree:
        settings = self.settings
        return Tree(
            settings.schema,
            settings.target,
            splits_of(self.cuts, self.cuts["node"], self.bins, settings.schema),
            settings.loss.to_tree(self.point.values),
            self.stats,
            settings.loss.link,
            alternating=True,
            monotone=tuple(sorted(settings.monotone.items())),
            ridge=self._ridge_by_depth(),
        )

    def first(self, size: int) -> Tree:
        """The tree as it was with so many splitters, or with all if there are fewer."""
        tree = without(self.tree(), np.arange(self.size) >= size)
        return replace(tree, values=self.settings.loss.to_tree(self.stages[tree.n_splits]))

    def working(self) -> WorkingTree:
        settings, counts = self.settings, Counts(self.rows, self.family.expansion())
        least = settings.min_samples_leaf
        return WorkingTree(self.tree(), self.shards, settings.loss, least, counts)

    def owed(self) -> list[int]:
        """The columns that must get a splitter at the root, and have not had their turn."""
        tested = self.bins.columns[self.cuts["column"]]
        return self.settings.limits.owed(tested, self.cuts["node"], self._tried)

    def grow(self, room: int) -> bool:
        """Add a splitter or a few, on the way to `room` more, unless none is worth having."""
        is_open, ridges = self._open_nodes(), self.ridge * tuning.RIDGE_BY_DEPTH**self.depths
        if not is_open.any():
            return False
        self.rows.change(ScoredRows.score, self.point.expansion @ self.point.values)
        shape = self.rows, self.family, self.cuts, self.depths, self._counts, is_open
        tree = SoFar(*shape, ridges, self.point, self.noise, self._is_steady, self.owed())
        if chosen := next_splitters(self.lister, tree, room, self.is_sharp):
            self._add(chosen)
            change = tree.point.derivatives.loss - self.point.derivatives.loss
            self._is_steady = change < len(chosen) * small_change(tree.point)
        elif tree.owed:
            self._tried.update(tree.owed)
            return self.grow(room)
        return bool(chosen)

    def gains(self) -> Floats:
        """Of each splitter, as it was added."""
        noises = np.array([self.noise_at(loss) for loss in self.losses])
        return np.asarray(
            -2 * np.diff(self.losses) / np.sqrt(noises[1:] * noises[:-1]) / self.unevenness
        )

    def _ridge_by_depth(self) -> tuple[float, ...]:
        depths = range(max(self.depths.max(), 1))
        return tuple(self.ridge * tuning.RIDGE_BY_DEPTH**depth for depth in depths)

    def _step_length(self, rises: Floats) -> float:
        """Any step may break a constraint, and a long one in a logarithm may overshoot."""
        if self.settings.monotone:
            return 0.0
        if self.settings.loss.link is Link.IDENTITY:
            return 1.0
        return tuning.LONGEST_STEP / max(float(np.abs(rises).max()), tuning.LONGEST_STEP)

    def _add(self, chosen: list[Choice]) -> None:
        if self.size:
            self._estimate_ridge()
        values = self.point.values
        for choice in chosen:
            node, step = int(choice.cuts["node"][0]), choice.step
            self.family.add(node, choice.larger)
            self.cuts = np.concatenate([self.cuts, choice.cuts], dtype=CUT)
            self.depths = np.concatenate([self.depths, [self.depths[node] + 1] * 2])
            step = step * self._step_length(step[-1] - step[-2])
            values = np.concatenate([values, step[-2:]])
            values[: len(step) - 2] += step[:-2]
            self.stages.append(values)
        count = len(chosen)
        self.rows.change(ScoredRows.add, self.cuts[-count:], self.family.counted[-count:])
        self._refit(values, self.tolerance)
        for _ in range(2 * (self.size == 1)):
            self._estimate_ridge()
            self._refit(self.point.values, self.tolerance)
        if self.noise < self._noise_at_recut / 4:
            # A great step that was placed while others blurred it is a few rows out. Left so, it
            # would draw splitters that only patch those rows.
            self._noise_at_recut = self.noise
            self._recut(self.is_sharp(jumps(self.point.values)))
        self.stages[-1] = self.point.values
        self.unevenness = np.append(self.unevenness, self._unevenness(count))
        # Those of one round share its drop in loss by their score tests.
        shares = np.cumsum([max(choice.gain, 1e-300) for choice in chosen])
        drop = self.losses[-1] - self.point.derivatives.loss
        self.losses += (self.losses[-1] - drop * shares / shares[-1]).tolist()

    def _unevenness(self, count: int) -> Floats:
        """Welch's variance of the last splitters' jumps, over that under even noise.

        Where amounts have a long tail, a few rows in it would otherwise seem to prove anything.
        """
        point = self.point
        if self.settings.loss.link is not Link.IDENTITY:
            return np.ones(count)
        coefficients, nodes = point.expansion @ point.values, slice(-2 * count, None)
        losses = self.rows.sum(ScoredRows.node_losses, coefficients) @ point.expansion[:, nodes]
        rows = np.maximum(self._counts[nodes], 1e-9).reshape(-1, 2)
        noises = 2 * losses.reshape(-1, 2) / rows * self.inflation / self.noise
        return np.asarray(np.maximum((noises / rows).sum(axis=1) / (1 / rows).sum(axis=1), 1))

    def _recut(self, flags: Bools) -> None:
        """Move the thresholds flagged to where they best serve the tree as it now is."""
        tree, settings = self.tree(), self.settings
        ranges = {s: ends for s, ends in neighbourhoods(tree, self.bins).items() if flags[s]}
        if not ranges:
            return
        working, moved = recut(tree, self.shards, settings, ranges, self.noise)
        for splitter in moved:
            cut, threshold = self.cuts[splitter], working.tree.splits.threshold[splitter]
            gap, edges = (
                (np.nextafter(threshold, -np.inf), threshold),
                self.bins.edges_of(cut["column"]),
            )
            (cut["low"], cut["high"]), (cut["first"], cut["last"]) = gap, edges.searchsorted(gap)
        self.rows = self.shards.derive(ScoredRows, self.bins, settings, self.weight)
        for splitter, node in enumerate(self.family.counted[1:]):
            self.rows.change(ScoredRows.add, self.cuts[splitter : splitter + 1], [node])
        self._refit(self.point.values, self.tolerance)

    def placed(self, tree: Tree) -> tuple[WorkingTree, Ranges]:
        """Part of the tree with each threshold in its best place and round, and the ranges in which
        the sharp ones lie.
        """
        narrow, ranges = (
            self.shards.derive(narrowed, tree.router.columns),
            neighbourhoods(tree, self.bins),
        )
        working, likely = recut(tree, narrow, self.settings, ranges, self.noise)
        is_sharp = self.is_sharp(jumps(self.settings.loss.from_tree(tree.values)))
        return working, {splitter: ends for splitter, ends in likely.items() if is_sharp[splitter]}

    def _estimate_ridge(self) -> None:
        """Empirical Bayes: the values' degrees of freedom over their size.

        Splitters are picked for looking large, so the plain estimate is too weak; less so when
        many outputs share the luck.
        """
        if self.settings.ridge is None:
            point, ridges = self.point, self.point.ridges[1:]
            freedom = (1 - ridges * np.einsum("kii->ki", point.inverse)[:, 1:]).sum()
            size = (ridges / self.ridge) @ (point.values[1:] ** 2).sum(axis=1) / self.noise
            luck = 1 + tuning.RIDGE_LUCK / self.settings.loss.outputs
            estimate = luck * (freedom + 1) / (size + 1 / self.inflation)
            self.ridge = max(float(estimate), self.least_ridge)

    def _refit(self, values: Floats, tolerance: float) -> None:
        constraints = None
        if self.settings.monotone:
            splits = splits_of(self.cuts, self.cuts["node"], self.bins, self.settings.schema)
            constraints = Constraints(list(splits), self.settings.monotone)
        expansion, target = self.family.expansion(), self.settings.target
        self.stats: Floats = self.settings.loss.stats(
            expansion.T @ self.rows.sum(ScoredRows.node_totals)
        )
        self._counts = statistics_of(target).rows(self.stats)
        ridges = node_ridges(self._ridge_by_depth(), self.depths, self._counts)
        problem = Problem(self.rows, expansion, ridges, constraints)
        self.point: Point = problem.minimise(values, tolerance)

    def _open_nodes(self) -> Bools:
        """Where nothing is left to part, a splitter would only dodge the ridge."""
        if self.settings.target.classes:
            is_mixed = np.count_nonzero(self.stats > 1e-14 * self.weight, axis=1) > 1
        else:
            is_mixed = self.stats[:, SQUARED_ERROR] > 0
        is_mixed[self.cuts["node"][~is_mixed[1::2] & ~is_mixed[2::2]]] = False
        is_mixed[0] |= bool(self.owed())
        is_mixed &= self.depths < (self.settings.max_depth or np.inf)
        return np.asarray(is_mixed & self.lister.has_columns(self.cuts))
