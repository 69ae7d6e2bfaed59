"""Outlying targets that must be typing errors or codes, and would ruin a regression."""

import re
from dataclasses import replace

import numpy as np

from glasstree.data.outcomes import place_text
from glasstree.data.schema import Task
from glasstree.errors import warn
from glasstree.kernels.arrays import Floats, Ints
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training

# Slips are a few values, each in one row, or a code such as 9999 in up to a share of the rows.
# Anything else could be real, as total losses at a policy's limit are.
_MOST_SLIPS, _SHARE_OF_SLIPS, _SHARE_OF_CODES = 5, 0.005, 0.05
_CODE = re.compile(r"-?9{2,}(\.9*)?")
_LISTED = 4
# The gap below them, as a ratio of distances from the median: at least this, and on a log scale
# this many times the tail's own mean excess. A Pareto tail has such a gap once in some thousands.
_LEAST_RATIO, _TAIL_GAPS = 4.0, 10.0
_SHORTEST_TAIL, _LONGEST_TAIL = 10, 40


def without_wild_targets(training: Training) -> Training:
    """Their rows get no weight. A tail that is truly heavy has no such gap, and keeps its mean."""
    target = training.target
    if (target.task, target.loss) != (Task.REGRESSION, "squared_error") or not training.evidence:
        return training
    evidence, n_rows = training.evidence, training.n_rows
    tail = int(np.clip(n_rows // 20, _SHORTEST_TAIL, _LONGEST_TAIL))
    median = float(np.median(np.concatenate(training.shards.gather(_spaced, n_rows // 1000 + 1))))
    most = max(_MOST_SLIPS, int(_SHARE_OF_CODES * n_rows))
    found = np.hstack(training.shards.gather(_farthest, median, most + tail + 1))
    gaps = _gaps(np.sort(found[0])[::-1][: most + tail + 1], tail)
    if not gaps:
        return training
    _, y, positions = found[:, np.lexsort((found[2], -found[0]))]
    rows = positions.astype(np.int64)
    given = rows if evidence.rows is None else evidence.rows[rows]
    wild = max((count for count in gaps if _are_slips(y[:count], n_rows)), default=0)
    if wild:
        warn(
            f"Left out {_listed(y[:wild], given)}: no other {target.name!r} comes near. If that "
            "is a slip, correct it. If it is real, fit the Tweedie loss, which keeps every row."
        )
    if wild < gaps[-1]:
        warn(
            f"Kept {_listed(y[wild : gaps[-1]], given[wild:])}, though no other {target.name!r} "
            "comes near, and they will rule the fit. Drop those rows if they are slips or codes."
        )
    return replace(training, shards=training.shards.derive(_without, rows[:wild], median))


def _gaps(distances: Floats, tail: int) -> list[int]:
    """Each number of the farthest rows that stand far beyond all the rest."""
    logs = np.log(distances)
    counts = np.flatnonzero(-np.diff(logs[: max(len(logs) - tail, 0)]) > np.log(_LEAST_RATIO)) + 1
    return [
        count
        for count in counts.tolist()
        if logs[count - 1] - logs[count]
        > _TAIL_GAPS * (logs[count : count + tail] - logs[count + tail]).mean()
    ]


def _are_slips(values: Floats, n_rows: int) -> bool:
    others = [value for value in values.tolist() if not _CODE.fullmatch(f"{value:.15g}")]
    return len(set(others)) == len(others) <= max(_MOST_SLIPS, _SHARE_OF_SLIPS * n_rows)


def _listed(values: Floats, rows: Ints) -> str:
    texts = [
        f"{value:.10g} {place_text(row)}"
        for value, row in zip(values[:_LISTED].tolist(), rows.tolist(), strict=False)
    ]
    return ", ".join(texts) + f" and {len(values) - _LISTED:,} more" * (len(values) > _LISTED)


def _spaced(shard: Shard, step: int) -> Floats:
    return shard.y[-shard.first_row % step :: step]


def _farthest(shard: Shard, median: float, count: int) -> Floats:
    distances = np.abs(shard.y - median) * (shard.weights > 0)
    first = max(len(distances) - count, 0)
    rows = np.argpartition(distances, first)[first:] if first else np.arange(len(distances))
    rows = rows[distances[rows] > 0]
    return np.array([distances[rows], shard.y[rows], shard.first_row + rows])


def _without(shard: Shard, positions: Ints, median: float) -> Shard:
    """The value goes too, or it would set the scale on which all others are rounded."""
    wild = np.isin(shard.positions, positions)
    return replace(shard, weights=shard.weights * ~wild, y=np.where(wild, median, shard.y))
