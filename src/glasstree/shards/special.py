"""Hides codes from the learners: each becomes a blank, and a special one also gets a column."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glasstree.data.columns import as_text
from glasstree.data.schema import Column, Kind, Schema
from glasstree.errors import GlasstreeError, suggestion
from glasstree.kernels.arrays import Floats
from glasstree.model.splits import Branch, Splits, Test
from glasstree.model.tree import Tree
from glasstree.shards.recoded import recoded
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training


def find_column(key: Any, schema: Schema, parameter: str) -> int:
    """By name or by position."""
    if str(key) in schema.names:
        return schema.names.index(str(key))
    if not isinstance(key, str) and key in range(len(schema.names)):
        return int(key)
    hint = suggestion(str(key), schema.names)
    raise GlasstreeError(f"{parameter} names {key!r}, which is not a column.{hint}")


def with_codes(
    training: Training, missing: Mapping[Any, Any] | None, special: Mapping[Any, Any] | None
) -> Training:
    """With these codes in its schema, and without the levels that stand for a blank."""
    schema = training.schema
    if not (missing or special or schema.named):
        return training
    columns = list(schema.columns)
    for parameter, given in (("missing", missing), ("special", special)):
        for key, codes in (given or {}).items():
            index = find_column(key, schema, parameter)
            columns[index] = _with(columns[index], parameter, codes)
    for index, column in enumerate(columns):
        if both := set(column.missing) & set(column.special):
            raise GlasstreeError(f"{both.pop():g} in {column.name!r} is both missing and special.")
        if column.missing and column.levels:
            blanks = {column.code_of(as_text(code)) for code in column.missing}
            levels = tuple(level for at, level in enumerate(column.levels) if at not in blanks)
            columns[index] = replace(column, levels=levels)
    return training.with_schema(replace(schema, columns=tuple(columns)))


def without_codes(training: Training) -> Training:
    """As learners see it. `sources` says which of the user's columns each one comes from."""
    coded = _coded(training.schema)
    if not coded:
        return training
    columns, sources = list(training.schema.columns), list(range(len(training.schema.columns)))
    recoding: dict[int, Any] = {}
    for index, column in coded.items():
        columns[index] = Column(column.name)
        recoding[index] = index, partial(_blanked, (*column.missing, *column.special))
        for code in column.special:
            recoding[len(columns)] = index, partial(_differs, code, column.missing)
            columns.append(Column(f"{column.name} != {code!r}", Kind.BOOLEAN))
            sources.append(index)
    shards, schema = training.shards.derive(recoded, recoding), Schema(tuple(columns))
    return replace(training, shards=shards, schema=schema, sources=tuple(sources))


def never_blank(training: Training) -> set[int]:
    """The columns with special codes that have no blank."""
    special = [index for index, column in _coded(training.schema).items() if column.special]
    if not special:
        return set()
    blanks = training.shards.sum(_blank_weights, training.schema, special)
    return {index for index, weight in zip(special, blanks, strict=True) if not weight}


def restored(tree: Tree, schema: Schema, complete: set[int]) -> Tree:
    """A tree learnt `without_codes`, on the user's columns."""
    coded, width = _coded(schema), len(schema.columns)
    if not coded:
        return tree
    flagged = [(index, at) for index, column in coded.items() for at in range(len(column.special))]
    splits = list(tree.splits)
    for s, split in enumerate(splits):
        if split.column >= width:
            index, at = flagged[split.column - width]
            if split.test is Test.BELOW:
                split = replace(split, test=Test.IN_SET, threshold=0.0, levels=(at,))
            split = replace(split, column=index)
        elif split.column in coded and split.missing is Branch.TRUE:
            split = replace(split, levels=tuple(range(len(coded[split.column].special))))
        # The side for blanks was learnt from codes alone. Changing it could break a direction.
        if split.column in complete and not (tree.monotone and split.parent):
            larger = Branch(int(tree.rows[2 * s + 2] >= tree.rows[2 * s + 1]))
            test = Test.IN_SET if split.test is Test.IS_MISSING else split.test
            split = replace(
                split, test=test, missing=Branch.NEITHER if tree.alternating else larger
            )
        splits[s] = split
    return replace(
        tree, schema=schema, splits=Splits.of(splits), n_conditions=tree.n_conditions[:width]
    )


def _coded(schema: Schema) -> dict[int, Column]:
    if not isinstance(schema.columns, tuple):
        return {}
    numbers = ((i, c) for i, c in enumerate(schema.columns) if c.kind is Kind.NUMBER)
    return {index: column for index, column in numbers if column.missing or column.special}


def _with(column: Column, parameter: str, given: Any) -> Column:
    codes = [given] if isinstance(given, str) or not hasattr(given, "__iter__") else list(given)
    if parameter == "missing" and (column.kind.has_levels or column.kind is Kind.IDENTIFIER):
        return replace(
            column, missing=tuple(dict.fromkeys([*column.missing, *map(as_text, codes)]))
        )
    if column.kind is not Kind.NUMBER:
        raise GlasstreeError(
            f"{parameter} needs a column of numbers, but {column.name!r} is a {column.kind}."
        )
    try:
        numbers = np.array([*getattr(column, parameter), *codes], float)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise GlasstreeError(f"{parameter}[{column.name!r}] must be numbers, not {given!r}.")
    change: dict[str, Any] = {parameter: tuple(np.unique(numbers).tolist())}
    return replace(column, **change)


def _blanked(codes: tuple[Any, ...], values: Floats) -> Floats:
    return np.where(np.isin(values, codes), np.nan, values)


def _differs(code: float, missing: tuple[Any, ...], values: Floats) -> Floats:
    return np.where(np.isnan(_blanked(missing, values)), np.nan, values != code)


def _blank_weights(shard: Shard, schema: Schema, columns: list[int]) -> Floats:
    blanked = (_blanked(schema.columns[i].missing, shard.table.column(i)) for i in columns)
    return np.array([shard.weights @ np.isnan(values) for values in blanked])
