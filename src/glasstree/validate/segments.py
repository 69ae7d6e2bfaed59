"""The columns that divide rows: into segments to report on, and into groups of related rows."""

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from glasstree.data.columns import Coded, Numbers, as_text, read_column
from glasstree.data.inputs import as_array, is_series
from glasstree.data.schema import Kind
from glasstree.errors import GlasstreeError, check_choice, option
from glasstree.kernels.arrays import Ints

Period = Literal["day", "week", "month", "quarter", "year"]
Sums = TypeVar("Sums")

ALL, BLANK = "(all)", "(blank)"
MAX_SEGMENTS = 1_000

_DAY = 86_400_000_000
_PERIOD_FORMATS = {
    "day": "%F",
    "week": "%G-W%V",
    "month": "%Y-%m",
    "quarter": "%Y-Q%q",
    "year": "%Y",
}


class Keyed(dict[Any, Sums]):
    """Sums under keys. Adding two adds those under the same key."""

    def __add__(self, other: "Keyed[Any]") -> "Keyed[Sums]":
        both: Any = self
        return Keyed(self | {k: both[k] + sums if k in self else sums for k, sums in other.items()})


@dataclass(frozen=True)
class Segments:
    labels: list[str]
    codes: Ints
    """Each row's position in `labels`."""

    @classmethod
    def of(cls, values: Any, n_rows: int, period: Period | None) -> "Segments":
        raw = _read("by", _on_own_clock(values), n_rows)
        if isinstance(raw, Coded):
            texts = [as_text(value).strip() or BLANK for value in raw.distinct]
        else:
            kind, numbers = raw.kind, np.asarray(raw.values)
            if period and kind.is_temporal:
                numbers = np.floor(numbers / _DAY) * _DAY
            raw = Coded.of_numbers(numbers)
            texts = _texts(kind, raw.distinct)
        labels, places = np.unique(
            [*(_periods(texts, period) if period else texts), BLANK], return_inverse=True
        )
        return cls(labels.tolist(), places[raw.codes])

    def rows(self) -> dict[str, Ints]:
        """The positions of each segment's rows."""
        counts = np.bincount(self.codes, minlength=len(self.labels))
        check_count(int(np.count_nonzero(counts)))
        order = np.argsort(self.codes.astype(np.min_scalar_type(len(counts))), kind="stable")
        parts = zip(self.labels, np.split(order, counts.cumsum()), strict=False)
        return {label: rows for label, rows in parts if len(rows)}


def in_order(by_segment: dict[str, Sums]) -> dict[str, Sums]:
    """Numbers and ranges ascending, then texts with 9 before 10, and last the blanks."""

    def key(label: str) -> tuple[bool, float, str]:
        number = (
            float(first[1])
            if (first := re.match(r"[(\[]?(-?(\d+(\.\d+)?|inf\b))", label))
            else np.inf
        )
        return label == BLANK, number, re.sub(r"\d+", lambda n: n[0].zfill(30), label)

    check_count(len(by_segment))
    return {label: by_segment[label] for label in sorted(by_segment, key=key)}


def check_count(n_segments: int) -> None:
    if n_segments > MAX_SEGMENTS:
        cure = option("period='month'", "--period month")
        raise GlasstreeError(
            f"The column to divide by has over {MAX_SEGMENTS:,} different values. "
            f"For dates pass {cure}; put amounts in bands first."
        )


def group_keys(values: Any, n_rows: int) -> Ints:
    """A number for each row's group, the same in every batch. Blanks are one group."""
    raw = _read("groups", values, n_rows)
    if isinstance(raw, Numbers):
        return np.nan_to_num(np.asarray(raw.values, np.float64) + 0.0, nan=np.inf).view(np.int64)
    keys = pl.Series([*map(as_text, raw.distinct), None], dtype=pl.String).hash()
    return keys.to_numpy().view(np.int64)[raw.codes]


def _read(name: str, values: Any, n_rows: int) -> Numbers | Coded:
    vector = values if is_series(values) else as_array(values)
    if getattr(vector, "ndim", 1) != 1 or len(vector) != n_rows:
        raise GlasstreeError(
            f"{name} must be the name of a column, or a value for each of the {n_rows:,} rows."
        )
    return read_column(name, vector)


def _on_own_clock(values: Any) -> Any:
    """A month starts at midnight in the column's own time zone."""
    import narwhals as nw

    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and getattr(series.dtype, "time_zone", None):
        return series.dt.replace_time_zone(None).to_native()
    return values


def _texts(kind: Kind, numbers: list[Any]) -> list[str]:
    if kind in (Kind.DATE, Kind.DATETIME):
        moments = np.array(numbers).astype(np.int64).view("M8[us]")
        return list(np.datetime_as_string(moments, "auto").tolist())
    return [as_text(bool(number) if kind is Kind.BOOLEAN else number) for number in numbers]


def _periods(texts: list[str], period: Period) -> list[str]:
    check_choice("period", period, _PERIOD_FORMATS)
    days = pl.Series(texts, dtype=pl.String).str.head(10).str.to_date("%F", strict=False)
    if days.has_nulls():
        raise GlasstreeError(
            f"A period needs dates, but the column to divide by holds "
            f"{texts[days.is_null().arg_true()[0]]!r}."
        )
    return days.dt.strftime(_PERIOD_FORMATS[period]).to_list()
