"""Reads a whole file, finding each column's kind or taking it from a model."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from glasstree.convert import as_tree
from glasstree.data.schema import Column, Kind
from glasstree.errors import GlasstreeError, collecting_warnings, listing, warn
from glasstree.files.findings import Findings
from glasstree.files.formats.opening import open_source
from glasstree.files.formats.source import Chunk, Source, is_categorical
from glasstree.files.infer.interpreter import Interpreter
from glasstree.files.matching import as_labels, match_columns, target_column
from glasstree.files.names import Names
from glasstree.files.notes import in_python, warn_of_doubts
from glasstree.files.options import FilePath, ReadOptions
from glasstree.files.weights import row_weights
from glasstree.kernels.arrays import Floats
from glasstree.model.tree import Tree


@dataclass
class Reading:
    frame: pl.DataFrame
    """Without the target, the weights and the ignored columns."""
    target: pl.Series | None
    """Null where a row has no label."""
    weights: Floats | None
    notes: list[str]
    """What the user should know of how the file was read, in sentences."""
    findings: Findings


def read_table(path: FilePath, *, model: Any = None, **options: Any) -> pl.DataFrame:
    """A polars frame from a CSV, Parquet, Excel, ARFF, SAS, SPSS or Stata file, gzipped or not.

    Given a `model`, the file is read as that model's training file was, unless options say
    otherwise. They are `separator`, `decimal`, `missing`, `encoding`, `date_format`, `first_year`,
    `time_zone`, `header`, `skip`, `sheet`, `categorical`, `ordered`, `dates` and `ignore`. With
    `weight`, the rows' weights come under that name: those of the column so named, or else those
    of an ARFF file's rows.
    """
    weight = options.pop("weight", None)
    try:
        with collecting_warnings() as messages:
            tree = None if model is None else as_tree(model)
            reading = read_file(path, ReadOptions(**options), model=tree)
            reading.findings.warn_of_unmatched()
            warn_of_doubts(reading.notes)
    except GlasstreeError as error:
        raise type(error)(in_python(str(error))) from None
    for message in messages:
        warn(in_python(message))
    if weight is None:
        if reading.weights is not None:
            warn(f"The rows of {path} have weights. Pass weight='weight' to get them as a column.")
        return reading.frame
    if column := Names(reading.frame.columns).match(weight):
        return reading.frame.rename({column: weight})
    if reading.weights is None:
        warn(f"{path} has no column {weight!r} and no weights, so every row has the weight 1.")
    weights = 1.0 if reading.weights is None else pl.Series(reading.weights)
    return reading.frame.with_columns(**{weight: weights})


def read_file(
    path: FilePath,
    options: ReadOptions,
    target: str | None = None,
    model: Tree | None = None,
    strict: bool = True,
) -> Reading:
    """Given a `model`, the file must have the columns that it tests, if `strict`."""
    expected = [name for name in (target, options.weight) if name is not None]
    expected += [*options.categorical, *options.ordered, *options.dates, *options.ignore]
    if model:
        options = replace(options.for_model(model.schema), keep_empty=True)
        expected += model.schema.names
    with open_source(path, options, expected) as source:
        names = Names(source.names)
        target, weight = (n if n is None else names.find(n) for n in (target, options.weight))
        ignored = dict.fromkeys(map(names.find, options.ignore))
        if target is not None and (target in ignored or target == weight):
            raise GlasstreeError(f"The target {target!r} cannot be ignored, or be the weight.")
        if ignored:
            source.notes.append(f"Left out {listing(ignored)}, as asked.")
        told = _told_columns(options, names)
        known = (_model_columns(source, model, options, strict) if model else {}) | told
        [chunk] = source.chunks({n: own.kind is not Kind.NUMBER for n, own in known.items()})
        if chunk.cells.is_empty():
            raise GlasstreeError("It has no rows.")
        left_out = ignored.keys() | (_padding(source, chunk) - {target, weight, *known})
        wanted = [(name, known.get(name)) for name in source.names if name not in left_out]
        interpreter = Interpreter(source, options, wanted, known, [chunk])
        columns = {
            values.name: _finished(values, told.get(values.name), chunk)
            for values in interpreter.read(_with_told_text(chunk, told))
        }
        labels = None if target is None else _whole_if_possible(columns.pop(target))
        weights = row_weights(chunk, None if weight is None else columns.pop(weight))
        if weight is None and weights is not None:
            source.notes.append("Used the weights that the file gives its rows.")
        findings = Findings.of(source, options, interpreter, columns)
        frame = pl.DataFrame(columns)
        if model:
            frame = _as_trained(frame, known, model)
        return Reading(frame, labels, weights, source.notes, findings)


def _told_columns(options: ReadOptions, names: Names) -> dict[str, Column]:
    """The columns whose kind the user has stated."""
    columns = [Column(names.find(name), Kind.CATEGORY) for name in options.categorical]
    columns += [Column(names.find(name), Kind.DATETIME) for name in options.dates]
    columns += [Column(names.find(n), Kind.ORDERED, own) for n, own in options.ordered.items()]
    return {column.name: column for column in columns}


def _model_columns(
    source: Source, model: Tree, options: ReadOptions, strict: bool
) -> dict[str, Column]:
    names, schema = Names(source.names), model.schema
    label = names.match(model.target.name)
    others = {label, *map(names.match, options.ignore)}
    found = match_columns(
        source, schema, model.router.columns.tolist() if strict else [], others, options
    )
    target = {label: target_column(model.target)} if label else {}
    return target | {name: schema.columns[index] for index, name in found.items()}


def _with_told_text(chunk: Chunk, told: dict[str, Column]) -> Chunk:
    """The columns stated to be categories, as text, whatever type the file gives them."""
    texts = [
        _whole_if_possible(cells).cast(pl.String)
        for cells in map(chunk.cells.get_column, told)
        if told[cells.name].kind.has_levels
        and (told[cells.name].levels or not is_categorical(cells))
    ]
    return replace(chunk, cells=chunk.cells.with_columns(texts))


def _finished(values: pl.Series, told: Column | None, chunk: Chunk) -> pl.Series:
    if told and told.levels:
        ordered = values.cast(pl.Enum(told.levels), strict=False)
        if len(rows := (ordered.is_null() & values.is_not_null()).arg_true()):
            raise GlasstreeError(
                f"Column {values.name!r} has {values[rows[0]]!r} on {chunk.place(rows[0])}, which "
                "--ordered does not list. List it there, or pass --missing with it."
            )
        return ordered
    if told and values.dtype == pl.String:
        return values.cast(pl.Categorical)
    if values.dtype == pl.Datetime("us", None) and not values.dt.time().to_physical().max():
        return values.dt.date()
    return values


def _as_trained(frame: pl.DataFrame, known: dict[str, Column], model: Tree) -> pl.DataFrame:
    """The frame with the model's column names, and labels of the model's type."""
    names = {name: column.name for name, column in known.items() if name in frame.columns}
    displaced = set(names.values()).intersection(frame.columns) - names.keys()
    frame = frame.drop(displaced).rename(names)
    if model.target.name in names.values() and model.target.name not in model.schema.names:
        frame = frame.with_columns(as_labels(frame[model.target.name], model.target))
    return frame


def _whole_if_possible(values: pl.Series) -> pl.Series:
    """The class 1 is the same class when a file writes it as 1.0."""
    if values.dtype.is_float() and ((values % 1 == 0) & (values.abs() <= 2**53)).all():
        return values.cast(pl.Int64)
    return values


def _padding(source: Source, chunk: Chunk) -> set[str]:
    """The columns without a name that are empty, or are the row labels that pandas and R add."""
    padding = set()
    for name in source.unnamed:
        cells = chunk.cells[name]
        if not (cells.cast(pl.String).str.strip_chars() != "").any():
            padding.add(name)
        elif source.typed or (name == source.names[0] and cells.n_unique() == len(cells)):
            source.notes.append("Left out a column of row labels that has no name.")
            padding.add(name)
    return padding
