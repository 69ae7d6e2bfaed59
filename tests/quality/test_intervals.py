from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.stats.proportion import proportion_confint

from glasstree.data.schema import Target
from glasstree.quality import measure, measure_together
from glasstree.quality.intervals import t_quantile

TWO = Target("y", (0, 1))


def drawn(rng, n_classes, n_rows, weighted=False, grouped=False):
    """Two models' predictions. The rows of a group share much of their score and their luck."""
    groups = np.arange(n_rows) // (5 if grouped else 1)
    shared, luck = rng.normal(size=(2, n_rows))[:, groups]
    x = np.round(3.2 * shared + 2.4 * rng.normal(size=n_rows)) / 4
    scores = np.column_stack([0.9 * x, 0.7 * x + np.round(rng.normal(size=n_rows)) / 2])
    weights = 100 * rng.lognormal(0, 0.6, n_rows)[groups] if weighted else None
    if n_classes:
        slopes = np.linspace(-0.7, 0.7, n_classes)
        y = (np.outer(x + luck / 2, slopes) + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
        scores = special.softmax(scores[:, :, None] * slopes + (slopes == 0) * 0.3, axis=2)
    else:
        y = x + 0.7 * luck + 0.7 * rng.normal(size=n_rows)
    return Target("y", tuple(range(n_classes))), y, scores, weights, groups if grouped else None


def all_figures(target, y, scores, weights, groups):
    """Each figure, a paired difference, and a ratio between two halves that share the groups."""
    both = measure_together(target, y, scores, weights, groups)
    first, second = (
        measure(
            target, *(None if a is None else a[half::2] for a in (y, scores[:, 0], weights, groups))
        )
        for half in (0, 1)
    )
    return [
        *map(both.figure, both.names + both.rate_names),
        both.of_model(1, target).difference(both, both.names[0]),
        first.ratio_to(second, "error rate" if target.classes else "MAE"),
    ]


@pytest.mark.parametrize(
    ("n_classes", "weighted", "grouped"),
    [(2, True, False), (2, True, True), (3, True, True), (0, True, True)],
)
def test_intervals_cover_the_truth(n_classes, weighted, grouped):
    rng = np.random.default_rng(0)
    truth = np.array([figure.value for figure in all_figures(*drawn(rng, n_classes, 400_000))])
    samples = (all_figures(*drawn(rng, n_classes, 800, weighted, grouped)) for _ in range(500))
    lows, highs = np.array([[(f.low, f.high) for f in sample] for sample in samples]).T
    covered = ((lows <= truth[:, None]) & (truth[:, None] <= highs)).mean(axis=1)
    assert ((covered >= 0.92) & (covered <= 0.98)).all(), covered


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_each_gradient_is_what_a_little_more_weight_does(n_classes):
    """One row to a group, so that the sums along the gradient can be read for that row."""
    target, y, scores, weights, _ = drawn(np.random.default_rng(1), n_classes, 200, True)
    quality = measure(target, y, scores[:, 0], weights, np.arange(200))
    for row in (3, 50, 120):
        nudged = weights * np.where(np.arange(200) == row, 1 + 1e-5, 1)
        moved = measure(target, y, scores[:, 0], nudged)
        for name in quality.names + quality.rate_names:
            estimate = quality.estimate(name)
            change = (moved.estimate(name).value - estimate.value) / 1e-5
            found = quality.sums.by_group(estimate.gradient)[1][row]
            assert found == pytest.approx(change, rel=1e-3, abs=1e-5), name


def test_a_share_has_wilsons_interval():
    _, y, scores, *_ = drawn(np.random.default_rng(0), 2, 5000)
    figure = measure(TWO, y, scores[:, 0]).figure("observed rate")
    expected = proportion_confint(y.sum(), len(y), method="wilson")
    assert (figure.low, figure.high) == pytest.approx(expected, abs=1e-5)
    none = measure(TWO, y * 0, scores[:, 0]).figure("observed rate")
    assert (none.low, none.high) == pytest.approx(
        proportion_confint(0, 5000, method="wilson"), 1e-3
    )


def test_the_slope_has_the_cluster_robust_error():
    _, y, scores, _, groups = drawn(np.random.default_rng(0), 2, 5000, grouped=True)
    figure = measure(TWO, y, scores[:, 0], groups=groups).figure("calibration slope")
    model = sm.Logit(y, sm.add_constant(special.logit(scores[:, 0, 1])))
    fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": groups})
    assert (figure.low, figure.high) == pytest.approx(fit.conf_int()[1], abs=1e-3)


def test_a_paired_difference_has_students_interval():
    target, y, scores, *_ = drawn(np.random.default_rng(0), 0, 30)
    both = measure_together(target, y, scores, None, None)
    figure = both.of_model(1, target).difference(both, "MAE")
    errors = np.abs(scores - y[:, None])
    expected = stats.ttest_rel(errors[:, 1], errors[:, 0]).confidence_interval()
    assert (figure.low, figure.high) == pytest.approx(expected)


def intervals(quality):
    return [(figure.value, figure.low, figure.high) for figure in quality.figures()]


@pytest.mark.parametrize("n_classes", [0, 2])
def test_counted_weights_are_rows_and_others_are_not(n_classes):
    target, y, scores, *_ = drawn(np.random.default_rng(0), n_classes, 100)
    predictions, counts = scores[:, 0], np.arange(100) % 4
    expanded = measure(target, y.repeat(counts), predictions.repeat(counts, axis=0))
    weighted = measure(target, y, predictions, counts * 1.0)
    np.testing.assert_allclose(intervals(replace(weighted, case_weight=1)), intervals(expanded))
    heavier = measure(target, y, predictions, counts * 1000.0)
    np.testing.assert_allclose(intervals(heavier), intervals(weighted))


@pytest.mark.parametrize("n_classes", [0, 2])
def test_repeats_add_no_evidence(n_classes):
    target, y, scores, *_ = drawn(np.random.default_rng(0), n_classes, 100)
    once = measure(target, y, scores[:, 0])
    thrice = replace(once + once + once, repeats=3)
    np.testing.assert_allclose(intervals(thrice), intervals(once))
    assert (thrice.rows, thrice.weight) == (100, 100)


def test_the_t_quantile_is_scipys():
    for freedom in (1, 29.9, 30, 47.5, 1e3, 1e9, np.inf):
        assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=1e-7)


def test_rows_that_are_all_certain_and_right_have_no_calibration_intercept():
    y = np.arange(200) % 10 < 3
    quality = measure(TWO, y.astype(int), np.column_stack([~y, y]).astype(float))
    assert np.isnan(quality.figure("calibration intercept").value)
