"""What a model knows of its columns and its target."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from glasstree.data.conventions import Conventions
from glasstree.data.spelling import is_marker, spellings
from glasstree.kernels.arrays import Bools

Label = str | bool | int | float

MAX_CLASSES = 1_000
MAX_COLUMNS = 1_000_000

#: A level of this name also takes every value that its column does not list.
OTHER = "(any other)"


class Kind(StrEnum):
    """How a column's values become float64. A missing value is NaN in every kind."""

    NUMBER = "number"
    BOOLEAN = "boolean"  # 0 and 1
    CATEGORY = "category"  # the position in `levels`; an unseen level is missing
    ORDERED = "ordered"  # the same, but split by thresholds
    DATE = "date"  # microseconds since 1970
    DATETIME = "datetime"  # microseconds since 1970 in UTC; a time with no zone counts as UTC
    TIME = "time"  # microseconds since midnight
    DURATION = "duration"  # microseconds
    IDENTIFIER = "identifier"  # text that differs in nearly every row: never split on

    @property
    def has_levels(self) -> bool:
        return self in (Kind.CATEGORY, Kind.ORDERED)

    @property
    def is_temporal(self) -> bool:
        return self in (Kind.DATE, Kind.DATETIME, Kind.TIME, Kind.DURATION)


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = Kind.NUMBER
    levels: tuple[str, ...] = ()
    missing: tuple[float | str, ...] = ()
    """Codes that stand for a blank: numbers in a column of numbers, else texts."""
    special: tuple[float, ...] = ()
    """Codes in a column of numbers that are neither an amount nor a blank, ascending."""
    complete: bool = field(default=False, compare=False)
    """Whether it is known that no training row was blank."""
    zone: str | None = field(default=None, compare=False)
    """The time zone of its training values: empty if they had none, and None if unknown."""
    pooled: bool = False
    """Whether `OTHER` stands for texts too rare in training to be listed."""

    @cached_property
    def codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    def code_of(self, text: str) -> int | None:
        """The position of the level that a text spells, or None if it is unseen."""
        if text in self.codes:
            return self.codes[text]
        if self.pooled and not text:  # As in a CSV file, it is a blank and no rare text.
            return None
        alike = [self.codes[other] for other in spellings(text) if other in self.codes]
        return alike[0] if len(alike) == 1 else self.codes.get(OTHER)


def marker_levels(columns: Iterable[Column]) -> tuple[tuple[str, str], ...]:
    """For `Conventions.words`: a rare level is pooled, after which only this tells of it."""
    return tuple((own.name, level) for own in columns for level in filter(is_marker, own.levels))


class _NumberedColumns(Sequence[Column]):
    """The columns of an array, made only when asked for: it may have a million."""

    def __init__(self, count: int, changed: Mapping[int, Column]) -> None:
        self._indices, self.changed = range(count), changed

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._all[index]
        index = self._indices[index]
        return self.changed.get(index) or Column(f"x{index}")

    def __iter__(self) -> Iterator[Column]:
        return iter(self._all)

    def __eq__(self, other: object) -> bool:
        return self._all == other

    def __hash__(self) -> int:
        return hash(self._all)

    @cached_property
    def _all(self) -> tuple[Column, ...]:
        return tuple(map(self.__getitem__, self._indices))


@dataclass(frozen=True)
class Schema:
    columns: Sequence[Column]
    named: bool = True
    """False for a model fitted on an array: its columns, x0, x1 and so on, go by position."""
    conventions: Conventions = field(default=Conventions(), compare=False)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def all_numbers(self) -> bool:
        return bool(self.has_kind(Kind.NUMBER).all())

    def has_kind(self, *kinds: Kind) -> Bools:
        """Whether each column is of one of these kinds. For an array this makes no `Column`."""
        if isinstance(self.columns, _NumberedColumns):
            found = np.full(len(self.columns), Kind.NUMBER in kinds)
            changed = self.columns.changed
            found[list(changed)] = [column.kind in kinds for column in changed.values()]
            return found
        return np.array([column.kind in kinds for column in self.columns], bool)

    def with_columns(self, changed: Mapping[int, Column]) -> "Schema":
        """A copy with new columns at these positions."""
        old = self.columns
        if isinstance(old, _NumberedColumns):
            return replace(self, columns=_NumberedColumns(len(old), {**old.changed, **changed}))
        return replace(self, columns=tuple(changed.get(at, own) for at, own in enumerate(old)))

    @classmethod
    def of_numbers(cls, count: int) -> "Schema":
        return cls(_NumberedColumns(count, {}), named=False)


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"
    SURVIVAL = "survival"  # A row's target is its time, with a minus sign if no event was seen.


#: The losses of regression. The tree's link is the log under the three that have a power.
LOSSES = ("squared_error", "poisson", "gamma", "tweedie", "quantile")


@dataclass(frozen=True)
class Target:
    name: str = "target"
    classes: tuple[Label, ...] = ()
    """Empty for regression."""
    positive: int = 1
    """With two classes, the position of the one that scores and `threshold` refer to."""
    threshold: float = 0.5
    class_weight: tuple[float, ...] = ()
    """The weight of each class in training; empty if there were none."""
    task: Task = Task.REGRESSION
    """Always classification where there are classes."""
    loss: str = "squared_error"
    """In regression, one of `LOSSES`."""
    power: float = 0.0
    """The variance power: 1 for Poisson, 2 for gamma, and between them for Tweedie."""
    quantile: float = 0.5
    exposure: str = ""
    """The exposure's name, if there is one. Then targets are rates, and weights are exposures."""
    event: str = ""
    """In survival, the name of the event indicator."""
    prior_rate: float = 0.0
    """In an ordinary tree of rates, the rate that leaves are shrunk toward, by one event."""

    def __post_init__(self) -> None:
        if self.classes:
            object.__setattr__(self, "task", Task.CLASSIFICATION)

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def positive_label(self) -> Label:
        return self.classes[self.positive]
