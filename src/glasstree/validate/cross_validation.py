"""Fitting, and measuring the whole procedure on rows that it did not see."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glasstree.data.schema import Schema, Target
from glasstree.errors import collecting_warnings
from glasstree.folds.by_time import time_folds
from glasstree.folds.loop import Fold
from glasstree.kernels.arrays import Array, Floats
from glasstree.kernels.threads import WORTH_A_THREAD, Threads
from glasstree.quality import Quality, measure_together, predictions_of
from glasstree.quality.survival import horizon_for
from glasstree.shards.recoded import between, recoded
from glasstree.shards.seam import Shard, local_threads
from glasstree.shards.training import Training
from glasstree.shards.weights import class_totals
from glasstree.validate.plan import FOLDS, Plan, labels_and_groups

if TYPE_CHECKING:
    from glasstree.points import PointScale

# A fit on fewer rows is nearly all Python, which a second thread only slows down.
_WORTH_TWO_FITS = 2_000

#: Is called with the name of each step.
Say = Callable[[str], None]


@dataclass(frozen=True)
class Predictor:
    """What one fold's fit predicts for rows of the whole table. It may lack some classes."""

    schema: Schema
    target: Target
    tree: Any
    """None if the fold has nothing to learn, as all its rows are of one class."""
    classes: list[int]

    def __call__(self, shard: Shard, horizon: float | None = None) -> Floats:
        found: Floats | float = 1.0
        if self.tree is not None:
            table = recoded(shard, between(self.schema, self.tree.schema)).table
            found = predictions_of(self.tree, table, None, horizon)
        if not self.classes:
            return np.asarray(found)
        shares = np.zeros((len(shard.y), len(self.target.classes)))
        shares[:, self.classes] = found
        return shares


@dataclass(frozen=True)
class FoldFits:
    """One learner, fitted without each fold of a plan."""

    training: Training
    plan: Plan
    predictors: list[Predictor]
    at: float | None = None
    """In survival, the time by which risks are judged, if not the usual one."""

    @property
    def target(self) -> Target:
        return self.predictors[0].target

    @property
    def trees(self) -> list[Any]:
        return [own.tree for own in self.predictors if own.tree is not None]

    @cached_property
    def quality(self) -> Quality:
        return paired_quality([self])

    def predictions(self) -> Floats:
        """For each row, the mean of the models that did not see it; NaN if no fold held it out."""
        n_rows, n_classes = self.training.n_rows, len(self.training.target.classes)
        totals, counts = np.zeros((n_rows, n_classes or 1)), np.zeros((n_rows, 1))
        for fold, predictor in zip(self.plan.folds, self.predictors, strict=True):
            rows, found = fold.positions(), np.concatenate(fold.held_out().gather(predictor))
            totals[rows] += found.reshape(len(rows), -1)
            counts[rows] += 1
        means = totals / np.where(counts, counts, np.nan)
        return means if n_classes else means[:, 0]


def as_given(training: Training, values: Array, blank: float = 0) -> Array:
    """A value for each row that the user gave, from one for each row of `training`."""
    if not training.evidence or (rows := training.evidence.stand_ins) is None:
        return values
    spread = values[rows]
    spread[rows < 0] = blank
    return spread


def case_weight(training: Training) -> float | None:
    """As in `Quality`."""
    evidence = training.evidence
    if evidence and evidence.are_counts and not training.target.exposure:
        return evidence.inflation
    return None


def paired_quality(fits: Sequence[FoldFits]) -> Quality:
    """Of several learners on one plan, over all its folds and repeats."""
    plan, trees = fits[0].plan, fits[0].trees
    horizon = horizon_for(trees[0], fits[0].at) if trees else None
    parts = (
        fold.held_out().sum(_measured, [own.predictors[place] for own in fits], repeat, horizon)
        for place, (fold, repeat) in enumerate(zip(plan.folds, plan.repeat_of, strict=True))
    )
    quality: Quality = reduce(operator.add, parts)
    return replace(quality, repeats=plan.repeats, case_weight=case_weight(fits[0].training))


def _measured(
    shard: Shard, predictors: list[Predictor], repeat: int, horizon: float | None
) -> Quality:
    predictions = np.stack([predictor(shard, horizon) for predictor in predictors], axis=1)
    groups = None if shard.groups is None else shard.groups.astype(np.int64) + (repeat << 40)
    return measure_together(
        predictors[0].target, shard.y, predictions, shard.weights, groups, horizon
    )


class Fitted(NamedTuple):
    model: Any
    fits: FoldFits | None


@dataclass(frozen=True)
class _Procedure:
    """All that is done to make a model, and so is repeated on each fold."""

    fitter: Any
    points: "PointScale | None" = None

    def fitted(self, training: Training) -> Any:
        """A copy of the fitter, whose own validation also uses only earlier rows."""
        fitter = replace(self.fitter)
        if training.is_timed and hasattr(fitter, "cv"):
            folds = time_folds(training.shards, FOLDS)
            fitter.cv = folds if folds.count else fitter.cv
        has_splitter = hasattr(getattr(fitter, "cv", None), "split")
        groups = {"groups": labels_and_groups(training)[1]} if has_splitter else {}
        fitter.fit_training(training, **groups)
        if self.points:
            rows = training.with_schema(fitter.tree_.schema)
            rows = rows.weighted(getattr(fitter, "class_weight", None))
            fitter.tree_ = self.points.applied(fitter.tree_, rows.shards)
        return fitter


def fit_and_validate(
    fitter: Any,
    training: Training,
    plan: Plan | None,
    say: Say,
    given: Training | None = None,
    points: "PointScale | None" = None,
    at: float | None = None,
) -> Fitted:
    """`given` are the rows before `as_evidence`, for a learner that follows another tool.

    With `points` every fit is turned into points, so that those are what is measured.
    """
    procedure = _Procedure(fitter, points)
    literal = given if getattr(fitter, "is_literal", False) else None

    def on_all(rows: Training) -> Any:
        return procedure.fitted(literal or rows)

    fold_fits = _fold_fits(procedure, plan, say) if plan else []
    model, *folds = _two_at_a_time(training, [on_all, *fold_fits])
    at = horizon_for(model.tree_, at)  # By default a time that this model prints, not a fold's.
    return Fitted(model, FoldFits(training, plan, folds, at) if plan else None)


def cross_validate(
    fitter: Any, training: Training, plan: Plan, say: Say = lambda _: None
) -> FoldFits:
    """Repeat the whole fit, the choice of size included, without each fold's rows."""
    folds = _two_at_a_time(training, _fold_fits(_Procedure(fitter), plan, say))
    return FoldFits(training, plan, folds)


def _two_at_a_time(training: Training, fits: Sequence[Callable[[Training], Any]]) -> list[Any]:
    """Much of a fit runs on one thread, so two fits use the cores better than one on them all."""
    n_jobs = local_threads(training.shards).count
    if n_jobs == 1 or len(fits) == 1 or training.n_rows < _WORTH_TWO_FITS:
        return [fit(training) for fit in fits]

    def on_half(fit: Callable[[Training], Any]) -> Any:
        with Threads(n_jobs // 2) as threads:
            return fit(replace(training, shards=training.shards.derive(replace, threads=threads)))

    # With no `with`, which after Ctrl-C would wait for the other fit. The thread ends by itself.
    return Threads(2).map(on_half, fits, 2 * WORTH_A_THREAD)


def _fold_fits(procedure: _Procedure, plan: Plan, say: Say) -> list[Callable[[Training], Any]]:
    count = len(plan.folds)
    steps = ("Validating" + f", fold {k + 1} of {count}" * (count > 1) for k in range(count))
    return [
        partial(_fit_fold, procedure, fold, partial(say, step))
        for fold, step in zip(plan.folds, steps, strict=True)
    ]


def _fit_fold(
    procedure: _Procedure, fold: Fold, announce: Callable[[], None], whole: Training
) -> Predictor:
    announce()
    fold, target, fitter = replace(fold, shards=whole.shards), whole.target, procedure.fitter
    training, tree = fold.training(whole), None
    classes = [target.classes.index(label) for label in training.target.classes]
    totals = training.shards.sum(class_totals, len(classes)) if classes else np.empty(0)
    if np.count_nonzero(totals) == 1:  # The class that the options name may be absent.
        classes = [classes[totals.argmax()]]
    else:
        with collecting_warnings():  # What only a fold lacks is no news about the user's table.
            tree = procedure.fitted(training).tree_
    if target.is_binary:
        target = replace(target, threshold=float(getattr(fitter, "threshold", 0.5)))
        if (label := getattr(fitter, "pos_label", None)) in target.classes:
            target = replace(target, positive=target.classes.index(label))
    return Predictor(whole.schema, target, tree, classes)
