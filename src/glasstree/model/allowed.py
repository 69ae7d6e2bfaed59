"""The values of one column that meet a condition, or several conditions together."""

from typing import NamedTuple

from glasstree.data.schema import Column, Kind
from glasstree.model.splits import Branch, Split, Test

_NO_CODES = frozenset[int]()


class Allowed(NamedTuple):
    """`low <= value < high`, or one of some `levels`. None sets no limit."""

    low: float | None = None
    high: float | None = None
    levels: frozenset[int] | None = None
    present: bool = True
    """False if only a missing value or a special code meets it."""
    missing: bool = True
    special: frozenset[int] = _NO_CODES
    """Positions in the column's special codes."""

    @classmethod
    def anything(cls, column: Column) -> "Allowed":
        return cls(special=frozenset(range(len(column.special))))

    def both(self, other: "Allowed") -> "Allowed":
        low, high, levels = other[:3]
        if self.low is not None:
            low = self.low if low is None else max(low, self.low)
        if self.high is not None:
            high = self.high if high is None else min(high, self.high)
        if self.levels is not None:
            levels = self.levels if levels is None else levels & self.levels
        return Allowed(
            low,
            high,
            levels,
            self.present and other.present,
            self.missing and other.missing,
            self.special & other.special,
        )

    def takes(self, value: float) -> bool:
        """Whether a number, or the position of a level, meets it."""
        return (
            self.present
            and (self.low is None or self.low <= value)
            and (self.high is None or value < self.high)
            and (self.levels is None or value in self.levels)
        )

    @property
    def takes_a_value(self) -> bool:
        """Whether any number or level meets it."""
        crossed = self.low is not None and self.high is not None and self.low >= self.high
        return self.present and not crossed and self.levels != frozenset()


def allowed_by(column: Column, split: Split, branch: Branch) -> Allowed:
    """The values that take one branch of a splitter."""
    if branch is Branch.NEITHER:
        return Allowed(present=False, missing=split.missing is branch)
    return branches_of(column, split)[branch]


def branches_of(column: Column, split: Split) -> tuple[Allowed, Allowed]:
    """The values that take a splitter's true branch, and those that take its false one."""
    true_blank, false_blank = split.missing is Branch.TRUE, split.missing is Branch.FALSE
    true_codes = false_codes = _NO_CODES
    if column.special:
        true_codes, false_codes = _parted(split.levels, len(column.special))
    if split.test is Test.BELOW:
        cut = 0.5 if column.kind is Kind.BOOLEAN else split.threshold
        return (
            Allowed(None, cut, None, True, true_blank, true_codes),
            Allowed(cut, None, None, True, false_blank, false_codes),
        )
    if split.test is Test.IN_SET and column.kind.has_levels:
        listed, rest = _parted(split.levels, len(column.levels))
        return Allowed(levels=listed, missing=true_blank), Allowed(levels=rest, missing=false_blank)
    return (
        Allowed(present=False, missing=true_blank, special=true_codes),
        Allowed(missing=false_blank, special=false_codes),
    )


def _parted(listed: tuple[int, ...], count: int) -> tuple[frozenset[int], frozenset[int]]:
    return frozenset(listed), frozenset(range(count)).difference(listed)
