"""The default learner from end to end.

It grows a tree on the labels while they bear each splitter out. If that is as large a tree as is
wanted, it is done. Otherwise much of the effect is too gentle for any one splitter to show, so it
fits the smooth model, and cuts it into bands.
"""

from dataclasses import dataclass, replace

import numpy as np

from glasstree.binning.bins import choose_bins
from glasstree.folds.dealing import Folds
from glasstree.folds.loop import usable_folds
from glasstree.kernels.arrays import Floats
from glasstree.learn.default import tuning
from glasstree.learn.default.columns import best_columns
from glasstree.learn.default.finish import (
    settled,
    with_ridge_times,
    without_unlearnt_blanks,
)
from glasstree.learn.default.grown import Banded, Grown, OnLabels
from glasstree.learn.default.growth import Growth
from glasstree.learn.default.held_out import Trial, choose_size
from glasstree.learn.default.recut import recut
from glasstree.learn.default.round_bins import edges_at_multiples
from glasstree.learn.default.settings import Settings
from glasstree.learn.default.size import (
    grow_to,
    grow_while_it_pays,
    is_significant,
    path_of,
    reading_cost,
)
from glasstree.learn.default.smooth import smoothed
from glasstree.learn.default.thin_bands import without_thin_bands
from glasstree.model.tree import Tree
from glasstree.prune.path import PruningPath
from glasstree.refit.tree import WorkingTree
from glasstree.shards.sample import case_control_sample
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import class_totals, total_weight


@dataclass
class _Search:
    grown: Grown
    sample: Shards[Shard]
    """The rows that it grew on, with their labels."""
    least_rows: float
    """What a node needs of those."""
    inflation: float
    """That of those labels."""
    ridge: float
    """What suits the labels of all rows."""
    noise: float
    """Likewise."""


class Learner:
    def __init__(self, shards: Shards[Shard], settings: Settings, max_samples: int) -> None:
        self.shards, self.settings, self.max_samples = shards, settings, max_samples
        n_classes = len(settings.target.classes)
        self.totals = shards.sum(class_totals, n_classes) if n_classes else np.empty(0)
        self.inflation = _inflation(settings, self.totals, np.ones(n_classes or 1))

    def of_size(self, size: int) -> Tree:
        return self._finished(self._search(self.shards, size), size, 1.0)

    def sized_by_evidence(self) -> tuple[Tree, PruningPath]:
        search = self._search(self.shards, None)
        size, losses = search.grown.size, search.grown.new_losses / search.sample.sum(total_weight)
        text = "an estimate from the training rows"
        path = path_of(search.grown.parents, self.settings.loss, losses, size, text)
        return _with_path(self._finished(search, size, 1.0), path)

    def sized_by_folds(self, folds: Folds) -> tuple[Tree, PruningPath | None]:
        """Held-out rows choose among the sizes up to that which the evidence bears out."""
        trials = [
            Trial(
                self._search(fold.in_place(held_out=False), None).grown,
                self._sample(fold.in_place(held_out=True))[0],
                self.settings.loss,
            )
            for fold in usable_folds(self.shards, folds)
        ]
        if not trials:
            return self.of_size(0), None
        search, text = self._search(self.shards, None), f"{folds.count}-fold cross-validation"
        size, factor, path = choose_size(
            trials, search.grown, self.settings, search.inflation, text
        )
        return _with_path(self._finished(search, size, factor), path)

    def _sample(self, shards: Shards[Shard]) -> tuple[Shards[Shard], Floats]:
        return case_control_sample(shards, len(self.totals), self.max_samples)

    def _search(self, shards: Shards[Shard], size: int | None) -> _Search:
        (sample, thinning), settings = self._sample(shards), self.settings
        least = settings.min_samples_leaf
        if least > 1 and sample is not shards:  # A sample only estimates a node's rows.
            least += 2 * np.sqrt(least * thinning.max())
            settings = replace(settings, min_samples_leaf=least)
        bins = choose_bins(sample, settings.schema, settings.max_bins)
        bins = edges_at_multiples(bins, settings.round_to)
        inflation = _inflation(settings, self.totals, thinning)
        if settings.limits.most:  # The best of a tree on all columns, as large as pays.
            first = _grown(Growth(sample, bins, settings, inflation), size or 0, True)
            usable = best_columns(first, settings.limits)
            settings = replace(settings, limits=replace(settings.limits, usable=usable))
        growth = Growth(sample, bins, settings, inflation)
        grown, scale = _grown(growth, size or 0, size is None), self.inflation / inflation
        ridge = settings.ridge or growth.ridge * scale
        return _Search(grown, sample, least, inflation, ridge, growth.noise * scale)

    def _finished(self, search: _Search, size: int, ridge_factor: float) -> Tree:
        """Unless a sample was searched or a ridge is set, values fit what the tree grew on."""
        settings, (working, sharp) = self.settings, search.grown.cut_to(size)
        tree = with_ridge_times(working.tree, ridge_factor)
        to_labels = search.ridge / search.grown.ridge
        tree, has_moved = without_unlearnt_blanks(tree, search.sample, settings)
        thin, tree = tree, without_thin_bands(tree, search.sample, search.least_rows)
        if search.sample is self.shards and settings.ridge is None:
            to_labels *= tuning.REFIT_RIDGE if isinstance(search.grown, Banded) else 1
            counts = None if has_moved or tree is not thin else working.counts
            working = WorkingTree(tree, working.shards, working.loss, search.least_rows, counts)
            return with_ridge_times(settled(working), to_labels)
        del working, search.grown, search.sample  # Free before all rows are summed.
        tree = with_ridge_times(tree, to_labels)
        return settled(recut(tree, self.shards, settings, sharp, search.noise)[0])


def _with_path(tree: Tree, path: PruningPath) -> tuple[Tree, PruningPath]:
    """Finishing may have removed some splitters."""
    return tree, replace(path, chosen=tree.n_splits)


def _grown(growth: Growth, fewest: int, is_free: bool) -> Grown:
    """A tree of `fewest` splitters, or if it `is_free` of as many more as pay."""
    most = max(fewest, tuning.MOST_SPLITS * is_free)
    proven = grow_while_it_pays(growth, min(most, tuning.MOST_SPLITS), is_free) if most else 0
    if most and _needs_smoothing(growth, proven, None if is_free else most):
        has_effect = is_significant(growth)
        working, sharp = growth.placed(growth.first(proven + tuning.SPARE * has_effect))
        smooth = smoothed(working.tree, growth, proven)
        if smooth and not has_effect:
            allowed = tuning.DOUBT / max(smooth.p_value, 1e-300)
            most = max(int(min(allowed, most)), fewest, proven)
        if smooth and most:
            return Banded(smooth, growth, sharp, fewest, most)
    if fewest > proven or not is_free:
        grow_to(growth, fewest)
    return OnLabels(growth, max(fewest, proven))


def _needs_smoothing(growth: Growth, proven: int, size: int | None) -> bool:
    """Whether one score leaves some error, and the last splitter wanted is too weak to trust."""
    n_classes = len(growth.settings.target.classes)
    # The ridge leaves some loss even where the classes are parted without error.
    is_exact = growth.losses[proven] <= (0.02 if n_classes else 1e-6) * growth.losses[0]
    if is_exact or n_classes not in (0, 2):
        return False
    if proven == (size or tuning.MOST_SPLITS):
        return bool(growth.gains()[proven - 1 :].mean() < tuning.AMPLE)
    reading = 0 if size else reading_cost(growth, growth.losses[-1], growth.noise)
    return proven < tuning.MOST_SPLITS and reading < tuning.AMPLE


def _inflation(settings: Settings, totals: Floats, thinning: Floats) -> float:
    """How many times the weights overstate the evidence, where they are uneven or stand for rows
    that a sample left out.

    Each class counts by its part in the variance of the gradient.
    """
    target, thinning = settings.target, np.maximum(thinning, settings.design_effect)
    if not target.classes:
        return float(thinning[0])
    shares = totals / totals.sum()
    parts = shares * (1 - shares) ** 2 + 1e-100 * shares
    return float((parts * thinning * (target.class_weight or 1.0)).sum() / parts.sum())
