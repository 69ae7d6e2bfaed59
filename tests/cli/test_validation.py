"""The printed quality is honest: no fold, outer or inner, learns from the rows it is judged on."""

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import cross_val_predict

import glasstree as gt
from glasstree.cli import validation
from glasstree.cli.rows import Labelled
from glasstree.cli.validation import cross_validate, fit_and_validate, plan_folds
from glasstree.data.labels import describe_classes


def labelled(y, **more):
    y = pl.Series("y", y)
    X = pl.DataFrame({"x": np.random.default_rng(0).normal(size=len(y)) + y.rank("dense")})
    return Labelled(X, y, describe_classes(y)[0], **{k: pl.Series(k, v) for k, v in more.items()})


def test_predictions_are_those_of_scikit_learns_cross_validation():
    rows = labelled(["a", "b", "c"] * 40)
    estimator, plan = gt.TreeClassifier(max_splits=4, pruning=None), plan_folds(rows)
    expected = cross_val_predict(estimator, rows.X, rows.y, cv=plan.pairs, method="predict_proba")
    np.testing.assert_array_equal(cross_validate(estimator, rows, plan).predictions, expected)


def test_two_fits_at_a_time_give_what_one_at_a_time_does():
    rows = labelled(["a", "b", "c"] * 1000)
    one, two = (
        fit_and_validate(gt.ADTreeClassifier(3, n_jobs=n_jobs), rows, plan_folds(rows), print)
        for n_jobs in (1, 2)
    )
    assert str(one.model.tree_) == str(two.model.tree_)
    np.testing.assert_array_equal(one.validation.predictions, two.validation.predictions)


def test_a_class_of_one_row_is_never_predicted_for_that_row():
    rows = labelled(["a"] + ["b", "c"] * 20)
    result = cross_validate(gt.TreeClassifier(pruning=None), rows, plan_folds(rows))
    assert result.predictions[0, 0] == 0
    np.testing.assert_allclose(result.predictions.sum(axis=1), 1)


def test_a_large_table_gets_one_hold_out(monkeypatch):
    monkeypatch.setattr(validation, "LARGE", 99)
    rows = labelled([0, 1] * 50)
    assert plan_folds(rows).text == "one hold-out of 20 rows"
    assert len(plan_folds(rows, folds=4).pairs) == 4
    assert len(plan_folds(labelled([0] * 95 + [1] * 5)).pairs) == 5
    [(train, test)] = plan_folds(labelled([0, 1] * 50, times=range(100))).pairs
    assert (train.tolist(), test.tolist()) == (list(range(80)), list(range(80, 100)))


@pytest.mark.parametrize("by", [["groups"], ["times"], ["groups", "times"]])
def test_folds_keep_groups_apart_and_the_future_out(by):
    rng = np.random.default_rng(0)
    columns = {"groups": rng.integers(150, size=300), "times": rng.integers(20, size=300)}
    plan = plan_folds(labelled(rng.integers(2, size=300), **{k: columns[k] for k in by}))
    assert len(plan.pairs) == 5
    held_out = np.concatenate([test for _, test in plan.pairs])
    assert len(set(held_out)) == len(held_out)
    for train, test in plan.pairs:
        if "groups" in by:
            assert not set(columns["groups"][train]) & set(columns["groups"][test])
        if "times" in by:
            assert columns["times"][train].max() < columns["times"][test].min()


@pytest.mark.parametrize("model", ["adtree", "tree"])
@pytest.mark.parametrize("option", ["--group", "--time"])
def test_remembering_a_patient_is_neither_rewarded_nor_chosen(cli, tmp_path, model, option):
    rng = np.random.default_rng(0)
    patients = pl.DataFrame(rng.normal(size=(60, 3))).with_columns(
        visit=np.arange(60), ill=rng.integers(2, size=60)
    )
    patients[np.repeat(np.arange(60), 6)].write_csv(tmp_path / "visits.csv")

    def auc_and_size(*options):
        saved = tmp_path / "model.json"
        out = cli(
            "fit",
            tmp_path / "visits.csv",
            "-t",
            "ill",
            "-m",
            model,
            "-o",
            saved,
            "--folds",
            3,
            *options,
        ).out
        auc = next(line for line in out.splitlines() if line.startswith("AUC  ")).split()[1]
        return float(auc), gt.load(saved).n_splits

    naive, honest = auc_and_size("--ignore", "visit"), auc_and_size(option, "visit")
    assert naive[0] > 0.9 and honest[0] < 0.65
    assert honest[1] < naive[1] / 3
