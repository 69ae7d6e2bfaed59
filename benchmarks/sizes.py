"""Every learner and pruner on one mixed table, from 200 to 5 million rows."""

from functools import cache, partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import glasstree as gt
from benchmarks.harness import THREADS, Race, Seconds, best_time, one_time
from benchmarks.learners import lightgbm, rpart, stumps, weka, with_categories
from benchmarks.pruning import ALPHA, LIMITS
from glasstree.prune.methods import METHODS

SIZES = {"200 rows": 200, "5k rows": 5000, "100k rows": 100_000, "5M rows": 5_000_000}
#: On more rows than this the slow peers take minutes. They are timed on this many, and scaled.
SLOW_PEER_ROWS = 100_000


@cache
def mixed_table(n_rows):
    """Twelve columns of numbers, text and flags, some with blanks; a class; and a number."""
    rng = np.random.default_rng(n_rows)

    def text(n_levels, blanks=0.0):
        chances = 1 / np.arange(1, n_levels + 1)
        codes = rng.choice(n_levels, n_rows, p=chances / chances.sum())
        names = [f"level {code}" for code in range(n_levels)]
        shown = pd.Categorical.from_codes(np.where(rng.random(n_rows) < blanks, -1, codes), names)
        return shown, rng.normal(size=n_levels)[codes]

    normal = rng.standard_normal((5, n_rows))
    (region, by_region), (job, by_job) = text(8), text(30, blanks=0.1)
    X = pd.DataFrame(
        {
            "age": np.rint(45 + 12 * normal[0]).astype(int),
            "income": np.where(rng.random(n_rows) < 0.15, np.nan, np.exp(8 + normal[1]).round()),
            "ratio": normal[2],
            "score": np.where(normal[3] < -1, np.nan, normal[3]),
            "arrears": (normal[4] > 1) * rng.exponential(500, n_rows).round(2),
            "visits": rng.poisson(2, n_rows),
            "noise": rng.random(n_rows),
            "owner": rng.random(n_rows) < 0.4,
            "region": region.astype("str"),
            "channel": text(3)[0].astype("str"),
            "job": job,
            "branch": text(200, blanks=0.02)[0],
        }
    )
    signal = np.abs(normal[0]) - 0.7 * normal[1] + normal[2] * X["owner"].to_numpy()
    signal += 0.5 * (normal[3] + by_region + by_job) + (normal[4] > 1)
    amounts = signal + rng.logistic(size=n_rows)
    return X, (amounts > np.quantile(amounts, 0.7)).astype(int), amounts


def as_numbers(X):
    """What scikit-learn needs of text columns. It counts in its time."""
    texts = X.select_dtypes(["str", "category"])
    return X.assign(**{name: pd.factorize(column)[0] for name, column in texts.items()})


def scikit(model, X, y):
    return clone(model).fit(as_numbers(X), y)


def lightgbm_regression_tree(X, y):
    model = LGBMRegressor(n_estimators=1, num_leaves=64, n_jobs=THREADS, verbose=-1)
    model.fit(with_categories(X), y)


FULL_TREE = DecisionTreeClassifier(random_state=0)
QUICK_PEERS = (
    ("default, 20 splits", gt.ADTreeClassifier(20), "20 boosted stumps", stumps),
    ("default, nothing set", gt.ADTreeClassifier(), "LightGBM", lightgbm),
    (
        "tree, 64 leaves",
        gt.TreeClassifier(pruning=None, max_splits=63),
        "one LightGBM tree",
        partial(lightgbm, n_estimators=1, num_leaves=64),
    ),
    (
        "regression tree, 64 leaves",
        gt.TreeRegressor(pruning=None, max_splits=63),
        "one LightGBM tree",
        lightgbm_regression_tree,
    ),
)
SLOW_PEERS = (
    (
        "tree, full and exact",
        gt.TreeClassifier(pruning=None, max_bins=None),
        "scikit-learn",
        partial(scikit, FULL_TREE),
    ),
    (
        "regression tree, full and exact",
        gt.TreeRegressor(pruning=None, max_bins=None),
        "scikit-learn",
        partial(scikit, DecisionTreeRegressor(random_state=0)),
    ),
    ("LISTBB, nothing set", gt.LISTBBClassifier(), "scikit-learn", partial(scikit, FULL_TREE)),
    ("tree, pruned by 10-fold CV", gt.TreeClassifier(), "rpart", rpart),
    ("regression tree, pruned by 10-fold CV", gt.TreeRegressor(), "rpart", rpart),
    ("classic, 10 rounds", gt.ClassicADTreeClassifier(), "Weka", partial(weka, n_rounds=10)),
)


def races(data):
    for size, n_rows in SIZES.items():
        for work, model, peer_name, peer in (*QUICK_PEERS, *SLOW_PEERS):
            is_slow = any(peer is entry[-1] for entry in SLOW_PEERS)
            peer_rows = min(n_rows, SLOW_PEER_ROWS) if is_slow else n_rows
            target = 2 if "regression" in work else 1
            ours = partial(seconds, model.set_params(n_jobs=THREADS).fit, n_rows, target)
            theirs = partial(scaled, n_rows / peer_rows, seconds, peer, peer_rows, target)
            peer_name += f" on {peer_rows:,} rows, scaled" * (peer_rows < n_rows)
            yield Race(f"{work}: {size}", ours, peer_name, theirs, 1)
        if n_rows <= SLOW_PEER_ROWS:
            refit = partial(scikit, clone(FULL_TREE).set_params(ccp_alpha=ALPHA))
            for method in (name for name in METHODS if name != "nodes"):
                ours, theirs = partial(pruning, method, n_rows), partial(seconds, refit, n_rows, 1)
                yield Race(f"prune, {method}: {size}", ours, "refitting with ccp_alpha", theirs, 1)


@cache
def seconds(fit, n_rows, target):
    """The table is made only for a race that is run. A large one is fitted only once."""
    table = mixed_table(n_rows)
    timer = best_time if n_rows <= SLOW_PEER_ROWS else one_time
    return Seconds(timer(partial(fit, table[0], table[target])))


def scaled(factor, measure, *arguments):
    return Seconds(factor * measure(*arguments))


@cache
def overgrown(n_rows):
    X, y, _ = mixed_table(n_rows)
    return scikit(FULL_TREE, X, y), (as_numbers(X), y)


def pruning(method, n_rows):
    model, rows = overgrown(n_rows)
    options = {"valid": rows} if method == "reduced_error" else LIMITS.get(method, {})
    return Seconds(best_time(partial(gt.prune, model, method, **options)))
