"""Fitting and predicting beside the peers, on the tables that the targets name."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import glasstree as gt
from benchmarks import accuracy, peers
from benchmarks.harness import THREADS, Race, Seconds, best_time, made_up, public_table
from benchmarks.weka import run_weka

RPART = """
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
if (!is.double(rows$target)) rows$target <- factor(rows$target)
fit <- function() {
    start <- Sys.time()
    rpart::rpart(target ~ ., rows, cp = 0, xval = 10)
    as.numeric(Sys.time() - start, units = "secs")
}
cat(min(replicate(if (nrow(rows) < 50000) 3 else 1, fit())))
"""


def with_categories(X):
    """What the boosting libraries need of text columns. It counts in their time."""
    if not isinstance(X, pd.DataFrame):
        return X
    return X.astype(dict.fromkeys(X.select_dtypes("str"), "category"))


def lightgbm(X, y, sample_weight=None, **settings):
    model = LGBMClassifier(n_jobs=THREADS, verbose=-1, **settings)
    return model.fit(with_categories(X), y, sample_weight=sample_weight)


def stumps(X, y, sample_weight=None):
    """The time of the faster library."""

    def xgboost():
        model = XGBClassifier(n_estimators=20, max_depth=1, n_jobs=THREADS, enable_categorical=True)
        model.fit(with_categories(X), pd.factorize(y)[0], sample_weight=sample_weight)

    both = partial(lightgbm, X, y, sample_weight, n_estimators=20, num_leaves=2), xgboost
    return Seconds(min(map(best_time, both)))


def figs(X, y):
    from imodels import FIGSClassifier

    FIGSClassifier(max_rules=20).fit(pd.get_dummies(X).to_numpy(float), pd.factorize(y)[0])


def weka(X, y, n_rounds=50):
    repeats = 3 if len(y) < 10_000 else 1
    try:
        runs = run_weka(X, y, np.zeros(len(y), bool), [(n_rounds, "all")] * repeats, timeout=200)
    except subprocess.TimeoutExpired:
        return Seconds(190)  # At least this, once starting and reading are taken off.
    return Seconds(min(seconds for seconds, _ in runs))


def rpart(X, y):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        pd.DataFrame(X).assign(target=y).to_csv(path, index=False)
        return Seconds(subprocess.check_output(["Rscript", "-e", RPART, path]))


def races(data):
    names = "heart-c", "vote", "credit-g", "sick", "kr-vs-kp", "spambase", "adult"
    tables = {name: public_table(data, name) for name in names}
    tables |= {"100k": made_up(100_000), "1M": made_up(1_000_000)}
    rng = np.random.default_rng(0)
    flags = rng.random((100_000, 50)) < 0.5
    tables |= {"2,000 × 20": made_up(2000, 20), "5,000 × 60": made_up(5000, 60)}
    tables["100k Boolean"] = flags, (flags[:, :8] @ np.arange(8) + (rng.random(100_000) < 0.3)) % 5

    def fits(work, model, peer_name, peer, musts):
        for name, must in musts.items():
            ours = partial(model.set_params(n_jobs=THREADS).fit, *tables[name])
            yield Race(f"{work}: {name}", ours, peer_name, partial(peer, *tables[name]), must)

    musts = dict.fromkeys(["2,000 × 20", "5,000 × 60", "sick", "kr-vs-kp"], 40)
    musts |= {"spambase": 50, "adult": 50, "100k": 50}
    yield from fits("classic, 50 rounds", gt.ClassicADTreeClassifier(50), "Weka", weka, musts)
    twenty = "default, 20 splits", gt.ADTreeClassifier(20)
    yield from fits(*twenty, "20 boosted stumps", stumps, {"100k": 3.3, "1M": 7, "adult": 1})
    yield from fits(*twenty, "FIGS", figs, {"spambase": 5, "adult": 50})
    musts = {"heart-c": 0.5, "vote": 0.5, "credit-g": 1, "spambase": 1, "adult": 1.7, "1M": 4.5}
    yield from fits("default, nothing set", gt.ADTreeClassifier(), "LightGBM", lightgbm, musts)
    yield from readable_races(data)
    capped, one_tree = (
        gt.TreeClassifier(pruning=None, max_splits=63),
        partial(lightgbm, n_estimators=1, num_leaves=64),
    )
    yield from fits("tree, 64 leaves", capped, "one LightGBM tree", one_tree, {"100k": 5, "1M": 5})
    scikit = "scikit-learn", DecisionTreeClassifier(random_state=0).fit
    exact = gt.TreeClassifier(pruning=None, max_bins=None)
    yield from fits("tree, full and exact", exact, *scikit, {"spambase": 2, "100k": 5})
    musts = {"spambase": 3, "adult": 3, "100k": 5}
    yield from fits("tree, pruned by 10-fold CV", gt.TreeClassifier(), "rpart", rpart, musts)
    yield from fits("LISTBB, full", gt.LISTBBClassifier(stop=None), *scikit, {"100k Boolean": 2})
    yield from prediction_races(*tables["100k"])


def readable_races(data):
    cases = [peers.plain(X, y) for X, y in accuracy.tables(data, "binary")]

    def fit_all(make):
        for X, y in cases:
            make(X).fit(X, y)

    ours = partial(fit_all, lambda _: gt.ADTreeClassifier(n_jobs=THREADS))
    work = f"default, nothing set: {len(cases)} tables"
    yield Race(work, ours, "EBM", partial(fit_all, partial(peers.ebm, n_jobs=THREADS)), 15)
    yield Race(work, ours, "optbinning", partial(fit_all, peers.optbinning), 3)
    houses = public_table(data, "california-housing")
    large, small = (partial(gt.ADTreeRegressor(n, n_jobs=THREADS).fit, *houses) for n in (400, 40))
    yield Race("default, 400 splits: california-housing", large, "40 splits", small, 1 / 30)


def prediction_races(X, y):
    def one_by_one(model):
        for row in range(1000):
            model.predict(X[row : row + 1])

    for name, model in (
        ("classic", gt.ClassicADTreeClassifier(50, n_jobs=THREADS)),
        ("ordinary", gt.TreeClassifier(pruning=None, max_splits=50, n_jobs=THREADS)),
    ):
        peer = DecisionTreeClassifier(max_leaf_nodes=model.fit(X, y).tree_.n_splits + 1).fit(X, y)
        for work, run in (
            ("100k", lambda model: model.predict(X)),
            ("one row, 1,000 times", one_by_one),
        ):
            yield Race(
                f"predict, {name}: {work}",
                partial(run, model),
                "scikit-learn",
                partial(run, peer),
                2,
            )
