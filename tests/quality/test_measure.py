import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn import metrics

from glasstree.data.schema import Target
from glasstree.quality import Figure, measure, predictions_of
from tests.random_trees import FORMS, probe_rows, random_tree


def classified(n_classes, seed=0, n=400):
    """Few distinct predictions, as a tree gives, so that ties matter."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.ones(n_classes), 12)[rng.integers(12, size=n)]
    y = (rng.random((n, 1)) > shares.cumsum(axis=1)).sum(axis=1)
    return y, shares, rng.random(n) * 3


def values(quality):
    figures = map(quality.figure, quality.names + quality.rate_names)
    return [(f.value, f.baseline, f.low, f.high) for f in figures]


def logistic(true, columns, weights, **options):
    return sm.GLM(true * 1.0, columns, sm.families.Binomial(), var_weights=weights, **options).fit()


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("threshold", [0.5, 0.3])
def test_two_classes_agree_with_scikit_learn(positive, threshold):
    y, shares, w = classified(2)
    quality = measure(Target("y", ("a", "b"), positive, threshold), y, shares, w)
    true, called = y == positive, shares[:, positive] >= threshold
    p, log_odds = shares[:, positive], special.logit(shares[:, positive])
    curve = metrics.roc_curve(true, p, sample_weight=w, drop_intermediate=False)
    assert [figure.value for figure in quality.figures()] == pytest.approx(
        [
            metrics.roc_auc_score(true, shares[:, positive], sample_weight=w),
            metrics.log_loss(y, shares, sample_weight=w),
            metrics.accuracy_score(true, called, sample_weight=w),
            metrics.precision_score(true, called, sample_weight=w),
            metrics.recall_score(true, called, sample_weight=w),
            2 * metrics.roc_auc_score(true, p, sample_weight=w) - 1,
            np.abs(curve[1] - curve[0]).max(),
            metrics.brier_score_loss(true, p, sample_weight=w),
            metrics.average_precision_score(true, p, sample_weight=w),
            logistic(true, sm.add_constant(log_odds), w).params[1],
            logistic(true, np.ones(len(y)), w, offset=log_odds).params[0],
        ]
    )
    np.testing.assert_allclose(quality.rankings[0].roc(), curve[:2])


def test_calibration_over_many_distinct_scores():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=40_000) * 2
    y, p = (0.8 * log_odds - 0.3 + rng.logistic(size=40_000) > 0) * 1, special.expit(log_odds)
    quality = measure(Target("y", (0, 1)), y, np.column_stack([1 - p, p]))
    expected = logistic(y, sm.add_constant(log_odds), None).params[1]
    assert quality.figure("calibration slope").value == pytest.approx(expected)
    assert quality.figure("AUC").value == pytest.approx(metrics.roc_auc_score(y, p))


def test_ks_agrees_with_scipy():
    y, shares, _ = classified(2)
    expected = stats.ks_2samp(shares[y == 0, 1], shares[y == 1, 1]).statistic
    assert measure(Target("y", (0, 1)), y, shares).figure("KS").value == pytest.approx(expected)


@pytest.mark.parametrize(("slope", "shift"), [(0.05, 0), (12, 0), (1, 15), (-3, -8)])
def test_calibration_is_found_however_far_off_it_is(slope, shift):
    y, shares, w = classified(2)
    p = special.expit(np.clip(slope * special.logit(shares[:, 1]) + shift, -25, 25))
    quality = measure(Target("y", (0, 1)), y, np.column_stack([1 - p, p]), w)
    expected = logistic(y, sm.add_constant(special.logit(p)), w).params[1]
    assert quality.figure("calibration slope").value == pytest.approx(expected)
    moved = special.expit(special.logit(p) + quality.figure("calibration intercept").value)
    assert w @ moved == pytest.approx(w @ y)


def test_many_classes_agree_with_scikit_learn():
    y, shares, w = classified(5)
    called, mean = shares.argmax(axis=1), {"average": "macro", "sample_weight": w}
    quality = measure(Target("y", tuple("abcde")), y, shares, w)
    assert [figure.value for figure in quality.figures()] == pytest.approx(
        [
            metrics.roc_auc_score(y, shares, multi_class="ovr", **mean),
            metrics.log_loss(y, shares, sample_weight=w),
            metrics.accuracy_score(y, called, sample_weight=w),
            metrics.precision_score(y, called, zero_division=0, **mean),
            metrics.recall_score(y, called, **mean),
            metrics.brier_score_loss(y, shares, sample_weight=w),
            metrics.average_precision_score(np.eye(5)[y], shares, **mean),
        ]
    )


@pytest.mark.parametrize("offset", [0, 1e9])
def test_regression_agrees_with_scikit_learn(offset):
    rng = np.random.default_rng(0)
    y, w = rng.normal(size=300) + offset, rng.random(300)
    guess = y + rng.normal(size=300) / 2
    peers = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    expected = [peer(y, guess, sample_weight=w) for peer in peers]
    expected.append(np.average(guess - y, weights=w))
    assert [f.value for f in measure(Target(), y, guess, w).figures()] == pytest.approx(expected)


def test_the_baseline_of_a_regression_is_the_mean():
    quality = measure(Target(), np.array([0.0, 0, 0, 4]), np.zeros(4))
    assert [figure.baseline for figure in quality.figures()] == pytest.approx([0, 3**0.5, 1.5, 0])


def test_the_baseline_is_the_class_shares():
    quality = measure(Target("y", (0, 1)), np.array([0, 0, 0, 1]), np.full((4, 2), 0.5))
    entropy = -(0.75 * math.log(0.75) + 0.25 * math.log(0.25))
    expected = [0.5, entropy, 0.75, math.nan, 0, 0, 0, 0.75 * 0.25, 0.25, math.nan, 0]
    assert [f.baseline for f in quality.figures()] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("grouped", [False, True])
def test_batches_add_up_to_the_whole(n_classes, grouped):
    y, predictions, w = classified(n_classes or 3)
    if not n_classes:
        y, predictions = y + 1e6, predictions[:, 0] + 1e6
    target = Target("y", tuple(range(n_classes)))
    parts = [slice(0, 0), slice(0, 1), slice(1, 150), slice(150, None)]
    groups = np.arange(len(y)) % 37 - 5
    first, *others, whole = (
        measure(target, y[p], predictions[p], w[p], groups[p] if grouped else None)
        for p in [*parts, slice(None)]
    )
    np.testing.assert_allclose(values(sum(others, first)), values(whole), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_the_baseline_of_skewed_amounts_adds_up_in_little_memory(order):
    y = order(np.random.default_rng(0).lognormal(0, 2, 100_000))
    first, *others = (measure(Target(), part, part * 0) for part in np.split(y, 20))
    quality = sum(others, first)
    assert quality.figure("MAE").baseline == pytest.approx(np.abs(y - y.mean()).mean(), rel=1e-6)
    assert quality.sums.targets.shape[1] < 10_000


def test_rows_that_no_fold_held_out_do_not_count():
    shares = np.array([[0.9, 0.1], [np.nan, np.nan], [0.2, 0.8]])
    quality = measure(Target("y", (0, 1)), np.array([0, 1, 1]), shares)
    assert (quality.rows, quality.figure("accuracy").value, quality.figure("AUC").value) == (
        2,
        1,
        1,
    )


def test_an_unseen_label_is_an_error():
    quality = measure(Target("y", (0, 1)), np.array([0, 2]), np.array([[1.0, 0], [1, 0]]))
    assert quality.figure("accuracy").value == 0.5
    assert quality.figure("log loss").value > 10
    assert math.isnan(quality.figure("AUC").value)


@pytest.mark.filterwarnings("ignore::glasstree.errors.GlasstreeWarning")
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(4))
def test_a_tree_is_always_right_about_its_own_predictions(form, seed):
    tree = random_tree(form, seed, n_splits=6)
    table = tree.encode(probe_rows(tree))
    predictions = predictions_of(tree, table)
    if not tree.target.classes:
        assert measure(tree.target, tree.predict(table), predictions).figure("RMSE").value == 0
    else:
        assert (
            measure(tree.target, tree.class_of(tree.scores(table)), predictions)
            .figure("accuracy")
            .value
            == 1
        )


@pytest.mark.parametrize(
    ("figure", "texts"),
    [
        (Figure("R²", -1e-9, 0), ("0.000", "0.000")),
        (Figure("precision", 0.25, math.nan), ("0.250", "n/a")),
        (Figure("RMSE", 51234.5, 80000, 80000), ("51,234", "80,000")),
        (Figure("RMSE", 0.00123456, 0.002, 0.002), ("0.001235", "0.002000")),
        (Figure("MAE", 1.5e-12, math.nan, 1.5e-12), ("1.500e-12", "n/a")),
    ],
)
def test_figures_are_rounded_to_their_scale(figure, texts):
    assert (figure.text(figure.value), figure.text(figure.baseline)) == texts


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("n_rows", [0, 1])
@pytest.mark.parametrize("grouped", [False, True])
def test_one_row_has_no_intervals(n_classes, n_rows, grouped):
    y, predictions, _ = classified(n_classes or 2, n=n_rows)
    predictions = predictions if n_classes else predictions[:, 0]
    target = Target("y", tuple(range(n_classes)))
    figures = measure(target, y, predictions, groups=y if grouped else None).figures()
    assert figures[0].text(figures[0].value) == "n/a"
    assert {figure.interval_text() for figure in figures} == {"n/a"}


def test_a_constant_score_has_no_slope_and_ranks_nothing():
    quality = measure(Target("y", (0, 1)), np.arange(50) % 2, np.tile([0.7, 0.3], (50, 1)))
    assert (quality.figure("AUC").value, quality.figure("AUC").interval_text()) == (0.5, "n/a")
    assert math.isnan(quality.figure("calibration slope").value)


def test_a_rare_class_gets_a_threshold_that_flags_some():
    p = np.repeat([0.01, 0.2], [900, 100])
    y = (np.random.default_rng(0).random(1000) < p).astype(int)
    quality = measure(Target("y", (0, 1)), y, np.column_stack([1 - p, p]))
    assert quality.useful_threshold == 0.029
    assert quality.at(0.029).figure("recall").value == pytest.approx(y[900:].sum() / y.sum())
    assert quality.at(0.1).useful_threshold is None


@pytest.mark.parametrize("positive", [0, 1])
def test_probabilities_that_differ_in_their_last_bits_are_ranked(positive):
    rng = np.random.default_rng(0)
    chances = 0.3 + rng.integers(0, 500, 2000) * 2.0**-54
    y = (rng.random(2000) < (chances - 0.3) * 2.0**54 / 500).astype(np.int8)
    target = Target("y", classes=(0, 1), positive=positive)
    shares = np.column_stack([0.75 - chances, chances])
    expected = metrics.roc_auc_score(y == positive, shares[:, positive])
    assert measure(target, y, shares).figure("AUC").value == pytest.approx(expected)
