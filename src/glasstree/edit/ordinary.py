"""New bands and rules in an ordinary tree."""

from dataclasses import replace
from functools import cache

import numpy as np

from glasstree.edit.draft import Draft
from glasstree.edit.privacy import fewest_rows
from glasstree.edit.regions import Region, node_regions, steps_to
from glasstree.errors import GlasstreeError, option
from glasstree.kernels.arrays import Floats
from glasstree.model.allowed import allowed_by
from glasstree.model.banding import Banding
from glasstree.model.splits import Branch, Split, Splits, Test


def set_bands(draft: Draft, banding: Banding, rows: Floats) -> None:
    """Each split on the column moves to the cut or the groups that keep most rows on their side."""
    tree, shard, place = draft.tree, draft.shard, banding.place
    if not (own := tree.splits.column == place).any():
        raise GlasstreeError(
            f"The tree does not test {banding.column.name!r}, so no split can move to these "
            f"bands. Choose a node for it with {option('split={...}', '--split')}."
        )
    regions, splits = node_regions(tree), list(tree.splits)
    bands, n_amounts = banding.locate(shard.table.column(place)), len(banding.examples)
    for splitter in np.flatnonzero(own).tolist():
        split = splits[splitter]
        if split.test is Test.BELOW or (split.test is Test.IN_SET and banding.groups):
            signs = np.where(draft.follows((split, Branch.TRUE)), shard.weights, -shard.weights)
            leads = np.bincount(bands, signs * draft.meets(regions[split.parent]), len(banding))
            splits[splitter] = _nearest(split, banding, leads[:n_amounts].astype(float))
    draft.move(Splits.of(splits))


def _nearest(split: Split, banding: Banding, leads: Floats) -> Split:
    """`leads` are how many more of each band's rows take the true branch than the false."""
    if split.test is Test.BELOW and list(banding.groups) == sorted(banding.groups):
        cuts = banding.cuts or [first - 0.5 for first in banding.examples[1:]]
        kept = leads.cumsum()[:-1]
        nearest = max(range(len(cuts)), key=lambda at: (kept[at], -abs(cuts[at] - split.threshold)))
        return replace(split, threshold=cuts[nearest])
    was = allowed_by(banding.column, split, Branch.TRUE)
    true = np.where(leads == 0, list(map(was.takes, banding.examples)), leads > 0)
    levels = tuple(np.flatnonzero(true[list(banding.groups)]).tolist())
    only_blanks = not levels and split.missing is Branch.TRUE
    test = Test.IS_MISSING if only_blanks else Test.IN_SET
    return replace(split, test=test, threshold=0.0, levels=levels)


def add_rule(draft: Draft, rule: Region) -> None:
    """Split every leaf that has enough rows both inside the rule and outside it."""
    tree, inside, counts = draft.tree, draft.meets(rule), draft.meets({})
    leaves, regions = tree.router.leaves(draft.shard.table), node_regions(tree)
    least, follows = fewest_rows(len(leaves)), cache(draft.follows)
    for node in np.flatnonzero(np.bincount(leaves[inside]) >= least).tolist():
        rows = np.flatnonzero(counts & (leaves == node))
        for step in steps_to(tree.schema, regions[node], rule):
            if len(rows) - len(kept := rows[follows(step)[rows]]) >= least:
                node, rows = draft.hang(step, node), kept
    if draft.tree is tree and np.isin(leaves[inside], leaves[counts & ~inside]).any():
        raise GlasstreeError(
            f"The rule {draft.text(rule)} divides no leaf into two of {least} rows or more. "
            "Choose a wider rule, or prune the tree first."
        )
