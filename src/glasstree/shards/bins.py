"""Each column's bins, chosen once for all shards."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from glasstree.data.schema import Kind, Schema
from glasstree.data.table import SparseTable
from glasstree.errors import GlasstreeError
from glasstree.kernels import binning
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.threads import spans
from glasstree.shards.sample import Draws
from glasstree.shards.seam import Shard, Shards
from glasstree.shards.weights import total_weight

#: With the slots for larger values and for missing ones, this many bins fill a byte.
BYTE_OF_BINS = 254
#: A cluster sends a histogram slot per distinct value, so its exact search has a limit.
MAX_EXACT_ON_CLUSTER = 65_000
_SAMPLED_PER_BIN = 32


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
    kinds = [column.kind for column in schema.columns]
    numeric = np.flatnonzero([kind not in (Kind.CATEGORY, Kind.IDENTIFIER) for kind in kinds])
    levels = _kept_levels(shards, schema, most_levels)
    if max_bins is None:
        check_exact_search(shards, schema)
    found = [(column, edges, np.zeros(len(edges), bool)) for column, edges in levels.items()]
    for part in spans(len(numeric), 1 << 20 if _is_sparse(shards) else 256):
        found += _numeric_bins(shards, numeric[part], max_bins, fine_tails)
    if not categories_first:
        found.sort(key=lambda entry: entry[0])
    columns = np.array([column for column, _, _ in found], np.int64)
    sizes = [len(edges) + 2 for _, edges, _ in found]
    beyond = np.array([np.inf, np.nan])
    edges = np.concatenate([[], *(part for _, own, _ in found for part in (own, beyond))])
    mixed = np.concatenate([[], *(part for _, _, own in found for part in (own, (1, 0)))]) > 0
    categorical = np.isin(columns, list(levels))
    offsets = np.cumsum([0, *sizes])
    mixed[offsets[1:][categorical] - 2] = False
    return Bins(columns, categorical, offsets, edges, mixed)


def check_exact_search(shards: Shards[Shard], schema: Schema) -> None:
    if shards.in_one_piece:
        return
    for index, column in enumerate(schema.columns):
        if column.kind not in (Kind.CATEGORY, Kind.IDENTIFIER):
            found = np.unique(np.concatenate(shards.gather(_some_distinct, index)))
            if len(found) > MAX_EXACT_ON_CLUSTER:
                raise GlasstreeError(
                    f"Column {column.name!r} has over {MAX_EXACT_ON_CLUSTER:,} distinct values, "
                    "too many for an exact search on a cluster. Set max_bins=255."
                )


def _kept_levels(shards: Shards[Shard], schema: Schema, most: int | None) -> dict[int, Floats]:
    kept: dict[int, Floats] = {}
    for index, column in enumerate(schema.columns):
        if column.kind is Kind.CATEGORY:
            levels = np.arange(len(column.levels))
            if most and len(levels) > most:
                weights = shards.sum(_level_weights, index, len(levels))
                levels = np.sort(np.argsort(-weights, kind="stable")[:most])
            kept[index] = levels.astype(np.float64)
    return kept


def _numeric_bins(
    shards: Shards[Shard], columns: Ints, max_bins: int | None, fine_tails: bool
) -> list[tuple[int, Floats, Bools]]:
    """Each column with its edges, and which of their bins are mixed."""
    room, shares, draws = np.iinfo(np.int32).max, np.empty(0), None
    if max_bins is not None:
        room = max_bins - (max_bins == BYTE_OF_BINS + 1)
        shares = np.arange(1, room + 1) / room
        shares = (np.sin(shares * np.pi / 2) ** 2 if fine_tails else shares) - 1e-12
        size = _SAMPLED_PER_BIN * max(room, 256)
        draws = Draws.plan(shards, size) if shards.sum(total_weight) > size else None
    parts = shards.gather(_sorted_values, columns, draws, max_bins is None)
    values, starts, extra_zeros = parts[0] if len(parts) == 1 else _merged(parts)
    roles = np.zeros(len(values), np.uint8)
    binning.choose_edges(values, starts, extra_zeros, shares, room, draws is None, roles)
    # No threshold can part the largest float from infinity, so both go to the slot for larger ones.
    chosen = np.flatnonzero(roles)
    chosen = chosen[values[chosen] < np.finfo(np.float64).max]
    chosen = np.repeat(chosen, 1 + ((roles[chosen] == binning.FENCED) & (values[chosen] > -np.inf)))
    edges, mixed = values[chosen], roles[chosen] == binning.EDGE
    fences = np.flatnonzero(chosen[:-1] == chosen[1:])
    with np.errstate(over="ignore"):
        edges[fences], mixed[fences] = np.nextafter(edges[fences], -np.inf), True
    ends = np.searchsorted(chosen, starts).tolist()
    return [
        (column, edges[start:stop], mixed[start:stop])
        for column, start, stop in zip(columns.tolist(), ends, ends[1:], strict=False)
    ]


def _sorted_values(
    shard: Shard, columns: Ints, draws: Draws | None, distinct: bool
) -> tuple[Floats, Ints, Ints]:
    """The columns' values end to end, where each starts, and how many zeros each leaves out."""
    if draws:
        rows = draws.rows(shard)
    else:
        repeats = shard.weights > 0 if distinct else np.ceil(shard.weights).astype(np.int64)
        rows = np.repeat(np.arange(len(shard.y)), repeats)
    if isinstance(shard.table, SparseTable):
        return _sorted_sparse(shard.table.by_columns[:, columns][rows])
    if distinct:
        found = shard.threads.map(
            lambda column: np.unique(shard.table.column(column)[rows]),
            columns.tolist(),
            20 * len(rows) * len(columns),
        )
        return _end_to_end(found)
    matrix, places = shard.table.subset(rows).block(slice(None), columns)
    values = np.ascontiguousarray(matrix.T[places])
    pieces = [values[part] for part in spans(len(columns), 8)]
    shard.threads.map(np.ndarray.sort, pieces, 8 * values.size)
    return values.ravel(), np.arange(len(columns) + 1) * len(rows), np.zeros_like(columns)


def _sorted_sparse(matrix: Array) -> tuple[Floats, Ints, Ints]:
    """One zero stands for all that a column does not store."""
    stored = np.diff(matrix.indptr)  # type: ignore[attr-defined]
    zeros = matrix.shape[0] - stored.astype(np.int64)
    owners = np.concatenate([np.repeat(np.arange(len(stored)), stored), np.flatnonzero(zeros)])
    values = np.concatenate([matrix.data, np.zeros(np.count_nonzero(zeros))])
    starts = np.cumsum([0, *(stored + (zeros > 0))])
    return values[np.lexsort((values, owners))], starts, np.maximum(zeros - 1, 0)


def _merged(parts: list[tuple[Floats, Ints, Ints]]) -> tuple[Floats, Ints, Ints]:
    by_part = [np.split(values, starts[1:-1]) for values, starts, _ in parts]
    return _end_to_end([np.sort(np.concatenate(own)) for own in zip(*by_part, strict=True)])


def _end_to_end(columns: list[Floats]) -> tuple[Floats, Ints, Ints]:
    starts = np.cumsum([0, *map(len, columns)])
    return np.concatenate(columns), starts, np.zeros(len(columns), np.int64)


def _some_distinct(shard: Shard, column: int) -> Floats:
    return np.unique(shard.table.column(column))[: MAX_EXACT_ON_CLUSTER + 1]


def _level_weights(shard: Shard, column: int, n_levels: int) -> Floats:
    codes = np.nan_to_num(shard.table.column(column), nan=n_levels).astype(np.intp)
    return np.bincount(codes, shard.weights, n_levels + 1)[:-1].astype(np.float64)


def _is_sparse(shards: Shards[Shard]) -> bool:
    return shards.in_one_piece and shards.sum(lambda shard: isinstance(shard.table, SparseTable))
