import base64
import hashlib
import html
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import confusion_matrix, d2_tweedie_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import glasstree as gt
from glasstree.cli import main
from glasstree.data.outcomes import Paired
from glasstree.model.amounts import share_text
from tests.explain.loans import APPLICANTS, loan_tree
from tests.random_trees import probe_rows, random_tree

X, y = load_breast_cancer(return_X_y=True)
MODEL = DecisionTreeClassifier(max_leaf_nodes=5, random_state=0).fit(X[:300], y[:300])


@pytest.fixture
def page(tmp_path):
    def write(model, X, y, **options):
        gt.report(model, X, y, path := tmp_path / "report.html", **options)
        return path.read_text("utf-8")

    return write


def plain(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", markup)).split())


def tables(page):
    """For each table, each line's cells by its label."""
    found = []
    for table in re.findall("<table.*?</table>", page, re.DOTALL):
        lines = (re.findall("<t[hd][ >].*?</t[hd]>", row, re.DOTALL) for row in table.split("<tr"))
        found.append({plain(line[0]): list(map(plain, line[1:])) for line in lines if line})
    return found


def table_with(page, label):
    return next(table for table in tables(page) if label in table)


def customers(count, seed):
    rng = np.random.default_rng(seed)
    age, region = rng.integers(18, 70, count), rng.choice(["north", "south"], count)
    X = pl.DataFrame({"age": age, "debt": rng.random(count), "region": region, "same": 1})
    risk = np.where(age < 30, 0.6, 0.1) + 0.3 * (X["debt"].to_numpy() > 0.5)
    return X, pl.Series("loan", np.where(rng.random(count) < risk, "bad", "good"))


def policies():
    (X, _), rng = customers(600, 0), np.random.default_rng(1)
    years = pl.Series("years", rng.uniform(0.2, 2, 600))
    claims = rng.poisson(years * np.where(X["age"] < 30, 2, 0.5) * np.where(X["debt"] < 0.5, 1, 2))
    return X, Paired(pl.Series("claims", claims), exposure=years)


def patients():
    (X, _), rng = customers(600, 0), np.random.default_rng(1)
    days = rng.exponential(np.where(X["age"] < 50, 900, 300) * np.where(X["debt"] < 0.5, 1, 0.5))
    followed = rng.uniform(200, 1500, 600)
    return X, (pl.Series("days", np.minimum(days, followed)), pl.Series("died", days < followed))


@pytest.fixture(scope="module")
def validated():
    learner = gt.ADTreeClassifier(3, monotone={"age": -1}, pos_label="bad")
    return gt.validate(learner, *customers(600, 0), cv=3)


def test_held_out_figures_are_scikit_learns(page, tmp_path):
    text = page(MODEL, X[300:], y[300:], rows="held_out")
    auc = roc_auc_score(y[300:], MODEL.predict_proba(X[300:])[:, 1])
    assert table_with(text, "AUC")["AUC"][0] == f"{auc:.3f}"
    (_, alarms), (missed, caught) = confusion_matrix(y[300:], MODEL.predict(X[300:]))
    own = table_with(text, "cut-off")["over 50% the model's"]
    assert own[1:4] == [str(caught), str(missed), str(alarms)]
    assert "From 269 held-out rows." in text
    assert "optimistic" not in text
    gt.save(MODEL, file := tmp_path / "model.json")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in text


def test_the_page_answers_a_reviewers_questions_in_order(page, validated):
    model = gt.edit(validated.model, *customers(600, 0), bands={"age": [30]}, note="<b>Policy</b>")
    X, y = customers(400, 1)
    text = page(model, X, y, rows="held_out", validation=validated, by="region", points=True)
    assert re.findall("<h2>(.*?)</h2>", text) == [
        "What does it predict, and how well?",
        "Which columns matter?",
        "How does each move the risk?",
        "Try a case",
        "What does a cut-off do?",
        "Does it hold up?",
        "How was it made?",
        "What is being signed?",
    ]
    assert re.search("Not used: (region, )?same.", plain(text))
    assert "As age rises, the probability that loan = bad never rises." in text
    assert "&lt;b&gt;Policy&lt;/b&gt;" in text

    bands = table_with(text, "all rows")
    young = (X["age"] < 30).to_numpy()
    assert bands["under 30"][-2:] == [
        str(young.sum()),
        share_text((y == "bad").to_numpy()[young].mean()),
    ]
    assert "rounded points" in bands[""]
    south = (X["region"] == "south").to_numpy()
    auc = roc_auc_score((y == "bad").to_numpy()[south], model.predict_proba(X)[south, 0])
    assert table_with(text, "south")["south"][1].startswith(f"{auc:.3f}")
    assert table_with(text, "score")["score"][0] == f"{gt.drift(model, X)['psi'][0]:.3f}"
    assert ["100%", "yes"] in [table.get("age") for table in tables(text)]


def test_a_cross_validation_gives_its_own_figures_and_later_rows_their_drift(page, validated):
    later = customers(300, 2)[0].with_columns(pl.col("age") - 15)
    text = page(validated.model, *customers(600, 0), validation=validated, new=later)
    assert table_with(text, "AUC")["AUC"][:2] == [
        f"{validated['AUC'].value:.3f}",
        validated["AUC"].interval_text(),
    ]
    assert "95% interval" in table_with(text, "all rows")[""]
    assert "monotone" not in text
    assert "max_splits 3" in plain(text)
    psi = gt.drift(validated.model, later).filter(column="age")["psi"][0]
    assert table_with(text, "score")["age"][:2] == [f"{psi:.3f}", "large"]


def test_a_cross_validation_does_not_pass_for_that_of_another_model(page, validated):
    X, y = customers(600, 0)
    warning = "not the model that the cross-validation fitted"
    assert warning not in page(validated.model, X, y, validation=validated)
    for changed in (gt.edit(validated.model, X, y, drop=[1]), gt.to_points(validated.model, X, y)):
        assert page(changed, X, y, validation=validated).count(warning) == 2  # Also where signed.
    opposite = gt.ADTreeClassifier(max_splits=1, pos_label="good").fit(X, y)
    with pytest.raises(gt.GlasstreeError, match="of another model: they differ in 'positive'"):
        page(opposite, X, y, validation=validated)


def test_the_segments_risks_are_by_the_time_of_the_cross_validation(page):
    times = np.arange(1.0, 201)
    X, y = {"age": times % 7, "ward": ["a", "b"] * 100}, (times, np.ones(200, bool))
    result = gt.validate(gt.ADTreeSurvival(max_splits=1), X, y, cv=2, at=20)
    segments = table_with(page(result.model, X, y, validation=result, by=X["ward"]), "a")
    assert segments["a"][2].startswith("10.0%")
    with pytest.raises(gt.GlasstreeError, match="by 20, not by 50"):
        page(result.model, X, y, validation=result, at=50)


def test_the_command_writes_the_page_that_python_does(page, validated, tmp_path):
    (X, y), tree = customers(400, 1), validated.model.tree_
    X.with_columns(y).write_csv(data := tmp_path / "later.csv")
    gt.save(tree, model := tmp_path / "model.json")
    options = ["-o", tmp_path / "other.html", "--rows", "held-out", "--by", "region"]
    assert not main(list(map(str, ["report", model, data, *options])))
    expected = page(tree, X, y, rows="held_out", by="region", source="later.csv")
    assert (tmp_path / "other.html").read_text("utf-8") == expected


def test_a_tariff_has_its_factors_its_exposure_and_its_own_figures(page):
    X, y = policies()
    claims, years = y.values.to_numpy(), y.exposure.to_numpy()
    model = gt.ADTreeRegressor(2, loss="poisson").fit(
        X[:300], y.values[:300], exposure=y.exposure[:300]
    )
    later = X.with_columns(y.exposure)
    text = page(model, X, y.values, exposure=y.exposure, by="region", new=later)
    explained = d2_tweedie_score(claims / years, model.predict(X), sample_weight=years, power=1)
    assert table_with(text, "Gini")["deviance explained"][0] == f"{explained:.3f}"
    bands = table_with(text, "all rows")
    assert bands[""] == ["factor", "years", "rate", "years here", "rate here"]
    assert bands["all rows"][3:] == [f"{years.sum():.0f}", f"{claims.sum() / years.sum():.3f}"]
    psi = gt.drift(model, later, exposure="years")["psi"][0]
    assert table_with(text, "score")["score"][0] == f"{psi:.3f}"
    assert "Lorenz curve" in text


def test_a_quantile_has_its_coverage(page):
    X, (days, _) = patients()
    model = gt.ADTreeRegressor(2, loss="quantile", quantile=0.9).fit(X[:300], days[:300])
    covered = share_text((days[300:].to_numpy() <= model.predict(X[300:])).mean())
    assert f"Of the rows measured, {covered} (" in page(model, X[300:], days[300:])


def test_a_survival_model_is_judged_at_the_time_asked_and_shows_no_ones_time(page):
    X, (days, died) = patients()
    model = gt.ADTreeSurvival(2).fit(X[:300], (days[:300], died[:300]))
    text = page(model, X, days, event=died, at=150, by="region")
    # Nobody is lost before day 200.
    assert f"By days = 150, the observed risk is {share_text((days <= 150).mean())} (" in text
    assert table_with(text, "all rows")["all rows"][-2:] == ["600", str(died.sum())]
    assert not any(f"{time:.9f}"[:-1] in text for time in days)


def test_training_rows_do_not_pass_for_held_out(page):
    text = page(MODEL, X[:300], y[:300], rows="held_out")
    assert "probably the same rows" in text
    assert "held-out rows" not in text


def test_cross_validated_predictions_stand_in_for_the_models_own(page):
    predictions = np.random.default_rng(0).dirichlet([1, 1], 300)
    predictions[:100] = np.nan
    options = {"rows": "training", "out_of_fold": predictions, "validation": "one hold-out"}
    text = page(MODEL, X[:300], y[:300], **options)
    auc = roc_auc_score(y[100:300], predictions[100:, 1])
    assert table_with(text, "AUC")["AUC"][0] == f"{auc:.3f}"
    assert "From 300 rows, by one hold-out." in text


def test_no_private_text_and_no_one_amount_is_in_the_page(page):
    rng = np.random.default_rng(0)
    age = np.arange(200) / 4 + 0.987654
    X = pl.DataFrame({"age": age, "note": "Secret", "debt": rng.random(200)})
    y = 1000 * (age > 25) + 500 * (X["debt"].to_numpy() > 0.5) + rng.normal(size=200)
    model = gt.ADTreeRegressor(2, missing={"note": ["Hidden"]}).fit(X, y)

    # One row is alone in its band and in its segment, and has the highest age and amount.
    X = X.with_columns(age=np.append(7777.0, age[1:]), debt=np.append(0.9, [0.1] * 199))
    y[0], names = 8_642_000, ["Zed", *(f"Zoe {k}" for k in range(9)), *["staff"] * 190]
    text = page(model, X, y, by=names)
    pictures = "".join(
        base64.b64decode(own).decode() for own in re.findall(r'base64,([^"]+)', text)
    )
    words = re.sub(r'base64,[^"]+|[0-9a-f]{12,}', "", text) + " ".join(
        re.findall(">([^<]+)</text>", pictures)
    )
    assert list(table_with(text, "staff"))[1:] == ["staff", "(segments under 5 rows)"]
    assert "note" in plain(text).partition("Not used:")[2][:20]
    assert not re.search(r"987654|\b7,?777\b|8,?642,?000|Zed|Zoe|Secret|Hidden", words)
    assert "8,642" not in page(model, X[:1], y[:1])


@pytest.mark.filterwarnings("ignore::glasstree.errors.GlasstreeWarning")
@pytest.mark.parametrize("form", ["ordinary_regression", "alternating_one_class", "logit"])
def test_the_root_alone_on_one_row(page, form):
    tree = random_tree(form, n_splits=0)
    row = probe_rows(tree)[:1]
    text = page(tree, row, tree.predict(row))
    assert "0 columns" in text
    assert not re.search(r"\bnan\b", plain(text.partition("<script>")[0]))


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (y, {"rows": "test"}, "'held_out'"),
        (y, {"out_of_fold": y}, r"not \(569, 2\)"),
        (y, {"out_of_fold": np.full((569, 2), np.nan)}, "at least one row"),
        (y + 5, {}, "none of the model's classes"),
        (y[1:], {}, "569 rows, but y has 568"),
    ],
)
def test_mistakes_write_nothing(page, tmp_path, labels, options, message):
    with pytest.raises(gt.GlasstreeError, match=message):
        page(MODEL, X, labels, **options)
    assert not list(tmp_path.iterdir())


def test_a_tree_with_no_training_counts_as_from_weka(page):
    tree = replace(loan_tree(), stats=np.zeros((9, 2)))
    text = page(tree, APPLICANTS, ["repaid", "written off"] * 2)
    assert table_with(text, "all rows")["all rows"] == ["-1.000", "4", "50.0%"]
    assert "Counts are of the training rows" not in text
