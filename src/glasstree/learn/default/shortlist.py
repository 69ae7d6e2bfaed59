"""The default learner's candidates: the columns and nodes whose best cuts gain most by themselves.

Gains and costs are in units of noise, in which a useless splitter gains about 1.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.binning.family import Family
from glasstree.binning.scanner import Found, Scanner
from glasstree.kernels import criteria
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.learn.default import tuning
from glasstree.learn.default.node_queue import NodeQueue
from glasstree.learn.default.scored_rows import ScoredRows
from glasstree.learn.default.settings import Settings
from glasstree.refit.newton import Point
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import total_weight


def merits(gains: Floats, depths: Ints) -> Floats:
    """A gain counts for less the deeper it lies: there is more to search, and more to read."""
    return np.asarray(gains * tuning.DEPTH_FACTOR**depths - tuning.DEPTH_COST * depths)


def small_change(point: Point) -> float:
    """The most that a splitter may take off the loss for short cuts to be safe.

    A greater one changes what every node offers, as in a table with little noise.
    """
    return tuning.UPHEAVAL * math.sqrt(point.values.shape[1]) * point.derivatives.loss


@dataclass(frozen=True)
class SoFar:
    """The tree as it stands. Arrays have an entry a node, but `cuts` one a splitter."""

    rows: Shards[ScoredRows]
    family: Family
    cuts: Array
    depths: Ints
    counts: Floats
    """How many rows each node has."""
    is_open: Bools
    ridges: Floats
    """What a splitter under the node would pay."""
    point: Point
    noise: float
    is_steady: bool
    """Whether the last splitter changed so little that older gains still hold."""
    owed: list[int]
    """If there are any, the next splitter must test one of these columns, at the root."""


class Shortlister:
    def __init__(
        self,
        shards: Shards[Shard],
        bins: Bins,
        settings: Settings,
        inflation: float,
    ) -> None:
        self.bins, self.settings, self.outputs = bins, settings, settings.loss.outputs
        self.idleness = 0.0
        self._allowed, self._has_columns = [settings.limits.allows(bins.columns)], [True]
        self.scanner = Scanner.of(
            shards,
            bins,
            np.ones(1),
            criterion=criteria.NEWTON,
            channels=1 + 2 * self.outputs,
            min_rows=settings.min_samples_leaf - 1e-6 if settings.min_samples_leaf > 1 else 0,
            level_prior=tuning.LEVEL_PRIOR * inflation,
        )
        for column, direction in settings.monotone.items():
            self.scanner.columns["direction"][bins.columns == column] = direction
        self.scanner.columns["missing_is_false"] = np.isin(bins.columns, settings.limits.flags)
        updates = shards.sum(total_weight) * len(bins.columns) * (self.outputs // 2 + 1)
        self.is_large, self._queue = updates >= tuning.LARGE, NodeQueue()
        self._first_gains = np.zeros(len(bins.columns))

    def shortlist(self, tree: SoFar, fees: Floats) -> Found:
        """In the order of their nodes and columns. `fees` come off each column's gains."""
        for name, units in (
            ("level_cost", tuning.LEVEL_COST),
            ("blur", tuning.BLUR),
            ("tolerance", 1e-7),
        ):
            self.scanner.rule[name] = units * tree.noise
        lists, wanted, channels = [], set(self._nodes(tree).tolist()), self.scanner.channels
        for part, made, sums in tree.family.histograms(tree.rows, self.bins, channels, wanted):
            places = np.flatnonzero(tree.is_open[made] & ((made == 0) | (not tree.owed)))
            found = self.scanner.part(part).histograms(sums, tree.ridges[made], True, places)
            nodes, gains = made[places], found.cuts["gain"] / tree.noise
            if not len(tree.cuts):
                self._first_gains[part] = gains[0]
            gains -= fees[part]
            if tree.owed:
                gains[:, ~np.isin(self.bins.columns[part], tree.owed)] = -np.inf
            gains[~np.array([self._allowed[node][part] for node in nodes.tolist()])] = -np.inf
            if self.is_large and not tree.owed:
                self._queue.record(nodes, gains.max(axis=1) * tree.noise)
            ranks = merits(gains, tree.depths[nodes, None]).ravel()
            best = found.take(chosen := _greatest(ranks, tuning.SHORTLIST))
            best.cuts["rank"], best.cuts["node"] = ranks[chosen], nodes[chosen // gains.shape[1]]
            best.cuts["column"] += part.start
            lists.append(best)
        if not len(tree.cuts):
            self.idleness = self._idleness()
        best = reduce(Found.joined, lists) if lists else Found.nothing((0,), channels)
        if len(lists) > 1:
            best = best.take(_greatest(best.cuts["rank"], tuning.SHORTLIST))
        return best.take(np.lexsort((best.cuts["column"], best.cuts["node"])))

    def fees(self, cuts: Array) -> Floats:
        """What each binned column pays for coming into the tree."""
        is_new = np.bincount(cuts["column"], minlength=len(self._first_gains)) == 0
        return np.asarray(self.column_cost * is_new)

    def set_costs(self, cuts: Array) -> Floats:
        """The luck in choosing each set, by how many of its size its column offers."""
        levels, sizes = (self.bins.sizes[cuts["column"]] - 2).tolist(), cuts["size"].tolist()
        choices = map(math.comb, levels, sizes)
        return np.array([tuning.SET_COST * math.log(max(count // 2, 1)) for count in choices])

    def column_costs(self, cuts: Array) -> Floats:
        """What each splitter paid for bringing in a column."""
        costs = np.zeros(len(cuts))
        costs[np.unique(cuts["column"], return_index=True)[1]] = self.column_cost
        return costs

    def ranked_columns(self, tested: Ints) -> Ints:
        """The binned columns that may be used: those `tested` or owed, then by first gains."""
        gains, limits = self._first_gains.copy(), self.settings.limits
        gains[tested] = gains[np.isin(self.bins.columns, [*limits.required, *limits.flags])] = (
            np.inf
        )
        gains[~self._allowed[0]] = -np.inf
        return _greatest(gains, len(gains))

    @property
    def column_cost(self) -> float:
        return tuning.IDLE_COLUMN_COST * self.idleness

    def _idleness(self) -> float:
        """The log of how many columns there are for each that tells, by the first round."""
        gains = self._first_gains[self._allowed[0]]
        telling = np.count_nonzero(gains > self.outputs + 10 * np.sqrt(self.outputs))
        return math.log((len(gains) + 1) / (telling + 1))

    def has_columns(self, cuts: Array) -> Bools:
        """For each node, whether a splitter under it could do what none at the root can."""
        limits, columns = self.settings.limits, self.bins.columns
        for cut in cuts[len(self._allowed) // 2 :]:
            allowed, has_columns = self._allowed[cut["node"]], True
            if limits.pairs is not None:
                allowed = allowed & limits.allows_under(columns[cut["column"]], columns)
                has_columns = len(set(limits.sources[columns[allowed]].tolist())) > 1
            self._allowed += [allowed] * 2
            self._has_columns += [has_columns] * 2
        return np.array(self._has_columns)

    def _nodes(self, tree: SoFar) -> Ints:
        if tree.owed:
            return np.zeros(1, np.int64)
        if not self.is_large:
            return np.flatnonzero(tree.is_open)
        gains, count = self._queue.next_round(len(tree.depths))
        count = count if tree.is_steady else len(gains)
        hopes = merits(gains / tree.noise, tree.depths)
        return _greatest(np.where(tree.is_open, hopes, -np.inf), count)


def _greatest(values: Array, count: int) -> Ints:
    """Where the greatest values above -inf are. Near-equal ones tie, and the first wins."""
    order = -values.astype(np.float32)
    bar = np.partition(order, count)[count] if len(order) > count else np.inf
    near = ((order <= bar) & (order < np.inf)).nonzero()[0]
    return near[order[near].argsort(kind="stable")[:count]]
