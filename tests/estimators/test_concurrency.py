import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.base import clone

import glasstree as gt
from tests.learn.tables import mixed_table

MODELS = [
    gt.ADTreeClassifier(6, max_samples=None),
    gt.ClassicADTreeClassifier(4),
    gt.TreeRegressor(max_splits=30, cv=3),
    gt.LISTBBClassifier(30),
]
X, y, _ = mixed_table(0, 130_000, decimals=4)
X = X.select("a", "b", "c").to_numpy()


def fitted(model, n_jobs=2):
    return clone(model).set_params(n_jobs=n_jobs).fit(X, y).tree_


@pytest.fixture(scope="module")
def serial():
    return [fitted(model, n_jobs=1) for model in MODELS]


def test_the_number_of_threads_changes_nothing(serial):
    assert [fitted(model, n_jobs=3) for model in MODELS] == serial


def test_fits_from_several_python_threads_agree(serial):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fitted, MODELS)) == serial


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_agree(serial):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(fitted, MODELS).get(timeout=120) == serial


def test_it_predicts_with_no_cache_folder_and_no_scikit_learn(serial, tmp_path):
    gt.save(serial[0], tmp_path / "model.json")
    program = """
import sys
import numba.core.caching
numba.core.caching.CacheImpl._locator_classes = []  # As where no folder is writable.
import glasstree
print(glasstree.load(sys.argv[1]).predict_proba([[1.0, 2.0, 3.0]])[0, 1], "sklearn" in sys.modules)
"""
    command = [sys.executable, "-c", program, tmp_path / "model.json"]
    printed = subprocess.run(command, capture_output=True, text=True, env=os.environ).stdout
    assert printed.split() == [str(serial[0].predict_proba([[1.0, 2.0, 3.0]])[0, 1]), "False"]


def test_cached_kernels_load_without_the_compiler(serial):
    program = """
import pickle, sys
models, X, y, trees = pickle.load(sys.stdin.buffer)
assert [model.fit(X, y).tree_ for model in models] == trees
assert "numba.np.linalg" not in sys.modules
"""
    given = pickle.dumps((MODELS, X, y, serial))
    subprocess.run([sys.executable, "-c", program], input=given, check=True)
