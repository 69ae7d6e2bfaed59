"""Exported C against our own predictor, on one thread; and saving, loading and drawing."""

import ctypes
import subprocess
import tempfile
from functools import partial
from io import BytesIO
from pathlib import Path

import lightgbm
import numpy as np
from matplotlib import pyplot
from sklearn.tree import DecisionTreeClassifier, plot_tree

import glasstree as gt
from benchmarks.every_size import Case
from benchmarks.harness import Race, made_up

_LOOP = """
void predict_all(const double *rows, long n_rows, int *predicted)
{
    for (long i = 0; i < n_rows; i++)
        predicted[i] = model_predict(rows + i * MODEL_N_COLUMNS, NULL);
}
"""


def compiled(tree):
    """A function from a matrix to each row's position in `tree.classes`."""
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "model.so")
        command = ["cc", "-O2", "-fno-semantic-interposition", "-shared", "-fPIC", "-x", "c", "-"]
        source = (gt.export(tree, "c") + _LOOP).encode()
        subprocess.run([*command, "-o", binary, "-lm"], input=source, check=True)
        library = ctypes.CDLL(binary)

    def predict(X):
        predicted = np.empty(len(X), np.intc)
        library.predict_all(X.ctypes, ctypes.c_long(len(X)), predicted.ctypes)
        return predicted

    return predict


def _race(work, tree, X):
    predict = compiled(tree)
    assert np.array_equal(tree.classes[predict(X)], tree.predict(X))
    return Race(
        f"export: C, {work}, 1M", lambda: predict(X), "our predict", lambda: tree.predict(X, 1), 1
    )


def _drawn(model):
    figure = pyplot.figure(figsize=(16, 8), dpi=144)
    plot_tree(model, filled=True)
    figure.savefig(BytesIO())
    pyplot.close(figure)


def _files_and_drawings():
    case = Case(5_000)
    model, peer = case.model, case.stumps.booster_
    with tempfile.TemporaryDirectory() as folder:
        gt.save(model, ours := Path(folder, "ours.json"))
        peer.save_model(theirs := Path(folder, "theirs.txt"))
        name = "20 LightGBM stumps"
        yield Race("save", partial(gt.save, model, ours), name, partial(peer.save_model, theirs), 1)
        loaded = partial(lightgbm.Booster, model_file=theirs)
        yield Race("load", partial(gt.load, ours), name, loaded, 1)
    tree = DecisionTreeClassifier(max_leaf_nodes=21).fit(*made_up(5_000))
    name = "scikit-learn's plot_tree"
    yield Race("plot", lambda: gt.plot(tree).savefig(BytesIO()), name, partial(_drawn, tree), 1)


def races(data):
    yield from _files_and_drawings()
    X, y = made_up(1_000_000)
    train = X[:100_000], y[:100_000]
    yield _race("20 splits", gt.ADTreeClassifier(max_splits=20).fit(*train).tree_, X)
    yield _race("64 leaves", gt.TreeClassifier(pruning=None, max_splits=63).fit(*train).tree_, X)
