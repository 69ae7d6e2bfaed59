from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

import glasstree as gt
from glasstree.data.schema import OTHER
from glasstree.explain.reasons import points_and_reasons, reason_tables
from tests.explain.loans import APPLICANTS, loan_tree
from tests.random_trees import FORMS, naive_meets, probe_rows, probed, random_tree, with_codes
from tests.rule_reader import meets

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.errors.GlasstreeWarning")


def test_a_worked_example():
    # On average age adds (20 × 0.8 + 80 × (-0.2 - 0.1)) / 100 = -0.08, home 0 and debt -0.4.
    found = gt.reasons(loan_tree(), APPLICANTS)
    assert found["row", "rank", "column", "rule"].rows() == [
        (0, 1, "age", "age < 30"),
        (0, 2, "debt", "debt >= 5"),
        (0, 3, "home", "home = rent"),
        (1, 1, "debt", "debt >= 5"),
        (3, 1, "debt", "debt is missing"),
    ]
    assert found["text"].to_list() == [
        "age is under 30",
        "debt is 5 and over",
        "home is rent",
        "debt is 5 and over",
        "debt is missing",
    ]
    assert found["effect"].to_list() == pytest.approx([0.88, 0.65, 0.5, 0.65, 0.4])
    assert set(found["class"]) == {"written off"}
    assert gt.reasons(loan_tree(), APPLICANTS, 1)["column"].to_list() == ["age", "debt", "debt"]


def test_reasons_do_not_depend_on_where_a_constant_is_kept():
    tree = loan_tree()
    moved = replace(tree, values=tree.values + np.array([[-3, 0, 0, 0, 0, 3, 3, 0, 0]]).T)
    before, after = gt.reasons(tree, APPLICANTS), gt.reasons(moved, APPLICANTS)
    assert before.drop("effect").equals(after.drop("effect"))
    np.testing.assert_allclose(before["effect"], after["effect"])


@pytest.mark.parametrize("form", ["alternating_regression", "ordinary_regression"])
def test_the_reasons_both_ways_lead_from_the_average_to_the_prediction(form):
    tree = random_tree(form)
    X = probe_rows(tree)
    both = pl.concat([gt.reasons(tree, X, 99, toward=way) for way in ("high", "low")])
    average = tree.rows @ tree.values[:, 0] / tree.rows[0]
    np.testing.assert_allclose(average + np.bincount(both["row"], both["effect"]), tree.predict(X))


@pytest.mark.parametrize("form", FORMS)
def test_each_reason_is_true_of_its_row(form):
    tree = random_tree(form, 1)
    X = probe_rows(tree, n_random=5)
    rows, found = X.to_dicts(), gt.reasons(tree, X)
    assert found.is_empty() == ("one_class" in form)
    for row, column, rule in found["row", "column", "rule"].rows():
        assert column in rule
        assert meets(rule, rows[row], tree.schema)


def test_the_root_alone_gives_no_reasons():
    tree = random_tree("logit", n_splits=0)
    assert gt.reasons(tree, probe_rows(tree)).is_empty()


@pytest.mark.parametrize(
    ("form", "seed", "n_splits"), [*product(FORMS, [1, 4], [12]), ("logit", 0, 80)]
)
def test_the_tables_for_exports_give_the_same_reasons(form, seed, n_splits):
    tree = with_codes(random_tree(form, seed, n_splits), seed)
    table, toward = probed(tree, seed, 30), (tree.target.classes or ["low"])[-1]
    found = [[] for _ in range(table.n_rows)]
    for name, lines in reason_tables(tree, toward):
        met = np.array([naive_meets(line.conditions, table) for line in lines])
        totals = np.array([line.effect for line in lines]) @ met
        for row in np.flatnonzero(totals > 0):
            found[row].append((totals[row], name, lines[met[:, row].argmax()].text))
    for own, row in zip(
        found, points_and_reasons(tree, table, 20, toward=toward).rows(), strict=True
    ):
        cells = [cell for _, *pair in sorted(own, key=lambda reason: -reason[0]) for cell in pair]
        assert list(row) == cells + [None] * (40 - len(cells))


@pytest.mark.parametrize("form", ["logit", "ordinary_binary"])
def test_a_reason_says_missing_only_of_a_blank(form):
    tree = random_tree(form, 2)
    X = probe_rows(tree)
    table = tree.encode(X)
    for row, column, text in gt.reasons(tree, X)["row", "column", "text"].rows():
        blank = np.isnan(table.column(tree.schema.names.index(column))[row])
        assert blank == (text.removesuffix(" or not recognised") == f"{column} is missing")
        assert " or missing" not in text


@pytest.mark.parametrize(
    ("levels", "toward", "homes", "text"),
    [
        ("boat free own rent", 1, ["castle", None], "missing or not recognised"),
        ("boat free own *", 1, [None], "missing"),
        ("boat free own *", 1, ["castle"], "none of boat, free, own"),
        ("boat free * rent", 0, ["castle", "boat"], "not rent"),
    ],
)
def test_a_category_that_was_never_seen_is_not_said_to_be_missing(levels, toward, homes, text):
    tree = loan_tree()
    age, home, debt = tree.schema.columns
    home = replace(home, levels=tuple(OTHER if own == "*" else own for own in levels.split()))
    tree = replace(tree, schema=replace(tree.schema, columns=(age, home, debt)))
    X = APPLICANTS[: len(homes)].with_columns(home=pl.Series(homes, dtype=pl.String))
    found = gt.reasons(tree, X, toward=tree.target.classes[toward]).filter(column="home")
    assert found["text"].to_list() == [f"home is {text}"] * len(homes)


def test_codes_by_column_and_by_band(tmp_path):
    (tmp_path / "codes.csv").write_text("Column;band;code\ndebt;;D0\ndebt;missing;D1\nhome;rent;\n")
    for codes in (
        {"debt": "D0", ("debt", "missing"): "D1"},
        {"debt": {"5 and over": "D0", "missing": "D1"}},
        tmp_path / "codes.csv",
    ):
        texts = gt.reasons(loan_tree(), APPLICANTS, codes=codes)["text"].to_list()
        assert texts == ["age is under 30", "D0", "home is rent", "D0", "D1"]
    with pytest.raises(gt.GlasstreeError, match=r"no such column.*debt"):
        gt.reasons(loan_tree(), APPLICANTS, codes={"debts": "D0"})
    with pytest.raises(gt.GlasstreeError, match=r"no such band. It has 'under 5'"):
        gt.reasons(loan_tree(), APPLICANTS, codes={("debt", "under 6"): "D0"})
