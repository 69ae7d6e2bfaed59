"""What whole points cost in accuracy, and their speed against FasterRisk.

FasterRisk pins an old scikit-learn, so `FASTERRISK_PYTHON` names the Python of its environment.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import glasstree as gt
from benchmarks.accuracy import show, tables
from benchmarks.every_size import at_every_size, own_fit
from benchmarks.harness import Race, Seconds, public_table

_CONDITIONS = 100
_FASTERRISK = """
import sys, time, numpy
from fasterrisk.fasterrisk import RiskScoreOptimizer
rows = numpy.load(sys.argv[1])
start = time.perf_counter()
RiskScoreOptimizer(rows[:, 1:], 2 * rows[:, 0] - 1, k=10, lb=-5, ub=5).optimize()
print(time.perf_counter() - start)
"""


def bedside(X, y):
    tree = gt.ADTreeClassifier(10, max_depth=1).fit(X, y).tree_
    return tree, gt.to_points(tree, X, y, max_points=5)


def credit(X, y):
    tree = gt.ADTreeClassifier().fit(X, y).tree_
    return tree, gt.to_points(tree, X, y)


def _conditions(X, y):
    """Those that small boosted trees use most, as columns of 0 and 1."""
    X = pd.get_dummies(X, dtype=float)
    X = X.fillna(X.mean()).to_numpy(float)
    boosted = GradientBoostingClassifier(max_depth=2, random_state=0).fit(X, y)
    used = pd.Series(
        (column, cut)
        for (own,) in boosted.estimators_
        for column, cut in zip(own.tree_.feature, own.tree_.threshold, strict=True)
        if column >= 0
    )
    return np.array([X[:, at] <= cut for at, cut in used.value_counts().index[:_CONDITIONS]]).T


def _fasterrisk(python, X, y):
    """Only its search is timed: neither its start nor the finding of the conditions."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.npy")
        np.save(path, np.column_stack([y == y.iloc[0], _conditions(X, y)]).astype(float))
        run = subprocess.run([python, "-c", _FASTERRISK, path], capture_output=True, check=True)
    return Seconds(run.stdout.split()[-1])


def _points(case, max_points=None):
    gt.to_points(case.model, *case.rows, max_points=max_points)


def races(data):
    yield from at_every_size(
        ("to_points, credit", _points, "our own fit", own_fit, 1),
        ("to_points, bedside", partial(_points, max_points=5), "our own fit", own_fit, 1),
    )
    if not (python := os.environ.get("FASTERRISK_PYTHON")):
        print("Left out: FasterRisk. Install it apart, and set FASTERRISK_PYTHON.", file=sys.stderr)
        return
    for name in ("pbc", "credit-g", "spambase"):
        X, y = public_table(data, name)
        ours, theirs = partial(bedside, X, y), partial(_fasterrisk, python, X, y)
        yield Race(
            f"bedside points, 10 splits, with the fit: {name}", ours, "FasterRisk", theirs, 10
        )


def _held_out_aucs(fit, X, y):
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        trees = fit(X.iloc[train], y.iloc[train])
        truth = y.iloc[test] == trees[0].classes[1]
        yield [roc_auc_score(truth, tree.predict_proba(X.iloc[test])[:, 1]) for tree in trees]


def accuracy(data):
    warnings.simplefilter("ignore")
    rows = {}
    for fit in (credit, bedside):
        for kind in ("small", "binary"):
            aucs = [own for case in tables(data, kind) for own in _held_out_aucs(fit, *case)]
            model, points = np.mean(aucs, axis=0)
            rows[f"{fit.__name__} scale, {kind} tables"] = {"model": model, "points": points}
    show("Held-out AUC of a model and of its points", rows)
