"""Measures a series of prunings, on held-out rows or across folds, and picks one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from glasstree.data.schema import Task
from glasstree.errors import GlasstreeError, check_choice, option
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.tree import Tree
from glasstree.prune.costs import error_name, training_errors
from glasstree.prune.job import Job, Pruned, check_amount, pass_train, valid_option
from glasstree.prune.path import OnDemand, PruningPath
from glasstree.prune.survival import tally_hazard_nodes
from glasstree.quality.tally import ERROR, LOSS, WEIGHT, Measure, tally_nodes
from glasstree.shards.seam import Shard, Shards

#: Prices or losses that differ by less than this share are equal.
CLOSE = 1e-9


class Series(ABC):
    """Prunings of one tree, from the root alone upward."""

    sizes: Ints
    alpha: Floats | None = None

    @abstractmethod
    def cut(self, step: int) -> Pruned: ...

    @abstractmethod
    def n_leaves(self) -> Ints: ...

    @abstractmethod
    def train_error(self) -> Floats | None: ...

    @abstractmethod
    def tally(self, rows: Shards[Shard], measure: Measure) -> Floats:
        """A row per step, with the columns of `quality.tally`."""

    def steps_like(self, other: "Series") -> Ints:
        """In a fold's series: the step that stands for each step of the whole table's."""
        return np.searchsorted(self.sizes, other.sizes, "right") - 1


class OrdinarySeries(Series):
    """Here any cost of a step is a sum over its leaves, so rows are routed only once."""

    tree: Tree

    @abstractmethod
    def totals(self, costs: Floats) -> Floats:
        """For each step, the sum over its leaves of each cost. `costs` is nodes × costs."""

    def n_leaves(self) -> Ints:
        return self.sizes + 1

    def train_error(self) -> Floats:
        errors = self.totals(training_errors(self.tree)[:, None])[:, 0]
        return np.asarray(np.maximum(errors, 0) / self.tree.rows[0])

    def tally(self, rows: Shards[Shard], measure: Measure) -> Floats:
        if self.tree.target.task is Task.SURVIVAL:
            nodes = rows.sum(tally_hazard_nodes, self.tree)
        else:
            nodes = rows.sum(tally_nodes, self.tree, measure)
        return np.maximum(self.totals(nodes), 0)


def measure_for(tree: Tree, cost: str) -> Measure:
    """What chooses among the prunings made with this `cost`."""
    check_choice("cost", cost, ("impurity", "errors"))
    if cost == "errors":
        return Measure.ERRORS
    if tree.alternating:
        return Measure.BRIER
    # The Brier score alone distrusts small leaves, whose shares are extreme even where their class
    # is right. Errors alone cannot see a split that only ranks.
    return (Measure.BALANCED if tree.target.is_binary else Measure.BRIER) | Measure.ERRORS


# In standard errors.
_MARGINS = {"least": 0, "near_least": 0.25, "one_se": 1}


def choose(loss: Floats, se: Floats, rule: str) -> int:
    """The first step of least loss, or the first within the rule's margin of that."""
    best = int(loss.argmin())
    margin = se[best] * _MARGINS[rule] if _MARGINS[rule] else 0
    return int((loss <= loss[best] * (1 + CLOSE) + margin).argmax())


def trace(
    job: Job, series_of: Callable[[Job], Series], measure: Measure, rule: str = "least"
) -> PruningPath:
    """The path, validated if the job has the means. Its models are `Pruned`s."""
    check_choice("rule", rule, _MARGINS)
    series = series_of(job)
    cuts = OnDemand(series.cut, range(len(series.sizes)))
    path = PruningPath(series.sizes, series.n_leaves(), cuts, series.alpha, series.train_error())
    if not job.tree.target.classes:
        name = error_name(job.tree.target)
        path = replace(path, error_name=name, loss_name=name)
    else:
        errors = "error rate" if job.tree.target.threshold == 0.5 else "cost of errors"
        names = {
            Measure.BRIER: "Brier score",
            Measure.BALANCED: "balanced Brier score",
            Measure.ERRORS: errors,
        }
        path = replace(path, loss_name=" + ".join(names[part] for part in measure))

    def tally_of(fold: Job) -> Floats:
        own = series_of(replace(fold, is_fold=True))
        return own.tally(fold.held_out("A fold"), measure)[own.steps_like(series)]

    if job.valid is not None:
        tally, validation = series.tally(job.valid, measure), "held-out rows"
    elif job.folds is not None:
        tallies = list(map(tally_of, job.folds()))  # So that no fold outlives its turn.
        if not tallies:
            raise GlasstreeError(
                f"Too few rows to cross-validate. Pass {_size_option()} or more rows."
            )
        tally, validation = np.sum(tallies, axis=0), f"{len(tallies)}-fold cross-validation"
    else:
        return path
    (error, error_se), (loss, loss_se) = _mean(tally, ERROR), _mean(tally, LOSS)
    return replace(
        path,
        valid_error=error,
        valid_se=error_se,
        valid_loss=loss,
        valid_loss_se=loss_se,
        chosen=choose(loss, loss_se, rule),
        validation=validation,
    )


def select(
    job: Job,
    series_of: Callable[[Job], Series],
    measure: Measure,
    rule: str,
    max_splits: int | None,
    alpha: float | None = None,
) -> Pruned:
    """The largest step that `max_splits` and `alpha` allow, or the best on held-out rows of those.

    Cross-validation is the last resort, as it grows many trees.
    """
    limited = max_splits is not None or alpha is not None
    if not limited and job.valid is None and job.folds is None:
        folds = option(", or an estimator (not a Tree) and train=(X, y) to cross-validate", "")
        raise GlasstreeError(
            f"Nothing says how far to prune. Pass {_size_option()}, or {valid_option()} to choose "
            f"on held-out rows{folds}."
        )
    if max_splits is not None:
        check_amount("max_splits", max_splits, whole=True)
    if alpha is not None:
        check_amount("alpha", alpha)
    path = trace(replace(job, folds=None) if limited else job, series_of, measure, rule)
    last = len(path) - 1
    if max_splits is not None:
        last = int(np.count_nonzero(path.n_splits <= max_splits)) - 1
    if alpha is not None:
        if path.alpha is None:
            raise GlasstreeError(f"alpha needs this tree's training rows. {pass_train()}")
        last = min(last, int(np.count_nonzero(path.alpha > alpha * (1 + CLOSE))))
    if path.valid_loss is not None and path.valid_loss_se is not None:
        last = choose(path.valid_loss[: last + 1], path.valid_loss_se, rule)
    cut: Pruned = path.models[last]
    return replace(cut, path=replace(path, chosen=last))


def _size_option() -> str:
    return option("max_splits", "--max-splits")


def _mean(tally: Floats, column: int) -> tuple[Floats, Floats]:
    """The mean over the rows and its standard error. The next column holds the squares."""
    weight = tally[0, WEIGHT]
    mean = tally[:, column] / weight
    return mean, np.sqrt(np.maximum(tally[:, column + 1] / weight - mean**2, 0) / weight)
