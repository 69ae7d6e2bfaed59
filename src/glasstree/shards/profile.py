"""Counts a tree's rows by band and by score, for its tables and for drift."""

from dataclasses import replace

import numpy as np

from glasstree.data.outcomes import observed
from glasstree.kernels.arrays import Floats
from glasstree.model.banding import Banding, Condition
from glasstree.model.bands import whole_bandings
from glasstree.model.counting import COUNT, Outcomes, counts_of, sum_by_band
from glasstree.model.disclosure import without_small_means
from glasstree.model.profile import Histogram, Profile, fingerprint, main_score, score_bins
from glasstree.model.risk import total_edges
from glasstree.model.statistics import rows_per_weight
from glasstree.model.tree import Tree
from glasstree.shards.privacy import FEWEST_CASES, SMALL_TABLE
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import row_count, untilted_weights

#: The usual number of bins for a stability index.
_DECILES = 10
_SAMPLE = 4096
# Nobody reads a larger ordinary tree by column, and it has a table for nearly every splitter.
_MOST_TABLED = 32


def profiled(tree: Tree, shards: Shards[Shard], is_grown_on: bool = False) -> Tree:
    """The tree with the `profile` of these rows, whose weights include any class weights.

    If it `is_grown_on` all of them, an ordinary tree's leaves already count their classes by score.
    """
    by_class, bandings = bool(tree.target.classes), _bandings(tree)
    if is_grown_on and by_class and not tree.alternating:
        scores, stats = tree.values[tree.is_leaf], tree.stats[tree.is_leaf]
        rows = stats @ rows_per_weight(tree.target)
        edges = [
            decile_edges(main_score(tree.target, scores), rows) if tree.target.is_binary else ()
        ]
        by_score = np.zeros((_n_bins(tree, edges[0]), stats.shape[1]))
        np.add.at(by_score, score_bins(tree, edges[0], scores), stats)
        sums = np.concatenate([shards.sum(_sums, tree, bandings, []), by_score])
    else:
        edges = [_score_edges(tree, shards), *([total_edges(tree)] if tree.point_scale else [])]
        sums = shards.sum(_sums, tree, bandings, edges)
    sizes = [*map(len, bandings), *(_n_bins(tree, own) for own in edges)]
    if by_class:
        sums = sums * rows_per_weight(tree.target)
    elif not tree.target.event and sums[-sizes[-1] :, COUNT].sum() >= SMALL_TABLE:
        sums = without_small_means(sums, tree, bandings, sizes, FEWEST_CASES)
    counts = counts_of(sums, by_class, sizes)
    histogram, *totals = map(Histogram, edges, counts[len(bandings) :])
    counted = tuple(zip(bandings, counts, strict=False))
    profile = Profile(counted, histogram, totals[0] if totals else None, fingerprint(tree))
    return replace(tree, profile=profile)


def marked_complete(tree: Tree) -> Tree:
    """For a tree just profiled on its training rows: marks the tested columns with no blank."""
    columns = {
        banding.place: replace(banding.column, complete=not counts.rows[-1])
        for banding, counts in tree.profile.counted
        if not banding.within
    }

    def marked(banding: Banding) -> Banding:
        within = [Condition(place, columns[place], allowed) for place, _, allowed in banding.within]
        place = banding.place
        return Banding(place, columns[place], banding.cuts, banding.groups, tuple(within))

    counted = tuple((marked(banding), counts) for banding, counts in tree.profile.counted)
    schema = tree.schema.with_columns(columns)
    return replace(tree, schema=schema, profile=replace(tree.profile, counted=counted))


def _bandings(tree: Tree) -> list[Banding]:
    tables = tree.band_tables if _is_tabled(tree) else ()
    return column_bandings(tree) + [table.banding for table in tables if table.banding.within]


def _is_tabled(tree: Tree) -> bool:
    return tree.alternating or tree.n_splits <= _MOST_TABLED


def column_bandings(tree: Tree) -> list[Banding]:
    """Each tested column over all rows. Of a large ordinary tree, only the top cuts count."""
    return whole_bandings(tree, None if _is_tabled(tree) else _DECILES - 1)


def _n_bins(tree: Tree, edges: tuple[float, ...]) -> int:
    return len(tree.target.classes) if len(tree.target.classes) > 2 else len(edges) + 1


def _sums(
    shard: Shard, tree: Tree, bandings: list[Banding], edges: list[tuple[float, ...]]
) -> Floats:
    def binned(scores: Floats) -> Floats:
        return np.column_stack([score_bins(tree, own, scores) for own in edges])

    others = []
    if edges:
        bins = tree.results(binned, shard.table, shard.threads.count).T
        others = [(own, _n_bins(tree, ends)) for own, ends in zip(bins, edges, strict=True)]
    outcomes = Outcomes(observed(shard.y, tree.target), shard.weights, len(tree.target.classes))
    return sum_by_band(bandings, shard.table, outcomes, shard.threads, others)


def _score_edges(tree: Tree, shards: Shards[Shard]) -> tuple[float, ...]:
    """From evenly spaced rows, which are the same however the table is divided."""
    if len(tree.target.classes) > 2:
        return ()
    step = shards.sum(row_count) // _SAMPLE + 1
    return decile_edges(*np.hstack(shards.gather(_sample, tree, step)))


def decile_edges(scores: Floats, weights: Floats) -> tuple[float, ...]:
    """Between neighbouring scores, so that no row's own score is stored."""
    order = np.flatnonzero(weights > 0)
    order = order[scores[order].argsort()]
    ascending, below = scores[order], weights[order].cumsum()
    gaps = np.flatnonzero(ascending[1:] != ascending[:-1])
    if not len(gaps):
        return ()
    deciles = np.arange(1, _DECILES)[:, None] / _DECILES
    gaps = gaps[np.abs(below[gaps] / below[-1] - deciles).round(9).argmin(axis=1)]
    return tuple(sorted(set((ascending[gaps] / 2 + ascending[gaps + 1] / 2).tolist())))


def _sample(shard: Shard, tree: Tree, step: int) -> Floats:
    rows = np.arange(-shard.first_row % step, len(shard.y), step)
    part = shard if step == 1 else shard.subset(rows)
    weights = untilted_weights(part, tree.target)
    return np.array([main_score(tree.target, tree.scores(part.table, 1)), weights])
