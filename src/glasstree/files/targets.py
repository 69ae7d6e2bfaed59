"""Whether a target holds classes or amounts, and which class the scores refer to."""

from dataclasses import replace

import numpy as np
import polars as pl

from glasstree.data.labels import class_named, describe_classes, describe_numbers, describe_times
from glasstree.data.outcomes import Paired
from glasstree.data.schema import Target
from glasstree.errors import GlasstreeError
from glasstree.files.outcomes import Outcome, values_of
from glasstree.kernels.arrays import Floats

#: Up to this many different whole numbers count as classes.
MAX_NUMBERED_CLASSES = 10


def describe_target(
    outcome: Outcome, weights: Floats | None, task: str | None = None, positive: str | None = None
) -> Target:
    y = values_of(outcome)
    if y.dtype.is_temporal():
        raise GlasstreeError(f"Target {y.name!r} holds dates or times. Make it numbers or classes.")
    if isinstance(outcome, Paired) and outcome.event is not None:
        target = describe_times(outcome)[0]
    elif task == "regression" or (task is None and _holds_amounts(y)):
        target = describe_numbers(outcome)[0]
    elif y.dtype.is_float():
        raise GlasstreeError(
            f"Target {y.name!r} is continuous. Pass --task regression, or --categorical "
            f"{y.name!r} if its numbers are classes."
        )
    else:
        target, positions = describe_classes(y)
        if task is None and len(target.classes) > max(20, 0.9 * len(y)):
            raise GlasstreeError(
                f"Target {y.name!r} has a different text in nearly every row. Choose another."
            )
        if target.is_binary:
            first, second = np.bincount(positions, weights)
            target = replace(target, positive=int(second <= first))
    if positive is None:
        return target
    if not target.is_binary:
        count = len(target.classes) or "amounts"
        raise GlasstreeError(f"--positive needs two classes, but {y.name!r} has {count}.")
    return replace(target, positive=target.classes.index(class_named(positive, target)))


def _holds_amounts(y: pl.Series) -> bool:
    if not y.dtype.is_numeric():
        return False
    most = min(MAX_NUMBERED_CLASSES, max(2, len(y) // 2))
    return y.dtype.is_float() or y.n_unique() > most  # The reader makes whole numbers integers.
