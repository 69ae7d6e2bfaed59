"""What `fit` says of a table before it learns from it."""

import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from glasstree.cli.rows import Labelled
from glasstree.cli.terminal import print_prose
from glasstree.data.frames import describe
from glasstree.data.schema import Kind, Schema, Target
from glasstree.errors import GlasstreeWarning, listing, warn
from glasstree.kernels.arrays import Floats
from glasstree.kernels.threads import Threads
from glasstree.model.text import count_text, share_text
from glasstree.model.wording import safe_text
from glasstree.quality.leaks import giveaways
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.training import Training
from glasstree.shards.weights import class_totals

_KINDS = {
    Kind.NUMBER: "numeric",
    Kind.CATEGORY: "categorical",
    Kind.BOOLEAN: "true/false",
    Kind.DATETIME: "date and time",
}
_MAX_CLASSES_LISTED = 6
_MAX_LIKELY_CLASSES = 50


def print_account(rows: Labelled, source: str, task_given: bool, n_jobs: int | None = None) -> None:
    # The account names the identifiers, so neither this nor the fit need warn of them.
    warnings.filterwarnings("ignore", ".* different text in nearly every row", GlasstreeWarning)
    with Threads(n_jobs) as threads:
        schema, table = describe(rows.X, threads=threads)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    training = Training(InMemory(Shard(table, rows.truth, weights)), schema, rows.target, len(rows))
    print_training(training, rows.y, rows.notes, source, task_given)


def print_training(
    training: Training, y: pl.Series, notes: list[str], source: str, task_given: bool
) -> None:
    """`y` need only hold the target's different values."""
    schema, target = training.schema, training.target
    unused = _unused_columns(training)
    used = [index for index in range(len(schema.columns)) if index not in unused]
    counts = Counter(schema.columns[index].kind for index in used)
    kinds = ", ".join(f"{counts[kind]:,} {_KINDS.get(kind, kind)}" for kind in Kind if counts[kind])
    print_prose(
        f"Read {safe_text(source)}: {count_text(training.n_rows, 'row')}, "
        f"{count_text(len(used), 'column')} to learn from{f' ({kinds})' * bool(used)}.",
        *notes,
    )
    for reason in dict.fromkeys(unused.values()):
        names = [schema.names[index] for index in unused if unused[index] == reason]
        print_prose(f"Left out {listing(names)}: {reason}.")
    print_prose(*_task_sentences(training, y, task_given))
    print(flush=True)
    _warn_of_twin_classes(target)
    found = training.shards.gather(_giveaways, used)
    votes = Counter(index for own in found for index in own)
    if leaks := [schema.names[i] for i in used if votes[i] > len(found) / 2]:
        subject = "Column" if len(leaks) == 1 else "Each of the columns"
        warn(
            f"{subject} {listing(leaks)} alone gives away {target.name!r}. "
            "If it is not known at the time of a prediction, leave it out with --ignore."
        )


def _warn_of_twin_classes(target: Target) -> None:
    spellings = defaultdict(list)
    for label in target.classes:
        spellings[unicodedata.normalize("NFKC", str(label)).casefold().strip(" .")].append(label)
    for twins in spellings.values():
        if len(twins) > 1:
            warn(
                f"{target.name!r} has the classes {listing(twins)}. If they are one, respell them."
            )


def _unused_columns(training: Training) -> dict[int, str]:
    unused, constants = {}, training.shards.gather(_constants, training.schema)
    for index, column in enumerate(training.schema.columns):
        if column.kind is Kind.IDENTIFIER:
            unused[index] = "a different text in nearly every row"
        elif all(index in own for own in constants):
            values = np.array([own[index] for own in constants])
            if _is_constant(values):
                unused[index] = "always missing" if np.isnan(values[0]) else "the same in every row"
    return unused


def _constants(shard: Shard, schema: Schema) -> dict[int, float]:
    """The value of each column that has only one."""
    return {
        index: values[0]
        for index, column in enumerate(schema.columns)
        if column.kind is not Kind.IDENTIFIER
        and _is_constant((values := shard.table.column(index))[:100])
        and _is_constant(values)
    }


def _giveaways(shard: Shard, columns: list[int]) -> list[int]:
    return giveaways(shard.table, columns, shard.y)


def _extremes(shard: Shard) -> tuple[float, float]:
    return shard.y.min(), shard.y.max()


def _is_constant(values: Floats) -> bool:
    return bool(np.isnan(values).all() or (values == values[0]).all())


def _task_sentences(training: Training, y: pl.Series, task_given: bool) -> Iterator[str]:
    target, name = training.target, safe_text(training.target.name)
    whole = y.dtype.is_integer()
    guessed = not task_given and whole and 2 < y.n_unique() <= _MAX_LIKELY_CLASSES
    if target.is_regression:
        ends = np.array(training.shards.gather(_extremes))
        yield f"Regression of {name}, which runs from {ends.min():,.10g} to {ends.max():,.10g}."
        if guessed:
            yield "If these numbers are classes, pass --task classification."
        return
    totals = training.shards.sum(class_totals, len(target.classes))
    listed = [
        f"{safe_text(target.classes[place])} ({share_text(totals[place] / totals.sum())})"
        for place in np.argsort(-totals, kind="stable")[:_MAX_CLASSES_LISTED]
    ]
    more = len(totals) - len(listed)
    yield f"Classification of {name}: {', '.join(listed)}{f' and {more:,} more' * bool(more)}."
    if target.is_binary:
        yield f"The positive class is {safe_text(target.positive_label)}."
    if guessed:
        yield "If these numbers are amounts, pass --task regression."
