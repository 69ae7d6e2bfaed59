"""A fitted model, measured on labelled rows."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from glasstree.convert import threads_of
from glasstree.data.columns import as_text
from glasstree.errors import GlasstreeError, check_choice
from glasstree.model.amounts import count_text
from glasstree.model.wording import safe_text
from glasstree.quality import Quality
from glasstree.validate.given import Given, outcomes_of, required
from glasstree.validate.independence import weighed_sum
from glasstree.validate.result import Validation
from glasstree.validate.rows import Rows, Source
from glasstree.validate.segments import Keyed, Period, in_order
from glasstree.validate.thresholds import Costs, ascending


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    by: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    period: Period | None = None,
    reference: Any = None,
    threshold: float | None = None,
    exposure: Any = None,
    event: Any = None,
    at: float | None = None,
) -> Validation:
    """Measure a fitted model on rows that it was not fitted on, with 95% intervals.

    Parameters
    ----------
    by
        A column's name, or a value for each row: also gives the figures for each segment.
    groups
        The same, for rows that are related, such as one patient's. It widens the intervals.
    period
        Where `by` holds dates: "day", "week", "month", "quarter" or "year".
    reference
        The segment that `ratios` compares the others with. By default the largest.
    threshold
        The probability from which a row is flagged, in place of the model's own.
    exposure, event
        For a model of rates, or of survival: a column's name, or a value for each row.
    at
        For survival, the time by which risks are judged. By default the middle one printed.
    """
    y = outcomes_of(X, y, exposure, event)
    source = Given([model], X, y, sample_weight, groups, by, period, at)
    return replace(evaluated(source, reference, threshold), n_jobs=threads_of(model).count)


def cutoffs(
    model: Any,
    X: Any,
    y: Any,
    costs: Costs | None = None,
    *,
    approve: float | None = None,
    thresholds: Sequence[float] | None = None,
    positive: Any = None,
    sample_weight: Any = None,
) -> Any:
    """A row for each `threshold`: the probability at or above which a row is flagged.

    `flagged`, `caught`, `missed` and `false_alarms` count rows, and their rates follow. A model of
    points also has `points`, the total from which a row is flagged.

    Parameters
    ----------
    costs
        Such as `{"missed": 5, "false_alarm": 1}`. Adds `cost`, and `best` to mark the cheapest.
    approve
        The least share of rows to leave unflagged. `best` then marks the cheapest threshold that
        does so or, without costs, the one that catches most.
    thresholds
        Those to list. By default every probability that the model gives these rows.
    positive
        The class to flag, against the rest. Needed with more than two classes.
    """
    # It has no intervals, so there is no need to look for copied rows as `evaluate` does.
    source = Given([model], X, required(y), sample_weight)
    quality, scale = source.sum(Rows.measured), source.trees[0].point_scale
    result = Validation(quality, basis_text(source), point_scale=scale, like=source.like)
    return result.cutoffs(costs, approve=approve, thresholds=thresholds, positive=positive)


def evaluated(source: Source, reference: Any = None, threshold: float | None = None) -> Validation:
    """`evaluate`, for rows from anywhere."""
    tree = source.trees[0]
    target = tree.target
    if threshold is not None:
        if not target.is_binary:
            raise GlasstreeError("A threshold needs a model of two classes.")
        target = replace(target, threshold=float(ascending("The threshold", threshold)[0]))
    sums, case_weight, n_copies = weighed_sum(source, _measured)
    parts = {
        label: replace(part, target=target, case_weight=case_weight)
        for label, part in in_order(sums).items()
    }
    quality, segments = reduce(operator.add, parts.values()), parts if source.by else {}
    if reference is not None:
        if not segments:
            raise GlasstreeError(
                "A reference is one of the segments. Name the column to divide by."
            )
        check_choice("reference", reference := as_text(reference), segments)
    elif segments:
        reference = max(
            segments, key=lambda label: round(segments[label].weight / quality.weight, 9)
        )
    return Validation(
        quality,
        basis_text(source, n_copies),
        source.predictions(),
        segments,
        source.by,
        reference,
        tree.point_scale,
        like=source.like,
    )


def basis_text(source: Source, n_copies: int = 0) -> str:
    text = f"on {count_text(source.n_rows, 'row')}"
    text += f" of {safe_text(source.name)}" if source.name else ""
    return text + f", {n_copies:,} of them copies of others" * bool(n_copies)


def _measured(rows: Rows) -> Keyed[Quality]:
    return rows.by_segment(rows.measured)
