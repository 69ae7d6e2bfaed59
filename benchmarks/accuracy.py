"""Accuracy per condition over the public tables, with one set of defaults."""

import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone, is_regressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict

import glasstree as gt
from benchmarks.harness import public_table
from benchmarks.peers import READABLE, plain

SIZES = (5, 10, 20, 40)


def tables(data, kind):
    """Each table cut to 5,000 rows. Shuttle is left out: every learner gets it nearly right."""
    for path in sorted(data.glob(f"{kind}/*.parquet")):
        X = pd.read_parquet(path)
        y = X.pop("target")
        if path.stem != "shuttle":
            X = X.sample(5000, random_state=0) if len(X) > 5000 else X
            yield X, y[X.index]


def figures(model, X, y):
    found = {"splits": np.nan, "columns": np.nan}
    if tree := getattr(model, "tree_", None):
        found = {"splits": tree.n_splits, "columns": len(tree.router.columns)}
    if is_regressor(model):
        return found | {"R²": r2_score(y, model.predict(X))}
    chances, truth = model.predict_proba(X), y.to_numpy()[:, None] == model.classes_
    found["error"] = np.mean(model.predict(X) != y)
    found["log loss"] = -np.log(np.clip((chances * truth).sum(axis=1), 0.001, 0.999)).mean()
    if len(model.classes_) == 2:
        found["AUC"] = roc_auc_score(truth[:, 1], chances[:, 1])
    return found


def cross_validated(model, X, y, labels=None):
    """Mean figures over five folds. The model learns from `labels`, if those differ from `y`."""
    warnings.simplefilter("ignore")
    labels = y if labels is None else labels
    folds = (KFold if is_regressor(model) else StratifiedKFold)(5, shuffle=True, random_state=0)
    return pd.DataFrame(
        figures(clone(model).fit(X.iloc[train], labels.iloc[train]), X.iloc[test], y.iloc[test])
        for train, test in folds.split(X, y)
    ).mean()


def by_table(make, cases):
    """`make` gives the model for a table's columns."""
    jobs = (delayed(cross_validated)(make(case[0]), *case) for case in cases)
    return pd.DataFrame(Parallel(-1)(jobs))


def averaged(found):
    sizes = ["splits", "columns"]
    return (
        found.drop(columns=sizes).mean().to_dict()
        | found[sizes].median().add_prefix("median ").to_dict()
    )


def summary(model, cases):
    return averaged(by_table(lambda _: model.set_params(n_jobs=1), cases))


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(4).to_string()}", flush=True)


def per_condition(data):
    for kind, default, ordinary in (
        ("small", gt.ADTreeClassifier, gt.TreeClassifier),
        ("binary", gt.ADTreeClassifier, gt.TreeClassifier),
        ("regression", gt.ADTreeRegressor, gt.TreeRegressor),
        ("multiclass", gt.ADTreeClassifier, gt.TreeClassifier),
    ):
        cases = list(tables(data, kind))
        models = {repr(model): model for model in (*map(default, SIZES), default(), ordinary())}
        show(
            f"{kind}, {len(cases)} tables", {name: summary(m, cases) for name, m in models.items()}
        )


def readable(data):
    """Beside the other models that a person can read.

    Most constants were chosen on every other table by name. "The rest" are the others.
    """
    ours = {
        "ours": lambda _: gt.ADTreeClassifier(n_jobs=1),
        "ours, 6 columns": lambda _: gt.ADTreeClassifier(max_columns=6, n_jobs=1),
    }
    for kind in ("small", "binary"):
        cases, rows = [plain(X, y) for X, y in tables(data, kind)], {}
        for name, make in (ours | READABLE).items():
            found = by_table(make, cases)
            rows[name] = averaged(found) | {"AUC, the rest": found["AUC"][1::2].mean()}
        show(f"{kind}, {len(cases)} tables", rows)


def noisy(data, n_rows=500):
    """Subsamples with 15% of the training labels flipped and 100 columns of noise."""
    from lightgbm import LGBMClassifier

    rng, ours, theirs = np.random.default_rng(0), [], []
    for X, y in tables(data, "binary"):
        # Enough of a rare class to measure it by.
        shares = 1 / y.map(y.value_counts()) ** 0.5
        X = X.loc[rng.choice(X.index, min(n_rows, len(X)), replace=False, p=shares / shares.sum())]
        y = y[X.index] == y.max()
        X = X.join(pd.DataFrame(rng.normal(size=(len(X), 100)), X.index).add_prefix("noise"))
        flipped = y ^ (rng.random(len(y)) < 0.15)
        ours.append((X, y, flipped))
        theirs.append((pd.get_dummies(X).T.reset_index(drop=True).T.astype(float), y, flipped))
    rows = {}
    for size in SIZES:
        stumps = LGBMClassifier(n_estimators=size, num_leaves=2, learning_rate=0.7, verbose=-1)
        rows[f"ours, {size}"] = summary(gt.ADTreeClassifier(size), ours)
        rows[f"stumps, {size}"] = summary(stumps, theirs)
    show(f"{n_rows} noisy rows", rows | {"ours, auto": summary(gt.ADTreeClassifier(), ours)})


def large(data):
    """Whole tables of over 10,000 rows: calibration, and what searching a sample costs."""
    from sklearn.linear_model import LogisticRegression

    warnings.simplefilter("ignore")
    rows = {}
    for path in sorted(data.glob("binary/*.parquet")):
        X, y = public_table(data, path.stem)
        if len(y) > 10_000:
            auto, folds = gt.ADTreeClassifier(), StratifiedKFold(5, shuffle=True, random_state=0)
            scores = cross_val_predict(auto, X, y, cv=folds, method="decision_function")
            row = {
                "calibration slope": LogisticRegression(C=1e6).fit(scores[:, None], y).coef_.item()
            }
            row["AUC, nothing set"] = roc_auc_score(y, scores)
            for name, samples in (("sampled", "auto"), ("all rows", None)):
                model = gt.ADTreeClassifier(20, max_samples=samples)
                row[f"AUC, 20 splits, {name}"] = cross_validated(model, X, y)["AUC"]
            rows[path.stem] = row
    show("large tables", rows)
