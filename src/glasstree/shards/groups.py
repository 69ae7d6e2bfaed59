"""The columns that divide rows for validation: each row's group, and its time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from glasstree.data.columns import Coded, Numbers, read_column
from glasstree.data.inputs import is_series
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Floats, Ints


def read_groups(groups: Any, n_rows: int) -> Coded:
    """Numbered as they first appear, which partitions can agree on. Blanks are one group."""
    raw = _read("groups", groups, n_rows)
    raw = Coded.of_numbers(np.asarray(raw.values)) if isinstance(raw, Numbers) else raw
    used, firsts, places = np.unique(raw.codes, return_index=True, return_inverse=True)
    order, values = np.argsort(firsts), [*raw.distinct, None]
    return Coded(np.argsort(order)[places], [values[code] for code in used[order].tolist()])


def joint_numbers(parts: Iterable[list[Any]]) -> dict[Any, int]:
    """A number for each group, from the `distinct` groups of each part of a table."""
    groups = dict.fromkeys(group for part in parts for group in part)
    return dict(zip(groups, range(len(groups)), strict=True))


def renumbered(groups: Coded, numbers: dict[Any, int]) -> Ints:
    return np.array([numbers[group] for group in groups.distinct], np.int64)[groups.codes]


def read_times(times: Any, n_rows: int) -> Floats:
    raw = _read("time", times, n_rows)
    if not isinstance(raw, Numbers) or np.isnan(values := np.asarray(raw.values, float)).any():
        raise GlasstreeError("time must hold dates or numbers, with none missing.")
    return values


def _read(name: str, given: Any, n_rows: int) -> Numbers | Coded:
    vector = given if is_series(given) else np.asarray(given)
    shape = getattr(vector, "shape", None) or ((len(vector),) if is_series(vector) else ())
    if shape != (n_rows,):
        raise GlasstreeError(f"{name} has shape {shape} for {n_rows:,} rows.")
    return read_column(name, vector)
