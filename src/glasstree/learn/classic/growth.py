"""Freund and Mason's alternating tree, with the searches of Pfahringer, Holmes and Kirkby."""

import math
from dataclasses import dataclass, replace

import numpy as np

from glasstree import progress
from glasstree.binning.bins import check_exact_search, choose_bins
from glasstree.binning.edges import BYTE_OF_BINS
from glasstree.binning.family import Family
from glasstree.binning.scanner import Found, Scanner
from glasstree.binning.sharpen import locate, rescan, sharpen
from glasstree.binning.thresholds import midpoints, splits_of
from glasstree.binning.window import look
from glasstree.data.schema import Schema, Target
from glasstree.kernels import bounds, criteria
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.kernels.cuts import CUT, joined_cuts
from glasstree.kernels.threads import spans
from glasstree.learn.classic.rows import BoostedRows
from glasstree.model.links import Link
from glasstree.model.splits import Branch
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import class_totals

SEARCHES = ("all", "heaviest", "z_pure", "random")
VARIANTS = ("weka", "paper")
_TIE = 1e-12
_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Round:
    """What one round added to the two values of a splitter, new or not."""

    splitter: int
    added: tuple[float, float]


def grow_classic(
    shards: Shards[Shard],
    schema: Schema,
    target: Target,
    n_rounds: int,
    search: str,
    variant: str,
    max_bins: int | None,
    seed: int,
) -> tuple[Tree, list[Round]]:
    booster = _Booster(shards, schema, 1.0 if variant == "weka" else 0.0, max_bins)
    rng, rounds = np.random.default_rng(seed), list[Round]()
    while len(rounds) < n_rounds:
        progress.report("rounds", len(rounds), n_rounds)
        found = booster.best_cut(booster.nodes_to_search(search, rng))
        if found is None:
            break
        rounds.append(booster.add(found))
    sign = 1 if target.positive else -1
    values = sign * np.array(booster.values)[:, None]
    stats = booster.rows.sum(BoostedRows.sample_weights, list(range(len(values))))
    cuts = joined_cuts(booster.cuts)
    splits = splits_of(cuts, cuts["node"], booster.bins, schema, midpoints)
    tree = Tree(schema, target, splits, values, stats, Link.HALF_LOGIT, True)
    return tree, [Round(r.splitter, (sign * r.added[0], sign * r.added[1])) for r in rounds]


def stages(tree: Tree, rounds: list[Round]) -> list[Tree]:
    """The tree as it stood after each round."""
    values, trees = tree.values[:1], []
    for step in rounds:
        size = max(len(values), 2 * step.splitter + 3)
        values = np.concatenate([values, np.zeros((size - len(values), 1))])
        values[2 * step.splitter + 1 : 2 * step.splitter + 3, 0] += step.added
        splits = tree.splits.take(np.arange(size // 2))
        trees.append(replace(tree, splits=splits, values=values, stats=tree.stats[:size]))
    return trees


class _Booster:
    def __init__(
        self, shards: Shards[Shard], schema: Schema, smoothing: float, max_bins: int | None
    ) -> None:
        self.smoothing, self.exact = smoothing, max_bins is None
        if self.exact:
            check_exact_search(shards, schema)
        totals = shards.sum(class_totals, 2)
        # An exact search uses bins only to rule out most cuts, so their number is free to choose.
        coarse = int(np.clip(math.sqrt(3 * totals.sum()), 32, BYTE_OF_BINS))
        self.bins = choose_bins(
            shards, schema, max_bins or coarse, None, categories_first=True, fine_tails=True
        )
        self.scanner = Scanner.of(
            shards, self.bins, np.ones(2), criterion=criteria.Z, channels=2, smoothing=smoothing
        )
        self.rows = shards.derive(BoostedRows, self.bins)
        self.family, self._nothing = Family(), Found.nothing((0,), 2)
        self.cuts = [np.empty(0, CUT)]
        self.splitters: dict[tuple[float, ...], int] = {}
        """The number of the splitter that has each node and condition."""
        self.children: list[list[int]] = [[]]
        self.paths: list[tuple[int, ...]] = [()]
        """The nodes on the way to each. Their order, which is depth first, settles ties."""
        # No round adds weight, so the first total bounds them all.
        self.bound = float(totals.sum())
        self.values = [_value(totals, smoothing if totals.all() else 1.0)]
        self.rows.change(BoostedRows.reweight, {0: self.values[0]}, self.bound)
        self.total = float(totals @ np.exp([self.values[0], -self.values[0]]))
        self.splittable = bool(totals.all())

    def nodes_to_search(self, search: str, rng: np.random.Generator) -> list[int]:
        if search == "all":
            return list(range(len(self.values)))
        nodes = [0]
        while children := self.children[nodes[-1]]:
            if search == "random":
                nodes.append(children[rng.integers(len(children))])
                continue
            weights = self.rows.sum(BoostedRows.totals, np.array(children))
            merits = weights.sum(axis=1) if search == "heaviest" else self._ceiling(weights)
            nodes.append(children[np.argmax(merits >= merits.max() - _TIE * self.total)])
        return nodes

    def best_cut(self, nodes: list[int]) -> Found | None:
        """The first cut of least Z."""
        if not (self.splittable and len(self.bins.columns)):
            return None
        self.scanner.rule["tolerance"] = tolerance = _TIE * self.total
        found, doubts = self._scan(nodes, tolerance)
        n_at_edges = len(found)
        for part in spans(len(doubts), int(_ROWS_AT_ONCE // self.bound)):
            own = doubts[part]
            window = look(self.rows.derive(BoostedRows.window, own.cuts))
            rescan(own, window, None, self.scanner)
        found = Found.joined(found, doubts)
        cuts = found.cuts
        if (most := cuts["gain"].max(initial=-np.inf)) == -np.inf:
            return None
        best = min(
            (cuts["gain"] >= most - tolerance).nonzero()[0].tolist(),
            key=lambda i: (self.paths[cuts["node"][i]], cuts["column"][i], cuts["first"][i], -i),
        )
        chosen, cuts = found[best : best + 1], cuts[best : best + 1]
        if best < n_at_edges:
            sharpen(chosen, self.rows, self.bins, self.scanner)
        else:
            edges = self.bins.edges_of(cuts["column"][0])
            cuts["first"], cuts["last"] = edges.searchsorted([cuts["low"], cuts["high"]])
            locate(cuts, self.bins, np.arange(1))
        return chosen

    def _scan(self, nodes: list[int], tolerance: float) -> tuple[Found, Found]:
        """Each node's best cut between bins, and the runs of bins that may hide a better."""
        found = doubts = self._nothing
        is_searched, bar = np.bincount(nodes, minlength=self.family.n_nodes) > 0, -np.inf
        for part, made, histograms in self.family.histograms(self.rows, self.bins, 2, set(nodes)):
            scanner, places = self.scanner.part(part), is_searched[made].nonzero()[0]
            offsets, mixed = scanner.offsets, self.bins.mixed[self.bins.offsets[part.start] :]
            # The Zpure cut-off: the best cut so far rules out the nodes too light to match it.
            ceilings = self._ceiling(np.einsum("ijk->ik", histograms[:, : offsets[1]]))[places]
            gains, work = np.full(len(places), -np.inf), np.zeros((2, scanner.widest))
            hopeful = np.zeros((len(places), len(scanner.columns)), bool)
            given = histograms, places, ceilings, offsets, self.bins.categorical[part], mixed
            bar = bounds.screen(*given, self.smoothing, tolerance, bar, work, gains, hopeful)
            best = places[gains >= bar]
            at_edges = scanner.histograms(histograms, None, False, best)[:, 0]
            at_edges.cuts["node"] = best
            found = Found.joined(found, _renumbered(at_edges, made, part))
            if self.exact:
                inside = _doubts((histograms, places, hopeful, offsets, mixed, self.smoothing, bar))
                doubts = Found.joined(doubts, _renumbered(inside, made, part))
        return found, doubts

    def add(self, found: Found) -> Round:
        (cut,), (left, absent, total) = found.cuts, found.sums[0].tolist()
        weights = [left, [total[c] - absent[c] - left[c] for c in (0, 1)]]
        node, condition = (
            int(cut["node"]),
            cut["members"][: cut["size"]].tolist() or (cut["low"], cut["high"]),
        )
        key = node, cut["column"], cut["test"], *condition
        if key not in self.splitters:
            self.splitters[key], new = len(self.splitters), [len(self.values), len(self.values) + 1]
            self.rows.change(BoostedRows.split, found.cuts, keep_parents=True)
            self.family.add(node, None if any(absent) else int(sum(weights[1]) > sum(weights[0])))
            self.cuts.append(found.cuts.copy())
            self.children[node] += new
            self.children += [[], []]
            self.paths += [(*self.paths[node], child) for child in new]
            self.values += [0.0, 0.0]
        splitter = self.splitters[key]
        added = {2 * splitter + 1 + side: _value(weights[side], 1.0) for side in (0, 1)}
        self.rows.change(BoostedRows.reweight, added, self.bound)
        for (child, value), (negative, positive) in zip(added.items(), weights, strict=True):
            self.values[child] += value
            change = negative * math.expm1(value) + positive * math.expm1(-value)
            self.total = max(self.total + change, 0.0)
        return Round(splitter, (added[2 * splitter + 1], added[2 * splitter + 2]))

    def _ceiling(self, weights: Floats) -> Floats:
        """The total weight less Zpure: the most that any cut of such a node could gain."""
        pure = 2 * np.sqrt(self.smoothing * (weights + self.smoothing))
        return np.asarray((weights - pure).sum(axis=1))


def _doubts(given: tuple[Floats, Ints, Bools, Ints, Bools, float, float]) -> Found:
    """`bounds.find_doubts`, with as much room for its answer as it needs."""
    room, count = 0, 128
    while count > room:
        room, doubts = count, Found.nothing((count,), 2)
        count = bounds.find_doubts(*given, doubts.cuts, doubts.sums)
    doubts.cuts["missing"] = Branch.NEITHER.value
    return doubts[:count]


def _renumbered(found: Found, nodes: Ints, columns: slice) -> Found:
    """Cuts found in the histograms of some nodes and columns, numbered among all."""
    found.cuts["node"] = nodes[found.cuts["node"]]
    found.cuts["column"] += columns.start
    return found


def _value(weights: Floats | list[float], smoothing: float) -> float:
    return 0.5 * math.log((weights[1] + smoothing) / (weights[0] + smoothing))
