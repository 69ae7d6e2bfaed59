"""`show`, `predict` and `evaluate`."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import glasstree as gt
from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.model.splits import Branch, Split, Splits, Test
from glasstree.model.tree import ordinary_tree
from tests.random_trees import FORMS, probe_rows, random_tree

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.errors.GlasstreeWarning")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_stump(classes=("no", "yes")):
    """Code 01 gives the first class a probability of 0.75; 1 and a missing code give it 0.25."""
    schema = Schema((Column("code", Kind.CATEGORY, ("01", "1")),))
    splits = Splits.of([Split(0, 0, Test.IN_SET, levels=(0,), missing=Branch.FALSE)])
    stats = np.array([[4.0, 4], [3, 1], [1, 3]])
    gt.save(ordinary_tree(schema, Target("y", classes), splits, stats), "model.json")


def run_on(cli, command, text, *options):
    Path("rows.csv").write_text(text, encoding="utf-8")
    return cli(command, "model.json", "rows.csv", *options)


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def printed_figure(text, name):
    return float(
        next(ln for ln in text.splitlines() if ln.startswith(name))[len(name) :].split()[0]
    )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predict_equals_the_python_api(cli, form, suffix):
    tree = random_tree(form, seed=list(FORMS).index(form), kinds=(Kind.NUMBER, Kind.CATEGORY))
    rows = probe_rows(tree)
    gt.save(tree, "model.json")
    getattr(rows, f"write_{suffix}")(f"rows.{suffix}")
    assert cli("predict", "model.json", f"rows.{suffix}", "-o", f"out.{suffix}").status == 0
    written = getattr(pl, f"read_{suffix}")(f"out.{suffix}")
    assert written["prediction"].to_list() == tree.predict(rows).tolist()
    assert written.columns[1:] == [f"probability_{label}" for label in tree.target.classes]
    if tree.target.classes:
        np.testing.assert_array_equal(written[:, 1:], tree.predict_proba(rows))


def test_predict_keeps_order_and_identifiers_as_written_over_many_batches(cli, monkeypatch):
    monkeypatch.setattr("glasstree.files.formats.delimited.CHUNK_BYTES", 500)
    save_stump()
    codes = ["01", "1", "2"] * 300
    text = "".join(f"{row:07},{code}\n" for row, code in enumerate(codes))
    result = run_on(cli, "predict", "id,code\n" + text, "--keep", "id")
    written = pl.read_csv(result.out.encode(), infer_schema=False)
    assert written.columns == ["id", "prediction", "probability_no", "probability_yes"]
    assert written["id"].to_list() == [f"{row:07}" for row in range(len(codes))]
    assert written["prediction"].to_list() == ["no", "yes", "yes"] * 300
    [warning] = result.err.splitlines()
    assert warning.startswith("Warning: Column 'code'") and "'2'" in warning


def test_parquet_output_keeps_order_over_many_batches(cli, monkeypatch):
    monkeypatch.setattr("glasstree.files.formats.delimited.CHUNK_BYTES", 200)
    save_stump()
    text = "id,code\n" + "".join(f"{row:07},{'0' * (row % 2)}1\n" for row in range(500))
    assert run_on(cli, "predict", text, "--keep", "id", "-o", "out[1].parquet").status == 0
    written = pl.read_parquet("out[1].parquet", glob=False)
    assert written["id"].to_list() == [f"{row:07}" for row in range(500)]
    assert written["prediction"].to_list() == ["yes", "no"] * 250


def test_a_dash_is_standard_output_for_a_table_and_never_a_file(cli, tmp_path):
    save_stump()
    assert len(cells(run_on(cli, "predict", "code\n01\n", "-o", "-").out)) == 2
    refused = cli("prune", "model.json", "--nodes", 1, "-o", "-")
    assert refused.status == 2 and "Name a file" in refused.err
    assert not (tmp_path / "-").exists()


def test_one_row_is_read_as_the_model_says(cli):
    save_stump()
    assert cells(run_on(cli, "predict", "code\n01\n").out)[1] == ["no", "0.75", "0.25"]


def test_a_root_alone_predicts_for_each_row(cli):
    gt.save(random_tree(next(iter(FORMS)), n_splits=0), "model.json")
    assert len(cells(run_on(cli, "predict", "a,b\n1,2\n3,4\n").out)) == 3


@pytest.mark.parametrize(
    ("label", "written"),
    [(label, label) for label in ["<=50K", "-1", "+1.5", "-", "+", "a=b", 'say "x", y\n']]
    + [(label, "'" + label) for label in ["=1+1", "-1+A1", "+cmd|x", "@SUM(A1)", "\t=1", " =1"]],
)
def test_formulas_stay_text_and_other_labels_stay_as_they_are(cli, label, written):
    save_stump((label, "z"))
    assert cells(run_on(cli, "predict", "code\n01\n").out)[1][0] == written


def test_kept_names_and_cells_stay_text(cli):
    save_stump()
    result = run_on(cli, "predict", "=id,code\n=2+2,01\n-7,1\n,1\n", "--keep", "=id")
    assert [row[0] for row in cells(result.out)] == ["'=id", "'=2+2", "-7", ""]


def test_a_kept_column_cannot_hide_the_prediction(cli):
    save_stump()
    result = run_on(cli, "predict", "prediction,code\nx,01\n", "--keep", "prediction")
    assert (result.status, result.out) == (2, "")


@pytest.mark.parametrize("batch_bytes", [1, 1000])
def test_evaluate_weighs_rows_and_skips_unlabelled_ones(cli, monkeypatch, batch_bytes):
    monkeypatch.setattr("glasstree.files.formats.delimited.CHUNK_BYTES", batch_bytes)
    save_stump()
    text = "code,truth,w\n01,no,3\n01,yes,1\n1,yes,2\n1,no,2\n1,,9\n"
    result = run_on(cli, "evaluate", text, "--target", "truth", "--weight", "w")
    assert result.err == "Warning: Skipped 1 row with no value of 'truth'.\n"
    y, p, w = [0, 1, 1, 0], [0.25, 0.25, 0.75, 0.75], [3, 1, 2, 2]
    expected = {
        "AUC": metrics.roc_auc_score(y, p, sample_weight=w),
        "log loss": metrics.log_loss(y, p, sample_weight=w),
        "accuracy": 5 / 8,
        "precision": 2 / 4,
        "recall": 2 / 3,
    }
    assert {n: printed_figure(result.out, n) for n in expected} == pytest.approx(expected, abs=6e-4)
    assert [line.split() for line in result.out.splitlines()[-2:]] == [
        ["no", "3", "2"],
        ["yes", "1", "2"],
    ]


def test_evaluate_counts_an_unseen_label_as_an_error_and_names_it(cli):
    save_stump()
    result = run_on(cli, "evaluate", "code,y\n01,no\n1,maybe\n")
    assert printed_figure(result.out, "accuracy") == 0.5
    assert "'maybe'" in result.err


@pytest.mark.parametrize("text", ["code,y\n01,\n1,\n", "code,y\n01,good\n1,bad\n"])
def test_evaluate_refuses_rows_with_no_known_label(cli, text):
    save_stump()
    result = run_on(cli, "evaluate", text)
    assert (result.status, result.out) == (2, "")


def test_evaluate_a_regression(cli):
    trees = (random_tree(form, kinds=(Kind.NUMBER,)) for form in FORMS)
    tree = next(tree for tree in trees if not tree.target.classes)
    rows = probe_rows(tree)
    y = tree.predict(rows) + np.random.default_rng(0).normal(size=len(rows))
    gt.save(replace(tree, target=Target("price")), "model.json")
    result = run_on(cli, "evaluate", rows.with_columns(price=y).write_csv())
    expected = metrics.r2_score(y, tree.predict(rows))
    assert printed_figure(result.out, "R²") == pytest.approx(expected, abs=6e-4)


def test_show_prints_and_draws(cli, tmp_path):
    tree = random_tree(next(iter(FORMS)), awkward=True, n_splits=6)
    gt.save(tree, "model.json")
    assert cli("show", "model.json").out == f"{tree}\n"
    assert len(cli("show", "model.json", "--max-depth", 1).out) < len(str(tree))
    assert cli("show", "model.json", "--plot", "tree.svg").status == 0
    assert "<svg" in (tmp_path / "tree.svg").read_text()
