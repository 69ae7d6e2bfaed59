"""A learner, measured by repeating its whole fit without each fold of the rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.data.schema import Task
from glasstree.errors import GlasstreeError
from glasstree.fitters import Fitter
from glasstree.fitters.base import taken_in
from glasstree.folds.dealing import goes_by_position
from glasstree.model.tree import Tree
from glasstree.model.upward import is_dask
from glasstree.shards.evidence import as_evidence
from glasstree.shards.training import Training
from glasstree.validate.band_intervals import band_intervals
from glasstree.validate.cross_validation import FoldFits, as_given, fit_and_validate
from glasstree.validate.foreign import Foreign
from glasstree.validate.given import column_of, library_of, name_of, outcomes_of
from glasstree.validate.plan import Plan, plan_for
from glasstree.validate.result import Validation
from glasstree.validate.stability import Choices
from glasstree.validate.table import unused_columns, warn_of_faults


def validate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    *,
    sample_weight: Any = None,
    repeats: int | None = None,
    random_state: Any = None,
    points: Mapping[str, Any] | bool = False,
    exposure: Any = None,
    event: Any = None,
    at: float | None = None,
) -> Validation:
    """Cross-validate an estimator, the choice of its size included. It is left as it was.

    The result has `figures` with 95% intervals, out-of-fold `predictions`, the `stability` of the
    columns, intervals for the `bands`, and a `model` fitted on all rows.

    Parameters
    ----------
    cv
        A number of folds, a scikit-learn splitter, or pairs of row positions. By default 5 folds,
        repeated on a small table, or one hold-out of a large one.
    groups
        A value for each row, or the name of a column, which is then not learnt from. The rows of
        a group stay on one side of each fold.
    time
        The same, of dates or numbers. Each fold learns only from earlier rows.
    repeats
        How often to deal the folds.
    random_state
        Changes how rows are dealt. By default the estimator's.
    points
        True, or the options of `to_points` in a dict: measures the model as whole points.
    exposure, event, at
        As for `evaluate`. A column that is named is not learnt from.
    """
    fitter, scale = as_fitter(estimator, X), None
    if points is not False:
        from glasstree.points import PointScale

        if isinstance(fitter, Foreign):
            raise GlasstreeError("Points need one of glasstree's alternating trees.")
        scale = PointScale() if points is True else PointScale(**points)
    options = sample_weight, groups, time, cv, repeats, random_state, exposure, event
    with planned([fitter], X, y, *options) as (given, training, plan):
        model, fits = fit_and_validate(fitter, training, plan, lambda _: None, given, scale, at)
        assert fits is not None
        return replace(validated(model, fits), like=library_of(X))


def validated(model: Any, fits: FoldFits, in_full: bool = True) -> Validation:
    """While the rows are at hand. It has predictions and intervals of bands only `in_full`."""
    predictions = as_given(fits.training, fits.predictions(), np.nan) if in_full else None
    result = Validation(fits.quality, f"by {fits.plan.text}", predictions, model=model)
    if not isinstance(tree := model.tree_, Tree):
        return replace(result, model=model.fitted)
    intervals = band_intervals(tree, fits.training) if in_full else None
    return replace(result, choices=Choices.of(tree, fits.trees), band_intervals=intervals)


def as_fitter(estimator: Any, X: Any) -> Fitter | Foreign:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise GlasstreeError(
            "Cross-validation needs an estimator, such as ADTreeClassifier(). "
            "To measure a fitted tree, use evaluate."
        )
    return estimator if isinstance(estimator, Fitter) else Foreign(estimator, library_of(X))


@contextmanager
def planned(
    fitters: Sequence[Fitter | Foreign],
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    time: Any,
    cv: Any,
    repeats: int | None,
    seed: Any,
    exposure: Any,
    event: Any,
) -> Iterator[tuple[Training, Training, Plan]]:
    """The rows of a call in Python, as they were given and as evidence, and their folds."""
    task, *others = set(map(_task, fitters))
    if others:
        raise GlasstreeError(
            "The estimators must all be classifiers, all regressors or all of survival."
        )
    named = [column for column in (groups, time, exposure, event) if isinstance(column, str)]
    y = outcomes_of(X, y, exposure, event)
    names = name_of(groups, "group"), name_of(time, "time")
    groups, time = column_of(X, groups), column_of(X, time)
    X = _without(X, named) if named else X
    order, n_jobs, own_seed = (
        getattr(fitters[0], name, None) for name in ("declared_order", "n_jobs", "random_state")
    )
    with taken_in(X, y, sample_weight, groups, task, bool(order), n_jobs, time) as given:
        if isinstance(fitters[0], Fitter):  # Its loss is the measure, but its codes are its own.
            coded = fitters[0].configured(given)
            given = coded if len(fitters) == 1 else replace(given, target=coded.target)
        training = as_evidence(given, in_place=goes_by_position(cv))
        unused = unused_columns(training)
        used = [place for place in range(len(given.schema.columns)) if place not in unused]
        warn_of_faults(training, used)
        plan = plan_for(training, cv, repeats, own_seed if seed is None else seed, *names)
        yield given, training, plan


def _task(fitter: Fitter | Foreign) -> Task:
    if isinstance(fitter, Fitter):
        return fitter.task
    from sklearn.base import is_classifier

    return Task.CLASSIFICATION if is_classifier(fitter.estimator) else Task.REGRESSION


def _without(X: Any, names: list[str]) -> Any:
    if isinstance(X, dict):
        return {name: column for name, column in X.items() if name not in names}
    if is_dask(X):
        return X.drop(columns=list(set(names)))
    import narwhals as nw

    return nw.from_native(X).drop(*set(names)).to_native()
