"""Edits and pruning of rates, amounts, quantiles and times."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

import glasstree as gt
from glasstree.model.edits import smoothed_estimates
from tests.edit.loans import band_values, encoded
from tests.edit.outcomes import POWERS, edited, fitted, rows_for
from tests.refit.oracle import indicators

CHANGE = {"bands": {"age": [25, 40]}, "add": "home = rent and debt < 900"}


def unpenalised(name):
    return replace(fitted(name).tree_, ridge=(1e-5,))


def partial_likelihood(scores, times, events):
    at_risk = (times[:, None] <= times) @ np.exp(scores)
    return (scores - np.log(at_risk))[events].sum()


@pytest.mark.parametrize("name", POWERS)
def test_factors_are_those_of_a_generalised_linear_model(name):
    X, y, _, years = rows = rows_for(name, 1)
    new, years = (
        edited(unpenalised(name), rows, **CHANGE),
        np.ones(len(y)) if years is None else years,
    )
    Z = indicators(new, encoded(new, X))[:, 1:]
    glm = TweedieRegressor(power=POWERS[name], alpha=1e-9, solver="newton-cholesky", tol=1e-10)
    assert new.predict(X) == pytest.approx(glm.fit(Z, y / years, years).predict(Z), rel=1e-3)


def test_hazard_ratios_are_at_the_top_of_the_partial_likelihood():
    X, y, *_ = rows = rows_for("cox", 1)
    new = edited(unpenalised("cox"), rows, **CHANGE)
    scores = new.decision_function(X)
    for node in indicators(new, encoded(new, X)).T:
        up, down = (partial_likelihood(scores + step * node, *y) for step in (1e-4, -1e-4))
        assert abs(up - down) / 2e-4 < 0.01


@pytest.mark.filterwarnings("ignore:The edit leaves out")  # A band may hold few of the new rows.
@pytest.mark.parametrize("options", [CHANGE, {"recalibrate": True}])
def test_a_quantile_keeps_its_coverage(options):
    X, y, *_ = rows_for("quantile", 1)
    new = gt.edit(fitted("quantile"), X, 2 * y, **options)
    assert (2 * y <= new.predict(X)).mean() == pytest.approx(0.8, abs=0.015)


@pytest.mark.parametrize("name", ["poisson", "cox"])
def test_a_fixed_value_is_a_factor(name):
    new = edited(fitted(name), rows_for(name), bands={"age": [25, 40]}, fix={"age < 25": 1.5})
    assert np.exp(band_values(new, "age")["under 25"]) == pytest.approx(1.5)
    assert "1.5" in str(gt.changes(fitted(name), new)).split("(fixed)")[1].splitlines()[0]
    with pytest.raises(gt.GlasstreeError, match="a factor above 0"):
        edited(new, rows_for(name), fix={"age < 25": -1})


@pytest.mark.parametrize("name", ["poisson", "tweedie", "rate tree"])
def test_rates_move_by_one_factor(name):
    tree, (X, y, _, years) = fitted(name).tree_, rows_for(name, 1)
    moved = gt.edit(tree, X, exposure=years, base_rate=0.1)
    recalibrated = gt.edit(tree, X, 3 * y, exposure=years, recalibrate=True)
    assert moved.predict(X) @ years == pytest.approx(0.1 * years.sum())
    assert recalibrated.predict(X) @ years == pytest.approx(3 * y.sum())
    for new in (moved, recalibrated, gt.edit(tree, base_rate=0.1)):
        assert np.ptp(new.predict(X) / tree.predict(X)) < 1e-12
    with pytest.raises(gt.GlasstreeError, match="Pass exposure="):
        gt.edit(tree, X, y)


def test_recalibration_gives_breslows_baseline_of_the_new_rows():
    tree, (X, (times, events), *_) = fitted("cox").tree_, rows_for("cox", 1)
    new = gt.edit(tree, X, (times / 2, events), recalibrate=True)
    hazards = tree.predict(X)
    total = (1 / ((times[:, None] <= times) @ hazards))[events & (times <= 6)].sum()
    assert np.array_equal(new.predict(X), hazards)
    assert new.predict_survival(X, [3])[:, 0] == pytest.approx(np.exp(-total * hazards))


def test_a_bedside_score_of_survival_stays_in_points_and_keeps_its_risks():
    X, y, *_ = rows = rows_for("cox")
    card = gt.to_points(fitted("cox"), X, y, max_points=5)
    risk = fitted("cox").predict_survival(X, [3]).mean()
    pruned = gt.prune(card, "cost_complexity", rows, max_splits=1)
    for new in (edited(card, rows, **CHANGE), edited(card, rows, recalibrate=True), pruned):
        assert set(gt.bands(new)["points"]) <= set(range(6))
        assert new.predict_survival(X, [3]).mean() == pytest.approx(risk, abs=0.02)


@pytest.mark.parametrize("name", ["rate tree", "time tree"])
def test_a_recount_on_the_training_rows_changes_nothing(name):
    tree = fitted(name).tree_
    new = edited(tree, rows_for(name))
    assert tree.n_splits > 1
    assert np.hstack([new.values, new.stats]) == pytest.approx(np.hstack([tree.values, tree.stats]))
    assert new.curves == tree.curves


@pytest.mark.parametrize("name", ["rate tree", "time tree"])
def test_an_ordinary_tree_is_regrown_below_a_competing_split(name, tmp_path):
    X, y, _, years = rows = rows_for(name)
    rivals = gt.competing_splits(fitted(name), X, y, exposure=years)
    assert set(rivals["column"][:2]) == {"age", "home"}
    new = edited(fitted(name), rows, split={1: rivals["condition"][1]}, regrow=True)
    assert {new.schema.names[place] for place in new.splits.column} >= {"age", "home"}
    gt.save(new, tmp_path / "new.json")
    assert gt.load(tmp_path / "new.json") == new
    assert gt.changes(fitted(name), new, X, y, exposure=years).figures


def test_a_leafs_curve_is_kaplan_and_meiers_after_edits_and_pruning():
    X, (times, events), *_ = rows = rows_for("time tree")
    tree = fitted("time tree").tree_
    for new in (edited(tree, rows, add="noise < 0"), gt.prune(tree, "nodes", nodes=2)):
        leaves = new.apply(X)
        for leaf in np.unique(leaves):
            own, chance = leaves == leaf, 1.0
            for time in np.unique(times[own & events & (times <= 4)]):
                chance *= 1 - (own & events & (times == time)).sum() / (own & (times >= time)).sum()
            assert new.predict_survival(X.filter(own), [4]) == pytest.approx(chance)


def balancing_factor(tree):
    return tree.values[-1, 0] / smoothed_estimates(tree)[-1, 0]


@pytest.mark.parametrize("name", ["poisson", "gamma", "quantile", "cox", "rate tree"])
def test_the_path_measures_each_step_by_the_models_own_loss(name):
    X, y, _, years = valid = rows_for(name, 1)
    path = gt.pruning_path(fitted(name), rows_for(name), valid)
    found, predictions = path.valid_error, [model.predict(X) for model in path.models]
    if name == "cox":
        losses = -2 * np.array([partial_likelihood(np.log(p), *y) for p in predictions]) / len(X)
        losses += found[0] - losses[0]
    elif name == "quantile":
        losses = [mean_pinball_loss(y, p, alpha=0.8) for p in predictions]
    else:
        rates, power = y if years is None else y / years, POWERS.get(name, 1)
        if name == "rate tree":  # Every step is measured with the whole tree's balancing factor.
            factors = [balancing_factor(model.tree_) for model in path.models]
            predictions = [p * factors[-1] / f for p, f in zip(predictions, factors, strict=True)]
        losses = [
            mean_tweedie_deviance(rates, p, sample_weight=years, power=power) for p in predictions
        ]
    assert found == pytest.approx(losses, rel=1e-6)
    assert path.n_splits[path.chosen] >= 2


def test_on_its_training_rows_a_tree_of_times_has_the_deviance_that_it_records():
    path = gt.pruning_path(fitted("time tree"), valid=rows_for("time tree"))
    assert path.valid_error == pytest.approx(path.train_error, rel=1e-3)


@pytest.mark.parametrize("name", ["poisson", "cox", "rate tree", "time tree"])
def test_cross_validation_keeps_the_two_true_conditions(name):
    small = gt.prune(fitted(name), "cost_complexity", rows_for(name), cv=3).tree_
    assert {small.schema.names[place] for place in small.splits.column} >= {"age", "home"}


def test_a_pruned_or_recounted_tree_of_rates_predicts_as_many_counts_as_there_were():
    X, y, _, years = rows_for("rate tree")
    y = y * (np.arange(len(y)) % 9 == 0)  # Rare counts are shrunk most.
    tree = gt.TreeRegressor("poisson", pruning=None, max_splits=20).fit(X, y, exposure=years).tree_
    smaller = [gt.prune(tree, "cost_complexity", max_splits=size) for size in (0, 3, 10)]
    for new in (*smaller, gt.edit(tree, drop=2), gt.edit(tree, X, y, exposure=years)):
        assert new.predict(X) @ years == pytest.approx(y.sum())


def test_a_base_rate_for_rows_needs_their_exposure():
    X, _, _, years = rows_for("poisson")
    with pytest.raises(gt.GlasstreeError, match="Pass exposure="):
        gt.edit(fitted("poisson"), X, base_rate=2)
    new = gt.edit(fitted("poisson"), X, exposure=years, base_rate=2)
    assert np.average(new.predict(X), weights=years) == pytest.approx(2)


def test_the_changes_to_a_survival_model_have_every_figure():
    X, y, *_ = rows = rows_for("cox")
    found = gt.changes(fitted("cox"), edited(fitted("cox"), rows, drop="home"), X, y)
    assert np.isfinite([figure.value for pair in found.figures for figure in pair]).all()


def test_a_refitted_quantile_aims_at_new_rows_as_the_fit_does():
    X, y, *_ = rows_for("quantile")
    X, y = X[:300], y[:300]
    model = gt.ADTreeRegressor(12, loss="quantile", quantile=0.8).fit(X, y)
    covered = [(y <= tree.predict(X)).mean() for tree in (model, gt.edit(model, X, y))]
    assert covered[1] == pytest.approx(covered[0], abs=0.012)
    assert covered[1] > 0.82
