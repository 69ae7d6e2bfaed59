"""A column's values divided into bands, and the band that each row falls in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import and_
from typing import NamedTuple, TypeVar

import numpy as np

from glasstree.data.schema import Column, Kind
from glasstree.data.table import Table
from glasstree.kernels.arrays import Array, Bools, Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.allowed import Allowed

Result = TypeVar("Result")


class Condition(NamedTuple):
    place: int
    """The column's position in the schema."""
    column: Column
    allowed: Allowed

    def holds(self, values: Floats, blanks: Bools | None) -> Bools:
        """Whether each encoded value meets it. `blanks` is from `blanks_in`."""
        low, high, levels, present, missing, special = self.allowed
        inside: Bools = np.full(len(values), present)
        if low is not None:
            inside &= values >= low
        if high is not None:
            inside &= values < high
        if levels is not None:
            listed = np.zeros(len(self.column.levels) or 2, bool)
            listed[list(levels)] = True
            inside &= _by_level(listed, values)
        for position, code in enumerate(self.column.special):
            inside[values == code] = position in special
        if blanks is None:
            return inside
        return inside | blanks if missing else inside & ~blanks


def blanks_in(column: Column, values: Floats) -> Bools | None:
    """Flags the values that are missing or a code for that. None if there are none."""
    blanks = np.isnan(values)
    if column.missing and column.kind is Kind.NUMBER:
        blanks |= np.isin(values, column.missing)
    return blanks if np.count_nonzero(blanks) else None


def _by_level(entries: Array, values: Floats) -> Array:
    """The entry of each value's level. A blank gets the first."""
    return entries.take(np.fmax(values, 0).astype(np.intp), mode="clip")


@dataclass(frozen=True)
class Banding:
    """The bands are: the ranges or groups of levels, then each special code, and last the blanks.

    Every value is in exactly one. An unseen level and a missing code are blanks.
    """

    place: int
    column: Column
    cuts: tuple[float, ...] = ()
    """Ascending. Each is the lowest value of a range."""
    groups: tuple[int, ...] = ()
    """In a column with levels, the band of each."""
    within: tuple[Condition, ...] = ()
    """What a row must meet in other columns to have a band at all."""

    @classmethod
    def parting(
        cls,
        place: int,
        column: Column,
        sets: Iterable[Allowed],
        within: tuple[Condition, ...] = (),
    ) -> "Banding":
        """The fewest bands such that each of `sets` is a union of bands."""
        if not column.kind.has_levels:
            cuts = {cut for allowed in sets for cut in allowed[:2] if cut is not None}
            return cls(place, column, tuple(sorted(cuts)), (), within)
        groups = [0] * len(column.levels)
        for allowed in sets:
            numbers: dict[tuple[int, bool], int] = {}
            keys = zip(groups, map(allowed.takes, range(len(groups))), strict=True)
            groups = [numbers.setdefault(key, len(numbers)) for key in keys]
        return cls(place, column, (), tuple(groups), within)

    def __len__(self) -> int:
        n_amounts = len(self.examples) if self.column.kind.has_levels else len(self.cuts) + 1
        return n_amounts + len(self.column.special) + 1

    @property
    def blank(self) -> int:
        return len(self) - 1

    @cached_property
    def examples(self) -> list[float]:
        """The lowest value of each range, or the first level of each group."""
        if not self.column.kind.has_levels:
            return [-np.inf, *self.cuts]
        lowest: dict[int, int] = {}
        for level, group in enumerate(self.groups):
            lowest.setdefault(group, level)
        return [lowest[group] for group in range(len(lowest))]

    @cached_property
    def allowed(self) -> list[Allowed]:
        """The values in each band."""
        if self.column.kind.has_levels:
            members: list[list[int]] = [[] for _ in self.examples]
            for level, group in enumerate(self.groups):
                members[group].append(level)
            amounts = [Allowed(levels=frozenset(levels), missing=False) for levels in members]
        else:
            amounts = [Allowed(*ends, missing=False) for ends in pairwise([None, *self.cuts, None])]
        codes = [
            Allowed(present=False, missing=False, special=frozenset([code]))
            for code in range(len(self.column.special))
        ]
        return [*amounts, *codes, Allowed(present=False)]

    def inside(self, allowed: Allowed) -> list[bool]:
        """Flags the bands that make up `allowed`."""
        codes = map(allowed.special.__contains__, range(len(self.column.special)))
        return [*map(allowed.takes, self.examples), *codes, allowed.missing]

    def merged_into(self, coarser: "Banding") -> Ints | None:
        """The band of `coarser` that holds each of these; None if it divides any."""
        if (self.column, self.within) != (coarser.column, coarser.within):
            return None
        pairs = set(zip(self.groups, coarser.groups, strict=True))
        if len(pairs) > len(self.examples) or not set(coarser.cuts) <= set(self.cuts):
            return None
        amounts = coarser._of_amounts(np.array(self.examples, float), np.intp)
        return np.concatenate([amounts, np.arange(len(coarser.examples), len(coarser))])

    def locate(self, values: Floats) -> Array:
        """The band of each encoded value, ignoring `within`. The dtype can hold `len(self)`."""
        return self._locate(values, blanks_in(self.column, values))

    def _locate(self, values: Floats, blanks: Bools | None) -> Array:
        size, codes = len(self), self.column.special
        bands = self._of_amounts(values, np.uint8 if size < 256 else np.uint32)
        for band, code in enumerate(codes, size - 1 - len(codes)):
            bands[values == code] = band
        return bands if blanks is None else _raised(bands, blanks, size - 1)

    def _of_amounts(self, values: Floats, dtype: type) -> Array:
        if self.column.kind.has_levels:
            return _by_level(np.array(self.groups or [0], dtype), values)
        bands: Array = np.zeros(len(values), dtype)
        for cut in self.cuts:
            bands += (values >= cut).view(np.uint8)
        return bands


def _raised(bands: Array, where: Bools, highest: int) -> Array:
    """`bands[where] = highest`, by arithmetic, which is several times quicker than a mask."""
    np.maximum(bands, where.view(np.uint8) * bands.dtype.type(highest), out=bands)
    return bands


def by_blocks(
    bandings: Sequence[Banding],
    table: Table,
    threads: Threads,
    finish: Callable[[slice, list[Array]], Result],
) -> list[Result]:
    """`finish` of each block of rows and their bands in each banding. There is always a block.

    A row that is not `within` a banding has the band `len(banding)`.
    """
    conditions = {(c.place, c.allowed): c for banding in bandings for c in banding.within}
    columns = {banding.place: banding.column for banding in bandings}
    columns |= {own.place: own.column for own in conditions.values()}

    def of(rows: slice) -> Result:
        matrix, places = table.block(rows, np.array(list(columns), np.int64))
        read = {
            place: (values, blanks_in(column, values))
            for (place, column), values in zip(columns.items(), matrix.T[places], strict=True)
        }
        holds = {key: own.holds(*read[own.place]) for key, own in conditions.items()}
        located = [banding._locate(*read[banding.place]) for banding in bandings]
        for banding, bands in zip(bandings, located, strict=True):
            if banding.within:
                inside = reduce(and_, [holds[own.place, own.allowed] for own in banding.within])
                _raised(bands, ~inside, len(banding))
        return finish(rows, located)

    blocks = table.blocks(max(len(columns), len(bandings) // 8)) or [slice(0, 0)]
    return threads.map(of, blocks, table.n_rows * len(bandings))


def locate_rows(bandings: Sequence[Banding], table: Table, threads: Threads) -> list[Array]:
    """For each banding, each row's band, or `len(banding)` where it does not apply."""
    blocks = by_blocks(bandings, table, threads, lambda _, located: located)
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
