"""What a scikit-learn Pipeline's transformers make of each of the user's columns."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from glasstree.data.columns import is_missing
from glasstree.kernels.arrays import Array

#: Stands for a category that an encoder never saw.
UNSEEN = object()
#: scikit-learn's trees refuse larger numbers.
LARGEST = float(np.finfo(np.float32).max)

# These transform each column by itself, with a function that never decreases.
_RISING = (
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
)


@dataclass(frozen=True)
class Feature:
    """A column at some stage of the pipeline, as a function of one of the user's."""

    source: int
    stages: tuple[Callable[[Array], Array], ...] = ()
    """Each takes and gives an array. NaN is a blank, and an answer that the pipeline refuses."""
    categories: tuple[Any, ...] | None = None
    """The source's categories, once an encoder has read it."""
    is_scaled: bool = False
    obstacle: str = ""
    """The name of a step that cannot be expressed so, if there is one."""

    def then(self, stage: Callable[[Array], Array], **changes: Any) -> "Feature":
        return replace(self, stages=(*self.stages, stage), **changes)

    def of(self, values: Array) -> Array:
        with warnings.catch_warnings(action="ignore"):  # Of names, and of unseen categories.
            for stage in self.stages:
                values = stage(values)
        return np.asarray(values, np.float64)


def features_after(step: Any, inputs: list[Feature], n_outputs: int) -> list[Feature]:
    """The outputs of a fitted transformer, or of a list of them."""
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else ""
    if isinstance(step, list) or kind == "Pipeline":
        steps = step if isinstance(step, list) else [own for _, own in step.steps]
        steps = [own for own in steps if own is not None and not isinstance(own, str)]
        widths = [*(getattr(own, "n_features_in_", 0) for own in steps[1:]), n_outputs]
        for own, width in zip(steps, widths, strict=False):
            inputs = features_after(own, inputs, width)
        return inputs
    if isinstance(step, str) or (kind == "FunctionTransformer" and step.func is None):
        return inputs
    if len(inputs) == getattr(step, "n_features_in_", None):
        if kind == "ColumnTransformer" and not step.transformer_weights:
            return _side_by_side(step, inputs)
        if kind in _RISING:
            return [
                own.then(partial(_scaled, step, at), is_scaled=True)
                for at, own in enumerate(inputs)
            ]
        if kind == "SimpleImputer" and is_missing(step.missing_values):
            return _imputed(step, inputs)
        if kind in ("OneHotEncoder", "OrdinalEncoder"):
            return [out for at, own in enumerate(inputs) for out in _encoded(step, at, own)]
        if hasattr(step, "get_support"):
            return [inputs[at] for at in step.get_support(indices=True)]
    return [Feature(0, obstacle=type(step).__name__)] * n_outputs


def _side_by_side(step: Any, inputs: list[Feature]) -> list[Feature]:
    features = []
    for name, part, _ in step.transformers_:
        outputs = step.output_indices_[name]
        if width := outputs.stop - outputs.start:
            own = [inputs[at] for at in step._transformer_to_input_indices[name]]
            features += features_after(part, own, width)
    return features


def _scaled(step: Any, at: int, values: Array) -> Array:
    values = np.asarray(values, np.float64)
    known, matrix = ~np.isnan(values), np.ones((len(values), step.n_features_in_))
    least = np.finfo(float).tiny if getattr(step, "method", "") == "box-cox" else -LARGEST
    matrix[known, at] = values[known].clip(least, LARGEST)
    return np.where(known, np.asarray(step.transform(matrix))[:, at], np.nan)


def _imputed(step: Any, inputs: list[Feature]) -> list[Feature]:
    """A column that had no value to learn from is dropped, unless the imputer keeps those."""

    def blanks(values: Array) -> Array:
        return np.asarray(values != values)

    def filled(fill: Any, values: Array) -> Array:
        return np.where(blanks(values), np.array(fill, values.dtype), values)

    features = [
        own.then(partial(filled, fill))
        for own, fill in zip(inputs, step.statistics_, strict=True)
        if step.keep_empty_features or not is_missing(fill)
    ]
    flagged = step.indicator_.features_ if step.add_indicator else ()
    return features + [inputs[at].then(blanks, is_scaled=True) for at in flagged]


def _encoded(step: Any, at: int, feature: Feature) -> list[Feature]:
    known, widths = step.categories_[at].tolist(), _widths(step)
    # To a `Tree` None and NaN are the same blank, but an imputer and an encoder tell them apart.
    two_blanks = None in known and (feature.stages or sum(map(is_missing, known)) > 1)
    if feature.is_scaled or feature.categories is not None or two_blanks:
        return [replace(feature, obstacle=type(step).__name__)] * widths[at]
    outputs = slice(sum(widths[:at]), sum(widths[: at + 1]))
    rows = np.array([[own[0] for own in step.categories_]] * len(known), object)
    rows[:, at] = known
    blank = next((place for place, value in enumerate(known) if is_missing(value)), len(known))
    answers = np.vstack([_dense(step, rows)[:, outputs], _for_unseen(step, at, rows, outputs)])
    places = {value: place for place, value in enumerate(known)}

    def answer(output: int, values: Array) -> Array:
        found = [blank if value != value else places.get(value, len(known)) for value in values]
        return answers[found, output]

    categories = tuple(value for value in known if not is_missing(value))
    return [feature.then(partial(answer, k), categories=categories) for k in range(widths[at])]


def _for_unseen(step: Any, at: int, rows: Array, outputs: slice) -> Array:
    if step.handle_unknown == "error":
        return np.full((1, outputs.stop - outputs.start), np.nan)
    present = [value for value in rows[:, at] if not is_missing(value)]
    row = rows[:1].copy()
    row[0, at] = f"{max(present)}+" if isinstance(present[0], str) else max(present) + 1
    return _dense(step, row)[:, outputs]


def _dense(step: Any, rows: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):
        encoded = step.transform(rows)
    return np.asarray(encoded.toarray() if hasattr(encoded, "toarray") else encoded, np.float64)


def _widths(step: Any) -> list[int]:
    """How many columns an encoder makes of each."""
    return list(getattr(step, "_n_features_outs", [1] * step.n_features_in_))
