"""Picks the default learner's next splitter.

Gains and costs are in units of noise, in which a useless splitter gains about 1.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from glasstree.kernels import scan
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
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
        self.agenda = Agenda(updates >= WORTH_SKIPPING)

    def best(self, tree: SoFar) -> tuple[Found, Floats] | None:
        """The cut of greatest merit, and a Newton step for all values and its two new ones."""
        column_costs = self._column_costs(tree.cuts)
        shortlist = self._shortlist(tree, column_costs)
        if not len(shortlist):
            return None
        cuts, nodes, columns = shortlist.cuts, shortlist.cuts["node"], shortlist.cuts["column"]
        overlaps = self.rows.sum(ScoredRows.overlaps, at_bin_edges(cuts, self.bins))
        test = ScoreTest.of(shortlist, overlaps, tree.point, tree.ridges[nodes])
        rises = test.steps[:, -1] - test.steps[:, -2]
        gains = test.gains / tree.noise - _LEVEL_COST * np.maximum(cuts["size"] - 1, 0)
        ranks = merits(gains - column_costs[columns], tree.depths[nodes])
        wrong_way = (self.directions[columns] * rises[0] < 0) & (cuts["test"] == Test.BELOW.value)
        useless = test.repeats | self._echoes(shortlist, tree) | ~(gains > _LEAST_GAIN)
        ranks[wrong_way | useless] = -np.inf
        # A bin's edge will do until the tree is finished, unless the cut-off is a sharp one.
        is_sharp = np.abs(rises).max(axis=0) > 2.5 * np.sqrt(tree.noise / self.inflation)
        is_sharp |= test.gains > 0.2 * tree.point.derivatives.loss
        while ranks[best := first_best(ranks)] > -np.inf:
            found, ranks[best] = shortlist[best : best + 1], -np.inf
            if is_sharp[best]:
                sharpen(found, self.rows, self.bins, self.scanner, tree.ridges[found.cuts["node"]])
            else:
                found.cuts = at_bin_edges(found.cuts, self.bins)
            if not self._echoes(found, tree)[0]:
                return found, test.steps[:, :, best].T
        return None

    def _shortlist(self, tree: SoFar, column_costs: Floats) -> Found:
        """The columns and nodes whose best cuts gain most by themselves, in their own order."""
        for name, units in (("level_cost", _LEVEL_COST), ("blur", _BLUR), ("tolerance", 1e-7)):
            self.scanner.rule[name] = units * tree.noise
        hopes, count = self.agenda.next_round(len(tree.depths))
        hopes = np.where(tree.is_open, merits(hopes / tree.noise, tree.depths), -np.inf)
        wanted, channels = set(_greatest(hopes, count).tolist()), self.scanner.channels
        lists = []
        for part, made, sums in tree.family.histograms(self.rows, self.bins, channels, wanted):
            places = np.flatnonzero(tree.is_open[made])
            found = self.scanner.part(part).histograms(sums, tree.ridges[made], True, places)
            nodes, gains = made[places], found.cuts["gain"] / tree.noise
            if not len(tree.cuts):
                self.first_gains[part] = gains[0]
            gains -= column_costs[part]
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

    def _column_costs(self, cuts: Array) -> Floats:
        """Where most columns look like noise, some gain by luck, so new ones pay an entry fee."""
        telling = np.count_nonzero(self.first_gains > self.outputs + 10 * np.sqrt(self.outputs))
        # Ordinary tables have idle columns too, so up to four for each telling one are free.
        odds = (len(self.first_gains) - telling) / (telling + 1) / 4
        if not len(cuts) or odds <= 1:
            return np.zeros(len(self.first_gains))
        is_new = np.bincount(cuts["column"], minlength=len(self.first_gains)) == 0
        choices = np.where(self.bins.categorical, 1, np.maximum(self.bins.sizes - 3, 1))
        costs: Floats = _NEW_COLUMN_COST * is_new + _THRESHOLDS_COST * np.log(choices)
        return costs * float(np.log(odds))

    def _echoes(self, found: Found, tree: SoFar) -> Bools:
        """The thresholds that all but repeat one under the same node.

        Those gain only by sharing its penalty: the rows between the two tell less than the ridge.
        """
        theirs, ours = tree.cuts, found.cuts[:, None]
        alike = (ours["node"] == theirs["node"]) & (ours["column"] == theirs["column"])
        alike &= (ours["test"] == Test.BELOW.value) & (theirs["test"] == Test.BELOW.value)
        curvatures = found.true_sums()[:, 1 + self.outputs :].sum(axis=1, keepdims=True)
        apart = np.abs(curvatures - tree.point.hessian[:, 0, 1::2].sum(axis=0))
        return np.asarray((alike & (apart < tree.ridges[0] / 2)).any(axis=1))


def _greatest(values: Array, count: int) -> Ints:
    """Where the greatest finite values are. Rounding makes near-equal ones tie, for the first."""
    rounded = values.astype(np.float32)
    bar = np.partition(rounded, -count)[-count] if len(values) > count else -np.inf
    best = np.flatnonzero((rounded >= bar) & (rounded > -np.inf))
    return best[np.argsort(-rounded[best], kind="stable")[:count]]
