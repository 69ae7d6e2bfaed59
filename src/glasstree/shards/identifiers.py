"""Finds whole numbers that are row keys. In a sorted table they would seem to predict well."""

import re
from dataclasses import replace

import numpy as np

from glasstree.data.schema import Column, Kind
from glasstree.errors import warn
from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training

# Values alone cannot tell 1, 2, 3 as a count of days from 1, 2, 3 as a key. A name can. With one
# of the first kind the numbers need only differ; with the second they must count the rows too.
_KEY = re.compile(r"(?i:(?<![a-z])(id|key|uid|unnamed: \d+)\W*$|^id(?![a-z]))|[a-z](Id|ID|Key)$")
_PERHAPS_KEY = re.compile(
    r"^X$|(?i:(id|no|nr|num|number|index|idx|ref|serial|#|rownames?)\W*$|^(row|record|case|customer"
    r"|client|patient|subject|respondent|member|account|policy|user|applica(tion|nt)|claim|loan"
    r"|order|obs|seq)$)"
)
_FEWEST, _LOOKED_AT = 20, 5_000
# Under any other name they must be long, and count up or down with few gaps.
_LONG, _DENSE = 10_000, 10


def without_identifiers(training: Training) -> Training:
    """Such columns become identifiers, which are never split on."""
    schema = training.schema
    if not schema.named or len(schema.columns) < 2 or training.n_rows < _FEWEST:
        return training
    numbers = np.flatnonzero(schema.has_kind(Kind.NUMBER))
    for count in (_FEWEST, _LOOKED_AT):  # The first few rows clear nearly every column.
        head = np.hstack(training.shards.gather(_head, numbers, count))
        is_whole = (np.isfinite(head) & (np.rint(head) == head)).all(axis=1)
        numbers, head = numbers[is_whole], head[is_whole]
        differs = (np.diff(np.sort(head)) > 0).mean(axis=1) > 0.9
        numbers, head = numbers[differs], head[differs]
        if not len(numbers):
            return training
    keys = [
        index
        for index, values in zip(numbers.tolist(), head, strict=True)
        if _is_key(schema.columns[index].name, values, training.n_rows)
    ]
    if not keys:
        return training
    columns = list(schema.columns)
    for index in keys:
        columns[index] = Column(name := columns[index].name, Kind.IDENTIFIER)
        warn(
            f"Column {name!r} has a different whole number in nearly every row, as an identifier "
            "has, so it is not split on. If it is an amount, rename it or divide it by 1,000."
        )
    return replace(training, schema=replace(schema, columns=tuple(columns)))


def _is_key(name: str, values: Floats, n_rows: int) -> bool:
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    counts = ((steps > 0) & (steps <= _DENSE)).mean() > 0.9
    if _PERHAPS_KEY.search(name) and (counts or np.ptp(values) <= 2 * n_rows):
        return True
    return bool(_KEY.search(name) or (counts and values.min() >= _LONG))


def _head(shard: Shard, columns: Ints, count: int) -> Floats:
    X, places = shard.table.block(slice(max(count - shard.first_row, 0)), columns)
    return X.T[places]
