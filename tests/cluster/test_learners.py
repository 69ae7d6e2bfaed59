"""Every learner finds on a cluster what it finds in memory."""

from functools import cache

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

import glasstree as gt
from glasstree.errors import GlasstreeError
from tests.cluster.tables import COLUMNS, assert_same_tree, divided, loans

FRAME = loans()

# The estimator, its parameters, the target, and the columns to pass to fit.
LEARNERS = {
    "adtree": ("ADTreeClassifier", {"max_splits": 4}, "status", {}),
    "adtree regression": ("ADTreeRegressor", {"max_splits": 4}, "loss", {}),
    "classic": ("ClassicADTreeClassifier", {"n_rounds": 6}, "status", {}),
    "listbb": ("LISTBBClassifier", {"max_splits": 10}, "status", {}),
    "tree": ("TreeClassifier", {"max_depth": 4, "cv": 3}, "grade", {}),
    "tree regression": ("TreeRegressor", {"max_depth": 4, "cv": 3}, "loss", {}),
}
WEIGHTED, GROUPED = {"sample_weight": "weight"}, {"groups": "customer"}
VARIANTS = {
    "automatic size": ("ADTreeClassifier", {"cv": 2, "max_depth": 1}, "status", GROUPED),
    "three classes": ("ADTreeClassifier", {"max_splits": 3}, "grade", WEIGHTED),
    "monotone": ("ADTreeRegressor", {"max_splits": 3, "monotone": {"age": -1}}, "loss", WEIGHTED),
    "binned classic": ("ClassicADTreeClassifier", {"max_bins": 32}, "status", WEIGHTED),
    "groups": ("TreeRegressor", {"max_depth": 3}, "loss", WEIGHTED | GROUPED),
    "splitter": ("TreeClassifier", {"max_depth": 3, "cv": TimeSeriesSplit(3)}, "grade", {}),
    "held out": ("TreeClassifier", {"max_depth": 5, "pruning": "reduced_error"}, "status", {}),
    "raising": ("TreeClassifier", {"max_depth": 4, "pruning": "error_based"}, "status", {}),
    "exact, balanced": (
        "TreeClassifier",
        {"max_depth": 4, "max_bins": None, "pruning": None, "class_weight": "balanced"},
        "status",
        WEIGHTED,
    ),
}


def fitted(case, frame):
    name, parameters, target, extras = (LEARNERS | VARIANTS)[case]
    given = {argument: frame[column] for argument, column in extras.items()}
    return getattr(gt, name)(**parameters).fit(frame[COLUMNS], frame[target], **given)


@cache
def in_memory(case):
    return fitted(case, FRAME)


@pytest.mark.parametrize(
    ("case", "n_partitions"),
    [(case, n) for case in LEARNERS for n in (1, 3, 9)] + [(case, 5) for case in VARIANTS],
)
def test_same_tree_as_in_memory(client, case, n_partitions):
    expected = in_memory(case).tree_
    assert expected.n_splits > 1
    assert_same_tree(fitted(case, divided(FRAME, n_partitions)).tree_, expected, FRAME)


@pytest.mark.parametrize("name", ["ADTreeClassifier", "TreeClassifier"])
def test_same_tree_where_rows_are_sampled(client, name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250_000, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=len(X)) > 2
    expected = getattr(gt, name)(max_splits=4).fit(X, y).tree_
    on_dask = da.from_array(X, chunks=(70_000, 2)), da.from_array(y, chunks=70_000)
    assert_same_tree(getattr(gt, name)(max_splits=4).fit(*on_dask).tree_, expected, X)


def test_same_tree_where_a_round_takes_several_splitters(client):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 12))
    y = X[:, 0] * X[:, 1] + X[:, 2:9].sum(axis=1) + rng.normal(size=len(X)) > 0
    expected = gt.ADTreeClassifier(14).fit(X, y).tree_
    on_dask = da.from_array(X, chunks=(2500, 12)), da.from_array(y, chunks=2500)
    assert_same_tree(gt.ADTreeClassifier(14).fit(*on_dask).tree_, expected, X)


@pytest.mark.parametrize(
    "estimator",
    [gt.ClassicADTreeClassifier(), gt.LISTBBClassifier(), gt.TreeClassifier(max_bins=None)],
)
def test_exact_search_over_many_values_is_refused(client, estimator):
    frame = divided(pd.DataFrame({"x": np.arange(70_000.0), "y": np.arange(70_000) > 9}), 4)
    with pytest.raises(GlasstreeError, match=r"'x' has over 65,000 .* max_bins"):
        estimator.fit(frame[["x"]], frame["y"])
    assert estimator.set_params(max_bins=255).fit(frame[["x"]], frame["y"]).tree_.n_splits


@pytest.mark.parametrize("case", ["poisson", "quantile", "cox", "leaves", "copies", "counts"])
def test_other_losses_and_repeats_as_in_memory(client, case):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.normal(size=(400, 2)).round(0 if case == "counts" else 3), columns=["a", "b"]
    )
    frame["years"], frame["weight"] = rng.exponential(np.exp(frame["a"])), rng.integers(1, 9, 400)
    frame["y"] = rng.poisson(2 * np.exp(frame["b"]))
    frame["seen"] = frame["y"] > 1
    frame = pd.concat([frame] * (1 + 2 * (case == "copies")), ignore_index=True)

    def fitted(rows):
        model, y, more = {
            "poisson": (gt.ADTreeRegressor(3, loss="poisson"), "y", {"exposure": "years"}),
            "quantile": (gt.ADTreeRegressor(1, loss="quantile"), "years", {}),
            "cox": (gt.ADTreeSurvival(2), "years", {"event": "seen"}),
            "leaves": (gt.TreeSurvival(max_depth=2, cv=2), "years", {"event": "seen"}),
            "copies": (gt.TreeClassifier(cv=2), "seen", {}),
            "counts": (gt.TreeClassifier(cv=2), "seen", {"sample_weight": "weight"}),
        }[case]
        return model.fit(rows[["a", "b"]], rows[y], **{k: rows[v] for k, v in more.items()}).tree_

    ours, expected = fitted(divided(frame, 3)), fitted(frame)
    assert ours.n_splits and ours.splits == expected.splits
    np.testing.assert_allclose(ours.values, expected.values, rtol=1e-6, atol=1e-9)
