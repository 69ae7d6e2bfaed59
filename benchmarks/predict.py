"""Predicting beside the fastest peer, on every shape and through every interface."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

import glasstree as gt
from benchmarks.every_size import at_every_size
from benchmarks.harness import THREADS, Race, made_up
from benchmarks.learners import lightgbm, with_categories
from benchmarks.shapes import shapes

_TRAINING_ROWS = 200_000


@dataclass
class Case:
    """Rows to train on, and the rows to score in each form: a name, ours and the peers'."""

    X: Any
    y: Any
    forms: list[tuple[str, Any, Any]]

    def fitted(self, model):
        return clone(model).set_params(n_jobs=THREADS).fit(self.X, self.y)

    @cached_property
    def has_text(self):
        return isinstance(self.X, pd.DataFrame) and len(self.X.select_dtypes("str").columns) > 0


def cases():
    X, y = made_up(100_000)
    yield Case(X, y, [("100k", X, X), ("1 row", X[:1], X[:1])])
    frame = pd.DataFrame(X).add_prefix("x")
    forms = {"pandas": frame, "polars": pl.from_pandas(frame)}
    forms |= {f"1 row of {name}": rows[:1] for name, rows in forms.items()}
    yield Case(frame, y, [(name, rows, rows) for name, rows in forms.items()])
    for name, ours, theirs, y, weights in shapes():
        forms = [(name, ours, theirs)]
        if sparse.issparse(ours):
            forms.append((f"{name}, by columns", ours.tocsc(), theirs.tocsc()))
        elif not isinstance(ours, np.ndarray):
            forms.append((f"1 row of {name}", ours[:1], theirs[:1]))
        if weights is None:
            yield Case(theirs[:_TRAINING_ROWS], y[:_TRAINING_ROWS], forms)


def _repeats(rows):
    """On a few rows, once is too quick for the clock."""
    return 100 if rows.shape[0] < 1000 else 1


def often(function, rows):
    return lambda: [function(rows) for _ in range(_repeats(rows))]


def labelled(name, rows):
    return name if _repeats(rows) == 1 else f"{name}, {_repeats(rows)} times"


def _peer(case, n_splits):
    """scikit-learn is the faster, but takes no text."""
    if case.has_text:
        return lightgbm(case.X, case.y, n_estimators=1, num_leaves=n_splits + 1)
    model = DecisionTreeClassifier(max_leaf_nodes=n_splits + 1, max_features=100, random_state=0)
    return model.fit(case.X, case.y)


def _by_us(fitted, method, rows):
    return getattr(fitted(), method)(rows)


def _by_peer(case, fitted, method, rows):
    return getattr(fitted(), method)(with_categories(rows) if case.has_text else rows)


def _ours(name, case):
    getattr(case, name).predict_proba(case.X)


def _theirs(name, case):
    getattr(case, name).predict_proba(with_categories(case.X))


def races(data):
    yield from at_every_size(
        *(
            (f"predict_proba, {work}", partial(_ours, ours), peer, partial(_theirs, theirs), 2)
            for work, ours, peer, theirs in (
                ("20 splits", "model", "20 LightGBM stumps", "stumps"),
                ("64 leaves", "tree", "one LightGBM tree", "one_tree"),
            )
        )
    )
    models = {
        "default, 20 splits": (gt.ADTreeClassifier(20), 20),
        "tree, 64 leaves": (gt.TreeClassifier(pruning=None, max_splits=63), 63),
    }
    for case in cases():
        for learner, (model, n_splits) in models.items():
            # The run that warms up fits them, so a race that is left out costs nothing.
            fitted, peer = cache(partial(case.fitted, model)), cache(partial(_peer, case, n_splits))
            for name, ours, theirs in case.forms:
                for method in ("predict", "predict_proba"):
                    yield Race(
                        f"{method}, {learner}: {labelled(name, ours)}",
                        often(partial(_by_us, fitted, method), ours),
                        "one LightGBM tree" if case.has_text else "scikit-learn",
                        often(partial(_by_peer, case, peer, method), theirs),
                        must=2,
                    )
