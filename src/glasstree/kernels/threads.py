"""Runs kernels on several threads. A pool lasts for one call, so forked processes are safe."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from glasstree.kernels.arrays import Ints

Item = TypeVar("Item")
Result = TypeVar("Result")

#: About the number of array updates that waking a thread costs.
WORTH_A_THREAD = 300_000
#: A column of fewer rows is read mostly in Python, which threads only slow down.
LONG_COLUMN = 20_000
#: NumPy is several times quicker on a long vector if it takes about so many rows at a time.
ROWS_IN_CACHE = 1 << 15


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core that the process may use, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


class Threads:
    """Use as a context manager. The calling thread takes its share of the work."""

    def __init__(self, n_jobs: int | None = 1) -> None:
        self.count = thread_count(n_jobs)
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None

    def worth(self, work: float) -> int:
        """How many threads `work` array updates can keep busy."""
        return int(max(1, min(self.count, work // WORTH_A_THREAD)))

    def map(
        self, task: Callable[[Item], Result], items: Sequence[Item], work: float
    ) -> list[Result]:
        """`task` of each item, in order. `work` estimates the array updates of them all."""
        n_threads = min(self.worth(work), len(items))
        if n_threads <= 1:
            return [task(item) for item in items]
        results: dict[int, Result] = {}
        waiting = iter(range(len(items)))

        def drain() -> None:
            try:
                for index in waiting:
                    results[index] = task(items[index])
            finally:
                for _ in waiting:  # After an error or Ctrl-C the other threads stop too.
                    pass

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, "glasstree")
        others = [self._pool.submit(drain) for _ in range(n_threads - 1)]
        drain()
        for other in others:
            if not other.cancel():
                other.result()
        return [results[index] for index in range(len(items))]

    def share(self, task: Callable[[slice], object], starts: Ints, cost: float) -> None:
        """Run `task` on runs of items, where item `i` has the rows from `starts[i]` to the next.

        `cost` is the array updates per row. Runs are short, to even out the load and for Ctrl-C.
        """
        work = int(starts[-1]) * cost
        if work < 2 * WORTH_A_THREAD:
            task(slice(0, len(starts) - 1))
            return
        n_runs = int(max(2 * self.worth(work), work // (1 << 25)))
        ends = np.searchsorted(starts, np.arange(1, n_runs) * (starts[-1] / n_runs)).tolist()
        runs = pairwise(sorted({0, *ends, len(starts) - 1}))
        self.map(task, [slice(*run) for run in runs], work)


def spans(length: int, most: int) -> list[slice]:
    """`range(length)` in near-equal pieces of at most `most`."""
    count = -(-length // max(most, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
