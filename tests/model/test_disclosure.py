"""Moving the amounts of a few rows must not move them in anything that a model stores."""

from itertools import combinations

import numpy as np
import pytest

import glasstree as gt
from glasstree.shards.profile import profiled
from glasstree.shards.seam import InMemory, Shard
from tests.random_trees import naive_bands, probed, random_tree, with_codes

FEW = [3, 4]


def staff():
    rng = np.random.default_rng(0)
    X = {"years": rng.uniform(0, 40, 400), "grade": rng.integers(0, 3, 400) * 1.0}
    return X, 30 * X["years"] + 200 * X["grade"] + rng.normal(0, 100, 400)


def stored_amounts(tree):
    means = (counts.outcomes.ravel() for _, counts in tree.profile.counted)
    return np.concatenate([tree.values.ravel(), tree.stats.ravel(), *means])


@pytest.mark.parametrize("learner", [gt.ADTreeRegressor, gt.TreeRegressor])
def test_subtraction_does_not_give_the_mean_of_a_few_blanks(learner):
    X, y = staff()
    X["years"][FEW] = np.nan
    tree = learner(max_splits=3).fit(X, y).tree_
    counts = tree.profile.of_column(tree, 0)[1]
    rows, means = counts.rows, counts.outcomes[:, 0]
    assert rows[-1] == 2 and np.isnan(means[-1]) and np.isfinite(means[:-1]).all()
    found = (y.sum() - rows[:-1] @ means[:-1]) / 2
    assert np.isclose(found, means[:-1]).any() and abs(found - y[FEW].mean()) > 1


@pytest.mark.parametrize("form", ["ordinary_regression", "alternating_regression"])
def test_a_mean_is_of_its_own_band_or_also_of_some_small_ones(form):
    tree = with_codes(random_tree(form, 0, 15))
    table = probed(tree, 0, 200)
    y = np.random.default_rng(0).normal(size=table.n_rows)
    tree = profiled(tree, InMemory(Shard(table, y, np.ones(len(y)))))
    for banding, counts in tree.profile.counted:
        bands = naive_bands(banding, table)
        assert (np.isnan(counts.outcomes[:, 0]) == (counts.rows < 5)).all()
        small = np.flatnonzero((counts.rows > 0) & (counts.rows < 5))
        others = [some for size in range(len(small) + 1) for some in combinations(small, size)]
        for band in np.flatnonzero(counts.rows >= 5):
            means = (y[np.isin(bands, [band, *some])].mean() for some in others)
            assert any(np.isclose(counts.outcomes[band, 0], mean) for mean in means)


@pytest.mark.parametrize(
    "change", [{"add": "years >= 50"}, {"bands": {"years": [20, 50]}}, {"bands": {"years": [20]}}]
)
def test_an_edit_stores_nothing_of_a_band_of_a_few_rows(change):
    X, y = staff()
    model = gt.ADTreeRegressor(3, max_depth=1).fit(X, y)
    X["years"][FEW] = 60 if "50" in str(change) else np.nan
    stored = []
    for amount in (1_000, 1_500):
        y[FEW] = amount
        with pytest.warns(gt.GlasstreeWarning) as caught:
            stored.append(stored_amounts(gt.edit(model, X, y, **change)))
        assert any("leaves out 2 rows" in str(warning.message) for warning in caught)
    assert stored[0] == pytest.approx(stored[1], nan_ok=True)


def test_a_refit_stores_nothing_of_a_leaf_of_a_few_rows():
    X, y = staff()
    tree = gt.TreeRegressor(max_splits=1).fit(X, y).tree_
    X["years"] = np.where(np.isin(np.arange(400), FEW), 39.0, 1.0)
    stored = []
    for amount in (1_000, 1_100):
        y[FEW] = amount
        with pytest.warns(gt.GlasstreeWarning, match="leaves out 2 rows"):
            stored.append(stored_amounts(gt.edit(tree, X, y)))
    assert stored[0] == pytest.approx(stored[1], nan_ok=True)
