"""The interface between learners and rows.

A learner never holds rows. It asks `Shards` to run a function on each part of the table, and
adds up the answers. In memory there is one part; on a cluster there is one per partition.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Concatenate, Generic, ParamSpec, TypeVar

import numpy as np

from glasstree.data.table import Table
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.threads import Threads

State = TypeVar("State")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Shard:
    """Consecutive rows of a table, encoded. It may be empty."""

    table: Table
    y: Array
    """Positions in the target's classes, or numbers."""
    weights: Floats
    first_row: int = 0
    """The position of its first row in the whole table."""
    groups: Ints | None = None
    """Each row's group, numbered from 0 over the whole table."""
    threads: Threads = field(default_factory=Threads)
    times: Floats | None = None
    """When each row happened, if validation is to look only forward."""
    exposure: Floats | None = None
    """Until `shards.exposure` has turned the targets into rates."""

    @property
    def positions(self) -> Ints:
        return np.arange(self.first_row, self.first_row + len(self.y))

    def subset(self, rows: Ints) -> "Shard":
        """A copy of some rows. Positions in the whole table no longer apply to it."""
        rows = rows.astype(np.intp, copy=False)  # Or NumPy would convert them for each column.
        table, y, weights = self.table.subset(rows), self.y[rows], self.weights[rows]
        exposure = None if self.exposure is None else self.exposure[rows]
        return Shard(table, y, weights, self.first_row, None, self.threads, None, exposure)


class Shards(ABC, Generic[State]):
    """One state per part of the table, in row order. The first state is a `Shard`."""

    in_one_piece: bool
    """Whether one state holds all rows, and so may search them without sending histograms."""

    @abstractmethod
    def derive(
        self,
        make: Callable[Concatenate[State, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> "Shards[Result]":
        """New states made from these, which stay as they are."""

    @abstractmethod
    def change(
        self,
        method: Callable[Concatenate[State, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> None:
        """Alter each state in place. A cluster may defer this, and replays it if a worker dies."""

    @abstractmethod
    def gather(
        self,
        question: Callable[Concatenate[State, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> list[Result]:
        """Each state's answer. A question changes nothing that a later answer depends on."""

    def sum(
        self,
        question: Callable[Concatenate[State, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """The answers added with `+`."""
        return reduce(operator.add, self.gather(question, *args, **kwargs))


class InMemory(Shards[State]):
    in_one_piece = True

    def __init__(self, state: State) -> None:
        self.state = state

    def derive(
        self, make: Callable[..., Result], *args: object, **kwargs: object
    ) -> Shards[Result]:
        return InMemory(make(self.state, *args, **kwargs))

    def change(self, method: Callable[..., Result], *args: object, **kwargs: object) -> None:
        method(self.state, *args, **kwargs)

    def gather(
        self, question: Callable[..., Result], *args: object, **kwargs: object
    ) -> list[Result]:
        return [question(self.state, *args, **kwargs)]


def local_threads(shards: Shards[Shard]) -> Threads:
    """The threads for a learner's own work. On a cluster, the workers have the cores."""
    return shards.sum(operator.attrgetter("threads")) if shards.in_one_piece else Threads()


def scrambled(numbers: Ints, seed: int = 0) -> Floats:
    """A fixed pseudo-random fraction for each number, so that partitions need no shared state."""
    mixed = numbers.astype(np.uint64) + np.uint64(1 + seed * 1_000_003)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**53
