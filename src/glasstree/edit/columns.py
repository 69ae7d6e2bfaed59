"""The columns that an edit brings into a model."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.data.frames import describe
from glasstree.data.inputs import Columns, open_input
from glasstree.data.schema import Column, Kind, Target
from glasstree.edit.privacy import fewest_rows
from glasstree.errors import GlasstreeError, collecting_warnings, suggestion
from glasstree.model.banding import blanks_in
from glasstree.model.tree import Tree
from glasstree.shards.privacy import without_rare_texts
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.training import Training


def names_in(tree: Tree, X: Any) -> list[str]:
    """What the columns of `X` are called. Those of an array go by the model's names."""
    source = open_input(X)
    by_name = isinstance(source, Columns) and source.named and tree.schema.named
    return source.names if by_name else tree.schema.names  # type: ignore[union-attr]


def with_columns(tree: Tree, X: Any, names: Collection[str], regrouped: Collection[str]) -> Tree:
    """The tree, ready to test these columns. It keeps no categories of those that it does not
    test, so they come from `X`. So do any new ones of the columns that are `regrouped`.
    """
    source, known, offered = open_input(X), tree.schema.names, names_in(tree, X)
    columns = dict(zip(known, tree.schema.columns, strict=True))
    for name in names:
        if name not in offered:
            lacks = "The rows have" if name in known else "The model and the rows have"
            raise GlasstreeError(f"{lacks} no column {name!r}.{suggestion(name, offered)}")
        old = columns.get(name)
        extends = old and old.kind is Kind.CATEGORY and name in regrouped
        if isinstance(source, Columns) and (old is None or _lacks_levels(old) or extends):
            columns[name] = _merged(old, _described(name, source.column(offered.index(name))))
    if tuple(columns.values()) == tree.schema.columns:
        return tree
    counts = tree.n_conditions and tree.n_conditions + (1,) * (len(columns) - len(known))
    schema = replace(tree.schema, columns=tuple(columns.values()))
    return replace(tree, schema=schema, n_conditions=counts)


def _lacks_levels(column: Column) -> bool:
    return column.kind.has_levels and not column.levels


def _described(name: str, values: Any) -> Column:
    with collecting_warnings():  # Of an identifier, which `check_testable` refuses.
        schema, table = describe({name: values})
        shard = Shard(table, np.zeros(table.n_rows), np.ones(table.n_rows))
        training = Training(InMemory(shard), schema, Target(), table.n_rows)
        return without_rare_texts(training, fewest_rows(table.n_rows)).schema.columns[0]


def _merged(old: Column | None, found: Column) -> Column:
    """Old levels keep their positions, which splitters refer to."""
    if old is None or not (found.kind.has_levels or old.levels):
        return found
    new = [level for level in found.levels if level not in (*old.levels, *old.missing)]
    kind, pooled = old.kind if old.levels else found.kind, old.pooled or found.pooled
    return replace(old, kind=kind, levels=(*old.levels, *new), pooled=pooled)


def check_testable(column: Column) -> None:
    if column.kind is Kind.IDENTIFIER:
        raise GlasstreeError(
            f"Column {column.name!r} has a different value in nearly every row, "
            "so a model cannot test it."
        )


def has_blanks(shard: Shard, place: int, column: Column) -> bool:
    blanks = blanks_in(column, shard.table.column(place))
    return blanks is not None and bool(shard.weights[blanks].any())
