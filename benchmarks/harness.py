"""What every speed benchmark shares: a race between us and a peer, and the made-up table."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

THREADS = 2


@dataclass
class Race:
    """Each side is a function to time. One that returns `Seconds` did its own repeats."""

    work: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]
    must: float
    """The least acceptable ratio of the peer's time to ours."""


class Seconds(float):
    """A time measured elsewhere, such as inside another program."""


def one_time(function):
    start = time.perf_counter()
    result = function()
    return result if isinstance(result, Seconds) else time.perf_counter() - start


def best_time(function):
    """The best of three runs after one that warms up. Slow runs are not repeated."""
    times = []
    for _ in range(4):
        times.append(one_time(function))
        if isinstance(times[-1], Seconds):
            return times[-1]
        if times[-1] > 15 and len(times) > 1:
            break
    return min(times[1:])


def made_up(n_rows, n_columns=28, seed=0):
    """Normal float64 columns and a noisy, nonlinear two-class target."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns))
    signal = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + np.abs(X[:, 3]) - 0.8 + 0.7 * X[:, 4]
    signal += 0.25 * X[:, 5:12].sum(axis=1)
    return X, (signal + rng.logistic(size=n_rows) * 0.6 > 0).astype(np.int64)


def public_table(data, name):
    """The columns and the target of one of the public tables, as pandas."""
    paths = list(data.glob(f"*/{name}.parquet"))
    if not paths:
        raise SystemExit(f"{data} has no table {name}. Pass --data FOLDER: see docs/benchmarks.md.")
    frame = pd.read_parquet(paths[0])
    return frame.drop(columns="target"), frame["target"]
