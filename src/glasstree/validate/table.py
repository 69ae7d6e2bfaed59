"""Checks of a table before anything is learnt from it."""

from collections import Counter

import numpy as np

from glasstree.data.labels import warn_of_twin_classes
from glasstree.data.schema import Kind, Schema
from glasstree.errors import listing, option, warn
from glasstree.kernels.arrays import Floats
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training
from glasstree.validate.leaks import giveaways
from glasstree.validate.near_copies import column_hiding_copies
from glasstree.validate.row_order import neighbours_are_alike


def unused_columns(training: Training) -> dict[int, str]:
    """The columns that no learner can use, and why."""
    unused, constants = {}, training.shards.gather(_constants, training.schema)
    for index, column in enumerate(training.schema.columns):
        if column.kind is Kind.IDENTIFIER:
            unused[index] = "a different value in nearly every row"
        elif all(index in own for own in constants):
            values = np.array([own[index] for own in constants])
            if _is_constant(values):
                unused[index] = "always missing" if np.isnan(values[0]) else "the same in every row"
    return unused


def target_range(training: Training) -> tuple[float, float]:
    ends = np.array(training.shards.gather(_extremes))
    return ends.min(), ends.max()


def warn_of_faults(training: Training, columns: list[int]) -> None:
    schema, target = training.schema, training.target
    warn_of_twin_classes(target)
    are_counts = training.evidence and training.evidence.are_counts  # Their pieces are alike.
    is_divided = training.is_timed or training.is_grouped or are_counts
    if not is_divided and neighbours_are_alike(training, columns):
        warn(
            "Neighbouring rows are alike, as in a table in time order, so random folds give "
            "optimistic figures. "
            f"To validate on later rows, pass {option('time=', '--time COLUMN')}. "
            f"For rows that belong together, pass {option('groups=', '--group COLUMN')}."
        )
    if not is_divided and (added := column_hiding_copies(training, columns)) is not None:
        warn(
            f"Many rows are copies of others but for column {schema.names[added]!r}, as after a "
            "join, so random folds give optimistic figures. Leave that column out"
            f"{option('', ' with --ignore')}, or pass {option('groups=', '--group COLUMN')} to "
            "keep each case's rows together."
        )
    found = training.shards.gather(_giveaways, columns, bool(target.classes))
    votes = Counter(index for own in found for index in own)
    if leaks := [schema.names[i] for i in columns if votes[i] > len(found) / 2]:
        subject = "Column" if len(leaks) == 1 else "Each of the columns"
        warn(
            f"{subject} {listing(leaks)} alone gives away {target.name!r}. If it is not known at "
            f"the time of a prediction, leave it out{option('', ' with --ignore')}."
        )


def _constants(shard: Shard, schema: Schema) -> dict[int, float]:
    """The value of each column that has only one."""
    return {
        index: values[0]
        for index, column in enumerate(schema.columns)
        if column.kind is not Kind.IDENTIFIER
        and _is_constant((values := shard.table.column(index))[:100])
        and _is_constant(values)
    }


def _giveaways(shard: Shard, columns: list[int], has_classes: bool) -> list[int]:
    return giveaways(shard.table, columns, shard.y, has_classes)


def _extremes(shard: Shard) -> tuple[float, float]:
    return shard.y.min(), shard.y.max()


def _is_constant(values: Floats) -> bool:
    return bool(np.isnan(values).all() or (values == values[0]).all())
