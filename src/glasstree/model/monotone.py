"""Whether a tree meets its monotone constraints."""

import numpy as np

from glasstree.data.table import ColumnTable
from glasstree.kernels.arrays import Floats
from glasstree.model.allowed import Allowed
from glasstree.model.banding import Banding
from glasstree.model.bands import whole_bandings
from glasstree.model.profile import main_score
from glasstree.model.splits import Branch, Split, Test
from glasstree.model.tree import Tree

# How hard to look for a row that goes the wrong way.
_MOST_DOUBTS, _ROWS_A_DOUBT = 50, 256


def least_jumps(tree: Tree, values: Floats) -> dict[int, Floats]:
    """For each cut of a monotone column, a lower bound on the step in the required direction.

    `values` are nodes × any number of alternatives. Crossing swaps the subtree of one branch for
    that of the other. If no bound is below 0, the constraints hold.
    """
    directions, splits, jumps = dict(tree.monotone), tree.splits, {}
    least, most = values.copy(), values.copy()
    for s in range(tree.n_splits - 1, -1, -1) if directions else ():
        true, false, place = 2 * s + 1, 2 * s + 2, int(splits.column[s])
        if place in directions and splits.test[s] == Test.BELOW:
            higher, lower = (false, true) if directions[place] > 0 else (true, false)
            jumps[s] = least[higher] - most[lower]
        low, high = np.minimum(least[true], least[false]), np.maximum(most[true], most[false])
        if splits.missing[s] == Branch.NEITHER:
            low, high = np.minimum(low, 0), np.maximum(high, 0)
        least[splits.parent[s]] += low
        most[splits.parent[s]] += high
    return jumps


def broken_cut(tree: Tree) -> int | None:
    """A splitter at whose threshold some row's score moves against its column's direction.

    Where the bound is inconclusive, rows under the splitter are tried on both sides of its cut.
    """
    sign = np.sign(tree.log_odds.slope) if tree.log_odds else 1
    values = sign * main_score(tree.target, tree.values)[:, None]
    rounding = 1e-9 * np.abs(values[1:]).max(initial=0) + 1e-13 * abs(values[0, 0])
    jumps = least_jumps(tree, values)
    doubts = sorted((s for s in jumps if jumps[s][0] < -rounding), key=lambda s: jumps[s][0])
    if not doubts:
        return None
    bandings = whole_bandings(tree)
    for splitter in doubts[:_MOST_DOUBTS]:
        split = tree.splits[splitter]
        tables = _across(tree, split, tree.rule_texts.allowed(split.parent), bandings)
        below, above = (main_score(tree.target, tree.scores(table, 1)) for table in tables)
        if (sign * dict(tree.monotone)[split.column] * (above - below) < -rounding).any():
            return splitter
    return None


def _across(
    tree: Tree, split: Split, path: dict[int, Allowed], bandings: list[Banding]
) -> list[ColumnTable]:
    """Random rows that come to a splitter, just under its threshold and then just on it."""
    columns, rng = tree.schema.columns, np.random.default_rng(0)
    arrays = [np.empty(0)] * len(columns)
    for banding in bandings:
        place = banding.place
        inside = banding.inside(path.get(place, Allowed.anything(banding.column)))
        examples = np.array([*banding.examples, *banding.column.special, np.nan])
        arrays[place] = rng.choice(examples[inside] if any(inside) else examples, _ROWS_A_DOUBT)
    column, tables = columns[split.column], []
    sides = [np.nextafter(split.threshold, -np.inf), split.threshold]
    for side, away in enumerate((-np.inf, np.inf)):
        while sides[side] in (*column.special, *column.missing):  # A code is no amount.
            sides[side] = np.nextafter(sides[side], away)
        arrays[split.column] = np.full(_ROWS_A_DOUBT, sides[side])
        tables.append(ColumnTable(list(arrays), _ROWS_A_DOUBT))
    return tables
