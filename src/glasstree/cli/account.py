"""The summary of the table that `fit` prints first."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from glasstree.cli.terminal import print_prose
from glasstree.data.schema import Kind
from glasstree.errors import listing
from glasstree.files.training import Opened
from glasstree.model.amounts import count_text, share_text
from glasstree.model.wording import safe_text
from glasstree.shards.training import Evidence, Training
from glasstree.shards.weights import class_totals, event_weight, mean_target
from glasstree.validate.table import target_range, unused_columns, warn_of_faults

_KINDS = {
    Kind.NUMBER: "numeric",
    Kind.CATEGORY: "categorical",
    Kind.BOOLEAN: "true/false",
    Kind.DATETIME: "date and time",
}
_MAX_CLASSES_LISTED = 6
_MAX_LIKELY_CLASSES = 50


def print_account(opened: Opened, source: str, task_given: bool) -> None:
    training, y, notes, schema = opened.training, opened.y, opened.notes, opened.training.schema
    unused = unused_columns(training)
    used = [index for index in range(len(schema.columns)) if index not in unused]
    counts = Counter(schema.columns[index].kind for index in used)
    kinds = ", ".join(f"{counts[kind]:,} {_KINDS.get(kind, kind)}" for kind in Kind if counts[kind])
    evidence = training.evidence or Evidence(training.n_rows)
    print_prose(
        f"Read {safe_text(source)}: {count_text(evidence.n_given, 'row')}, "
        f"{count_text(len(used), 'column')} to learn from{f' ({kinds})' * bool(used)}.",
        *notes,
        *_evidence_sentences(evidence),
    )
    for reason in dict.fromkeys(unused.values()):
        names = [schema.names[index] for index in unused if unused[index] == reason]
        print_prose(f"Left out {listing(names)}: {reason}.")
    print_prose(*_task_sentences(training, y, task_given))
    print(flush=True)
    warn_of_faults(training, used)


def _evidence_sentences(evidence: Evidence) -> Iterator[str]:
    if evidence.n_copies:
        yield (
            f"Found {evidence.n_copies:,} {'copies' if evidence.n_copies > 1 else 'copy'} of other "
            "rows. A row and its copies count as one case, and stay together in validation."
        )
    elif evidence.inflation > 1:
        yield f"A weight of {evidence.inflation:,.5g} counts as one case, as in a survey."
    elif evidence.are_counts:
        yield "The weights are counts of cases, which validation divides among its folds."


def _task_sentences(training: Training, y: pl.Series, task_given: bool) -> Iterator[str]:
    target, name = training.target, safe_text(training.target.name)
    whole = y.dtype.is_integer()
    guessed = not task_given and whole and 2 < y.n_unique() <= _MAX_LIKELY_CLASSES
    if target.event:
        events = training.shards.sum(event_weight) / training.untilted_weight
        yield f"Survival over {name}: {share_text(events)} of rows have {safe_text(target.event)}."
        return
    if target.exposure:
        total, rate = mean_target(training.shards)
        yield f"Rate of {name}: {rate:,.4g} for each of {total:,.0f} {safe_text(target.exposure)}."
        return
    if not target.classes:
        low, high = target_range(training)
        yield f"Regression of {name}, which runs from {low:,.10g} to {high:,.10g}."
        if guessed and target.loss == "squared_error":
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
