"""Work that is saved or reused gives what doing it again would."""

import numpy as np
import pytest

import glasstree as gt
from glasstree.learn.ordinary import growth
from glasstree.shards.profile import profiled
from glasstree.shards.seam import InMemory, Shard


def table(n_rows):
    """One column is mostly zero, and one has blanks."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 4))
    y = np.sin(6 * X[:, 0] * X[:, 1]) + X[:, 2] * (X[:, 3] > 1) + rng.normal(size=n_rows) / 9 > 0
    X[X[:, 3] <= 1, 3], X[::9, 2] = 0, np.nan
    return X, y.astype(int)


def test_trees_that_grow_on_are_those_grown_afresh(monkeypatch):
    X, y = table(5000)
    resumed = gt.TreeClassifier(cv=3).fit(X, y)
    assert resumed.pruning_path_.n_splits[-1] > 2 * 5000**0.5  # Beyond the first limit.
    monkeypatch.setattr(growth, "_ROWS_AT_ONCE", 1)
    afresh = gt.TreeClassifier(cv=3).fit(X, y)
    assert afresh.tree_ == resumed.tree_
    assert np.array_equal(afresh.pruning_path_.valid_loss, resumed.pruning_path_.valid_loss)


def test_the_rows_of_a_large_table_go_where_the_thresholds_say():
    X, y = table(40_000)
    tree = gt.TreeClassifier(pruning=None, max_splits=60, max_bins=16).fit(X, y).tree_
    counts = np.bincount(2 * tree.apply(X) + y, minlength=2 * tree.n_nodes).reshape(-1, 2)
    assert set(tree.splits.column) == {0, 1, 2, 3}
    assert np.array_equal(counts[tree.is_leaf], tree.stats[tree.is_leaf])


@pytest.mark.parametrize("pruning", [None, "mdl", "reduced_error"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_scores_counted_by_leaf_are_those_of_the_rows(pruning, n_classes):
    X, y = table(1000)
    y = y + (X[:, 0] > 1) * y * (n_classes - 2)
    tree = gt.TreeClassifier(pruning=pruning, max_splits=40, class_weight={1: 3}).fit(X, y).tree_
    rows = Shard(tree.encode(X), y, np.array(tree.target.class_weight)[y])
    ours, expected = tree.profile.scores, profiled(tree, InMemory(rows)).profile.scores
    assert ours.edges == expected.edges
    np.testing.assert_allclose(ours.counts.rows, expected.counts.rows)
    np.testing.assert_allclose(ours.counts.outcomes, expected.counts.outcomes)
