"""A tree's splitters: the parent node of each, and its test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints


class Branch(IntEnum):
    TRUE = 0
    FALSE = 1
    NEITHER = 2


class Test(IntEnum):
    __test__ = False  # Not a pytest class.

    BELOW = 0  # value < threshold
    IN_SET = 1  # the value is one of `levels`, which a number never is
    IS_MISSING = 2


@dataclass(frozen=True)
class Split:
    """Splitter `s` hangs under node `parent`; nodes 2s+1 and 2s+2 are its true and false branch."""

    parent: int
    column: int
    test: Test = Test.BELOW
    threshold: float = 0.0
    levels: tuple[int, ...] = ()
    """Ascending positions in the column's levels. In a column of numbers they are positions in
    its special codes, whatever the test: those listed take the true branch, the others the false.
    """
    missing: Branch = Branch.NEITHER
    """Where a missing or unseen value goes. Always TRUE for `IS_MISSING`."""


_FIELD_TYPES: dict[str, type] = {
    "parent": np.int64,
    "column": np.int64,
    "test": np.int8,
    "threshold": np.float64,
    "levels": object,
    "missing": np.int8,
}
_arrays = attrgetter(*_FIELD_TYPES)
# Indexing these is several times quicker than calling an enum.
_TESTS, _BRANCHES = tuple(Test), tuple(Branch)


@dataclass(frozen=True, eq=False)
class Splits:
    """A sequence of `Split`, held as one array per field so that large trees stay quick."""

    parent: Ints
    column: Ints
    test: Ints
    threshold: Floats
    levels: Array
    """An object array of tuples."""
    missing: Ints

    def __post_init__(self) -> None:
        for name, dtype in _FIELD_TYPES.items():
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))

    @classmethod
    def of(cls, splits: Sequence[Split]) -> "Splits":
        return cls(
            *(
                np.fromiter(map(attrgetter(name), splits), dtype, len(splits))
                for name, dtype in _FIELD_TYPES.items()
            )
        )

    def __len__(self) -> int:
        return len(self.parent)

    def __getitem__(self, index: int) -> Split:
        return _split(*[array.item(index) for array in _arrays(self)])

    def __iter__(self) -> Iterator[Split]:
        return map(_split, *[array.tolist() for array in _arrays(self)])

    def __add__(self, other: "Splits") -> "Splits":
        return Splits(*map(np.concatenate, zip(_arrays(self), _arrays(other), strict=True)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Splits) and all(map(np.array_equal, _arrays(self), _arrays(other)))

    def below(self) -> Ints:
        """In an ordinary tree, the splitter under each node, or -1."""
        below = np.full(2 * len(self) + 1, -1)
        below[self.parent] = np.arange(len(self))
        return below

    def take(self, indices: Ints, parents: Ints | None = None) -> "Splits":
        """Some splitters, under these `parents` or else under the same numbers as before."""
        own, *others = [array[indices] for array in _arrays(self)]
        return Splits(own if parents is None else parents, *others)


def _split(
    parent: int, column: int, test: int, threshold: float, levels: tuple[int, ...], missing: int
) -> Split:
    return Split(parent, column, _TESTS[test], threshold, levels, _BRANCHES[missing])


def no_levels(count: int) -> Array:
    """The `levels` of splitters that test no set."""
    levels = np.empty(count, object)
    levels.fill(())
    return levels


def frozen(values: Array, dtype: type) -> Array:
    array: Array = np.array(values, dtype, order="C")
    array.setflags(write=False)
    return array
