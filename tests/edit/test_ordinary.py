import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import glasstree as gt
from glasstree.edit import changes, competing_splits, edit
from glasstree.model.checks import check
from tests.edit.loans import fitted, loans, thresholds

each_learner = pytest.mark.parametrize("learner", ["TreeClassifier", "TreeRegressor"])


def largest_leaf(tree):
    return gt.rules(tree).sort("rows")["rule"][-1]


@each_learner
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"split": {1: "income < 2000"}},
        {"split": {"all rows": "age >= 45"}, "regrow": True},
        {"bands": {"age": [25, 50], "home": [["rent", "other"]]}},
        {"add": "region = north and 20 <= age < 60"},
        {"drop": "age", "regrow": True},
        {"drop": 2, "regrow": [1]},
    ],
)
def test_each_leaf_predicts_the_mean_of_its_rows(learner, options):
    tree, X, y = fitted(learner)
    new = edit(tree, X[300:], y[300:], **options)
    check(new)
    assert (new.splits == tree.splits) == (not options)
    leaves, y = new.apply(X[300:]), y[300:]
    assert np.array_equal(new.rows * new.is_leaf, np.bincount(leaves, minlength=new.n_nodes))
    for leaf in np.flatnonzero(new.is_leaf & (new.rows >= 5)):
        assert new.values[leaf, -1] == pytest.approx(y[leaves == leaf].mean())
    assert "Before" in str(changes(tree, new))


def test_a_leaf_is_split_by_its_rule():
    tree, X, y = fitted("TreeClassifier")
    leaf = largest_leaf(tree)
    new = edit(tree, X, y, split={leaf: "noise < 0"})
    assert new.n_splits == tree.n_splits + 1
    assert new.rule_texts.of_node(new.n_nodes - 2).endswith("and noise < 0")
    assert new.rule_texts.of_node(new.splits.parent[-1]) == leaf


def test_the_same_split_from_its_other_side_changes_no_prediction():
    tree, X, y = fitted("TreeClassifier")
    new = edit(tree, X, y, split={1: tree.rule_texts.of_node(2)})
    assert new.predict_proba(X) == pytest.approx(edit(tree, X, y).predict_proba(X))


def test_bands_move_every_split_on_the_column():
    tree, X, y = fitted("TreeRegressor")
    assert len(thresholds(tree, "age")) > 1
    assert thresholds(edit(tree, X, y, bands={"age": [25, 50]}), "age") == {25, 50}


def test_a_rule_parts_each_leaf_that_it_crosses():
    tree, X, y = fitted("TreeClassifier")
    leaves, inside = edit(tree, X, y, add="noise < 0").apply(X), (X["noise"] < 0).to_numpy()
    mixed = set(leaves[inside]) & set(leaves[~inside])
    assert all(
        min((leaves[side] == leaf).sum() for side in (inside, ~inside)) < 5 for leaf in mixed
    )


def test_regrowing_never_brings_back_a_dropped_column():
    tree, X, y = fitted("TreeClassifier")
    new = edit(edit(tree, drop="home"), X, y, regrow="all rows")
    assert new.n_splits > 0
    assert "home" not in {new.schema.names[place] for place in new.splits.column}


def test_a_leaf_that_no_new_row_reaches_predicts_as_the_node_above():
    tree, X, y = fitted("TreeClassifier")
    first = tree.router.reached(tree.encode(X))[:, 1]
    new = edit(tree, X.filter(first), y[first])
    assert new.splits == tree.splits
    assert new.predict_proba(X.filter(~first))[:, 1] == pytest.approx(y[first].mean())


def test_a_leaf_of_a_handful_of_new_rows_keeps_no_mean_of_them():
    tree, X, y = fitted("TreeRegressor")
    leaves = tree.apply(X)
    kept = (leaves != leaves[0]) | (np.arange(len(y)) == 0)
    with pytest.warns(gt.GlasstreeWarning, match="leaves out 1 row "):
        new = edit(tree, X.filter(kept), y[kept])
    assert new.rows[leaves[0]] == 0
    assert not np.isclose(np.hstack([new.values, new.stats]), y[0]).any()


def test_competing_splits_are_scikit_learns_best_for_each_column():
    X, y = loans()
    X = X.select("age", "income", "noise")[:200]
    tree = gt.TreeClassifier(max_splits=3, pruning=None).fit(X, y[:200]).tree_
    rows = tree.router.reached(tree.encode(X))[:, tree.splits.parent[1]]
    table = competing_splits(tree, X, y[:200], at=2)
    assert table["gain"].is_sorted(descending=True)
    assert len(table) == 3
    for name, condition, gain, true, false in table.rows():
        stump = DecisionTreeClassifier(max_depth=1, min_samples_leaf=5)
        stump = stump.fit(X.filter(rows).select(name).to_numpy(), y[:200][rows]).tree_
        whole, *parts = stump.impurity * stump.n_node_samples
        assert (gain, true + false) == (pytest.approx(1 - sum(parts) / whole), rows.sum())
        assert edit(tree, X, y[:200], split={2: condition}).rows[3:5].tolist() == [true, false]


def test_leaves_that_break_a_monotone_direction_are_refused():
    X, y = loans()
    X = X.select("age").to_numpy()
    model = DecisionTreeClassifier(max_depth=2, monotonic_cst=[-1]).fit(X, y)
    assert edit(model, X, y, drop=[2, 3]).n_splits == 1
    with pytest.raises(gt.GlasstreeError, match="monotone direction of 'x0'"):
        edit(model, X, 1 - y)


def test_the_path_of_a_tree_with_a_new_base_rate_measures_its_own_models():
    tree, (X, y) = gt.edit(fitted("TreeClassifier")[0], base_rate=0.8), loans(1)
    path = gt.pruning_path(tree, valid=(X, y))
    errors = [(model.predict(X) != y).mean() for model in path.models]
    assert path.valid_error == pytest.approx(errors)
