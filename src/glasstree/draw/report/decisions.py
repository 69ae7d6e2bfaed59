"""What a cut-off does or, with more classes, which of them the model confuses."""

import math
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np

from glasstree.draw.palette import tint
from glasstree.draw.report.tables import Cell, Line, Part, TextTable
from glasstree.kernels.arrays import Floats
from glasstree.model.amounts import weight_text
from glasstree.model.links import LogOdds
from glasstree.model.wording import positive_text, safe_text
from glasstree.quality import ClassQuality
from glasstree.quality.figure import ratio
from glasstree.validate.text import percent_text
from glasstree.validate.thresholds import cutoff_table

_MOST_CONFUSED, _MOST_MISTAKES = 12, 10
# The printed table has the cut-offs that flag about these shares of the rows.
_PRINTED = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_HEADINGS = ("flagged", "caught", "missed", "false alarms", "recall", "precision")


def cutoff_steps(quality: ClassQuality, scale: LogOdds | None) -> list[dict[str, Any]]:
    """From flagging every row to flagging none, with the model's own cut-off in its place."""
    target = quality.target
    cuts = None if scale else _round_thresholds(quality.rankings[0].scores)
    table = cutoff_table(quality, target.positive, thresholds=cuts, point_scale=scale)
    n_own, n_rest = table["caught"][0], table["false_alarms"][0]
    steps = {}
    for at in np.flatnonzero(table["flagged"]).tolist():
        label = f"{100 * table['threshold'][at]:.10g}% or more"
        if scale:
            label = f"{table['points'][at]:.0f} points or {'more' if scale.slope > 0 else 'fewer'}"
        steps[table["caught"][at], table["false_alarms"][at]] = label
    flagged = quality.confusion[:, target.positive]
    own = flagged[target.positive], flagged.sum() - flagged[target.positive]
    same = next((step for step in steps if np.allclose(step, own, 1e-9, 0)), None)
    if same is None or not scale:
        strict = target.threshold == 0.5 and target.positive == 1
        share = f"{100 * target.threshold:g}%"
        steps[same or own] = f"over {share}" if strict else f"{share} or more"
    return [
        _step(label, *step, n_own, n_rest, positive_text(target)) | {"own": step == (same or own)}
        for step, label in sorted(steps.items(), key=lambda pair: -sum(pair[0]))
    ]


def printed_cutoffs(steps: list[dict[str, Any]]) -> TextTable:
    shares = np.array([step["share"] for step in steps]).round(9)
    shown = {int(np.abs(shares - share).argmin()) for share in _PRINTED}
    lines = [
        Line(
            step["label"],
            [Cell(step[heading]) for heading in _HEADINGS],
            remark="the model's" * step["own"],
            marked=step["own"],
        )
        for place, step in enumerate(steps)
        if place in shown or step["own"] or len(steps) <= len(_PRINTED)
    ]
    return TextTable(["cut-off", *_HEADINGS], [Part(lines)])


def class_table(quality: ClassQuality) -> TextTable:
    matrix, lines = quality.confusion, []
    for k, label in enumerate(quality.target.classes):
        shares = (ratio(matrix[k, k], whole) for whole in (matrix[k].sum(), matrix[:, k].sum()))
        area = quality.rankings[k].auc()
        auc = "n/a" if math.isnan(area) else f"{area:.3f}"
        lines.append(
            [safe_text(label), weight_text(matrix[k].sum()), *map(percent_text, shares), auc]
        )
    return TextTable.of(["class", "rows", "recall", "precision", "AUC"], lines)


def confusion_table(quality: ClassQuality) -> TextTable:
    """The whole matrix or, with many classes, the commonest mistakes."""
    labels = [safe_text(label) for label in quality.target.classes]
    names, matrix = [*labels, "(unseen label)"], quality.confusion
    if len(labels) > _MOST_CONFUSED:
        wrong = matrix * (1 - np.eye(*matrix.shape))
        worst = np.argsort(-wrong.round(9), axis=None, kind="stable")[:_MOST_MISTAKES]
        pairs = zip(*np.unravel_index(worst, wrong.shape), strict=True)
        mistakes = [
            (f"{names[a]} taken for {labels[p]}", weight_text(wrong[a, p]))
            for a, p in pairs
            if wrong[a, p]
        ]
        return TextTable.of(["commonest mistakes", "rows"], mistakes)
    lines: list[list[str | Cell]] = [
        [name, *(Cell(weight_text(weight), tint(-weight / (row.sum() or 1))) for weight in row)]
        for name, row in zip(names, matrix, strict=True)
    ]
    return TextTable.of(
        ["actual ↓ predicted →", *labels], lines[: None if matrix[-1].any() else -1]
    )


def _round_thresholds(scores: Floats) -> list[float]:
    """Each probability rounded down to two digits, or to three near certainty."""
    some = scores[np.unique(np.linspace(0, len(scores) - 1, 2000).astype(int))].tolist()
    rounded = (Context(2 + (p > 0.99), ROUND_FLOOR).create_decimal(repr(p)) for p in some)
    return [float(threshold) for threshold in rounded]


def _step(
    label: str, caught: float, alarms: float, n_own: float, n_rest: float, outcome: str
) -> dict[str, Any]:
    flagged, missed, total = caught + alarms, max(n_own - caught, 0), n_own + n_rest
    share, recall = percent_text(flagged / total), percent_text(ratio(caught, n_own))
    sentence = f"At {label}, it flags {share} of the rows."
    if n_own:
        sentence += f" It catches {recall} of those with {outcome}."
    if (passed := total - flagged) > 1e-9 * total:
        sentence += f" Of the rows that pass, {percent_text(missed / passed)} have {outcome}."
    return {
        "label": label,
        "sentence": sentence,
        "share": flagged / total,
        "flagged": share,
        "caught": weight_text(caught),
        "missed": weight_text(round(missed, 9)),
        "false alarms": weight_text(alarms),
        "cleared": weight_text(round(max(n_rest - alarms, 0), 9)),
        "recall": recall,
        "precision": percent_text(ratio(caught, flagged)),
    }
