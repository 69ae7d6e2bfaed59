"""Small and noisy tables, where the default learner bands a smooth model."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import glasstree as gt
from glasstree.learn.default import tuning
from tests.learn.tables import conditions, mixed_table


def gentle(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 7))
    return X, rng.random(n_rows) < expit(X @ [0.7, -0.6, 0.5, 0.4, -0.3, 0, 0] - 0.5)


def test_it_keeps_up_with_logistic_regression_on_its_own_ground_and_beats_steps(monkeypatch):
    new_X, new_y = gentle(99, 5000)

    def scores(model):
        return [model.fit(*gentle(seed, 300)).decision_function(new_X) for seed in range(8)]

    def auc(all_scores):
        return np.mean([roc_auc_score(new_y, own) for own in all_scores])

    banded = scores(gt.ADTreeClassifier())
    slopes = [LogisticRegression().fit(own[:, None], new_y).coef_.item() for own in banded]
    assert 0.85 < np.mean(slopes) < 1.15
    assert auc(banded) > auc(scores(LogisticRegression())) - 0.025
    monkeypatch.setattr(tuning, "AMPLE", 0)
    assert auc(banded) > auc(scores(gt.ADTreeClassifier(10))) + 0.02


def test_the_seed_and_the_order_of_the_rows_do_not_matter():
    X, y = gentle(0, 250)
    order = np.random.default_rng(0).permutation(250)
    first = gt.ADTreeClassifier(random_state=1).fit(X, y)
    second = gt.ADTreeClassifier(random_state=2).fit(X[order], y[order])
    assert first.predict_proba(X) == pytest.approx(second.predict_proba(X), abs=1e-6)


@pytest.mark.parametrize("model", [gt.ADTreeClassifier(), gt.ADTreeRegressor()], ids=repr)
def test_weights_give_the_tree_of_repeated_rows(model):
    X, y, weights = mixed_table(7, 300)
    repeats = np.arange(300).repeat(weights.astype(int))
    weighted, repeated = model.fit(X, y, weights).tree_, model.fit(X[repeats], y[repeats]).tree_
    assert conditions(weighted) == conditions(repeated)
    assert weighted.values == pytest.approx(repeated.values, abs=1e-6)


def test_a_cut_off_beside_gentle_effects_is_found_exactly_and_is_round():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(0, 5000, 3000).round(2), rng.normal(size=(3000, 3))])
    y = 4 * (X[:, 0] < 1300) + 0.3 * X[:, 1:].sum(axis=1) + 0.5 * rng.normal(size=3000)
    tree = gt.ADTreeRegressor().fit(X, y).tree_
    cuts = tree.splits.threshold[tree.splits.column == 0]
    assert cuts[np.abs(cuts - 1300) < 500].tolist() == [1300]
    assert np.std(tree.predict(X) - y) < 0.53


def test_bands_of_a_gentle_effect_rise_steadily_between_round_numbers():
    rng = np.random.default_rng(0)
    income = rng.lognormal(7.8, 0.5, (4000, 1)).round(2)
    tree = (
        gt.ADTreeClassifier().fit(income, rng.random(4000) < expit(np.log(income[:, 0]) - 8)).tree_
    )
    assert tree.n_splits >= 3
    assert (tree.splits.threshold % 50 == 0).all()
    assert np.diff(tree.decision_function(np.sort(income, axis=0))).min() >= 0


def test_the_path_estimates_the_loss_on_new_rows():
    (X, y), (new_X, new_y) = gentle(1, 1500), gentle(2, 20_000)
    model = gt.ADTreeClassifier().fit(X, y)
    path, chances = model.pruning_path_, model.predict_proba(new_X)
    loss = -np.log(np.where(new_y, chances[:, 1], chances[:, 0])).mean()
    assert path.n_splits[path.chosen] == model.tree_.n_splits
    assert path.valid_loss[path.chosen] == pytest.approx(loss, abs=0.025)
    assert path.valid_loss[0] > loss + 0.06


def test_an_idle_column_of_many_categories_stays_out():
    for seed in range(3):
        X, y = gentle(seed, 4000)
        codes = [f"p{code}" for code in np.random.default_rng(seed + 9).integers(60, size=4000)]
        tree = (
            gt.ADTreeClassifier().fit(pl.DataFrame(X).with_columns(code=pl.Series(codes)), y).tree_
        )
        assert np.abs(tree.values[1:][tree.splits.column.repeat(2) == 7]).sum() < 0.2


def test_proven_columns_keep_their_effects_among_thousands_of_idle_ones():
    X = sparse.random_array((8000, 1500), density=0.02, rng=0, format="csr")
    y = X[:, :20].sum(axis=1) - X[:, 20:30].sum(axis=1)
    y = y + 0.3 * np.random.default_rng(0).normal(size=8000) > 0
    scores = gt.ADTreeClassifier().fit(X[:3000], y[:3000]).decision_function(X[3000:])
    assert roc_auc_score(y[3000:], scores) > 0.73
    assert 0.8 < LogisticRegression().fit(scores[:, None], y[3000:]).coef_.item() < 1.2


def test_splitters_that_make_rows_nearly_certain_keep_their_jumps():
    losses = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.random((12_000, 6))
        is_inside = (X[:, 0] < 0.3) & (X[:, 1] < 0.4) | (X[:, 2] > 0.6) & (X[:, 3] > 0.7)
        y = rng.random(12_000) < expit(np.where(is_inside, 5, -6) + 2 * X[:, 4])
        scores = gt.ADTreeClassifier().fit(X[:1000], y[:1000]).decision_function(X[1000:])
        losses.append(log_loss(y[1000:], expit(scores)))
    assert np.mean(losses) < 0.05


def test_weak_effects_are_found_where_some_columns_get_no_curve():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(3000, 110))
    y = rng.random(3000) < expit(0.17 * X[:, :40].sum(axis=1))
    scores = gt.ADTreeClassifier().fit(X[:600], y[:600]).decision_function(X[600:])
    assert roc_auc_score(y[600:], scores) > 0.58


NOISE = {
    "uneven weights": lambda X, rng: gt.ADTreeClassifier().fit(
        X, rng.random(300) < 0.4, rng.exponential(size=300)
    ),
    "rare claims": lambda X, rng: gt.ADTreeRegressor(loss="tweedie").fit(
        X, rng.poisson(0.1, 300) * rng.gamma(1, 1000, 300)
    ),
    "a required column": lambda X, rng: gt.ADTreeRegressor(require=[0]).fit(
        X, rng.normal(size=300)
    ),
    "many columns": lambda X, rng: gt.ADTreeRegressor().fit(
        rng.normal(size=(300, 150)), rng.normal(size=300)
    ),
}


@pytest.mark.parametrize("case", NOISE)
def test_noise_seldom_gets_more_than_two_splits(case):
    rngs = map(np.random.default_rng, range(12))
    sizes = [NOISE[case](rng.normal(size=(300, 10)), rng).tree_.n_splits for rng in rngs]
    assert sum(size > 2 for size in sizes) <= 3


@pytest.mark.parametrize("sign", [1, -1])
def test_a_band_that_shares_a_branch_with_the_blanks_has_rows_enough(sign):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, is_blank = rng.normal(size=400), rng.random(400) < 0.4
        y = (is_blank | (sign * x < -1.7)) + rng.normal(size=400)
        X = np.where(is_blank, np.nan, x)[:, None]
        model = gt.ADTreeRegressor(min_samples_leaf=30).fit(X, y)
        assert gt.bands(model)["rows"].min() >= 30
        assert model.predict(X[is_blank]) == pytest.approx(y[is_blank].mean(), abs=0.2)


@pytest.mark.filterwarnings("ignore:Kept")  # The great values are far from the others.
def test_a_great_effect_stays_where_a_band_and_the_blanks_are_enough_only_together():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 2)), 0.5 * rng.normal(size=1000)
    y[np.argsort(X[:, 0])[-15:]] += 10
    y[:8], X[:8, 0] = y[:8] + 10, np.nan
    assert gt.ADTreeRegressor(min_samples_leaf=20).fit(X, y).score(X, y) > 0.85
