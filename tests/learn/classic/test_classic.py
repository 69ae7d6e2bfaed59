import math
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glasstree as gt
from tests.learn.tables import conditions, mixed_table
from tests.oracles import weka


def candidates(X, here):
    """A node's conditions in the order that settles ties, each with its true and false rows."""
    for column in (c for c in X if c.dtype == pl.String):
        x, present = np.array(column.to_list(), object), here & column.is_not_null().to_numpy()
        for level in sorted(set(x) - {None}):
            yield column.name, {level}, present & (x == level), present & (x != level)
    for column in (c for c in X if c.dtype != pl.String):
        x = column.to_numpy()
        values = np.unique(x[here & ~np.isnan(x)])
        for cut in ((values[:-1] + values[1:]) / 2).tolist():
            yield column.name, round(cut, 12), here & (x < cut), here & (x >= cut)


def naive(X, y, weights, n_rounds, search, variant):
    """The algorithm as it is written down: every cut of every node, from the rows each time."""
    w, sign, s = weights.copy(), 2.0 * y - 1, float(variant == "weka")
    reach, values, splits = [np.ones(len(y), bool)], [], []

    def sums(rows):
        return np.bincount(y, w * rows, 2)[::-1].tolist()

    def take_value(rows, smoothing=1.0):
        p, n = sums(rows)
        value = math.log((p + smoothing) / (n + smoothing)) / 2
        w[rows] *= np.exp(-sign[rows] * value)
        return value

    def z(*parts):
        inside = sum(2 * math.sqrt((p + s) * (n + s)) for p, n in map(sums, parts))
        return inside + w @ ~(parts[0] | parts[1])

    def z_pure(node):
        p, n = sums(reach[node])
        return 2 * (math.sqrt(s * (p + s)) + math.sqrt(s * (n + s))) + w[~reach[node]].sum()

    def visit(node):
        yield node
        below = [2 * i + b for i, split in enumerate(splits) if split[0] == node for b in (1, 2)]
        if below and search != "all":
            cost = z_pure if search == "z_pure" else lambda child: -w[reach[child]].sum()
            below = [min(below, key=lambda child: round(cost(child), 9))]
        for child in below:
            yield from visit(child)

    values.append(take_value(reach[0], s))
    for _ in range(n_rounds):
        least, tie = math.inf, 1e-12 * w.sum()
        for node in visit(0):
            for name, test, *parts in candidates(X, reach[node]):
                if z(*parts) < least - tie:
                    least, split, branches = z(*parts), (node, name, test), parts
        if split not in splits:
            splits.append(split)
            reach += branches
            values += [0.0, 0.0]
        for side, rows in enumerate(branches):
            values[2 * splits.index(split) + 1 + side] += take_value(rows)
    return splits, values


@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([30, 70, 150]),
    search=st.sampled_from(["all", "all", "heaviest", "z_pure"]),
    variant=st.sampled_from(["weka", "paper"]),
)
def test_the_kernels_grow_the_naive_tree(seed, n_rows, search, variant):
    X, y, weights = mixed_table(seed, n_rows, decimals=2)
    tree = gt.ClassicADTreeClassifier(5, search, variant).fit(X, y, weights).tree_
    splits, values = naive(X, y, weights, 5, search, variant)
    assert conditions(tree) == splits
    assert tree.values[:, 0] == pytest.approx(values, abs=1e-9)


@pytest.mark.parametrize(("search", "option"), [("all", -3), ("heaviest", -2), ("z_pure", -1)])
def test_it_grows_wekas_tree(tmp_path, search, option):
    X, y, _ = mixed_table(5, 2000, decimals=3)
    header = ["@relation r"]
    for column in X:
        levels = ",".join(column.drop_nulls().unique().sort()) if column.dtype == pl.String else ""
        header.append(f"@attribute {column.name} {'{' + levels + '}' if levels else 'numeric'}")
    rows = X.with_columns(y=y).write_csv(include_header=False, null_value="?")
    (tmp_path / "t.arff").write_text("\n".join([*header, "@attribute y {0,1}", "@data", rows]))
    text = weka(
        "weka.classifiers.trees.ADTree", "-t", tmp_path / "t.arff", "-B", 15, "-E", option, "-no-cv"
    )
    theirs = sorted(float(value) for value in re.findall(r"^(?:\|.*)?: (\S+)$", text, re.M))
    tree = gt.ClassicADTreeClassifier(15, search).fit(X, y).tree_
    assert sorted(tree.values[:, 0]) == pytest.approx(theirs, abs=5.1e-4)


def test_each_stage_is_the_model_of_so_many_rounds_merged_splitters_included():
    X, y = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 9, axis=0), np.repeat([0, 0, 0, 1], 9)
    model = gt.ClassicADTreeClassifier(8, pos_label=0).fit(X, y)
    assert model.tree_.n_splits < 8
    staged = zip(model.staged_decision_function(X), model.staged_predict_proba(X), strict=True)
    for rounds, (scores, probabilities) in enumerate(staged, 1):
        shorter = gt.ClassicADTreeClassifier(rounds).fit(X, y)
        assert scores == pytest.approx(shorter.decision_function(X))
        assert probabilities == pytest.approx(shorter.predict_proba(X))
    assert rounds == 8


def test_the_random_search_follows_its_seed():
    X, y, _ = mixed_table(1, 300)
    trees = [
        gt.ClassicADTreeClassifier(12, "random", random_state=s).fit(X, y).tree_ for s in (1, 1, 2)
    ]
    assert trees[0] == trees[1] != trees[2]


def test_many_classes_point_to_the_default_learner():
    with pytest.raises(gt.GlasstreeError, match="Use ADTreeClassifier"):
        gt.ClassicADTreeClassifier().fit(*mixed_table(0, 60, n_classes=3))


@pytest.mark.parametrize("weight", [1e12, 1e15])
def test_huge_weights_that_boosting_wears_down_to_nothing(weight):
    X = np.random.default_rng(0).normal(size=(20, 2))
    y = X.sum(axis=1) > 0
    assert gt.ClassicADTreeClassifier(50).fit(X, y, np.full(20, weight)).score(X, y) == 1
