"""A file's target with its second column, if it has one: an exposure, or an event."""

import re
from collections.abc import Callable, Iterator, Sequence

import polars as pl

from glasstree.data.outcomes import Paired
from glasstree.data.spelling import MANY_NUMBERS
from glasstree.files.names import folded
from glasstree.kernels.arrays import Bools, Ints

Outcome = pl.Series | Paired

_TIME = re.compile(r"(time|days|weeks|months|years)$|^(time|surv|duration|tenure|follow)")
_EVENT = re.compile(r"status|event|cens|death|dead|died|relapse|churn")
# Beside a column of this name, a target of any name may be a time.
_PLAIN_EVENTS = {"event", "censored", "death", "dead", "died"}


def paired(values: pl.Series, exposure: pl.Series | None, event: pl.Series | None) -> Outcome:
    return values if exposure is None and event is None else Paired(values, exposure, event)


def values_of(y: Outcome) -> pl.Series:
    values: pl.Series = y.values if isinstance(y, Paired) else y
    return values


def combined(function: Callable[..., pl.Series], outcomes: Sequence[Outcome]) -> Outcome:
    """Apply `function` to the list of their values, then to their exposures and their events."""
    if not isinstance(outcomes[0], Paired):
        return function(list(outcomes))
    columns = zip(*(vars(own).values() for own in outcomes), strict=True)
    return Paired(*(None if own[0] is None else function(list(own)) for own in columns))


def some_of(y: Outcome, rows: Ints) -> Outcome:
    return combined(lambda own: own[0].gather(rows), [y])


def has_label(y: Outcome) -> Bools:
    """In survival a row needs both its time and its event."""
    if isinstance(y, Paired):
        return has_label(y.values) & (y.event is None or has_label(y.event))
    return (y.fill_nan(None) if y.dtype.is_float() else y).is_not_null().to_numpy()


def loss_hints(X: pl.DataFrame, y: pl.Series) -> Iterator[str]:
    """Hints, if the target looks like a survival time or a count."""
    events = [own.name for own in (y, *X) if _is_event(own)]
    times = [own.name for own in (y, *X) if _TIME.search(folded(own.name)) and _is_span(own)]
    if _is_span(y) and any(folded(name) in _PLAIN_EVENTS for name in events):
        times.insert(0, y.name)
    if times and events and y.name in (times[0], events[0]):
        yield (
            f"If {times[0]!r} is the time to an event and {events[0]!r} says whether it was seen, "
            f"pass --target {times[0]!r} --event {events[0]!r}."
        )
    elif _is_count(y):
        yield (
            f"If {y.name!r} is a count, pass --loss poisson; if a cost, --loss tweedie. "
            "Both take --exposure."
        )


def _is_span(values: pl.Series) -> bool:
    is_amount = values.dtype.is_numeric() and (values >= 0).all()
    return bool(is_amount and values.head(1000).n_unique() > MANY_NUMBERS)


def _is_event(values: pl.Series) -> bool:
    is_named = _EVENT.search(values.name.lower())
    is_number = values.dtype.is_numeric() or values.dtype == pl.Boolean
    return bool(is_named and is_number and values.drop_nulls().n_unique() == 2)


def _is_count(y: pl.Series) -> bool:
    """Whole numbers from 0, skewed to the right as numbered classes and grades are not."""
    if not (y.dtype.is_integer() and len(y) and y.min() == 0 and y.n_unique() > 2):
        return False
    return bool((y.cast(pl.Float64).skew() or 0) > 1)
