"""What a fitted model does, raced at every size of the mixed table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import glasstree as gt
from benchmarks.harness import THREADS, Race, Seconds, best_time, one_time
from benchmarks.learners import lightgbm
from benchmarks.sizes import SIZES, mixed_table

_MOST_TRAINING_ROWS = 100_000


@dataclass
class Case:
    """Rows of one size, and models of the first of them. Each is made when a race needs it."""

    n_rows: int
    times: dict = field(default_factory=dict)

    @cached_property
    def rows(self):
        return mixed_table(self.n_rows)[:2]

    @property
    def X(self):
        return self.rows[0]

    @cached_property
    def training(self):
        return tuple(part[:_MOST_TRAINING_ROWS] for part in self.rows)

    @cached_property
    def model(self):
        return learner().fit(*self.training)

    @cached_property
    def tree(self):
        return gt.TreeClassifier(pruning=None, max_splits=63, n_jobs=THREADS).fit(*self.training)

    @cached_property
    def stumps(self):
        return lightgbm(*self.training, n_estimators=20, num_leaves=2)

    @cached_property
    def one_tree(self):
        return lightgbm(*self.training, n_estimators=1, num_leaves=64)

    def timed(self, work):
        """Millions of rows are timed once, after a run on fewer. A peer serves several races."""
        if work not in self.times and self.n_rows <= _MOST_TRAINING_ROWS:
            self.times[work] = Seconds(best_time(partial(work, self)))
        elif work not in self.times:
            rows, self.rows = self.rows, self.training
            work(self)
            self.rows = rows
            self.times[work] = Seconds(one_time(partial(work, self)))
        return self.times[work]


def learner():
    return gt.ADTreeClassifier(20, n_jobs=THREADS)


def own_fit(case):
    learner().fit(*case.rows)


def at_every_size(*works: tuple[str, Callable, str, Callable, float]) -> Iterator[Race]:
    """Each work is a name, our function of a `Case`, the peer's name and function, and the must."""
    for size, n_rows in SIZES.items():
        timed = Case(n_rows).timed
        for name, ours, peer_name, peer, must in works:
            title = f"{name}: mixed, {size}"
            yield Race(title, partial(timed, ours), peer_name, partial(timed, peer), must)
