"""Prepares a table for cross-validation: copied rows are pooled, and counted rows divided."""

from dataclasses import replace

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.shards.exposure import as_rates
from glasstree.shards.hashing import hashed_outcomes, hashed_rows, numbered
from glasstree.shards.identifiers import without_identifiers
from glasstree.shards.outliers import without_wild_targets
from glasstree.shards.repeats import (
    SLIGHT,
    Repeats,
    cases_among_copies,
    judge_repeats,
    usable_columns,
)
from glasstree.shards.seam import Shard
from glasstree.shards.training import Evidence, Training

# Counts are divided over up to so many rows in all, as finely as that allows.
_MOST_ROWS, _FEWEST_PIECES = 20_000, 5
# In a larger table no one row matters enough to divide it.
_LARGE = 100_000


def as_evidence(training: Training, in_place: bool = False) -> Training:
    """The same total weights, without identifiers and wild targets, and with its `evidence`.

    Rows stay `in_place` where their positions, groups or times decide the folds.
    """
    if training.evidence:
        return training
    training = without_identifiers(training)
    repeats = judge_repeats(training)
    inflation = repeats.inflation if repeats.inflation >= SLIGHT else 1.0
    evidence = Evidence(training.n_rows, inflation, repeats.are_counts)
    training = replace(training, evidence=evidence)
    if not (in_place or training.is_grouped or training.is_timed):
        training = _dealt_as_cases(training, repeats)
    return as_rates(without_wild_targets(training))


def _dealt_as_cases(training: Training, repeats: Repeats) -> Training:
    evidence = training.evidence
    assert evidence
    if repeats.is_one_to_one or (repeats.by_chance and training.n_rows > _LARGE):
        return training
    parts = training.shards.gather(_rows, usable_columns(training), bool(training.target.classes))
    keys, outcomes, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    firsts, patterns = _first_appearances(keys + outcomes, weights)
    totals = np.bincount(patterns, weights, len(firsts) + 1)[:-1].astype(np.float64)
    if repeats.by_chance:
        cases = totals / np.array(repeats.units or [1.0]).take(labels[firsts], mode="clip")
    else:
        cases = cases_among_copies(totals, keys[firsts])
    shares = _divided(np.maximum(np.rint(cases), 1).astype(np.int64))
    kept, pieces = shares.nonzero()
    rows = firsts[kept]
    weights_kept = totals[kept] * shares[kept, pieces] / shares.sum(axis=1)[kept]
    evidence = replace(
        evidence,
        are_counts=repeats.by_chance,
        n_copies=max(int(np.count_nonzero(weights) - shares.sum()), 0),
        rows=rows,
        stand_ins=np.append(kept.searchsorted(np.arange(len(firsts))), -1)[patterns],
    )
    shards = training.shards.derive(_taken, rows, weights_kept)
    training = replace(training, shards=shards, n_rows=len(rows), evidence=evidence)
    return without_identifiers(training)  # Their copies hid them.


def _first_appearances(keys: Array, weights: Floats) -> tuple[Ints, Ints]:
    """The first row of each pattern, ascending, and each row's pattern: the last, if weightless."""
    weighted = np.flatnonzero(weights)
    numbers, firsts = numbered(keys[weighted])
    patterns = np.full(len(keys), len(firsts))
    patterns[weighted] = numbers
    return weighted[firsts], patterns


def _divided(cases: Ints) -> Array:
    """Patterns × pieces: each case falls into a piece at random, as it would into a fold."""
    n_pieces = max(_MOST_ROWS // len(cases), _FEWEST_PIECES)
    return np.random.default_rng(0).multinomial(cases, np.full(n_pieces, 1 / n_pieces))


def _rows(shard: Shard, columns: Ints, has_classes: bool) -> tuple[Array, Array, Ints, Floats]:
    labels = shard.y if has_classes else np.zeros(len(shard.y), np.int8)
    return hashed_rows(shard, columns), hashed_outcomes(shard), labels, shard.weights


def _taken(shard: Shard, rows: Ints, weights: Floats) -> Shard:
    start, stop = rows.searchsorted([shard.first_row, shard.first_row + len(shard.y)]).tolist()
    taken = shard.subset(rows[start:stop] - shard.first_row)
    # A shard that is left empty must not pass for the next one, which starts at the same row.
    return replace(taken, weights=weights[start:stop], first_row=start if stop > start else -1)
