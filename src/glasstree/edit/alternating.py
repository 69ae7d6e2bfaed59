"""New bands and rules in an alternating tree."""

from dataclasses import replace

from glasstree.data.schema import Kind
from glasstree.edit.columns import has_blanks
from glasstree.edit.draft import Draft
from glasstree.edit.privacy import fewest_rows
from glasstree.edit.regions import Region, Step, holds, node_regions, steps_to
from glasstree.kernels.arrays import Floats
from glasstree.model.banding import Banding
from glasstree.model.splits import Branch, Split, Test


def set_bands(draft: Draft, banding: Banding, rows: Floats) -> None:
    """In place of every splitter on the column: one for each cut or group, each special code and
    the blanks. They all hang under the root, so the ridge shrinks the steps between bands.
    """
    place, column, n_amounts = banding.place, banding.column, len(banding.examples)
    least = fewest_rows(len(draft.shard.y))
    draft.remove(draft.tree.splits.column == place)
    codes, splits = tuple(range(len(column.special))), _parting(banding, rows)
    if codes:  # They take the larger side of each cut, so they start from the middle band.
        is_larger = rows[: n_amounts - 1].cumsum() > rows[:n_amounts].sum() / 2
        splits = [
            replace(s, levels=codes * bool(on)) for s, on in zip(splits, is_larger, strict=True)
        ]
    common = [code for code in codes if rows[n_amounts + code] >= least]
    draft.add(splits + [Split(0, place, Test.IN_SET, levels=(code,)) for code in common])
    if rows[banding.blank] >= least:
        draft.add([Split(0, place, Test.IS_MISSING, missing=Branch.TRUE)])


def _parting(banding: Banding, rows: Floats) -> list[Split]:
    place, groups = banding.place, banding.groups
    if not groups:
        return [Split(0, place, threshold=cut) for cut in banding.cuts]
    if banding.column.kind is Kind.ORDERED and list(groups) == sorted(groups):
        return [Split(0, place, threshold=first - 0.5) for first in banding.examples[1:]]
    sets = banding.allowed[: len(banding.examples)]
    del sets[rows[: len(sets)].argmax()]  # The largest group is what the others leave.
    return [Split(0, place, Test.IN_SET, levels=tuple(sorted(own.levels or ()))) for own in sets]


def add_rule(draft: Draft, rule: Region) -> None:
    """Hang the fewest splitters that lead to a node of just the rule's rows, if it needs any."""
    schema, regions = draft.tree.schema, node_regions(draft.tree)
    ways = {
        node: steps_to(schema, region, rule)
        for node, region in enumerate(regions)
        if holds(schema, region, rule)
    }
    node = min(ways, key=lambda node: len(ways[node]))
    rows = draft.meets(regions[node])
    for step in ways[node]:
        if (rows & ~(follows := draft.follows(step))).any():
            node, rows = draft.hang(with_blanks(draft, step), node), rows & follows


def with_blanks(draft: Draft, step: Step) -> Step:
    """A blank takes neither branch, unless the rule or the rows say something of it."""
    split, branch = step
    column = draft.tree.schema.columns[split.column]
    if split.missing is branch or has_blanks(draft.shard, split.column, column):
        return step
    return replace(split, missing=Branch.NEITHER), branch
