"""Each column's bins, chosen once for all shards."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from glasstree.binning.edges import BYTE_OF_BINS, numeric_edges
from glasstree.data.schema import Kind, Schema
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.shards.recoded import level_weights
from glasstree.shards.seam import Shard, Shards

#: A cluster sends a histogram slot per distinct value, so its exact search has a limit.
MAX_EXACT_ON_CLUSTER = 65_000


@dataclass(frozen=True, eq=False)
class Bins:
    """The slots of all usable columns, end to end, as `kernels.binning` lays them out."""

    columns: Ints
    """Each binned column's position in the schema."""
    categorical: Bools
    offsets: Ints
    edges: Floats
    """A slot's largest value, or its category."""
    mixed: Bools
    """Whether a slot may hold more than one number."""

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def zeros(self) -> Ints:
        """The bin of 0 in each column."""
        return np.diff(np.append(0, (self.edges < 0).cumsum())[self.offsets])

    def edges_of(self, column: int) -> Floats:
        """Those of one binned column, ending in infinity: without the slot for missing values."""
        return self.edges[self.offsets[column] : self.offsets[column + 1] - 1]

    def n_conditions(self, schema: Schema) -> tuple[int, ...]:
        counts = np.ones(len(schema.columns), np.int64)
        counts[self.columns] = np.maximum(self.sizes - 3 + self.categorical, 1)
        return tuple(counts.tolist())

    def parts(self, most_slots: int) -> list[slice]:
        """Runs of columns with about `most_slots` at most, or a single column."""
        if 0 < self.offsets[-1] <= most_slots:
            return [slice(0, len(self.columns))]
        changes = np.flatnonzero(np.diff(self.offsets[:-1] // max(most_slots, 1))) + 1
        ends = [0, *changes.tolist(), len(self.columns)]
        return [slice(start, stop) for start, stop in pairwise(ends) if stop]


def choose_bins(
    shards: Shards[Shard],
    schema: Schema,
    max_bins: int | None,
    most_levels: int | None = BYTE_OF_BINS,
    categories_first: bool = False,
    fine_tails: bool = False,
) -> Bins:
    """Quantile bins, or with `max_bins=None` one per value. Rarer categories are pooled.

    With `fine_tails`, bins narrow towards the ends, so that a gain varies as much within each.
    """
    numeric = _numeric(schema)
    levels = _kept_levels(shards, schema, most_levels)
    if max_bins is None:
        check_exact_search(shards, schema)
    found = [
        (np.array([column]), np.array([len(edges)]), edges, np.zeros(len(edges), bool))
        for column, edges in levels.items()
    ]
    found += numeric_edges(shards, numeric, max_bins, fine_tails)
    nothing = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0, bool)
    columns, counts, own_edges, own_mixed = map(np.concatenate, zip(nothing, *found, strict=True))
    order = np.arange(len(columns)) if categories_first else columns.argsort()
    offsets, categorical = np.append(0, (counts[order] + 2).cumsum()), order < len(levels)
    shifts = offsets[order.argsort()] - (counts.cumsum() - counts)
    slots = np.arange(len(own_edges)) + shifts.repeat(counts)
    edges, mixed = np.full(offsets[-1], np.nan), np.zeros(offsets[-1], bool)
    edges[slots], mixed[slots] = own_edges, own_mixed
    edges[offsets[1:] - 2], mixed[offsets[1:] - 2] = np.inf, ~categorical
    return Bins(columns[order], categorical, offsets, edges, mixed)


def check_exact_search(shards: Shards[Shard], schema: Schema) -> None:
    if shards.in_one_piece:
        return
    for index in _numeric(schema).tolist():
        found = np.unique(np.concatenate(shards.gather(_some_distinct, index)))
        if len(found) > MAX_EXACT_ON_CLUSTER:
            raise GlasstreeError(
                f"Column {schema.columns[index].name!r} has over {MAX_EXACT_ON_CLUSTER:,} distinct "
                "values, too many for an exact search on a cluster. Set max_bins=255."
            )


def _numeric(schema: Schema) -> Ints:
    return np.flatnonzero(~schema.has_kind(Kind.CATEGORY, Kind.IDENTIFIER))


def _kept_levels(shards: Shards[Shard], schema: Schema, most: int | None) -> dict[int, Floats]:
    kept: dict[int, Floats] = {}
    for index in np.flatnonzero(schema.has_kind(Kind.CATEGORY)).tolist():
        levels = np.arange(len(schema.columns[index].levels))
        if most and len(levels) > most:
            weights = shards.sum(level_weights, index, len(levels))
            levels = np.sort(np.argsort(-weights, kind="stable")[:most])
        kept[index] = levels.astype(np.float64)
    return kept


def _some_distinct(shard: Shard, column: int) -> Floats:
    return np.unique(shard.table.column(column))[: MAX_EXACT_ON_CLUSTER + 1]
