"""What each line of a model does to a row, against the average training row.

Reasons are ranked by whole multiples of a tiny unit. Their sums are exact in any order and in any
language, so every export finds the same reasons, ties included.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glasstree.data.table import Table
from glasstree.explain.routes import column_places, steps
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.kernels.traverse import RUN
from glasstree.kernels.visits import rank_places
from glasstree.model.allowed import Allowed
from glasstree.model.banding import Banding, Condition, by_blocks
from glasstree.model.links import Link
from glasstree.model.tree import Tree


class Ranked(NamedTuple):
    """An entry for each reason, by row and then by rank."""

    rows: Ints
    ranks: Ints
    """From 1."""
    lines: Array
    """The line that weighs most in the reason's column."""
    effects: Floats
    """Of the whole column."""

    def part(self, start: int, stop: int) -> "Ranked":
        return Ranked._make(own[start:stop] for own in self)


class Effects(ABC):
    """`sign` makes a higher score the worse one. A class is a column of `steps`."""

    _effects: Floats
    """Lines or nodes × classes."""
    _whole: Ints
    _places: Array
    """Of each one's column, among the tested columns."""

    @staticmethod
    def of(tree: Tree, sign: int) -> "Effects":
        return _OfBands(tree, sign) if tree.alternating else _OfNodes(tree, sign)

    @abstractmethod
    def conditions(self, line: int) -> tuple[Condition, ...]:
        """What a row must meet. The last is its band in the line's own column."""

    @abstractmethod
    def lines(self) -> Iterator[tuple[int, Ints]]:
        """Each line and its whole effect on each class. Of two equals, the first weighs most."""

    @abstractmethod
    def ranked(self, table: Table, classes: Ints, top: int, threads: Threads) -> Ranked: ...

    def _room(self, n_rows: int, top: int) -> tuple[Ranked, int]:
        """For the reasons of so many rows, and how many each can have."""
        top = min(top, self._n_columns)
        types = np.int64, np.int64, np.uint32, np.float64
        return Ranked._make(np.empty(n_rows * top, own) for own in types), top

    def _rank(self, lines: Array, classes: Ints, top: int, room: Ranked) -> int:
        """Fill `room` from any number × rows of the lines that each row meets. Gives the count."""
        shape = self._n_columns, RUN
        scratch = np.empty((2, *shape), np.int64), np.empty(shape), np.empty((top, RUN), np.int64)
        by_line = self._places, self._whole, self._effects
        return rank_places(lines, classes.astype(np.uint16), *by_line, *scratch, (*room,))

    @property
    def _n_columns(self) -> int:
        return int(self._places.max(initial=0)) + 1


class _OfBands(Effects):
    """A line for each band of each table, and one more for the rows that it does not apply to."""

    def __init__(self, tree: Tree, sign: int) -> None:
        self._bandings = [table.banding for table in tree.band_tables]
        self._starts = np.cumsum([0, *(len(banding) + 1 for banding in self._bandings)])
        columns = tree.router.columns.searchsorted([banding.place for banding in self._bandings])
        self._places = columns.repeat(np.diff(self._starts)).astype(np.uint32)
        values = sign * steps(tree)
        if tree.link is Link.SOFTMAX:  # Adding the same to every class changes nothing.
            values -= values.mean(axis=1, keepdims=True)
        padded = (np.vstack([own, 0 * own[0]]) for own in against_average(tree, values))
        self._effects = np.vstack([values[:0], *padded])
        self._whole = _whole(self._effects, int(np.bincount(columns).max(initial=1)))

    def conditions(self, line: int) -> tuple[Condition, ...]:
        at = int(self._starts.searchsorted(line, "right")) - 1
        banding = self._bandings[at]
        band = banding.allowed[line - self._starts[at]]
        return *banding.within, Condition(banding.place, banding.column, band)

    def lines(self) -> Iterator[tuple[int, Ints]]:
        for start, banding in zip(self._starts.tolist(), self._bandings, strict=False):
            yield from enumerate(self._whole[start : start + len(banding)], start)

    def ranked(self, table: Table, classes: Ints, top: int, threads: Threads) -> Ranked:
        # Fresh memory costs as much as the ranking, so all blocks write into the same arrays.
        room, top = self._room(table.n_rows, top)

        def of(rows: slice, located: list[Array]) -> Ranked:
            lines = np.empty((len(located), rows.stop - rows.start), np.uint32)
            for own, bands, start in zip(lines, located, self._starts.tolist(), strict=False):
                np.add(bands, start, out=own, dtype=np.uint32)
            part = room.part(rows.start * top, rows.stop * top)
            part = part.part(0, self._rank(lines, classes[rows], top, part))
            np.add(part.rows, rows.start, out=part.rows)
            return part

        count = 0
        for part in by_blocks(self._bandings, table, threads, of):
            for whole, own in zip(room, part, strict=True):
                whole[count : count + len(own)] = own
            count += len(part.rows)
        return room.part(0, count)


class _OfNodes(Effects):
    """An ordinary tree's node has a line for its amounts, each special code and its blanks."""

    def __init__(self, tree: Tree, sign: int) -> None:
        self._tree, self._effects = tree, sign * steps(tree)
        self._effects[0] = 0
        self._whole = _whole(self._effects, int(tree.depths.max()))
        self._places = np.maximum(column_places(tree) - 1, 0).astype(np.uint32)
        self._kinds = {
            place: Banding.parting(place, tree.schema.columns[place], [])
            for place in tree.router.columns.tolist()
        }
        self._width = max(map(len, self._kinds.values()), default=1)

    def conditions(self, line: int) -> tuple[Condition, ...]:
        node, kind = divmod(line, self._width)
        path, kinds = self._tree.rule_texts.allowed(node), self._kinds_at(node)
        band = path.pop(kinds.place).both(kinds.allowed[kind])
        if not band.takes_a_value:
            band = Allowed(present=False, missing=band.missing, special=band.special)
        elif band.levels is not None:  # An ordered column's bounds become its levels.
            band = Allowed(levels=frozenset(filter(band.takes, band.levels)), missing=False)
        columns = self._tree.schema.columns
        return tuple(
            Condition(at, columns[at], own) for at, own in (*path.items(), (kinds.place, band))
        )

    def lines(self) -> Iterator[tuple[int, Ints]]:
        for node in range(self._tree.n_nodes - 1, 0, -1):
            for line in range(node * self._width, node * self._width + len(self._kinds_at(node))):
                band = self.conditions(line)[-1].allowed
                if band.takes_a_value or band.missing or band.special:
                    yield line, self._whole[node]

    def ranked(self, table: Table, classes: Ints, top: int, threads: Threads) -> Ranked:
        leaves = self._tree.router.leaves(table, threads)
        by_leaf, counts, starts = self._by_leaf(leaves, classes, top)

        def of(rows: slice, located: list[Array]) -> Ranked:
            own = counts.take(leaves[rows])
            numbers = np.arange(len(own)).repeat(own)
            at = np.arange(len(numbers)) + (starts.take(leaves[rows]) - own.cumsum() + own)[numbers]
            ranks, nodes, effects = (array.take(at) for array in by_leaf[1:])
            kinds = np.array(located, np.int16).take(self._places.take(nodes) * len(own) + numbers)
            return Ranked(numbers + rows.start, ranks, nodes * self._width + kinds, effects)

        blocks = by_blocks(list(self._kinds.values()), table, threads, of)
        return Ranked(*map(np.concatenate, zip(*blocks, strict=True)))

    def _by_leaf(self, leaves: Ints, classes: Ints, top: int) -> tuple[Ranked, Ints, Ints]:
        """The reasons of the leaves reached, as nodes, and each leaf's count and first entry."""
        tree = self._tree
        leaf_classes = np.full(tree.n_nodes, -1)
        leaf_classes[leaves] = classes
        reached = np.flatnonzero(leaf_classes >= 0)
        paths = np.empty((tree.depths[reached].max(initial=0), len(reached)), np.uint32)
        nodes, parents = reached, np.maximum(tree.parents, 0)
        for level in paths:  # From the leaves up. The root, which adds nothing, fills short paths.
            level[:], nodes = nodes, parents.take(nodes)
        room, top = self._room(len(reached), top)
        ranked = room.part(0, self._rank(paths, leaf_classes[reached], top, room))
        counts = np.bincount(reached[ranked.rows], minlength=tree.n_nodes)
        return ranked, counts, counts.cumsum() - counts

    def _kinds_at(self, node: int) -> Banding:
        return self._kinds[int(self._tree.splits.column[(node - 1) // 2])]


def _whole(effects: Floats, most_terms: int) -> Ints:
    """In the smallest unit at which any sum of `most_terms` fits a 32-bit integer."""
    bits = math.frexp(np.abs(effects).max(initial=0))[1] + most_terms.bit_length()
    return np.asarray(np.ldexp(effects, 30 - bits).round(), np.int64)


def against_average(tree: Tree, values: Floats) -> list[Floats]:
    """For each table, what each band leads to on average, less the average at its splitters.

    The raw values would mislead. What both branches add is due to the condition above them, and a
    value of 0 counts against a row if most other rows get a bonus.
    """
    expected = values.copy()
    rows, averages = tree.untilted_rows, np.zeros((tree.n_splits, expected.shape[1]))
    for splitter, parent in reversed(list(enumerate(tree.splits.parent.tolist()))):
        branches = slice(2 * splitter + 1, 2 * splitter + 3)
        if rows[parent] > 0:
            averages[splitter] = rows[branches] @ expected[branches] / rows[parent]
        expected[parent] += averages[splitter]
    effects: list[Floats] = []
    for table in tree.band_tables:
        arrives = table.reaches[:, 0::2] + table.reaches[:, 1::2]
        arrives[-1] = table.meets_blanks  # They may take neither branch.
        effects.append(table.reaches @ expected[table.nodes] - arrives @ averages[table.splitters])
    return effects
