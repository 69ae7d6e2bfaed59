from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import glasstree as gt
from glasstree.data.schema import Schema, Target
from glasstree.edit import changes, edit
from glasstree.model.links import Link, LogOdds
from glasstree.model.splits import Branch, Split, Splits
from glasstree.points import to_points
from glasstree.refit.whole import in_log_odds
from tests.edit.loans import band_values, encoded, fitted, loans, thresholds
from tests.refit.oracle import indicators, logistic, penalised_fit, squared

EDITS = {
    "cuts": {"bands": {"age": [25, 40, 60], "debt": [500]}},
    "groups": {"bands": {"home": [["owner", "parents"], "rent"]}},
    "new columns": {"bands": {"region": ["north", "south"], "noise": [0]}},
    "drop": {"drop": ["home", 6]},
    "add": {"add": "age < 50 and home = rent and 500 <= debt < 2000"},
    "split": {"split": {1: "income < 2000"}},
}
each_edit = pytest.mark.parametrize("name", EDITS)


@each_edit
@pytest.mark.parametrize("learner", ["ADTreeClassifier", "ADTreeRegressor"])
def test_the_values_are_those_of_an_independent_fit(learner, name, tmp_path):
    tree, X, y = fitted(learner)
    weights = 1.0 + np.arange(len(y)) % 3
    new = edit(tree, X, y, sample_weight=weights, **EDITS[name], note="policy")
    loss = logistic if tree.target.classes else squared
    expected = penalised_fit(new, encoded(new, X), y, loss, weights)
    assert new.splits != tree.splits
    assert new.values[:, 0] == pytest.approx(expected, abs=1e-4)
    assert new.rows == pytest.approx(weights @ indicators(new, encoded(new, X)))
    assert new.score_histogram is not None
    gt.save(new, tmp_path / "m.json")
    assert gt.load(tmp_path / "m.json") == new
    assert {change.note for change in new.history} == {"policy"}
    assert "island" not in (tmp_path / "m.json").read_text()


def test_rows_alone_refit_the_values():
    tree, (X, y) = fitted()[0], loans(1)
    new = edit(tree, X, y)
    assert new.splits == tree.splits
    assert new.values[:, 0] == pytest.approx(penalised_fit(new, encoded(new, X), y), abs=1e-4)


def test_a_slip_in_the_target_is_left_out_of_a_refit_as_of_a_fit():
    tree, X, y = fitted("ADTreeRegressor")
    slipped, clean = np.append(9999, y[1:]), edit(tree, X[1:], y[1:], drop=8)
    with pytest.warns(gt.GlasstreeWarning, match="Left out 9999 at position 0"):
        assert edit(tree, X, slipped, drop=8).values == pytest.approx(clean.values)
    with pytest.warns(gt.GlasstreeWarning, match="Left out 9999 at position 0"):
        assert gt.prune(tree, "nodes", (X, slipped), nodes=8).values == pytest.approx(clean.values)


def test_bands_replace_nested_conditions_and_spare_other_columns():
    tree, X, y = fitted()
    nested = edit(tree, X, y, add=["home = other and age < 33", "age < 21 and noise < 0.5"])
    new = edit(nested, X, y, bands={"age": [25, 40]})
    assert thresholds(new, "age") == {25, 40}
    assert [t.within_text for t in new.band_tables if t.banding.column.name == "age"] == [""]
    assert thresholds(new, "noise") == {0.5}


def test_a_handful_of_rows_left_out_of_the_groups_joins_the_largest():
    tree, X, y = fitted()
    new = edit(tree, X, y, bands={"region": ["north", "south", "east"]})
    assert (new.n_splits, new.rows.min() >= 5) == (tree.n_splits + 2, True)


def test_blanks_get_a_band():
    values = band_values(edit(*fitted(), bands={"debt": [500]}), "debt")
    assert len(set(values.values())) == 3
    assert values["missing"] != 0


@pytest.mark.parametrize("with_rows", [False, True])
def test_a_dropped_column_need_not_be_in_the_rows(with_rows):
    tree, X, y = fitted()
    new = edit(tree, *[X.drop("home"), y] * with_rows, drop="home")
    assert np.array_equal(new.predict_proba(X.drop("home")), new.predict_proba(X))
    assert not new.schema.columns[2].levels
    assert changes(tree, new, X.drop("home"), y).figures[0][1].value > 0.6


@cache
def coded(monotone=False):
    tree, X, y = fitted(monotone=monotone)
    age, income, *others = tree.schema.columns
    income = replace(income, special=(-2.0, -1.0), missing=(-9.0,))
    schema = replace(tree.schema, columns=(age, income, *others))
    return replace(tree, schema=schema, target=replace(tree.target, threshold=0.3)), X, y


def test_each_special_code_keeps_a_band():
    tree, X, y = coded()
    new = edit(tree, X, y, bands={"income": [1500, 3000]})
    low, middle, high, minus_two, minus_one, blank = band_values(new, "income").values()
    assert low > middle > high
    assert minus_one > minus_two > high
    assert blank == 0


def assert_falls_with_age(tree, X):
    risks = [
        tree.predict_proba(X[:200].with_columns(age=pl.lit(age)))[:, 1] for age in range(18, 80)
    ]
    assert (np.diff(risks, axis=0) <= 0).all()


@cache
def card(max_points=None):
    return to_points(*coded(monotone=True), max_points=max_points)


def assert_is_bedside(tree, X, max_points):
    assert tree.points(X).min() >= 0
    assert set(gt.bands(tree)["points"]) <= set(range(max_points + 1))


@each_edit
@pytest.mark.parametrize("max_points", [None, 5])
def test_constraints_and_whole_points_survive(name, max_points):
    tree, X, y = coded(monotone=True)
    exact, whole = (
        edit(model, X, y, **EDITS[name])
        for model in (in_log_odds(card(max_points)), card(max_points))
    )
    for new in (exact, whole):
        assert (new.monotone, new.target) == (tree.monotone, tree.target)
        assert new.schema.columns[1].special == (-2, -1)
        assert new.schema.conventions is tree.schema.conventions
        assert_falls_with_age(new, X)
    if max_points:
        assert_is_bedside(whole, X, max_points)
    else:
        assert whole.point_scale == card().point_scale
    assert np.array_equal(whole.values, whole.values.round())
    errors = whole.log_odds.at(whole.decision_function(X)) - exact.decision_function(X)
    assert np.sqrt(np.mean(errors**2)) < abs(whole.point_scale.slope)


@pytest.mark.parametrize("with_rows", [False, True])
def test_a_pruned_bedside_score_still_counts_from_zero(with_rows):
    _, X, y = coded(monotone=True)
    for small in gt.pruning_path(card(5), (X, y) if with_rows else None).models:
        # Without rows, a band takes over the mean of what was dropped below it.
        assert_is_bedside(small, X, 5 if with_rows else 10)
        assert_falls_with_age(small, X)
        if with_rows:
            assert small.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.02)
        else:  # Only the mean log-odds is kept, to within the rounding of a point.
            now, was = (tree.log_odds.at(tree.points(X)).mean() for tree in (small, card(5)))
            assert now == pytest.approx(was, abs=small.point_scale.slope / 2)


@pytest.mark.parametrize("with_rows", [False, True])
def test_pruning_keeps_what_edits_have_set(with_rows):
    _, X, y = coded(monotone=True)
    tree = edit(card(), X, y, bands={"age": [30]}, base_rate=0.05)
    tree = edit(tree, X, y, fix={"age < 30": -30})
    train = (X, y) if with_rows else None
    small = gt.prune(tree, "cost_complexity", train, max_splits=4)
    assert (small.history, small.point_scale) == (tree.history, tree.point_scale)
    assert small.schema.columns[1].special == (-2, -1)
    assert small.schema.conventions is tree.schema.conventions
    assert all(
        bool(c.levels) <= (at in small.splits.column) for at, c in enumerate(small.schema.columns)
    )
    assert np.array_equal(small.values, small.values.round())
    assert band_values(small, "age")["under 30"] == -30
    assert small.predict_proba(X)[:, 1].mean() == pytest.approx(0.05, abs=0.005)
    assert (small.score_histogram is not None) == with_rows


def test_the_rest_is_fitted_around_a_fixed_band():
    tree, X, y = fitted()
    new = edit(tree, X, y, bands={"age": [25, 40]}, fix={"age < 25": 0.2})
    age = np.append(False, np.repeat(new.splits.column == 0, 2))
    Z = indicators(new, encoded(new, X)) * age
    young, mean = Z[X["age"].arg_min()], Z.mean(axis=0)
    held = {"type": "eq", "fun": lambda values: [young @ values - 0.2, mean @ values]}
    expected = penalised_fit(new, encoded(new, X), y, constraints=[held])
    assert new.values[:, 0] == pytest.approx(expected, abs=1e-4)

    later = edit(new, *loans(1), drop="debt")
    assert band_values(later, "age")["under 25"] == pytest.approx(0.2, abs=1e-9)
    assert band_values(edit(later, X, y, fix={"age < 25": None}), "age")["under 25"] > 0.5
    assert "Released age < 25" in str(changes(later, edit(later, X, y, bands={"age": [30]})))


def test_a_fixed_value_is_in_the_targets_units():
    tree, X, y = fitted("ADTreeRegressor")
    new = edit(tree, X, y * 1000, bands={"home": ["rent"]}, fix={"home = rent": 50})
    assert band_values(new, "home")["rent"] == pytest.approx(50)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bands": {"agee": [25]}}, "no column 'agee'. Did you mean 'age'"),
        ({"drop": "sex"}, "no column 'sex'"),
        ({"drop": 99}, "no number 99"),
        ({"bands": {"age": [40, 25]}}, "not sorted: 40 comes before 25"),
        ({"bands": {"age": [25, 25]}}, "repeat 25"),
        ({"bands": {"age": [25.2, 25.4]}}, "25.2 <= age < 25.4 is empty"),
        ({"bands": {"age": [25, np.inf]}}, "empty band"),
        ({"bands": {"age": []}}, "are empty"),
        ({"bands": {"age": [[1, 2]]}}, "is monotone"),
        ({"bands": {"debt": [[1, 2]]}}, "cuts and not groups"),
        ({"bands": {"home": [["rent", "other"], ["rent"]]}}, "'rent' of 'home' is in two groups"),
        ({"bands": {"home": [["rent"], []]}}, "group of 'home' is empty"),
        ({"bands": [25]}, "must be a dict"),
        ({"bands": {"age": [25]}, "drop": "age"}, "both drops"),
        ({"drop": 1, "split": {1: "age < 40"}}, "dropped by this edit"),
        ({"split": {1: "20 <= noise < 40"}}, "needs 2"),
        ({"split": {1: "age < 4"}}, "would be empty"),
        ({"fix": {"age < 21.25": 1}}, "no band 'age < 21.25'. Choose from"),
        ({"bands": {"age": [25]}, "fix": {"age < 25": -1}}, "only fall with 'age'"),
        ({"bands": {"age": [25]}, "fix": {"age is missing": 1}}, "no splitter sets it apart"),
        ({"bands": {"age": [25]}, "fix": {"age < 25": "high"}}, "finite number"),
        ({"regrow": True}, "Only an ordinary tree"),
        ({"threshold": 50}, "between 0 and 1"),
        ({"base_rate": 0.1, "recalibrate": True}, "only one"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(gt.GlasstreeError, match=message):
        edit(*fitted(monotone=True), **options)


def test_a_rule_against_a_monotone_direction_is_refused():
    tree, X, y = fitted(monotone=True)
    with pytest.raises(gt.GlasstreeError, match="against the monotone direction of 'age'"):
        edit(tree, X, y | (X["age"] >= 75).to_numpy(), add="age >= 75")


@pytest.mark.parametrize("options", [{}, {"add": "age < 21.25"}, {"bands": {"age": [25]}}])
def test_most_edits_need_rows(options):
    with pytest.raises(gt.GlasstreeError, match="Pass X and y"):
        edit(fitted()[0], **options)


def test_changes_counts_the_rows_that_change_class():
    tree, X, y = fitted()
    new = edit(tree, X, y, bands={"age": [50]})
    found = changes(tree, new, X, y)
    assert found.changed_class == (tree.predict(X) != new.predict(X)).sum() > 0
    accuracy = next(pair for pair in found.figures if pair[0].name == "accuracy")
    assert [f.value for f in accuracy] == pytest.approx(
        [(t.predict(X) == y).mean() for t in (tree, new)]
    )
    assert f"{band_values(new, 'age')['under 50']:+.3f}" in str(found)


def test_new_bands_of_a_column_with_codes_average_zero_over_the_rows():
    X, y = loans()
    model = gt.ADTreeClassifier(4, special={"income": [-1, -2]}).fit(X, y)
    table = gt.bands(gt.edit(model, X, y, bands={"income": [1500, 2500, 4000]}))
    table = table.filter(table["column"] == "income")
    assert len(table) == 6
    assert (table["value"] * table["rows"]).sum() / len(y) == pytest.approx(0, abs=1e-4)


def test_a_bedside_score_cut_without_rows_keeps_within_its_points():
    splits = Splits.of([Split(0, 0, missing=Branch.TRUE), Split(1, 1, missing=Branch.TRUE)])
    points = np.array([[0.0], [4], [0], [4], [0]])
    stats = np.array([[500.0, 500], [100, 400], [400, 100], [50, 350], [50, 50]])
    shape = Schema.of_numbers(2), Target("y", (0, 1)), splits, points, stats, Link.LOGIT, True
    card = gt.Tree(*shape, point_scale=LogOdds(-1.5, 0.4))
    for cut in (
        gt.edit(card, drop=2),
        gt.prune(card, "nodes", nodes=2),
        gt.prune(card, "cost_complexity", max_splits=1),
    ):
        rows = np.array([[-1.0, 0], [1, 0]])
        assert cut.points(rows).tolist() == [4, 0]  # And not 4 + 3.
        assert cut.predict_proba(rows)[:, 1] == pytest.approx([0.8, 0.2], abs=0.04)


def test_changes_lists_bands_in_order_and_keeps_long_ones_from_widening_the_table():
    X, y = loans()
    X = X.with_columns(home=X["home"] + " of some long standing, as the applicant put it" * 2)
    old = gt.edit(gt.ADTreeClassifier(0).fit(X, y), X, y, bands={"age": [25, 40, 60]})
    new = gt.edit(old, X, y, bands={"age": [25, 60], "home": [[X["home"][0]]]})
    lines = str(gt.changes(old, new)).split("\n\n")[1].splitlines()
    ages = [line[4:].split("  ")[0] for line in lines[lines.index("age") + 1 :][:5]]
    assert ages == ["under 25", "25 to under 40", "40 to under 60", "25 to under 60", "60 and over"]
    assert len(lines[0]) < 60


@pytest.mark.parametrize("learner", ["ADTreeClassifier", "TreeClassifier"])
def test_a_refit_on_one_class_is_refused(learner):
    tree, X, y = fitted(learner)
    with pytest.raises(gt.GlasstreeError, match="Every row is 1,"):
        gt.edit(tree, X, y, sample_weight=y)
