"""Each command as a whole process, beside the script that a user would write in its place."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer

import glasstree
from benchmarks.harness import THREADS, Race, Seconds, made_up
from benchmarks.scripts import FIRST_MODELS, SCRIPTS

SIZES = {"200": 200, "5k": 5_000, "100k": 100_000, "5M": 5_000_000}
#: Those that read a table, each with a script of the same name.
COMMANDS = {
    "fit": f"fit DATA --target loan --jobs {THREADS}",
    "predict": "predict model.json DATA -o ours.csv",
    "evaluate": "evaluate model.json DATA",
    "drift": "drift model.json DATA",
    "cutoffs": "cutoffs model.json DATA",
    "explain": "explain model.json DATA --reasons 4 -o ours.csv",
    "bands": "bands model.json DATA",
    "rules": "rules model.json DATA",
    "edit": "edit model.json DATA --bands age=30,45,60",
    "points": "points model.json DATA",
    "prune": "prune tree.json --valid DATA",
    "compare": "compare DATA --models model.json tree.json",
    "report": "report model.json DATA -o ours.html",
}
ON_MILLIONS = ("fit", "predict", "evaluate", "drift")
WITHOUT_ROWS = {"show": "show model.json", "export": "export model.json --format sql"}


def races(data: Path) -> Iterator[Race]:
    compileall.compile_dir(Path(glasstree.__file__).parent, quiet=2)  # As pip does.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from start_up(folder)
        for command, line in WITHOUT_ROWS.items():
            yield race(folder, command, command, line, 200)
        for size, n_rows in SIZES.items():
            for command in COMMANDS if n_rows < 1_000_000 else ON_MILLIONS:
                yield race(folder, f"{command}, {size}", command, COMMANDS[command], n_rows)


def start_up(folder):
    X, y = load_breast_cancer(return_X_y=True)
    pl.DataFrame(X).with_columns(target=y).write_csv(folder / "small.csv")
    fit = ["-m", "glasstree", "fit", "small.csv", "--target", "target"]
    yield Race(
        "start: the first fit ever, compiling included",
        lambda: timed(folder, fit, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)),
        "a budget of 10 s",
        lambda: Seconds(10),
        must=1,
    )
    importing = "import sklearn.tree"
    ours, peer = (partial(timed, folder, own, 3) for own in (fit, ["-c", importing]))
    yield Race("start: warm fit of a small CSV", ours, importing, peer, must=0.5)


def race(folder, title, command, line, n_rows):
    def run(*arguments):
        """Files are made on first use, so that a race that is left out costs nothing."""
        save_models(folder)
        compile_kernels(folder, line)
        table = saved_loans(folder, n_rows)
        return timed(folder, [own.replace("DATA", table) for own in arguments])

    peer, script = SCRIPTS[command]
    ours, theirs = (
        partial(run, "-m", "glasstree", *line.split()),
        partial(run, "-c", script, "DATA"),
    )
    return Race(f"command: {title}", ours, peer, theirs, must=2)


def timed(folder, arguments, runs=1, **environment):
    times = []
    for _ in range(runs):
        command, start = [sys.executable, *arguments], time.perf_counter()
        subprocess.run(
            command, cwd=folder, env=os.environ | environment, check=True, capture_output=True
        )
        times.append(time.perf_counter() - start)
    return Seconds(min(times))


@cache
def save_models(folder):
    """Each side's model of 20 splits, and an unpruned tree."""
    table = saved_loans(folder, 5_000, seed=1)
    for options in ("--max-splits 20 -o model.json", "-m tree --pruning none -o tree.json"):
        timed(folder, f"-m glasstree fit {table} --target loan --folds 0 {options}".split())
    timed(folder, ["-c", FIRST_MODELS, table])


@cache
def compile_kernels(folder, line):
    timed(folder, ["-m", "glasstree", *line.replace("DATA", saved_loans(folder, 200)).split()])


@cache
def saved_loans(folder, n_rows, seed=0):
    """A CSV file of amounts, counts, categories and blanks."""
    X, y = made_up(n_rows, 14, seed)

    def category(column, *levels):
        edges = np.linspace(-1.2, 1.2, len(levels) - 1)
        return pl.Series(levels).gather(np.digitize(X[:, column], edges))

    columns = {
        "income": (3000 * np.exp(X[:, 0] / 2)).round(2),
        "debt": (800 * np.exp(X[:, 1])).round(2),
        "age": (45 + 10 * X[:, 2]).clip(18).astype(int),
        "usage": (0.5 + X[:, 3] / 8).round(4),
        "bureau": np.where(X[:, 13] > 1.3, np.nan, (600 + 70 * X[:, 4]).round()),
        "months": (24 * np.exp(X[:, 5] / 2)).astype(int),
        "accounts": (3 + X[:, 6]).clip(0).astype(int),
        "savings": (2000 * np.exp(X[:, 7])).round(2),
        "home": category(8, "owner", "mortgage", "parents", "rent"),
        "purpose": category(9, "car", "repairs", "education", "furniture", "travel", "business"),
        "job": category(10, "civil servant", "employee", "retired", "self-employed", "none"),
        "channel": category(11, "branch", "broker", "web"),
        "region": category(12, *(f"district {letter}" for letter in "ABCDEFGHIJKL")),
        "loan": pl.Series(["repaid", "default"]).gather(y),
    }
    frame = pl.DataFrame(columns, nan_to_null=True).cast({"bureau": pl.Int64})
    frame.write_csv(folder / (name := f"loans-{n_rows}-{seed}.csv"))
    return name
