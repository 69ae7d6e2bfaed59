"""Rows counted by a model's scores, bands and nodes, to compare one set of rows with another."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from glasstree.data.schema import Target
from glasstree.explain.routes import node_totals
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.amounts import amount_text
from glasstree.model.banding import Banding
from glasstree.model.counting import TOTAL, Outcomes, sum_by_band
from glasstree.model.profile import main_score, score_bins
from glasstree.model.tree import Tree
from glasstree.model.wording import band_text, range_text, safe_text
from glasstree.quality import Quality, measure
from glasstree.quality.figure import ratio, shares
from glasstree.shards.profile import column_bandings, decile_edges
from glasstree.validate.rows import Rows, Source
from glasstree.validate.segments import Keyed

#: The columns of `Distribution.sums`. The last two are there only with outcomes.
WEIGHT, EXPECTED, OBSERVED = range(3)


@dataclass(frozen=True, eq=False)
class Bins:
    tree: Tree
    edges: tuple[float, ...]
    """Of the score. With more than two classes, the predicted classes are its bins."""
    bandings: list[Banding]

    @classmethod
    def of_rows(cls, source: Source) -> "Bins":
        """For a model that remembers none."""
        tree = source.trees[0]
        edges = (
            () if len(tree.target.classes) > 2 else decile_edges(*np.hstack(source.sum(_scores)))
        )
        return cls(tree, edges, column_bandings(tree))

    @property
    def n_scores(self) -> int:
        n_classes = len(self.tree.target.classes)
        return n_classes if n_classes > 2 else len(self.edges) + 1

    def texts(self) -> list[list[str]]:
        """The names of the score's bins, and then of each column's."""
        scores = [f"predicted {safe_text(label)}" for label in self.tree.target.classes]
        if len(scores) <= 2:
            ends = [None, *map(self._edge_text, self.edges), None]
            scores = [range_text(low, high) for low, high in pairwise(ends)]
        columns = ([band_text(b.column, allowed) for allowed in b.allowed] for b in self.bandings)
        return [scores, *columns]

    def _edge_text(self, edge: float) -> str:
        if self.tree.point_scale:
            return f"{np.ceil(edge):z.0f}"
        shown = edge if self.tree.target.classes else self.tree.numbers_of(np.array(edge))
        return amount_text(self.tree, float(shown), signed=False)


@dataclass(frozen=True, eq=False)
class Distribution:
    n_rows: int
    sums: list[Floats]
    """For the score and then for each column: a line for each bin."""
    nodes: Floats
    """The weight at each node."""
    quality: Quality | None = None
    """Of the outcomes, for the interval of their mean."""

    @classmethod
    def remembered(cls, tree: Tree) -> "tuple[Bins, Distribution] | None":
        """Of the training rows, if the model holds it."""
        found = [tree.profile.of_column(tree, place) for place in tree.router.columns.tolist()]
        columns, scores = [own for own in found if own], tree.score_histogram
        if scores is None or len(columns) < len(found):
            return None
        counts = [scores.counts, *(own for _, own in columns)]
        distribution = cls(0, [own.rows[:, None] for own in counts], tree.untilted_rows)
        return Bins(tree, scores.edges, [banding for banding, _ in columns]), distribution

    @classmethod
    def by_segment(cls, bins: Bins, rows: Rows) -> "Keyed[Distribution]":
        return rows.by_segment(partial(cls._of, bins, rows))

    def __add__(self, other: "Distribution") -> "Distribution":
        quality: Any = self.quality
        return Distribution(
            self.n_rows + other.n_rows,
            [ours + theirs for ours, theirs in zip(self.sums, other.sums, strict=True)],
            self.nodes + other.nodes,
            quality and quality + other.quality,
        )

    def shares(self, place: int) -> Floats:
        weights = self.sums[place][:, WEIGHT]
        return shares(weights, float(weights.sum()))

    def outcome(self) -> tuple[float, float, float, float]:
        """The mean expected, and the mean observed with its interval."""
        assert self.quality is not None
        observed, sums = self.quality.figure(self.quality.rate_names[0]), self.sums[0].sum(axis=0)
        return ratio(sums[EXPECTED], sums[WEIGHT]), observed.value, observed.low, observed.high

    @classmethod
    def _of(cls, bins: Bins, rows: Rows, chosen: Ints | slice) -> "Distribution":
        tree, weights, table = bins.tree, rows.weights[chosen], rows.tables[0]
        table = table if isinstance(chosen, slice) else table.subset(chosen)
        scores = tree.scores(table, rows.n_jobs)
        tables = tree.band_tables if tree.alternating else []
        bandings = list(dict.fromkeys([*bins.bandings, *(own.banding for own in tables)]))
        scored = [(score_bins(tree, bins.edges, scores), bins.n_scores)]
        outcomes, quality = [Outcomes(np.zeros(len(weights), np.int8), weights, 1)], None
        if rows.y is not None and tree.target.event:  # Censored times have no sum by band.
            risks, quality = rows.predictions[chosen, 0, 1], rows.measured(chosen)
            outcomes = [Outcomes(risks, weights), Outcomes(risks * np.nan, weights)]
        elif rows.y is not None:
            expected, observed = _outcomes(tree, rows.y[chosen], scores)
            outcomes = [Outcomes(expected, weights), Outcomes(observed, weights)]
            groups = None if rows.groups is None else rows.groups[chosen]
            quality = _observed(observed, weights, groups)
        with Threads(rows.n_jobs) as threads:
            found = [sum_by_band(bandings, table, own, threads, scored) for own in outcomes]
            sums = np.column_stack([found[0][:, 0], *(own[:, TOTAL] for own in found if quality)])
            *by_band, by_score = np.split(sums, np.cumsum(list(map(len, bandings)), dtype=np.intp))
            if tree.alternating:
                nodes = np.full(tree.n_nodes, weights.sum())
                for own in tables:
                    nodes[own.nodes] = by_band[bandings.index(own.banding)][:, WEIGHT] @ own.reaches
            else:
                nodes = node_totals(tree, table, threads, [weights])[:, 0]
        return cls(len(weights), [by_score, *by_band[: len(bins.bandings)]], nodes, quality)


def _observed(y: Array, weights: Floats, groups: Ints | None) -> Quality:
    """Only its outcomes are asked about, so the predictions are left at zero."""
    is_share = y.dtype.kind != "f"
    target = Target(classes=(0, 1) if is_share else ())
    return measure(target, y, np.zeros((len(y), 2) if is_share else len(y)), weights, groups)


def _outcomes(tree: Tree, y: Array, scores: Floats) -> tuple[Floats, Array]:
    """Expected and observed: an amount or its coverage, the positive class or the predicted one."""
    if tree.target.loss == "quantile":
        return np.full(len(y), tree.target.quantile), (y <= scores[:, 0]).view(np.int8)
    if not tree.target.classes:
        return tree.numbers_of(scores[:, 0]), y
    chances, label = tree.probabilities_of(scores), tree.target.positive
    if tree.target.is_binary:
        return chances[:, label], (y == label).view(np.int8)
    return chances.max(axis=1), (y == tree.class_of(scores)).view(np.int8)


def _scores(rows: Rows) -> list[Floats]:
    """The distinct scores, and the weight of each."""
    tree = rows.trees[0]
    scores = main_score(tree.target, tree.scores(rows.tables[0], rows.n_jobs))
    distinct, places = np.unique(scores, return_inverse=True)
    return [np.array([distinct, np.bincount(places, rows.weights)])]
