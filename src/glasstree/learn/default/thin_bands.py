"""Removes the splitters that, between them, mark off a band of too few rows.

Each branch may have rows enough, and still two thresholds side by side give one row its own value.
Or a branch has them only thanks to the blanks, and then its splitter becomes a test for a blank.
If the blanks are too few for that, it stays: the band shares its value with enough rows.
"""

from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.banding import Banding
from glasstree.model.bands import BandTable
from glasstree.model.counting import Outcomes, sum_by_band
from glasstree.model.edits import without
from glasstree.model.splits import Branch, Split, Splits, Test
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import untilted_weights


def without_thin_bands(tree: Tree, shards: Shards[Shard], least_rows: float) -> Tree:
    while least_rows > 1 and (tables := _at_risk(tree)):
        bandings, removed = [table.banding for table in tables], np.zeros(tree.n_splits, bool)
        sums, before = shards.sum(_band_rows, bandings, tree), tree
        by_table = np.split(sums, np.cumsum([*map(len, bandings)]))
        for table, rows in zip(tables, by_table, strict=False):
            n_bands = len(table.banding.examples)
            filled = np.flatnonzero((rows[:n_bands] > 0) | (not table.banding.groups)).tolist()
            thin = [band for band in filled if rows[band] < least_rows - 1e-3]
            if rows[table.banding.blank] < least_rows - 1e-3:  # Too few to stand alone.
                thin = [own for own in thin if not _shared_with_blanks(before, table, own, filled)]
            if not thin or len(filled) == 1:
                continue
            if nodes := _shared_with_blanks(before, table, thin[0], filled):
                tree = _for_blanks_alone(tree, nodes[0])
                break  # Its nodes may have changed places.
            removed[_to_merge(before, table, thin[0], filled)] = True
        if tree is before and not removed.any():
            break
        tree = without(tree, removed)
    return tree


def _at_risk(tree: Tree) -> list[BandTable]:
    """Under one splitter that takes no blanks, the bands are the nodes, which have rows enough."""
    takes_blanks = tree.splits.missing != Branch.NEITHER
    return [t for t in tree.band_tables if len(t.splitters) > 1 or takes_blanks[t.splitters[0]]]


def _shared_with_blanks(tree: Tree, table: BandTable, thin: int, bands: list[int]) -> list[int]:
    """The nodes that hold this band, the blanks and nothing else."""
    nodes = np.add.outer(2 * np.array(table.splitters), (1, 2)).ravel()
    splitters, sides = np.divmod(nodes - 1, 2)
    is_alone = (table.reaches[thin] > 0) & (table.reaches[bands].sum(axis=0) == 1)
    is_shared = (tree.splits.missing[splitters] == sides) & (
        tree.splits.test[splitters] != Test.IS_MISSING
    )
    return [*nodes[is_alone & is_shared].tolist()]


def _for_blanks_alone(tree: Tree, node: int) -> Tree:
    """The node's splitter now tests for a blank, so the node becomes its true branch."""
    splitter, splits, order = (node - 1) // 2, list(tree.splits), np.arange(tree.n_nodes)
    order[[node, 2 * splitter + 1]] = 2 * splitter + 1, node
    own = splits[splitter]
    splits[splitter] = Split(own.parent, own.column, Test.IS_MISSING, missing=Branch.TRUE)
    splits = [replace(split, parent=int(order[split.parent])) for split in splits]
    return replace(
        tree, splits=Splits.of(splits), values=tree.values[order], stats=tree.stats[order]
    )


def _to_merge(tree: Tree, table: BandTable, thin: int, bands: list[int]) -> list[int]:
    """The splitters whose removal joins a band to another with the least disturbance."""
    sides, splitters = table.reaches.reshape(len(table.values), -1, 2), np.array(table.splitters)

    def parting(band: int) -> list[int]:
        return [*splitters[(sides[band] * sides[thin, :, ::-1]).any(axis=1)].tolist()]

    def disturbance(band: int) -> tuple[int, float]:
        removed = np.isin(np.arange(tree.n_splits), parting(band))
        gap = np.abs(table.values[band] - table.values[thin]).max() / (np.ptp(table.values) or 1)
        return -without(tree, removed).n_splits, round(float(gap), 6)

    others = [band for band in bands if parting(band)]
    return parting(min(others, key=disturbance)) if others else []


def _band_rows(shard: Shard, bandings: list[Banding], tree: Tree) -> Floats:
    weights = untilted_weights(shard, tree.target)
    outcomes = Outcomes(np.zeros(len(weights), np.int64), weights, 1)
    return sum_by_band(bandings, shard.table, outcomes, shard.threads)[:, 0]
