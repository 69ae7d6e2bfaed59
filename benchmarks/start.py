"""The command line as a whole process: start-up, and large CSV and Parquet files."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

from benchmarks.harness import THREADS, Race, Seconds, made_up

PEER = "pandas and LightGBM"
PEER_START = """
import sys, lightgbm, pandas as pd
X = (pd.read_csv if sys.argv[1].endswith(".csv") else pd.read_parquet)(sys.argv[1])
y = X.pop("target")
"""
# Like `glasstree fit`, it measures the procedure on a hold-out and then fits all rows.
PEER_FIT = f"""{PEER_START}
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
model = lightgbm.LGBMClassifier(n_jobs={THREADS}, verbose=-1)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(roc_auc_score(y_test, model.fit(X_train, y_train).predict_proba(X_test)[:, 1]))
model.fit(X, y)
"""
PEER_STUMPS = f"""{PEER_START}
stumps = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=2, verbose=-1)
stumps.fit(X, y).booster_.save_model("stumps.txt")
"""
PEER_SCORE = f"""{PEER_START}
p = lightgbm.Booster(model_file="stumps.txt").predict(X, num_threads={THREADS})
"""
PEER_PREDICT = f"""{PEER_SCORE}
columns = dict(prediction=(p > 0.5).astype(int), probability_0=1 - p, probability_1=p)
pd.DataFrame(columns).to_csv("theirs.csv", index=False)
"""
PEER_EVALUATE = f"""{PEER_SCORE}
from sklearn import metrics
print(metrics.roc_auc_score(y, p), metrics.log_loss(y, p), metrics.confusion_matrix(y, p > 0.5))
"""


def races(data: Path) -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments, **environment):
            command, environment = [sys.executable, *arguments], os.environ | environment
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

        def ours(command):
            return partial(python, "-m", "glasstree", *command.split())

        def peer(program, *arguments):
            return partial(python, "-c", program, *arguments)

        small = ours("fit small.csv --target target")
        frame_of(*load_breast_cancer(return_X_y=True)).write_csv(Path(folder, "small.csv"))
        yield Race(
            "start: the first fit ever, compiling included",
            lambda: small(NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)),
            "a budget of 10 s",
            lambda: Seconds(10),
            must=1,
        )
        importing = "import sklearn.tree"
        yield Race("start: warm fit of a small CSV", small, importing, peer(importing), must=0.5)

        large = frame_of(*made_up(1_000_000))
        large.write_csv(Path(folder, "large.csv"), float_precision=6)
        large.write_parquet(Path(folder, "large.parquet"))
        ours("fit large.csv --target target --max-splits 20 --folds 0 -o model.json")()
        peer(PEER_STUMPS, "large.csv")()
        for form, file in (("CSV", "large.csv"), ("Parquet", "large.parquet")):
            for work, command, program in [
                ("fit, nothing set", f"fit {file} --target target --jobs {THREADS}", PEER_FIT),
                ("predict, 20 splits", f"predict model.json {file} -o ours.csv", PEER_PREDICT),
                ("evaluate, 20 splits", f"evaluate model.json {file}", PEER_EVALUATE),
            ]:
                title = f"command: {work}, 1M of {form}"
                yield Race(title, ours(command), PEER, peer(program, file), must=2)


def frame_of(X, y):
    return pl.DataFrame(X).with_columns(target=y)
