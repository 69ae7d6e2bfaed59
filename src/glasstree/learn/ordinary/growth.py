"""The one growth loop of ordinary trees. CART and LISTBB differ in the leaf and cut they pick."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from glasstree import progress
from glasstree.binning.bins import choose_bins
from glasstree.binning.edges import BYTE_OF_BINS
from glasstree.binning.nodes import NodeRows
from glasstree.binning.scanner import Found, Scanner
from glasstree.binning.sharpen import sharpen
from glasstree.binning.thresholds import splits_of
from glasstree.data.schema import Schema, Target
from glasstree.folds.dealing import Folds
from glasstree.kernels import criteria
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.cuts import CUT, TOTAL, joined_cuts
from glasstree.kernels.subtrees import best_first
from glasstree.kernels.threads import spans
from glasstree.learn.ordinary.leaves import LeafSearch
from glasstree.learn.ordinary.rows import at_roots, binned_classes, binned_numbers
from glasstree.model.edits import nodes_of
from glasstree.model.statistics import rows_per_weight
from glasstree.model.tree import Tree, ordinary_tree
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import RateScale, Scale, total_weight

#: Gives some trees, grown to at most so many splits, or in full for None.
Growth = Callable[[int | None], list[Tree]]

_CRITERIA = {
    "gini": criteria.GINI,
    "entropy": criteria.ENTROPY,
    "gain_ratio": criteria.ENTROPY,
    "squared_error": criteria.SQUARED_ERROR,
    "poisson": criteria.POISSON,
    "listbb": criteria.LISTBB,
}
_ROWS_AT_ONCE = 1_200_000
_NODE = np.dtype(
    [
        ("tree", "i8"),
        ("depth", "i8"),
        ("priority", "f8"),  # Minus infinity for a node that cannot be split.
        ("urgency", "f8"),  # The least priority on the way to it: when best-first gets there.
        ("true", "i8"),  # Its true branch, or -1 for a leaf. The false one comes next.
    ]
)


@dataclass(frozen=True)
class Settings:
    criterion: str
    max_bins: int | None
    max_splits: int | None = None
    max_depth: int | None = None
    min_samples_leaf: float = 1
    min_samples_split: float = 2
    min_impurity_decrease: float = 0.0
    min_branch_fraction: float = 0.0
    p: float = 0
    row_weight: float = 1.0
    """What the limits on rows take for one row, where weights count exposure."""


class Grower:
    """Bins the rows once, and then grows any number of trees from them."""

    def __init__(
        self, shards: Shards[Shard], schema: Schema, target: Target, how: Settings
    ) -> None:
        self.schema, self.target, self.how = schema, target, how
        self.weight = shards.sum(total_weight)
        most_levels = None if how.max_bins is None else BYTE_OF_BINS
        self.bins = choose_bins(shards, schema, how.max_bins, most_levels)
        if not target.classes:
            self.scale = (RateScale if target.power else Scale).of(shards)
            self.binned = shards.derive(binned_numbers, self.bins, self.scale)
        else:
            self.binned = shards.derive(binned_classes, self.bins, len(target.classes))
        self.scanner = Scanner.of(
            shards,
            self.bins,
            rows_per_weight(target) if target.classes else np.array([1 / how.row_weight]),
            criterion=_CRITERIA[how.criterion],
            channels=len(target.classes) or 3,
            min_rows=how.min_samples_leaf - 1e-9 if how.min_samples_leaf > 1 else 0,
            min_share=how.min_branch_fraction,
            min_pure=how.p,
            tolerance=2e-14 * self.weight,
        )

    def grow(self, subsets: list[int | None], folds: Folds | None) -> Growth:
        """A tree for each subset of the rows (see `at_roots`), best leaf first."""
        batches = spans(len(subsets), int(_ROWS_AT_ONCE * self.how.row_weight // self.weight))
        if len(batches) == 1:
            return _SideBySide(self, subsets, folds).trees
        # The rows of all these trees would take too much memory, so each call starts afresh.
        return lambda cap: [
            tree for part in batches for tree in _SideBySide(self, subsets[part], folds).trees(cap)
        ]

    def sizes(self, totals: Floats) -> Floats:
        return totals[:, : len(self.scanner.rows_per_weight)] @ self.scanner.rows_per_weight

    def may_split(self, depths: Ints, totals: Floats, sizes: Floats) -> Bools:
        if self.target.classes:
            allowed: Bools = np.sign(totals) @ np.ones(totals.shape[1]) > 1
        else:
            allowed = self.scale.squared_errors(totals) > 0
        fewest = max(self.how.min_samples_split, 2 * self.how.min_samples_leaf)
        if fewest > 2:
            allowed &= sizes >= fewest - 1e-8
        if self.how.max_depth is not None:
            allowed &= depths < self.how.max_depth
        return allowed

    def least_gains(self, root_totals: Floats) -> Floats:
        """`min_impurity_decrease`, as scikit-learn defines it, in the kernel's units."""
        if not self.how.min_impurity_decrease:
            return np.full(len(root_totals), -1.0)
        if not self.target.classes:
            per_row = self.how.min_impurity_decrease / self.scale.unit / self.scale.unit
            per_row *= self.scale.unit if self.target.power else 1
            return per_row * root_totals[:, 0]
        in_nats = 1 if self.how.criterion == "gini" else math.log(2)
        return np.asarray(self.how.min_impurity_decrease * in_nats * root_totals.sum(axis=1))

    def priorities(self, gains: Floats, totals: Floats) -> Array:
        if self.how.criterion == "listbb":
            return np.asarray(totals.sum(axis=1) - totals.max(axis=1))
        return gains.astype(np.float32)  # Gains that differ by rounding tie.


class _SideBySide:
    """Trees that grow side by side. Many leaves of all are split in each round, so rounds are few.

    A leaf split too eagerly is merged again, so the result is that of one split at a time.
    """

    def __init__(self, grower: Grower, subsets: list[int | None], folds: Folds | None) -> None:
        self.grower, self.n_trees = grower, len(subsets)
        self.rows, scanner = grower.binned.derive(at_roots, subsets, folds), grower.scanner
        roots = np.arange(self.n_trees)
        totals = self.rows.sum(NodeRows.totals, roots)[:, : scanner.channels]
        self.least_gains = grower.least_gains(totals)
        self.totals, self.cuts = [totals], [np.empty(0, CUT)]
        self.pending = Found.nothing((0,), scanner.channels)
        """The cuts of the leaves that could be split."""
        self.nodes = self._room = np.zeros(self.n_trees, _NODE)
        self.nodes["tree"], self.nodes["urgency"], self.nodes["true"] = roots, np.inf, -1
        if len(scanner.columns):
            self.search = LeafSearch(self.rows, scanner, grower.how.criterion == "gain_ratio")
            self._search(totals, roots[:0])

    def trees(self, cap: int | None) -> list[Tree]:
        """Goes on from where the last call stopped."""
        cap = min((n for n in (cap, self.grower.how.max_splits) if n is not None), default=None)
        while len(due := self._due(cap)):
            self._split(due)
            progress.report("splits", len(self.nodes) // self.n_trees // 2, None)
        grower, totals = self.grower, np.concatenate(self.totals)
        stats = totals if grower.target.classes else grower.scale.stats(totals)
        cuts = joined_cuts(self.cuts)
        splits = splits_of(cuts, cuts["node"], grower.bins, grower.schema)
        details, trees = {"n_conditions": grower.bins.n_conditions(grower.schema)}, []
        for root in range(self.n_trees):
            nodes, parent = self._renumbered(root, splits.parent, cap)
            own = replace(splits.take((nodes[1::2] - self.n_trees) // 2), parent=parent)
            trees.append(ordinary_tree(grower.schema, grower.target, own, stats[nodes], **details))
        return trees

    def _search(self, totals: Floats, parents: Ints) -> None:
        """Find the cuts of the newest nodes, which have these totals."""
        grower, first = self.grower, len(self.nodes) - len(totals)
        fresh, sizes = self.nodes[first:], grower.sizes(totals)
        wanted = grower.may_split(fresh["depth"], totals, sizes)
        found = self.search.best(np.arange(first, len(self.nodes)), sizes, wanted, parents)
        gains = found.cuts["gain"]
        usable = gains >= self.least_gains[fresh["tree"]]
        fresh["priority"] = priorities = np.where(usable, grower.priorities(gains, totals), -np.inf)
        fresh["urgency"] = np.minimum(fresh["urgency"], priorities)
        self.pending = Found.joined(self.pending, found.take(usable.nonzero()[0]))

    def _split(self, found: Found) -> None:
        sharpen(found, self.rows, self.grower.bins, self.grower.scanner)
        self.rows.change(NodeRows.split, found.cuts)
        parents, true = found.cuts["node"], found.true_sums()
        totals = np.empty((2 * len(true), true.shape[1]))
        totals[0::2], totals[1::2] = true, found.sums[:, TOTAL] - true
        first, stop = len(self.nodes), len(self.nodes) + len(totals)
        if stop > len(self._room):
            self._room = np.empty(2 * stop, _NODE)
            self._room[:first] = self.nodes
        self.nodes = self._room[:stop]
        self.nodes[:first].take(parents.repeat(2), out=self.nodes[first:], mode="clip")
        self.nodes["depth"][first:] += 1
        self.nodes["true"][parents] = np.arange(first, stop, 2)
        self.totals.append(totals)
        self.cuts.append(found.cuts)
        self._search(totals, parents)

    def _due(self, cap: int | None) -> Found:
        """Takes from `pending` the leaves that may yet be among their tree's first `cap` splits."""
        pending, trees, urgencies = self.pending, self.nodes["tree"], self.nodes["urgency"]
        if cap == 0:
            return pending[:0]
        counts = [] if cap is None else np.bincount(trees[urgencies > -np.inf]).tolist()
        if cap is None or max(counts, default=0) <= 0.75 * cap:
            self.pending = pending[:0]
            return pending
        trees, urgencies, bars = trees.copy(), urgencies.copy(), np.full(self.n_trees, -np.inf)
        n_splits = np.bincount(trees[self.nodes["true"] >= 0], minlength=len(counts)).tolist()
        # Each round goes about half of the way that is left, so that few splits are wasted.
        for tree, (count, done) in enumerate(zip(counts, n_splits, strict=True)):
            if count > (reach := min(cap, done + max(8, (cap - done) // 2))):
                bars[tree] = np.partition(urgencies[trees == tree], -reach)[-reach]
        is_due = urgencies[pending.cuts["node"]] >= bars[trees[pending.cuts["node"]]]
        self.pending = pending.take((~is_due).nonzero()[0])
        return pending.take(is_due.nonzero()[0])

    def _renumbered(self, root: int, parents: Ints, cap: int | None) -> tuple[Ints, Ints]:
        """One tree: the number here of each of its nodes, and each splitter's parent among them."""
        order = np.flatnonzero(self.nodes["tree"][parents] == root)
        if cap is None and self.grower.how.criterion != "listbb":
            nodes = nodes_of(order) + self.n_trees - 1
            nodes[0] = root
            return nodes, nodes.searchsorted(parents[order])
        most = len(order) if cap is None else min(len(order), cap)
        nodes, parent = np.full(2 * most + 1, root), np.empty(most, np.int64)
        given = self.nodes["priority"].copy(), self.nodes["true"].copy()
        best_first(*given, nodes, parent, np.empty(len(nodes)), np.full((len(nodes) + 1, 2), -1))
        return nodes, parent
