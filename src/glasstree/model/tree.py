"""The tree: prediction nodes that hold values, and two-way splitters under them."""

from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from glasstree.data.frames import SERIAL, encode
from glasstree.data.schema import Schema, Target
from glasstree.data.table import MatrixTable, Table
from glasstree.errors import GlasstreeError, check_choice
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.decision import Cutoff, Highest, decision_rule
from glasstree.model.history import Edit
from glasstree.model.links import LOG_ODDS, Link, LogOdds, number_of, softmax
from glasstree.model.profile import Histogram, Profile, fingerprint
from glasstree.model.router import Finish, Router
from glasstree.model.splits import Splits, frozen
from glasstree.model.statistics import statistics_of
from glasstree.model.survival import Curves
from glasstree.model.upward import apply_lazily, is_dask, notebook_bundle

if TYPE_CHECKING:
    from glasstree.model.bands import BandTable
    from glasstree.model.paths import RuleTexts


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An immutable fitted model. `print` it to read it.

    Node 0 is the root. Splitter `s`, printed as number s+1, has nodes 2s+1 (true) and 2s+2 (false),
    and comes after the splitter of its parent. A row's score is the sum of the values of the nodes
    that it reaches, added in node order.
    """

    schema: Schema
    target: Target
    splits: Splits
    values: Floats
    """Nodes × outputs. An ordinary tree has its predictions on the leaves and zero elsewhere."""
    stats: Floats
    """The training rows at each node: the weight of each class, or rows, mean and squared error.

    All zero where they are unknown, as in a tree read from Weka's text.
    """
    link: Link
    alternating: bool
    """False for an ordinary tree: one splitter a node at most, and every row takes a branch."""
    monotone: tuple[tuple[int, int], ...] = ()
    """Pairs of a column and the direction, 1 or -1, in which it may move the score."""
    ridge: tuple[float, ...] = ()
    """The penalty on a node's value at each depth from 1, for refitting; the last one repeats."""
    n_conditions: tuple[int, ...] = ()
    """How many conditions each column offered in training, if known, for description lengths."""
    point_scale: LogOdds | None = None
    """Set where the values are whole points: from their total, the positive class's log-odds, or
    in survival the log of the relative hazard.
    """
    history: tuple[Edit, ...] = ()
    profile: Profile = field(default=Profile(), compare=False)
    """Counts of the training rows by band and by score. They play no part in `==`."""
    curves: Curves | None = None
    """In survival, the chance of no event by each time."""

    def __post_init__(self) -> None:
        for name in ("values", "stats"):
            object.__setattr__(self, name, frozen(getattr(self, name), np.float64))
        parents = self.splits.parent
        astray = (parents < 0) | (parents > np.arange(0, 2 * len(parents), 2))
        if np.count_nonzero(
            astray
        ):  # Kernels check no bounds, and a loop of parents would never end.
            number = astray.argmax() + 1
            raise GlasstreeError(f"splitter {number} does not hang under an earlier node")

    @property
    def n_splits(self) -> int:
        return len(self.splits)

    @property
    def n_nodes(self) -> int:
        return len(self.values)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def is_leaf(self) -> Bools:
        return np.equal(np.bincount(self.splits.parent, minlength=self.n_nodes), 0)

    @cached_property
    def parents(self) -> Ints:
        """The prediction node above each node; -1 for the root."""
        return np.concatenate([[-1], np.repeat(self.splits.parent, 2)])

    @cached_property
    def depths(self) -> Ints:
        """The number of conditions on the way to each node."""
        depths, above = (self.parents >= 0).astype(np.int64), np.maximum(self.parents, 0)
        while above.any():  # Each pass doubles the distance covered.
            depths, above = depths + depths[above], above[above]
        return depths

    @cached_property
    def splitters_under(self) -> list[list[int]]:
        under: list[list[int]] = [[] for _ in range(self.n_nodes)]
        for splitter, parent in enumerate(self.splits.parent.tolist()):
            under[parent].append(splitter)
        return under

    @cached_property
    def rows(self) -> Floats:
        """The weight of the training rows at each node."""
        return statistics_of(self.target).weights(self.stats)

    @cached_property
    def untilted_rows(self) -> Floats:
        """`rows` with any `class_weight` taken out again: what a reader means by rows."""
        return statistics_of(self.target).rows(self.stats)

    @cached_property
    def classes(self) -> Array:
        return np.array(self.target.classes)

    @property
    def log_odds(self) -> LogOdds | None:
        """Those of the positive class, where two classes have a single score."""
        return (self.point_scale or LOG_ODDS.get(self.link)) if self.target.classes else None

    @cached_property
    def decision(self) -> Cutoff | Highest:
        return decision_rule(self.target, self.log_odds)

    @cached_property
    def router(self) -> Router:
        return Router(self.splits, self.schema)

    @cached_property
    def rule_texts(self) -> "RuleTexts":
        """Kept, since wording is most of the work of explaining a few rows."""
        from glasstree.model.paths import RuleTexts

        return RuleTexts(self)

    @cached_property
    def band_tables(self) -> "list[BandTable]":
        from glasstree.model.bands import band_tables

        return band_tables(self)

    @cached_property
    def score_histogram(self) -> Histogram | None:
        """Of the training rows; None if the scores have changed since those were counted."""
        return self.profile.scores if self.profile.scored_by == fingerprint(self) else None

    def points(self, X: Any, n_jobs: int | None = None) -> Ints:
        """Each row's total, in a model of whole points."""
        if self.point_scale is None:
            raise GlasstreeError("This model has no points. Make one that has with to_points.")
        if is_dask(X):
            return cast(Ints, apply_lazily(Tree.points, self, X))
        return self.results(lambda scores: scores[:, 0].astype(np.int64), X, n_jobs)

    def apply(self, X: Any, n_jobs: int | None = None) -> Ints:
        """The leaf of an ordinary tree that each row ends in, numbered as `node` is in `rules`."""
        if self.alternating:
            raise GlasstreeError(
                "In an alternating tree a row reaches many nodes, not one leaf. explain lists them."
            )
        if is_dask(X):
            return cast(Ints, apply_lazily(Tree.apply, self, X))
        with Threads(n_jobs) as threads:
            table = self.encode(X, threads)
            return self.router.leaves(table, threads, blanks=_is_unchecked(table, X))

    def encode(self, X: Any, threads: Threads = SERIAL) -> Table:
        """The columns of `X` that this tree tests, matched by name."""
        if isinstance(X, Table):
            return X
        return encode(X, self.schema, self.router.columns.tolist(), None, threads)

    def scores(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Rows × outputs: the sum of the values that each row reaches."""
        return self.results(np.asarray, X, n_jobs)

    def decision_function(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Each row's score: one number for regression or the positive class, else one a class."""
        if is_dask(X):
            return cast(Floats, apply_lazily(Tree.decision_function, self, X))
        return self.results(self._main, X, n_jobs)

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Rows × classes, in the order of `classes`."""
        if is_dask(X):
            return cast(Floats, apply_lazily(Tree.predict_proba, self, X))
        return self.results(self.probabilities_of, X, n_jobs)

    def predict(self, X: Any, n_jobs: int | None = None) -> Array:
        """Each row's class, its number in regression, or in survival its relative hazard."""
        if is_dask(X):
            return cast(Array, apply_lazily(Tree.predict, self, X))
        return self.results(self._predictions_of, X, n_jobs)

    def predict_survival(self, X: Any, times: Any, n_jobs: int | None = None) -> Floats:
        """Rows × times: the chance of no event by then."""
        if self.curves is None:
            raise GlasstreeError("This model has no survival curves. Fit ADTreeSurvival for them.")
        chances = self.curves.at(_checked_times(times))
        if is_dask(X):
            at_times = partial(_survival_at, times)
            return cast(Floats, apply_lazily(at_times, self, X))
        if self.alternating:
            return np.asarray(chances ** self.predict(X, n_jobs)[:, None])
        return chances.take(self.apply(X, n_jobs), axis=0)

    def results(self, finish: Finish, X: Any, n_jobs: int | None) -> Array:
        """`finish` of each row's scores."""
        with Threads(n_jobs) as threads:
            table = self.encode(X, threads)
            blanks = _is_unchecked(table, X)
            if self.alternating:
                return self.router.sums(table, self.values, threads, finish, blanks)
            if table.n_rows < self.n_nodes:
                return finish(self.values.take(self.router.leaves(table, blanks=blanks), axis=0))
            by_node = np.ascontiguousarray(finish(self.values))
            return self.router.leaves(table, threads, None, partial(by_node.take, axis=0), blanks)

    def probabilities_of(self, scores: Floats) -> Floats:
        if not self.target.classes:
            raise GlasstreeError("A model without classes has no probabilities. Use predict.")
        if log_odds := self.log_odds:
            of_second = log_odds if self.target.positive else log_odds.opposite
            return of_second.probabilities(scores[:, 0])
        return softmax(scores) if self.link is Link.SOFTMAX else scores

    def class_of(self, scores: Floats) -> Ints:
        """The position in `classes` that each row of scores predicts."""
        return self.decision.classes(scores)

    def _predictions_of(self, scores: Floats) -> Array:
        if self.target.classes:
            return self.classes.take(self.class_of(scores))
        return self.numbers_of(scores[:, 0])

    def numbers_of(self, scores: Floats) -> Floats:
        """What a model without classes predicts at each score."""
        return number_of(self.link, self.point_scale.at(scores) if self.point_scale else scores)

    def _main(self, scores: Floats) -> Floats:
        if scores.shape[1] == 1:
            return scores[:, 0]
        return scores[:, self.target.positive] if self.target.is_binary else scores

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return False
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self) if f.compare)
        return all(
            np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else ours == theirs
            for ours, theirs in pairs
        )

    def __reduce__(self) -> tuple[type["Tree"], tuple[Any, ...]]:
        return Tree, tuple(getattr(self, f.name) for f in fields(self))

    def text(self, view: str | None = None, max_depth: int | None = None) -> str:
        """The model as "columns", with a table of bands for each, or as "splits", a line a node.

        `max_depth` shows only the top levels of the splits.
        """
        from glasstree.model.column_text import column_text
        from glasstree.model.text import tree_text

        return (
            column_text(self) if is_by_column(self, view, max_depth) else tree_text(self, max_depth)
        )

    def __str__(self) -> str:
        return self.text()

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return notebook_bundle(self)

    def __repr__(self) -> str:
        form = "alternating" if self.alternating else "ordinary"
        return f"<Tree: {form}, {self.n_splits} splits, predicts {self.target.name!r}>"


def _is_unchecked(table: Table, X: Any) -> bool:
    """Encoding warns of blanks, but it does not look into a matrix of numbers."""
    return table is not X and isinstance(table, MatrixTable)


def _checked_times(times: Any) -> Floats:
    given = np.atleast_1d(times)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or not (given >= 0).all():
        raise GlasstreeError(
            "times must be numbers of 0 or more, in the unit of the training times."
        )
    return given.astype(np.float64)


def _survival_at(times: Any, tree: Tree, X: Any, n_jobs: int | None) -> Floats:
    return tree.predict_survival(X, times, n_jobs)


def is_by_column(tree: Tree, view: str | None = None, max_depth: int | None = None) -> bool:
    """Unless told, the default learner's models with one score are shown by column."""
    if view is None:
        return (
            max_depth is None
            and tree.alternating
            and tree.link not in (Link.HALF_LOGIT, Link.SOFTMAX)
        )
    check_choice("view", view, ("columns", "splits"))
    if view == "columns" and max_depth is not None:
        raise GlasstreeError("Only the view by splits has levels to limit, not that by columns.")
    return view == "columns"


def leaf_values(stats: Floats, target: Target) -> Floats:
    """What each node of an ordinary tree would predict as a leaf."""
    return statistics_of(target).estimates(stats)


def estimates(tree: Tree) -> Floats:
    """What each node of an ordinary tree predicts, or would if it were a leaf."""
    return np.where(tree.is_leaf[:, None], tree.values, leaf_values(tree.stats, tree.target))


def node_steps(tree: Tree) -> Floats:
    """What reaching each node adds. In an ordinary tree that is the change from the node above."""
    if tree.alternating:
        return tree.values
    values = estimates(tree)
    return np.concatenate([values[:1], values[1:] - values[tree.parents[1:]]])


def ordinary_tree(
    schema: Schema, target: Target, splits: Splits, stats: Floats, **details: Any
) -> Tree:
    """An ordinary tree whose leaves predict their training rows' mean or class shares."""
    values = leaf_values(stats, target)
    values[splits.parent] = 0
    return Tree(schema, target, splits, values, stats, Link.IDENTITY, False, **details)
