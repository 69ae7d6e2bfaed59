"""Figures, segments and the confusion matrix, in print."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from glasstree.errors import option
from glasstree.kernels.arrays import Array
from glasstree.model.amounts import count_text, effect_heading, effect_text, share_text, weight_text
from glasstree.model.layout import aligned, paragraph
from glasstree.model.tree import Tree
from glasstree.model.wording import positive_text, safe_text
from glasstree.quality import (
    ClassQuality,
    CountQuality,
    Figure,
    NumberQuality,
    Quality,
    SurvivalQuality,
    figure_notes,
)
from glasstree.validate.band_intervals import BandInterval
from glasstree.validate.ratings import rating_table
from glasstree.validate.result import Validation, figures_at
from glasstree.validate.stability import Choices

# A confusion matrix of more classes is too wide to read.
_MAX_CONFUSED = 12
_MAX_LISTED, _USUALLY = 8, 0.8
_RATINGS, _BAND_WIDTH = 5, 40
_MAIN = ("AUC", "log loss", "accuracy", "precision", "recall", "R²", "RMSE", "MAE")
_HEADINGS = {"false alarm rate": "false alarms", "miss rate": "missed", "error rate": "errors"}


def table_text(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(aligned(list(zip(header, *rows, strict=True))))


def band_lines(band: str, cells: list[str]) -> list[list[str]]:
    """A band's line of a table, and more lines for the rest of a long list of levels."""
    first, *others = textwrap.wrap(band, _BAND_WIDTH, break_on_hyphens=False) or [band]
    return [[f"    {first}", *cells], *([f"      {text}", *[""] * len(cells)] for text in others)]


def percent_text(share: float) -> str:
    return "n/a" if math.isnan(share) else share_text(share)


def validation_text(result: Validation) -> str:
    parts = [paragraph(f"Quality {result.basis}"), quality_text(result.quality)]
    if isinstance(result.quality, ClassQuality):
        parts += _confusion_text(result.quality)
    if result.choices and result.choices.n_fits > 1:
        parts.append(choices_text(result.choices))
    if result.segments:
        parts += _segments_text(result)
    return "\n\n".join(parts)


def quality_text(quality: Quality, brief: bool = False) -> str:
    """The table of figures and its notes. A `brief` one has only the main figures."""
    names, notes = quality.names, figure_notes(quality.target)
    if brief:
        names = [name for name in names if name in _MAIN] or names
    elif "calibration slope" in names:
        notes.append("Well-calibrated probabilities have a slope of 1 and an intercept of 0.")
    if isinstance(quality, SurvivalQuality):
        names = names + quality.rate_names
        notes.append(
            f"Risks are by time {quality.horizon:,.10g}; {option('at=', '--at')} sets another."
        )
    if threshold := quality.useful_threshold:
        cure = option(f"threshold={threshold:g}", f"--threshold {threshold:g}")
        notes[0] = (
            f"{positive_text(quality.target)} is rare, and the model's threshold of 0.5 "
            f"flags {percent_text(quality.estimate('flagged rate').value)} of the rows. The lines "
            f"at {threshold:g} flag those above the average risk; pass {cure} to use that."
        )
        if brief:
            names = [name for name in names if name not in ("precision", "recall")]
    figures = [*map(quality.figure, names), *figures_at(quality, threshold)]
    lines = [(f.name, f.text(f.value), f.interval_text(), f.text(f.baseline)) for f in figures]
    table = table_text(["", "model", "95% interval", "baseline"], lines)
    text = "\n".join([table, "", *map(paragraph, notes)])
    if isinstance(quality, ClassQuality | NumberQuality):
        return text
    return f"{text}\n\n{ratings_text(rating_table(quality, None, _RATINGS), quality)}"


def ratings_text(table: dict[str, Array], quality: Quality, label: Any = None) -> str:
    """`label` is the position of the class that was rated, if there are classes."""
    target, size = quality.target, "exposure" if quality.target.exposure else "rows"
    rate: Any = (
        quality.figure("observed mean").text if isinstance(quality, CountQuality) else percent_text
    )
    lines = []
    for values in zip(*table.values(), strict=True):
        line = dict(zip(table, values, strict=True))
        expected, low, high = line["expected"], line["low"], line["high"]
        ends = "n/a" if math.isnan(low) else f"{rate(low)} to {rate(high)}"
        edges = (f"{float(f'{line[name]:.4g}'):,.10g}" for name in ("from", "to"))
        figures = weight_text(line[size]), rate(expected), rate(line["observed"]), ends
        lines.append(
            [str(line["rating"]), *edges, *figures, "*" * bool(expected < low or expected > high)]
        )
    header = ["rating", "from", "to", size, "expected", "observed", "95% interval", ""]
    name = safe_text(target.name)
    if target.classes:
        subject = f"the share of {name} = {safe_text(target.classes[label])}"
    elif isinstance(quality, SurvivalQuality):
        subject = f"the risk by time {quality.horizon:,.10g}"
    elif target.exposure:
        subject = f"the mean of {name} per unit of {safe_text(target.exposure)}"
    else:
        subject = f"the mean of {name}" if target.power else "the coverage"
    note = paragraph(
        f"Each band of the prediction shows {subject}. A * marks an expected value outside the "
        "interval, as about one in twenty is by chance."
    )
    return f"{table_text(header, lines)}\n\n{note}"


def choices_text(choices: Choices) -> str:
    """Which of the model's columns the folds' models chose too, and which others most did."""

    def listed(names: list[str]) -> str:
        shown = [f"{safe_text(name)} ({choices.shares[name]:.0%})" for name in names[:_MAX_LISTED]]
        n_more = len(names) - len(shown)
        return ", ".join(shown) + (f" and {n_more:,} more" if n_more else "")

    shares, own = choices.shares, choices.in_model
    rare = [name for name in reversed(shares) if name in own and shares[name] < _USUALLY]
    missed = [name for name in shares if name not in own and shares[name] >= _USUALLY]
    return paragraph(
        f"At least {_USUALLY:.0%} of the {choices.n_fits} folds chose {len(own) - len(rare):,} of",
        f"the model's {count_text(len(own), 'column')}.",
        *[f"Chosen less often: {listed(rare)}."] * bool(rare),
        *[f"Often chosen, but not in the model: {listed(missed)}."] * bool(missed),
    )


def stability_text(choices: Choices) -> str:
    lines = [
        [
            safe_text(name),
            f"{share:.0%}",
            f"{choices.importances[name]:.3f}",
            "yes" if name in choices.in_model else "no",
        ]
        for name, share in choices.shares.items()
    ]
    return table_text(
        [f"in {choices.n_fits} fits on folds", "chosen", "importance", "in the model"], lines
    )


def bands_text(intervals: Sequence[BandInterval], tree: Tree) -> str:
    lines = []
    for (column, within), bands in groupby(intervals, lambda band: (band.column, band.within)):
        lines.append([safe_text(column) + f", only where {within}" * bool(within), "", ""])
        for band in bands:
            value, low, high = (effect_text(tree, n) for n in (band.value, band.low, band.high))
            if tree.point_scale:
                low, high = f"{band.low:z.1f}", f"{band.high:z.1f}"
            ends = "n/a" if math.isnan(band.low) else f"{low} to {high}"
            lines += band_lines(band.band, [value, ends])
    note = paragraph(
        "An interval is for a band's distance from the average row of its table. It takes the "
        "bands as given, and so ignores the uncertainty about where they were cut."
    )
    return f"{table_text(['', effect_heading(tree), '95% interval'], lines)}\n\n{note}"


def _confusion_text(quality: ClassQuality) -> Iterator[str]:
    labels = [safe_text(label) for label in quality.target.classes]
    if len(labels) <= _MAX_CONFUSED:
        names = [*labels, "(unseen label)"] if quality.confusion[-1].any() else labels
        rows = zip(names, quality.confusion, strict=False)
        yield table_text(
            ["true \\ predicted", *labels],
            [[name, *map(weight_text, weights)] for name, weights in rows],
        )


def _segments_text(result: Validation) -> Iterator[str]:
    quality, by = result.quality, safe_text(result.by or "")
    left_out = ("approval rate", "error rate") if quality.target.is_binary else ()
    names = [name for name in quality.rate_names if name not in left_out]
    names += [
        name
        for name in ("log loss", "RMSE", "MAE", "coverage")
        if name in quality.names and not left_out
    ]
    lines, overall = [], list(map(quality.figure, names))
    for label, own in result.segments.items():
        main = own.figure(own.names[0])
        others = (replace(f, value=own.estimate(f.name).value) for f in overall)  # Rounded alike.
        cells = [main.text(main.value), main.interval_text(), *map(_value_text, others)]
        lines.append([safe_text(label), f"{own.rows:,}", *cells])
    yield table_text([by, "rows", quality.names[0], "95% interval", *map(_heading, names)], lines)
    if ratios := {
        safe_text(label): [figure for figure in figures if figure.name not in left_out[1:]]
        for label, figures in result.segment_ratios.items()
    }:
        yield paragraph(f"Ratios to {by} = {safe_text(result.reference or '')}, with 95% intervals")
        header = [_heading(figure.name) for figure in next(iter(ratios.values()))]
        yield table_text([by, *header], [[k, *map(_ratio_text, own)] for k, own in ratios.items()])
    if quality.target.is_binary:
        yield paragraph(
            f"Missed is a share of the rows of {safe_text(quality.target.positive_label)}, and "
            "false alarms of the others. A row that is not flagged is approved."
        )


def _heading(name: str) -> str:
    return _HEADINGS.get(
        name, name.removesuffix(" rate").removesuffix(" mean").removesuffix(" risk")
    )


def _value_text(figure: Figure) -> str:
    return (
        percent_text(figure.value)
        if figure.name.endswith(("rate", "risk"))
        else figure.text(figure.value)
    )


def _ratio_text(figure: Figure) -> str:
    if math.isnan(figure.value):
        return "n/a"
    ends = "n/a" if math.isnan(figure.low) else f"{figure.low:.2f}-{figure.high:.2f}"
    return f"{figure.value:.2f} ({ends})"
