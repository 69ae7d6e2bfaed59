"""The target and the weights, checked and encoded."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from glasstree.data.columns import Coded, Numbers, as_text, read_column
from glasstree.data.inputs import Columns, as_array, is_series, open_input
from glasstree.data.kinds import encode_column
from glasstree.data.outcomes import (
    Paired,
    as_times,
    name_of,
    per_exposure,
    read_exposure,
    refuse,
    signed_times,
)
from glasstree.data.schema import MAX_CLASSES, Column, Kind, Label, Target, Task
from glasstree.data.spelling import near_duplicates
from glasstree.errors import GlasstreeError, listing, option, warn
from glasstree.kernels.arrays import Array, Floats, Ints

# A sum of weighted squares of numbers up to this stays finite.
_LARGEST = 1e90


def describe_classes(y: Any) -> tuple[Target, Ints]:
    """The classes, and each row's position among them.

    They are sorted, unless there are more than two and the target declares their order.
    """
    name, coded = _read_labels(y)
    classes = set(compress(coded.distinct, coded.counts()) if coded.declared else coded.distinct)
    classes = _unpadded(classes)
    texts = {label for label in classes if isinstance(label, str)}
    if texts and texts != classes:
        raise GlasstreeError(
            f"Unknown label type: target {name!r} mixes text, such as {min(texts)!r}, "
            f"with numbers, such as {min(classes - texts)!r}. Make its labels all of one type."
        )
    if any(isinstance(label, float) and not label.is_integer() for label in classes):
        raise GlasstreeError(
            f"Unknown label type: target {name!r} is continuous. Use a regressor, or make classes."
        )
    if len(classes) > MAX_CLASSES:
        raise GlasstreeError(
            f"Target {name!r} has {len(classes):,} classes; the limit is {MAX_CLASSES:,}."
            + " If it is continuous, use a regressor." * (not texts)
        )
    order = declared_order(coded) if len(classes) > 2 else []
    listed = dict.fromkeys([*(label for label in order if label in classes), *sorted(classes)])
    target = Target(name, tuple(listed), positive=min(1, len(classes) - 1))
    return target, _positions(coded, target)


def class_named(text: str | None, target: Target) -> Any:
    """The class that a user typed. Where there are no classes, the text itself."""
    if text is None or not target.classes:
        return text
    for fold in (str, str.casefold):
        for label in target.classes:
            if fold(text) in (fold(str(label)), fold(as_text(label))):
                return label
    raise GlasstreeError(
        f"{target.name!r} has no class {text!r}. Choose from {listing(target.classes)}."
    )


def declared_order(y: Any) -> list[Label]:
    """The levels of an ordered categorical; empty for any other target."""
    coded = y if isinstance(y, Coded) else _read_labels(y)[1]
    return coded.distinct if coded.declared is Kind.ORDERED else []


def warn_of_twin_classes(target: Target) -> None:
    for twins in near_duplicates(target.classes):
        warn(f"{target.name!r} has the classes {listing(twins)}. If they are one, respell them.")


def _unpadded(classes: set[Any]) -> set[Any]:
    """Texts that differ only in the spaces around them are one class, as they are in a file."""
    counts = Counter(map(_stripped, classes))
    return {_stripped(label) if counts[_stripped(label)] > 1 else label for label in classes}


def _stripped(label: Any) -> Any:
    return label.strip() if isinstance(label, str) else label


def describe_numbers(y: Any) -> tuple[Target, Floats]:
    name, raw = _read(y)
    try:
        values = np.asarray(encode_column(Column(name), raw), np.float64)
    except GlasstreeError as error:
        raise GlasstreeError(f"Regression needs a target of numbers. {error}") from None
    if len(values) and not max(-values.min(), values.max()) <= _LARGEST:
        _refuse_missing(name, np.isnan(values))
        raise GlasstreeError(f"Target {name!r} contains infinity or a value above {_LARGEST:g}.")
    exposure = y.exposure if isinstance(y, Paired) else None
    return Target(name, exposure="" if exposure is None else name_of(exposure, "exposure")), values


def describe_times(y: Any, first_row: int = 0) -> tuple[Target, Floats]:
    y = as_times(y)
    name, raw = name_of(y.values, "time"), _read(y)[1]
    if isinstance(raw, Numbers) and raw.kind.is_temporal:
        raise GlasstreeError(
            f"{name!r} holds {raw.kind}s. Make it a number, such as days followed."
        )
    times = signed_times(describe_numbers(y.values)[1], y, first_row)
    return Target(name, task=Task.SURVIVAL, event=name_of(y.event, "event")), times


def describe_target(y: Any, task: Task, first_row: int = 0) -> tuple[Target, Array]:
    if task is Task.SURVIVAL:
        return describe_times(y, first_row)
    return describe_classes(y) if task is Task.CLASSIFICATION else describe_numbers(y)


def encode_target(y: Any, target: Target) -> Array:
    """Numbers, signed times, or positions in `target.classes`: for an unseen label, their count."""
    if not target.classes:
        return describe_target(y, target.task)[1]
    return _positions(_read_labels(y)[1], target)


def encode_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Weights count as rows. Small ones are scaled to average 1, or smoothing would swamp them."""
    if sample_weight is None:
        return None
    weights = checked_weights(sample_weight, n_rows)
    weights /= weight_unit(weights.sum(), int(np.count_nonzero(weights)))
    return weights


def encode_outcomes(
    y: Any, target: Target, sample_weight: Any = None, exposure: Any = None
) -> tuple[Array, Floats]:
    """The targets and the weights of new rows, as a fitted model's figures and refits take them."""
    encoded = encode_target(y, target)
    weights = encode_weights(sample_weight, len(encoded))
    weights = np.ones(len(encoded)) if weights is None else weights
    exposure = y.exposure if exposure is None and isinstance(y, Paired) else exposure
    if exposure is not None and not target.power:
        raise GlasstreeError("Only a Poisson, gamma or Tweedie model takes an exposure.")
    if exposure is None and target.exposure:
        cure = option("exposure=", "--exposure COLUMN")
        raise GlasstreeError(f"The model predicts for a unit of {target.exposure!r}. Pass {cure}.")
    check_range(encoded, target)
    if exposure is None:
        return encoded, weights
    return per_exposure(encoded, weights, read_exposure(exposure, encoded))


def check_range(y: Array, target: Target, first_row: int = 0) -> None:
    if target.power:
        faulty, fault = (y <= 0, "0 or less") if target.power >= 2 else (y < 0, "negative")
        refuse(
            faulty, target.name, f"is {fault}, which the {target.loss} loss cannot fit,", first_row
        )


def weight_unit(total: float, n_positive: int) -> float:
    """What to divide all weights by."""
    if not n_positive:
        raise GlasstreeError("sample_weight is all zero: at least one weight must be positive.")
    return min(total / n_positive, 1.0)


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    """A copy as numbers, not yet scaled."""
    try:
        weights = np.array(sample_weight, np.float64)
    except (TypeError, ValueError):
        raise GlasstreeError("sample_weight must be numbers, with none missing.") from None
    if hasattr(sample_weight, "filled"):
        weights = sample_weight.astype(np.float64).filled(np.nan)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise GlasstreeError(f"sample_weight has shape {weights.shape} for {n_rows:,} rows.")
    if not np.isfinite(weights).all():
        raise GlasstreeError("sample_weight contains NaN or infinity.")
    if (weights < 0).any():
        raise GlasstreeError("sample_weight contains negative weights.")
    if weights.max(initial=0) > _LARGEST:
        raise GlasstreeError(f"sample_weight exceeds {_LARGEST:g}. Scale it down.")
    return weights


def class_factors(class_weight: Any, classes: tuple[Label, ...], totals: Floats) -> Floats:
    """The factor for each class, given each class's total weight."""
    if isinstance(class_weight, Mapping):
        unknown = [label for label in class_weight if label not in classes]
        if unknown and len(class_weight) - len(unknown) < len(classes):
            raise GlasstreeError(
                f"class_weight names {listing(unknown)}, but the classes are {listing(classes)}."
            )
        given = [class_weight.get(label, 1.0) for label in classes]
        factors = np.array([w if isinstance(w, Real) else np.nan for w in given], np.float64)
        if not (np.isfinite(factors).all() and factors.min() >= 0 and factors @ totals > 0):
            raise GlasstreeError(
                "class_weight must be finite numbers, not negative and not all zero."
            )
        return factors
    if not isinstance(class_weight, str) or class_weight != "balanced":
        raise GlasstreeError(f"class_weight must be 'balanced' or a dict, not {class_weight!r}.")
    return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf))


def find_unlabelled(y: Any) -> tuple[str, Array]:
    """The target's name, and whether each row lacks a value."""
    name, raw = _read(y)
    return name, raw.codes < 0 if isinstance(raw, Coded) else np.isnan(np.asarray(raw.values))


def unlabelled_error(name: str, count: int, first: int) -> GlasstreeError:
    return GlasstreeError(
        f"Target {name!r} is missing (NaN) in {count:,} rows, "
        f"first at position {first}. Drop those rows."
    )


def _read(y: Any) -> tuple[str, Numbers | Coded]:
    y = y.values if isinstance(y, Paired) else y
    if isinstance(y, np.ndarray) or not (is_series(y) or hasattr(y, "columns")):
        vector = as_array(y)
        if vector.ndim != 1:
            raise GlasstreeError(f"y should be a 1d array, got shape {vector.shape}.")
        if vector.dtype.names:
            raise GlasstreeError(
                f"y is a structured array with the fields {listing(vector.dtype.names)}. "
                "Pass the one to predict."
            )
        name, column = None, vector
    elif is_series(y):
        name, column = getattr(y, "name", None), y
    elif isinstance(frame := open_input(y), Columns) and len(frame.names) == 1:
        name, column = frame.names[0], frame.column(0)
    else:
        raise GlasstreeError("y should be a 1d array or a single column, not a table.")
    name = "target" if name in (None, "") else str(name)
    return name, read_column(name, column)


def _read_labels(y: Any) -> tuple[str, Coded]:
    name, raw = _read(y)
    if isinstance(raw, Coded):
        _refuse_missing(name, raw.codes < 0)
        return name, Coded(raw.codes, list(map(_as_label, raw.distinct)), raw.declared)
    if raw.kind.is_temporal:
        raise GlasstreeError(f"Target {name!r} holds dates or times. Make them text or numbers.")
    values = np.asarray(raw.values)
    if values.dtype.kind == "f":
        _refuse_missing(name, np.isnan(values))
    if raw.kind is Kind.BOOLEAN:
        return name, Coded(values.astype(np.int8), [False, True], Kind.CATEGORY)
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if low >= 0 and high < 256:  # The labels are their own codes.
            declared = None if (low, high) == (0, 1) else Kind.CATEGORY  # Some may be unused.
            return name, Coded(values.astype(np.intp, copy=False), list(range(high + 1)), declared)
    return name, Coded.of_numbers(values)


def _as_label(value: Any) -> Label:
    """A value that a model file can hold. Any other object, such as an interval, becomes text."""
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, np.bool_ | np.number):
        value = value.item()
    for plain in (bool, int, float):
        if isinstance(value, plain):
            return plain(value)
    return str.__str__(value) if isinstance(value, str) else as_text(value)


def _positions(coded: Coded, target: Target) -> Ints:
    """A label may come in another type than in training, as when 1 was read as "1"."""
    known = {label: position for position, label in enumerate(target.classes)}
    texts = Column(target.name, Kind.CATEGORY, tuple(map(as_text, target.classes)))
    positions = [
        known[v] if v in known else texts.code_of(as_text(v).strip()) for v in coded.distinct
    ]
    return np.array([len(known) if p is None else p for p in positions], np.int16).take(coded.codes)


def _refuse_missing(name: str, missing: Array) -> None:
    if missing.any():
        raise unlabelled_error(name, int(missing.sum()), int(missing.argmax()))
