"""Keeps what could identify a person out of a model: rare texts, and those that it never tests."""

from dataclasses import replace
from itertools import compress

import numpy as np

from glasstree.data.schema import OTHER
from glasstree.kernels.arrays import Floats
from glasstree.model.tree import Tree
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training

#: No text or node stands for fewer cases than this, unless the whole table is small.
FEWEST_CASES, SMALL_TABLE = 5, 100


def fewest_cases(training: Training) -> int:
    return FEWEST_CASES if training.n_cases >= SMALL_TABLE else 1


def least_node(training: Training) -> float:
    """The cases that a node needs, so that its mean is no one person's amount."""
    fewest, evidence = fewest_cases(training), training.evidence
    # Five plain rows are a little under five cases, where other rows have copies.
    least = max(fewest - 0.5, 1)
    is_divided = evidence and (evidence.are_counts or evidence.rows is not None)
    if fewest == 1 or training.target.classes or is_divided:
        return least
    # More than the heaviest rows weigh together, but never so much as to leave no tree.
    heaviest = np.sort(np.concatenate(training.shards.gather(_heaviest)))[1 - FEWEST_CASES :].sum()
    cases = heaviest * training.n_rows / training.untilted_weight + 0.5
    return max(least, round(min(float(cases), training.n_rows / 20), 6))


def without_rare_texts(training: Training, fewest: float) -> Training:
    """The categories of fewer cases are pooled in the level that takes any other text."""
    are_counts = bool(training.evidence and training.evidence.are_counts)
    if fewest <= 1 or not (by_column := training.level_weights(by_rows=not are_counts)):
        return training
    columns, unit = list(training.schema.columns), training.inflation if are_counts else 1
    for index, weights in by_column.items():
        if not (kept := weights / unit > fewest - 1e-6).all():
            levels = tuple(dict.fromkeys([*compress(columns[index].levels, kept), OTHER]))
            columns[index] = replace(columns[index], levels=levels, pooled=True)
    return training.with_schema(replace(training.schema, columns=tuple(columns)))


def without_untested_texts(tree: Tree) -> Tree:
    schema = tree.schema
    if schema.all_numbers:
        return tree
    tested = set(tree.splits.column.tolist())
    columns = tuple(
        column if index in tested or not column.levels else replace(column, levels=(), pooled=False)
        for index, column in enumerate(schema.columns)
    )
    return replace(tree, schema=replace(schema, columns=columns))


def _heaviest(shard: Shard) -> Floats:
    count = min(FEWEST_CASES, len(shard.weights))
    return np.partition(shard.weights, -count)[-count:] if count else shard.weights
