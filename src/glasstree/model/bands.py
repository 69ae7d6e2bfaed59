"""A tree as tables of bands. A row's score is the root's value plus a line from each table.

Splitters on one column under the same conditions on other columns make one table.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glasstree.data.schema import Column
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.allowed import Allowed, branches_of
from glasstree.model.banding import Banding, Condition
from glasstree.model.tree import Tree, node_steps
from glasstree.model.wording import band_text, conditions_text, name_text


class Band(NamedTuple):
    allowed: Allowed
    text: str
    value: Floats
    """What it adds to each output."""
    splitters: tuple[int, ...]
    """Those that create it, numbered from 0. Each splitter is listed with one band."""


@dataclass(frozen=True, eq=False)
class BandTable:
    banding: Banding
    splitters: list[int]
    sets: list[Allowed]
    """The column's values that get to each of `nodes`."""
    steps: Floats
    """What each node of the tree adds."""
    meets_blanks: list[bool]
    """For each splitter, whether a blank comes to it."""
    entry: int | None
    """The node reached by exactly the rows that meet the table's conditions, if there is one."""

    @cached_property
    def reaches(self) -> Floats:
        """Bands × `nodes`: 1 where a band's rows get there."""
        return np.array([self.banding.inside(allowed) for allowed in self.sets], float).T

    @cached_property
    def values(self) -> Floats:
        """Bands × outputs."""
        return self.reaches @ self.steps[self.nodes]

    @cached_property
    def nodes(self) -> Ints:
        """Those of its splitters, true and false by turns."""
        return np.array([2 * splitter + side for splitter in self.splitters for side in (1, 2)])

    @property
    def heading(self) -> str:
        name = name_text(self.banding.column)
        return f"{name}, only where {self.within_text}" if self.banding.within else name

    @cached_property
    def within_text(self) -> str:
        return conditions_text((c.column, c.allowed) for c in self.banding.within)

    @cached_property
    def bands(self) -> list[Band]:
        named, n_amounts = defaultdict[int, list[int]](list), len(self.banding.examples)
        for splitter, sides in zip(
            self.splitters, self.reaches.T.reshape(-1, 2, len(self.values)), strict=True
        ):
            true, false = (np.flatnonzero(side[:n_amounts]).tolist() for side in sides)
            if not (true and false):  # It tests for blanks or codes.
                choices = [int(sides[0].argmax())]
            else:  # A cut goes with the range that it starts, and a set with its smaller side.
                choices = min(false, true, key=len) if self.banding.groups else false[:1]
            named[min(choices, key=lambda band: len(named[band]))].append(splitter)
        column = self.banding.column
        return [
            Band(allowed, band_text(column, allowed), self.values[band], tuple(named[band]))
            for band, allowed in enumerate(self.banding.allowed)
        ]


def band_tables(tree: Tree) -> list[BandTable]:
    """In the order of their first splitters. `Tree.band_tables` keeps them."""
    paths, steps = node_conditions(tree), node_steps(tree)
    members: dict[tuple[int, tuple[tuple[int, Allowed], ...]], list[int]] = defaultdict(list)
    for splitter, place in enumerate(tree.splits.column.tolist()):
        others = dict(paths[2 * splitter + 1])
        del others[place]
        members[place, tuple(sorted(others.items()))].append(splitter)
    tables, columns, parents = [], _tested_columns(tree), tree.splits.parent.tolist()
    for (place, conditions), splitters in members.items():
        sets = [paths[2 * splitter + side][place] for splitter in splitters for side in (1, 2)]
        within = tuple([Condition(at, columns[at], allowed) for at, allowed in conditions])
        banding = Banding.parting(place, columns[place], sets, within)
        above = [parents[splitter] for splitter in splitters]
        blanks = [place not in paths[node] or paths[node][place].missing for node in above]
        entry = next((node for node in above if place not in paths[node]), None)
        tables.append(BandTable(banding, splitters, sets, steps, blanks, entry))
    return tables


def whole_bandings(tree: Tree, most: int | None = None) -> list[Banding]:
    """Each tested column, cut by all its splitters or by the `most` nearest the root."""
    columns, sets = _tested_columns(tree), defaultdict[int, list[Allowed]](list)
    splits = tree.splits
    if most is not None:
        order = np.lexsort([tree.depths[1::2], splits.column])
        places = splits.column[order]
        splits = splits.take(order[np.arange(len(order)) - places.searchsorted(places) < most])
    for split in splits:
        sets[split.column].append(branches_of(columns[split.column], split)[0])
    return [Banding.parting(place, columns[place], sets[place]) for place in sorted(sets)]


def node_conditions(tree: Tree) -> list[dict[int, Allowed]]:
    """For each node, the values that reach it, for each column tested on its path."""
    paths: list[dict[int, Allowed]] = [{}]
    columns = _tested_columns(tree)
    for split in tree.splits:
        above, place = paths[split.parent], split.column
        for own in branches_of(columns[place], split):
            paths.append({**above, place: own.both(above[place]) if place in above else own})
    return paths


def _tested_columns(tree: Tree) -> dict[int, Column]:
    return {place: tree.schema.columns[place] for place in set(tree.splits.column.tolist())}
