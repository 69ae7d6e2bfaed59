"""Finds a model's columns and its target among those of a file."""

from collections.abc import Collection

import polars as pl

from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.errors import GlasstreeError, suggestion
from glasstree.files.formats.source import Source
from glasstree.files.infer.text import levels
from glasstree.files.names import Names, are_numbered
from glasstree.files.options import ReadOptions


def match_columns(
    source: Source,
    schema: Schema,
    needed: list[int],
    others: Collection[str | None],
    options: ReadOptions,
) -> dict[int, str]:
    """The file's name for each column of `schema` that it has. It must have the `needed` ones.

    Columns match by name, or by position if either side has no names. `others` are not predictors.
    """
    names = Names(source.names)
    found = dict(enumerate(map(names.match, schema.names)))
    matches = [found[index] for index in needed]
    numbered = are_numbered(schema.names)
    by_name = source.has_header and (schema.named or all(found.values()))
    if by_name and None not in matches and len(set(matches)) == len(matches):
        return {index: name for index, name in found.items() if name is not None}
    if numbered or not schema.named or options.header is False:
        for candidates in (source.names, [name for name in source.names if name not in others]):
            if len(candidates) == len(schema.columns):
                return dict(enumerate(candidates))
        # A file like the one fitted on, with the target in its place.
        if numbered and schema.named and not source.has_header and all(found.values()):
            return dict(enumerate(schema.names))
        if needed:
            raise GlasstreeError(
                f"Its {len(source.names)} columns are matched by position, but the model has "
                f"{len(schema.columns)}. Pass --ignore with each of the others."
            )
    for index, match in zip(needed, matches, strict=True):
        if match is None or matches.count(match) > 1 or not source.has_header:
            name = schema.names[index]
            hint = suggestion(name, set(source.names) - set(schema.names))
            if not any(found.values()) or not source.has_header:
                hint += " If the file has no header, pass --no-header."
            raise GlasstreeError(f"The model tests column {name!r}, which the file lacks.{hint}")
    return {}


def match_target(source: Source, schema: Schema, target: Target) -> str:
    """In a file with no header and one column more than the model, the target is the last."""
    names, one_more = Names(source.names), len(source.names) == len(schema.columns) + 1
    if one_more and not source.has_header and not names.match(target.name):
        return source.names[-1]
    return names.find(target.name)


def target_column(target: Target) -> Column:
    """How to read the target's cells."""
    if any(isinstance(label, str) for label in target.classes):
        return Column(target.name, Kind.CATEGORY, tuple(map(str, target.classes)))
    is_boolean = any(isinstance(label, bool) for label in target.classes)
    return Column(target.name, Kind.BOOLEAN if is_boolean else Kind.NUMBER)


def as_labels(values: pl.Series, target: Target) -> pl.Series:
    """The values, converted to the type of the classes."""
    kind = target_column(target).kind
    if kind is Kind.CATEGORY:
        return levels(values.cast(pl.String), list(map(str, target.classes)))
    if kind is Kind.BOOLEAN:
        return values.cast(pl.Boolean)
    whole = all(isinstance(label, int) for label in target.classes or [0.0])
    values = values.cast(pl.Float64)
    return values.cast(pl.Int64) if whole and (values % 1 == 0).all() else values
