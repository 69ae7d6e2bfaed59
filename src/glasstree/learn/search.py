"""Picks the default learner's next splitter.

Gains and costs are in units of noise, in which a useless splitter gains about 1.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from glasstree.kernels import scan
from glasstree.kernels.arrays import Array, Bools, Floats, Ints, Record
from glasstree.learn.agenda import WORTH_SKIPPING, Agenda
from glasstree.learn.score_test import ScoreTest
from glasstree.learn.scored_rows import ScoredRows
from glasstree.learn.sharpen import at_bin_edges, sharpen
from glasstree.learn.task import Task
from glasstree.model.splits import Test
from glasstree.refit.newton import Point
from glasstree.refit.tree import first_best
from glasstree.shards.bins import Bins
from glasstree.shards.family import Family
from glasstree.shards.scanner import Found, Scanner
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import total_weight

_SHORTLIST = 10
_LEAST_GAIN = 0.2
_DEPTH_FACTOR, _DEPTH_COST = 0.9, 6.0
_NEW_COLUMN_COST, _THRESHOLDS_COST = 3.5, 0.7
# See `kernels.scan.RULE` for these.
_LEVEL_COST, _LEVEL_PRIOR, _BLUR = 1.0, 2.0, 6.0


def merits(gains: Floats, depths: Ints) -> Floats:
    """A gain counts for less the deeper it lies: there is more to search, and more to read."""
    return np.asarray(gains * _DEPTH_FACTOR**depths - _DEPTH_COST * depths)


@dataclass(frozen=True)
class SoFar:
    """The tree as it stands. Arrays have an entry a node, but `cuts` one a splitter."""

    family: Family
    cuts: Array
    depths: Ints
    is_open: Bools
    ridges: Floats
    """What a splitter under the node would pay."""
    point: Point
    noise: float


class Search:
    def __init__(self, shards: Shards[Shard], rows: Shards[ScoredRows], bins: Bins, task: Task, inflation: float) -> None:
        self.rows, self.bins, self.inflation = rows, bins, inflation
        self.outputs = task.loss.outputs
        self.scanner = Scanner.of(
            shards,
            bins,
            np.ones(1),
            criterion=scan.NEWTON,
            channels=1 + 2 * self.outputs,
            min_rows=task.min_samples_leaf - 1e-6 if task.min_samples_leaf > 1 else 0,
            level_prior=_LEVEL_PRIOR * inflation,
        )
        self.directions = self.scanner.columns["direction"]
        self.directions[:] = [task.monotone.get(column, 0) for column in bins.columns.tolist()]
        self.first_gains = np.zeros(len(bins.columns))
        updates = shards.sum(total_weight) * len(bins.columns) * (self.outputs // 2 + 1)
        self.agenda = Agenda() if updates >= WORTH_SKIPPING else None

    def best(self, tree: SoFar) -> tuple[Found, Floats] | None:
        """The cut of greatest merit, and a Newton step for all values and its two new ones."""
        column_costs = self._column_costs(tree.cuts)
        shortlist = self._shortlist(tree, column_costs)
        if not len(shortlist):
            return None
        cuts, edged = shortlist.cuts, at_bin_edges(shortlist.cuts, self.bins)
        nodes, columns = cuts["node"], cuts["column"]
        overlaps = self.rows.sum(ScoredRows.overlaps, edged)
        test = ScoreTest.of(shortlist, overlaps, tree.point, tree.ridges[nodes])
        gains = test.gains / tree.noise - _LEVEL_COST * np.maximum(cuts["size"] - 1, 0)
        ranks = merits(gains - column_costs[columns], tree.depths[nodes])
        ranks[test.repeats | ~(gains > _LEAST_GAIN)] = -np.inf
        while ranks[best := first_best(ranks)] > -np.inf:
            found, ranks[best] = shortlist[best : best + 1], -np.inf
            step = test.step(best)
            if self._goes_the_wrong_way(cuts[best], step) or self._echoes(found, tree):
                continue
            # A bin's edge will do until the tree is finished, unless the cut-off is a sharp one.
            is_sharp = np.abs(step[-1] - step[-2]).max() > 2.5 * (tree.noise / self.inflation) ** 0.5
            if not is_sharp and test.gains[best] <= 0.2 * tree.point.derivatives.loss:
                return Found(edged[best : best + 1], found.sums), step
            sharpen(found, self.rows, self.bins, self.scanner, tree.ridges[found.cuts["node"]])
            if not self._echoes(found, tree):
                return found, step
        return None

    def _goes_the_wrong_way(self, cut: Record, step: Floats) -> bool:
        rise = (step[-1, 0] - step[-2, 0]) * self.directions[cut["column"]]
        return bool(rise < 0 and cut["test"] == Test.BELOW)

    def _shortlist(self, tree: SoFar, column_costs: Floats) -> Found:
        """The columns and nodes whose best cuts gain most by themselves, in their own order."""
        for name, units in (("level_cost", _LEVEL_COST), ("blur", _BLUR), ("tolerance", 1e-7)):
            self.scanner.rule[name] = units * tree.noise
        lists, wanted, channels = [], set(self._nodes(tree).tolist()), self.scanner.channels
        for part, made, sums in tree.family.histograms(self.rows, self.bins, channels, wanted):
            places = np.flatnonzero(tree.is_open[made])
            found = self.scanner.part(part).histograms(sums, tree.ridges[made], True, places)
            nodes, gains = made[places], found.cuts["gain"] / tree.noise
            if not len(tree.cuts):
                self.first_gains[part] = gains[0]
            gains -= column_costs[part]
            if self.agenda:
                self.agenda.record(nodes, gains.max(axis=1) * tree.noise)
            found.cuts["rank"] = ranks = merits(gains, tree.depths[nodes, None])
            chosen = _greatest(ranks.ravel(), _SHORTLIST)
            lists.append(found.take(chosen))
            lists[-1].cuts["node"] = nodes[chosen // ranks.shape[1]]
            lists[-1].cuts["column"] += part.start
        shortlist = reduce(Found.joined, lists) if lists else Found.nothing((0,), channels)
        if len(lists) > 1:
            shortlist = shortlist.take(_greatest(shortlist.cuts["rank"], _SHORTLIST))
        return shortlist.take(np.lexsort((shortlist.cuts["column"], shortlist.cuts["node"])))

    def _nodes(self, tree: SoFar) -> Ints:
        if not self.agenda:
            return np.flatnonzero(tree.is_open)
        gains, count = self.agenda.next_round(len(tree.depths))
        hopes = merits(gains / tree.noise, tree.depths)
        return _greatest(np.where(tree.is_open, hopes, -np.inf), count)

    def _column_costs(self, cuts: Array) -> Floats:
        """Where most columns look like noise, some gain by luck, so new ones pay an entry fee."""
        if not len(cuts) or not self._idleness:
            return np.zeros(len(self.first_gains))
        is_new = np.bincount(cuts["column"], minlength=len(self.first_gains)) == 0
        choices = np.where(self.bins.categorical, 1, np.maximum(self.bins.sizes - 3, 1))
        costs: Floats = _NEW_COLUMN_COST * is_new + _THRESHOLDS_COST * np.log(choices)
        return costs * self._idleness

    @cached_property
    def _idleness(self) -> float:
        """The log-odds that a column is noise, by the first round. Zero if that is no worry."""
        telling = np.count_nonzero(self.first_gains > self.outputs + 10 * np.sqrt(self.outputs))
        # Ordinary tables have idle columns too, so up to four for each telling one are free.
        return math.log(max((len(self.first_gains) - telling) / (telling + 1) / 4, 1))

    def _echoes(self, found: Found, tree: SoFar) -> bool:
        """Whether a threshold all but repeats one under the same node.

        It would gain only by sharing the penalty: the rows between them tell less than the ridge.
        """
        theirs, (cut,) = tree.cuts, found.cuts
        alike = (theirs["node"] == cut["node"]) & (theirs["column"] == cut["column"])
        if cut["test"] != Test.BELOW or not alike.any():
            return False
        alike &= theirs["test"] == Test.BELOW.value
        curvature = found.true_sums()[0, 1 + self.outputs :].sum()
        apart = np.abs(curvature - tree.point.hessian[:, 0, 1::2].sum(axis=0))
        return bool((apart[alike] < tree.ridges[0] / 2).any())


def _greatest(values: Array, count: int) -> Ints:
    """Where the greatest finite values are. Rounding makes near-equal ones tie, for the first."""
    order = -values.astype(np.float32)
    bar = np.partition(order, count)[count] if len(order) > count else np.inf
    near = ((order <= bar) & (order < np.inf)).nonzero()[0]
    return near[order[near].argsort(kind="stable")[:count]]
