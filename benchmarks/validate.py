"""Checks of a model, against scikit-learn's figures and optbinning."""

from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import metrics
from sklearn.model_selection import cross_val_predict

import glasstree as gt
from benchmarks.every_size import at_every_size, learner
from benchmarks.harness import THREADS, Race, made_up
from benchmarks.learners import with_categories

_N_OLD, _N_NEW = 100_000, 1_000_000
_METRICS = "scikit-learn's AUC, log loss and Brier score"


def _figures(model, X, y):
    """Both sides score the rows with our model."""
    chances = model.predict_proba(X)[:, 1]
    peers = metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss
    return [peer(y, chances) for peer in peers]


def _monitoring(tree, X_old, y_old, X, y):
    """On a scorecard of the columns that our model tests."""
    from optbinning import BinningProcess, Scorecard
    from optbinning.scorecard import ScorecardMonitoring
    from sklearn.linear_model import LogisticRegression

    names = [tree.schema.names[column] for column in tree.router.columns]
    card = Scorecard(BinningProcess(names), LogisticRegression()).fit(X_old[names], y_old)
    return lambda: ScorecardMonitoring(card).fit(X[names], y, X_old[names], y_old)


def _counted(case):
    """What a PSI by hand needs of the new rows: counts by band of the score and of each column."""
    X, tree = case.X, case.model.tree_
    columns = [X[tree.schema.names[place]] for place in tree.router.columns]
    for column in (pd.Series(case.model.predict_proba(X)[:, 1]), *columns):
        if column.dtype.kind in "if":
            np.histogram(column, np.unique(np.nanquantile(column[:200], np.linspace(0, 1, 11))))
        else:
            column.value_counts(dropna=False)


def _cross_validated(case):
    stumps = LGBMClassifier(n_estimators=20, num_leaves=2, n_jobs=THREADS, verbose=-1)
    X, y = with_categories(case.X), case.rows[1]
    chances = cross_val_predict(stumps, X, y, cv=5, method="predict_proba")[:, 1]
    return stumps.fit(X, y), metrics.roc_auc_score(y, chances)


def _sized_races():
    return at_every_size(
        (
            "evaluate",
            lambda case: gt.evaluate(case.model, *case.rows).figures,
            _METRICS,
            lambda case: _figures(case.model, *case.rows),
            2,
        ),
        (
            "cutoffs",
            lambda case: gt.cutoffs(case.model, *case.rows),
            "scikit-learn's roc_curve",
            lambda case: metrics.roc_curve(case.rows[1], case.model.predict_proba(case.X)[:, 1]),
            1,
        ),
        ("drift", lambda case: gt.drift(case.model, case.X), "counts with NumPy", _counted, 1),
        (
            "compare",
            lambda case: gt.compare([case.model, case.tree], *case.rows).differences,
            f"{_METRICS}, of both",
            lambda case: [_figures(model, *case.rows) for model in (case.model, case.tree)],
            2,
        ),
        (
            "validate, 5 folds",
            lambda case: gt.validate(learner(), *case.rows, cv=5).figures,
            "cross_val_predict of 20 LightGBM stumps",
            _cross_validated,
            1,
        ),
    )


def races(data):
    yield from _sized_races()
    (X_old, y_old), (X, y) = made_up(_N_OLD), made_up(_N_NEW, seed=1)
    X_old, X = (pd.DataFrame(rows).add_prefix("x") for rows in (X_old, X))
    for size, max_splits in (("20 splits", 20), ("nothing set", "auto")):
        model = gt.ADTreeClassifier(max_splits, n_jobs=THREADS).fit(X_old, y_old)
        yield Race(
            f"evaluate, every figure with its interval, {size}: 1M",
            lambda model=model: gt.evaluate(model, X, y).figures,
            _METRICS,
            partial(_figures, model, X, y),
            must=2,
        )
        yield Race(
            f"drift with outcomes, {size}: 1M",
            partial(gt.drift, model, X, y),
            "optbinning's ScorecardMonitoring",
            _monitoring(model.tree_, X_old, y_old, X, y),
            must=5,
        )
