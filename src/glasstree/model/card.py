"""A model's tables of bands as they are printed: in order, with their training rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.amounts import training_outcomes
from glasstree.model.bands import BandTable
from glasstree.model.from_zero import FromZero
from glasstree.model.importance import table_importances
from glasstree.model.links import LogOdds
from glasstree.model.profile import Counts
from glasstree.model.splits import Branch
from glasstree.model.tree import Tree, node_steps


class CardTable(NamedTuple):
    table: BandTable
    values: Floats
    """Bands × outputs."""
    counts: Counts | None
    lists_blanks: bool

    @property
    def listed(self) -> range:
        """The bands that get a line."""
        return range(len(self.values) - (not self.lists_blanks))

    def listed_counts(self, n_outputs: int) -> Counts:
        counts = self.counts or Counts.unknown(len(self.values), n_outputs)
        return Counts(counts.rows[self.listed], counts.outcomes[self.listed])


class Card(NamedTuple):
    start: Floats
    """What every row gets, for each output."""
    tables: list[CardTable]
    """The most important first."""
    counts: Counts
    """Of all rows, in one bin."""
    exposure: str
    """Its name, where the counts are of exposure and not of rows."""


def is_bedside(tree: Tree) -> bool:
    """Whether it has points that rise with the risk. Those count from 0 in every table."""
    return tree.point_scale is not None and tree.point_scale.slope > 0


def card_of(tree: Tree) -> Card:
    """Where each of two classes has a score, only the positive one's."""
    tables, steps = tree.band_tables, node_steps(tree)
    start, values = steps[0], [table.values for table in tables]
    if is_bedside(tree):
        start, values = FromZero(tree).by_table(steps)
    elif steps.shape[1] == 2:
        positive = [tree.target.positive]
        start, values = start[positive], [own[:, positive] for own in values]
    listed = []
    for table, own in zip(tables, values, strict=True):
        counts = tree.profile.counts(table.banding)
        blanks = is_bedside(tree) or own[-1].any() or (counts is not None and counts.rows[-1])
        listed.append(CardTable(table, own, counts, bool(blanks)))
    order = np.argsort(-table_importances(tree, values), kind="stable").tolist()
    return Card(start, [listed[at] for at in order], _of_all_rows(tree), tree.target.exposure)


def _of_all_rows(tree: Tree) -> Counts:
    """The root's, unless the bands were counted on other rows."""
    known = [counts for banding, counts in tree.profile.counted if not banding.within]
    rows = tree.untilted_rows[:1]
    if known and not np.isclose(known[0].rows.sum(), rows[0]):
        return known[0].merged(np.zeros(len(known[0].rows), np.intp), 1)
    return Counts(np.where(rows > 0, rows, np.nan), training_outcomes(tree)[:1])


def with_blanks_lifted(tree: Tree) -> Tree:
    """Restore the rule of a bedside score that a blank scores above the lowest band.

    Such a blank gets about its table's average. Any other tree is returned as it is.
    """
    if not is_bedside(tree):
        return tree
    assert tree.point_scale
    values, splits = tree.values.copy(), tree.splits
    for table in tree.band_tables:
        (*bands, blank), nodes = table.values[:, 0], table.nodes
        pairs = zip(table.splitters, table.meets_blanks, strict=True)
        passing = [s for s, meets in pairs if meets and splits.missing[s] == Branch.NEITHER]
        if table.entry is not None and passing and blank <= min(bands):
            mean = tree.rows[nodes] @ tree.values[nodes, 0] / (tree.rows[table.entry] or 1)
            lift = min(max(np.rint(mean), min(bands) + 1), max(bands)) - blank
            values[2 * passing[0] + 1 : 2 * passing[0] + 3] -= lift
            values[splits.parent[passing[0]]] += lift
    start, (intercept, slope) = FromZero(tree).shifted(values)[0][0], tree.point_scale
    values[0] -= start
    return replace(
        tree, values=values, point_scale=LogOdds(float(intercept + slope * start), slope)
    )
