"""A user's cuts or groups of categories, checked against the rows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from glasstree.data.schema import Column, Kind
from glasstree.edit.draft import Draft
from glasstree.edit.privacy import fewest_rows
from glasstree.edit.rule_text import level_of, threshold_of
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Floats
from glasstree.model.allowed import Allowed
from glasstree.model.banding import Banding
from glasstree.model.wording import allowed_text
from glasstree.shards.recoded import level_weights


def given_bands(draft: Draft, place: int, given: Any) -> tuple[Banding, Floats]:
    """The bands, and the number of rows in each."""
    column, items = draft.tree.schema.columns[place], listed(given)
    if not items:
        raise GlasstreeError(f"The bands of {column.name!r} are empty. To remove it, drop it.")
    if column.kind is Kind.BOOLEAN:
        sets = [Allowed(high=0.5)]
    elif column.kind is Kind.CATEGORY or any(map(_is_list, items)):
        if place in dict(draft.tree.monotone):
            raise GlasstreeError(
                f"Column {column.name!r} is monotone, which groups could break. Give cuts."
            )
        sets = [Allowed(levels=group) for group in _with_the_rest(draft, place, items)]
    else:
        sets = [Allowed(high=cut) for cut in _cuts(column, items)]
    banding = Banding.parting(place, column, sets)
    if len(banding.examples) < 2:
        raise GlasstreeError(f"That leaves {column.name!r} a single band. To remove it, drop it.")
    shard = draft.shard
    rows = np.bincount(banding.locate(shard.table.column(place)), shard.weights > 0, len(banding))
    for band, allowed in enumerate(banding.allowed[: len(banding.examples)]):
        if not rows[band]:
            raise GlasstreeError(
                f"The band {allowed_text(column, allowed)} is empty: no row falls in it. "
                "Merge it with another."
            )
    return banding, rows.astype(np.float64)


def listed(given: Any) -> list[Any]:
    """One thing or several, as a list."""
    return list(given) if _is_list(given) else [] if given is None else [given]


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _cuts(column: Column, items: list[Any]) -> list[float]:
    cuts = [threshold_of(column, item) for item in items]
    for item, cut in zip(items, cuts, strict=True):
        if math.isinf(cut) or (column.kind is Kind.ORDERED and cut < 0):
            raise GlasstreeError(
                f"The cut {item} of {column.name!r} leaves an empty band. Leave it out: "
                "the first band and the last have no outer end."
            )
    for (one, low), (other, high) in pairwise(zip(items, cuts, strict=True)):
        if low == high:
            raise GlasstreeError(f"The cuts of {column.name!r} repeat {other}. Give each once.")
        if low > high:
            raise GlasstreeError(
                f"The cuts of {column.name!r} are not sorted: {one} comes before {other}. "
                "Give them in ascending order."
            )
    return cuts


def _with_the_rest(draft: Draft, place: int, items: list[Any]) -> list[frozenset[int]]:
    """The categories left out make a group, or join the largest if they have too few rows."""
    column, shard = draft.tree.schema.columns[place], draft.shard
    groups = _groups(column, items)
    rows = level_weights(replace(shard, weights=np.sign(shard.weights)), place, len(column.levels))
    rest = frozenset(range(len(rows))).difference(*groups)
    if rows[list(rest)].sum() < fewest_rows(len(shard.y)):
        groups[int(np.argmax([rows[list(group)].sum() for group in groups]))] |= rest
    return groups


def _groups(column: Column, items: list[Any]) -> list[frozenset[int]]:
    if not column.kind.has_levels:
        raise GlasstreeError(
            f"Column {column.name!r} holds {column.kind}s, so its bands are cuts and not groups."
        )
    groups = [frozenset(level_of(column, name) for name in listed(item)) for item in items]
    seen: frozenset[int] = frozenset()
    for group in groups:
        if not group:
            raise GlasstreeError(f"A group of {column.name!r} is empty. Leave it out.")
        if twice := seen & group:
            raise GlasstreeError(
                f"Category {column.levels[min(twice)]!r} of {column.name!r} is in two groups. "
                "Keep it in one."
            )
        seen |= group
    return groups
