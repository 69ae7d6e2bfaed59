"""Fitting on shapes and through interfaces that nothing was tuned to."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

import glasstree as gt
from benchmarks.harness import THREADS, Race, made_up
from benchmarks.learners import lightgbm, stumps


def shapes():
    """Each one's name, our table, the peers' table, the target and the weights."""
    rng = np.random.default_rng(1)
    for name, size in (
        ("200 rows", (200, 28)),
        ("5M rows", (5_000_000, 12)),
        ("2,000 columns", (5000, 2000)),
    ):
        X, y = made_up(*size, seed=1)
        yield name, X, X, y, None
    X, y = made_up(200_000, 20, seed=1)
    yield "weights", X, X, y, rng.lognormal(size=len(y))
    yield (
        "26 classes",
        X[:50_000],
        X[:50_000],
        (X[:50_000, :13] @ rng.normal(size=(13, 26))).argmax(axis=1),
        None,
    )
    holes = np.where(rng.random(X.shape) < 0.6, np.nan, X)
    yield "60% missing", holes, holes, y, None
    frame = pd.DataFrame(X[:, :12]).add_prefix("x")
    text = frame.assign(**{f"t{j}": pd.cut(X[:, j], 12).astype(str) for j in range(8)})
    yield "pandas with text", text, text, y, None
    yield "polars with text", pl.from_pandas(text), text, y, None
    codes = frame.assign(code=pd.Series(rng.zipf(1.2, len(y)) % 5000).map("c{}".format))
    yield "5,000 categories", codes, codes, y, None
    words = sparse.random_array((50_000, 5000), density=0.004, rng=rng, format="csr")
    yield (
        "sparse",
        words,
        sparse.csr_matrix(words),
        words[:, :200] @ rng.normal(size=200) > 0.1,
        None,
    )


def scikit_tree(X, y, weights):
    if isinstance(X, pd.DataFrame):
        X = X.apply(lambda column: column if column.dtype.kind == "f" else pd.factorize(column)[0])
    DecisionTreeClassifier(random_state=0).fit(X, y, weights)


def races(data):
    one_tree = partial(lightgbm, n_estimators=1, num_leaves=64)
    capped, every = gt.TreeClassifier(pruning=None, max_splits=63), slice(None)
    exact, scikit = gt.TreeClassifier(pruning=None, max_bins=None), ("scikit-learn", scikit_tree)
    for name, ours, theirs, y, weights in shapes():
        # scikit-learn takes minutes over a full tree of the largest tables.
        few = slice(20_000 if ours.shape[1] < 1000 else 2000)
        for work, model, peer_name, peer, rows in (
            ("default, 20 splits", gt.ADTreeClassifier(20), "20 boosted stumps", stumps, every),
            ("default, nothing set", gt.ADTreeClassifier(), "LightGBM", lightgbm, every),
            ("tree, 64 leaves", capped, "one LightGBM round", one_tree, every),
            ("tree, full and exact", exact, *scikit, few),
            ("LISTBB, full", gt.LISTBBClassifier(stop=None), *scikit, few),
        ):
            own = y[rows], None if weights is None else weights[rows]
            fit = partial(model.set_params(n_jobs=THREADS).fit, ours[rows], *own)
            yield Race(f"{work}: {name}", fit, peer_name, partial(peer, theirs[rows], *own), 1)
