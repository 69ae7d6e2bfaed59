import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.base import clone

import glasstree as gt
from glasstree.binning.scanner import Scanner
from glasstree.learn.ordinary.leaves import LeafSearch


def naive_choice(X, y, p):
    """Steps 1 to 5, one after another. Returns the column, or None."""
    q, found = len(set(y)), []
    for column, x in enumerate(X.T):
        a, b = y[~x].tolist(), y[x].tolist()
        if a and b:
            pure = [len(part) for part in (a, b) if len(set(part)) == 1]
            d = sum(one != other for one in a for other in b)
            found.append((len(set(a)) + len(set(b)), d, max(pure, default=0), column))
    if not found:
        return None
    omega = min(entry[0] for entry in found)
    found = [entry for entry in found if entry[0] == omega]
    z = max(entry[2] for entry in found)
    if omega != q and z > p:
        found = [entry for entry in found if entry[2] == z]
    return max(found, key=lambda entry: entry[1])[3]


def naive(X, y, p, max_splits=math.inf):
    leaves, splits = {0: np.arange(len(y))}, []

    def errors(node):
        return len(leaves[node]) - np.bincount(y[leaves[node]]).max()

    while len(splits) < max_splits and any(map(errors, leaves)):
        node = max(leaves, key=errors)
        rows = leaves.pop(node)
        column = naive_choice(X[rows], y[rows], p)
        if column is not None:
            splits.append((node, column))
            leaves[2 * len(splits) - 1] = rows[~X[rows, column]]
            leaves[2 * len(splits)] = rows[X[rows, column]]
    return splits


@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(20, 4), (50, 25), (300, 9)]),
    n_classes=st.integers(2, 5),
    p=st.sampled_from([0, 2, 5]),
    max_splits=st.sampled_from([None, 7, 30]),
)
def test_it_grows_the_naive_tree(seed, shape, n_classes, p, max_splits):
    rng = np.random.default_rng(seed)
    X, y = (
        rng.random(shape) < rng.uniform(0.05, 0.6, shape[1]),
        rng.integers(0, n_classes, shape[0]),
    )
    tree = gt.LISTBBClassifier(max_splits, p, stop=None).fit(X, y).tree_
    assert [(s.parent, s.column) for s in tree.splits] == naive(X, y, p, max_splits or math.inf)


@pytest.mark.parametrize(
    ("classes", "passed_over", "taken", "p"),
    [
        # Step 2: Ω is 4 against 3, though D is 5 against 3.
        ("aaabbb", "110100", "100000", 0),
        # Step 3: Ω = q = 4 for both. D is 16 against 12, though only the other has a pure part.
        ("aabbccdd", "11000000", "11110000", 0),
        # Step 4: Ω = 4 and no pure part. D is 10 against 6.
        ("aaaabbbb", "10001000", "11101000", 0),
        # Step 5: Ω = 5 for both. Z₁ = 1 exceeds p and wins, though D is 6 against 12.
        ("aabbccdd", "11100000", "10000000", 0),
        # Step 5 again, but Z₁ does not exceed p, so the greater D wins.
        ("aabbccdd", "10000000", "11100000", 1),
    ],
)
def test_each_exit_of_the_choice(classes, passed_over, taken, p):
    X = np.array([list(passed_over), list(taken)]).T == "1"
    model = gt.LISTBBClassifier(1, p, stop=None).fit(X, list(classes))
    assert model.tree_.splits[0].column == 1


def test_the_floor_keeps_thresholds_from_peeling_off_single_rows():
    x = np.arange(100.0)[:, None]
    y = np.where(x[:, 0] < 50, np.arange(100) % 5 == 1, np.arange(100) % 5 != 3)
    literal, floored = (
        gt.LISTBBClassifier(1, min_branch_fraction=share, stop=None).fit(x, y).tree_
        for share in (0, 0.1)
    )
    assert literal.rows[1:].min() == 1
    assert floored.splits[0].threshold == 49.5


def test_the_floor_binds_a_column_of_very_many_categories():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = (x > 0) ^ (np.arange(3000) % 10 == 0)
    X = pl.DataFrame({"x": x, "code": [f"c{i}" for i in rng.integers(0, 500, 3000)]})
    literal, floored = (
        gt.LISTBBClassifier(1, min_branch_fraction=share, stop=None).fit(X[["code", "x"]], y).tree_
        for share in (0, 0.1)
    )
    assert literal.rows[1:].min() < 30
    assert floored.splits[0].threshold == pytest.approx(0, abs=0.02)


def test_a_column_still_offers_a_cut_when_its_best_is_too_small():
    x = np.arange(20.0)[:, None]
    y = list("aaab" + "abab" * 4)  # Only the first three rows make a pure branch of any size.
    tree = gt.LISTBBClassifier(1, stop=None, min_samples_leaf=5).fit(x, y).tree_
    assert tree.n_splits == 1 and tree.rows.min() >= 5


def first_of_the_best(found):
    best = np.lexsort([-found.cuts["gain"].round(9), -found.cuts["rank"]])[:, 0]
    return found[np.arange(len(best)), best]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [gt.LISTBBClassifier(stop=None), gt.TreeClassifier(pruning=None, max_bins=None)],
    ids=repr,
)
def test_skipping_hopeless_sparse_columns_changes_no_split(model, n_classes, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.choice([0, -1, 1, 2, np.nan], (400, 60), p=[0.94, 0.02, 0.02, 0.015, 0.005])
    y = rng.integers(n_classes, size=400)
    skipping = [clone(model).fit(rows, y).tree_.splits for rows in (X, csr_array(X))]
    nothing = Scanner.nothing
    # With a cut to find for each column, the scan skips none. The first of the best then wins.
    monkeypatch.setattr(Scanner, "nothing", lambda self, n, _: nothing(self, n, True))
    monkeypatch.setattr(LeafSearch, "_one_each", lambda _, found: first_of_the_best(found))
    assert skipping == [clone(model).fit(X, y).tree_.splits] * 2


def description_length(tree):
    """Each class is coded in turn by the Krichevsky-Trofimov estimate, on Boolean columns."""
    bits = tree.n_nodes + tree.n_splits * math.log2(len(tree.schema.columns))
    for counts in tree.stats[tree.is_leaf].astype(int):
        seen = [k for count in counts for k in range(count)]
        bits -= sum(math.log2((k + 0.5) / (n + len(counts) / 2)) for n, k in enumerate(seen))
    return bits


def test_the_stops_by_description_length():
    X = np.random.default_rng(0).random((200, 3)) < 0.5
    y = X[:, 0] ^ X[:, 1] ^ (np.arange(200) % 11 == 0)
    stages = [gt.LISTBBClassifier(n, stop=None).fit(X, y).tree_ for n in range(8)]
    bits = [description_length(tree) for tree in stages]
    assert (
        gt.LISTBBClassifier(min_samples_leaf=1).fit(X, y).tree_
        == stages[np.argmin(bits)]
        != stages[0]
    )
    assert bits[1] > bits[0]
    assert gt.LISTBBClassifier(stop="mdl_first").fit(X, y).tree_.n_splits == 0
