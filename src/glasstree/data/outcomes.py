"""Targets that come with a second column: a count and its exposure, or a time and its event."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glasstree.data.columns import read_column
from glasstree.data.inputs import is_series
from glasstree.data.kinds import encode_column
from glasstree.data.schema import Column, Target
from glasstree.errors import GlasstreeError, listing, option
from glasstree.kernels.arrays import Array, Bools, Floats


@dataclass(frozen=True)
class Paired:
    """A target with its exposure or its event. It is accepted wherever `y` is."""

    values: Any
    exposure: Any = None
    event: Any = None

    def copy(self) -> "Paired":
        return Paired(*(own.copy() if hasattr(own, "copy") else own for own in vars(self).values()))


def as_times(y: Any) -> Paired:
    """From scikit-survival's structured array, a pair (time, event), or a frame of the two."""
    if isinstance(y, tuple) and len(y) == 2:
        y = Paired(y[0], event=y[1])
    names = getattr(getattr(y, "dtype", None), "names", None) or getattr(y, "columns", ())
    if len(names) == 2:
        first, second = (y[name] for name in names)
        is_swapped = len(np.unique(np.asarray(first))) <= min(len(np.unique(np.asarray(second))), 2)
        y = Paired(second, event=first) if is_swapped else Paired(first, event=second)
    if not isinstance(y, Paired) or y.event is None:
        raise GlasstreeError(
            "A survival model needs each row's time, and whether its event was seen. Pass "
            + option("event= to fit, or y=(time, event).", "--event COLUMN.")
        )
    return y


def name_of(column: Any, default: str) -> str:
    return str(getattr(column, "name", None) or default)


def signed_times(times: Floats, y: Paired, first_row: int = 0) -> Floats:
    """Each time, with a minus sign where no event was seen. A zero has a sign too."""
    name = name_of(y.event, "event")
    events = _numbers(y.event, name, len(times), first_row)
    refuse(times < 0, name_of(y.values, "time"), "is a negative time", first_row)
    if not np.isin(events, (0, 1)).all():
        raise GlasstreeError(
            f"{name!r} holds {listing(np.unique(events).tolist())}. It must be 1 or True where the "
            "event was seen, and 0 or False where it was not. Recode it."
        )
    return np.asarray(np.copysign(times, events - 0.5))


def events_of(signed: Floats) -> Floats:
    return np.asarray(~np.signbit(signed), np.float64)


def observed(y: Array, target: Target) -> Array:
    """What is averaged over a node's or a band's rows."""
    return events_of(y) if target.event else y


def read_exposure(exposure: Any, amounts: Floats, first_row: int = 0) -> Floats:
    name = name_of(exposure, "exposure")
    values = _numbers(exposure, name, len(amounts), first_row)
    refuse(values < 0, name, "is negative", first_row)
    refuse((values == 0) & (amounts != 0), name, "is 0, though the target is not,", first_row)
    return values


def exposure_of(y: Any, amounts: Floats, first_row: int = 0) -> Floats | None:
    is_exposed = isinstance(y, Paired) and y.exposure is not None
    return read_exposure(y.exposure, amounts, first_row) if is_exposed else None


def per_exposure(amounts: Floats, weights: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """Rates, weighted by their exposure: under the Poisson loss that is exactly an offset."""
    return amounts / np.where(exposure > 0, exposure, 1), weights * exposure


def place_text(position: int) -> str:
    """A row's position in words. A command counts only the rows that have a target."""
    return option(f"at position {position}", f"in labelled row {position + 1}")


def refuse(faulty: Bools, name: str, fault: str, first_row: int = 0) -> None:
    if faulty.any():
        row, others = first_row + int(faulty.argmax()), np.count_nonzero(faulty) - 1
        more = f" and {others:,} more" * bool(others)
        raise GlasstreeError(
            f"{name!r} {fault} {place_text(row)}{more}. Correct or drop those rows."
        )


def _numbers(given: Any, name: str, n_rows: int, first_row: int) -> Floats:
    if isinstance(given, str):
        raise GlasstreeError(f"Pass the column itself, X[{given!r}], and drop it from X.")
    vector = given if is_series(given) else np.asarray(given)
    if getattr(vector, "ndim", 1) != 1 or len(vector) != n_rows:
        raise GlasstreeError(f"{name!r} must have one value for each of the {n_rows:,} rows.")
    values = np.asarray(encode_column(Column(name), read_column(name, vector)), np.float64)
    refuse(~np.isfinite(values), name, "is missing or infinite", first_row)
    return values
