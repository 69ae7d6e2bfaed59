"""Whether the model holds up: over folds, in each segment, and on other rows."""

import math

from glasstree.draw.report.tables import Cell, TextTable
from glasstree.model.wording import safe_text
from glasstree.quality import Figure
from glasstree.validate.result import Validation
from glasstree.validate.stability import Choices
from glasstree.validate.text import percent_text

# A column that the model lacks is listed if at least this share of the fits chose it.
_OFTEN = 0.5
_RATES = ("observed rate", "expected rate", "flagged rate", "false alarm rate", "miss rate")


def stability_table(choices: Choices, used: set[str]) -> TextTable:
    shares = choices.shares | dict.fromkeys(sorted(used - choices.shares.keys()), 0.0)
    lines: list[list[str | Cell]] = [
        [safe_text(name), Cell(f"{share:.0%}", bar=share), "yes" if name in used else "no"]
        for name, share in shares.items()
        if name in used or share >= _OFTEN
    ]
    return TextTable.of(["column", "chosen", "in this model"], lines)


def segment_table(result: Validation) -> TextTable:
    quality = result.quality
    names = [quality.names[0], *(_RATES if quality.target.is_binary else quality.rate_names)]
    names += [name for name in ("MAE", "coverage") if name in quality.names]
    lines: list[list[str | Cell]] = [
        [_label(label), f"{own.rows:,}", *(_with_interval(own.figure(name)) for name in names)]
        for label, own in result.segments.items()
    ]
    return TextTable.of([safe_text(result.by), "rows", *names], lines)


def ratio_table(result: Validation) -> TextTable | None:
    if not (ratios := result.segment_ratios):
        return None
    lines: list[list[str | Cell]] = [
        [_label(label), *map(_ratio, figures)] for label, figures in ratios.items()
    ]
    names = [figure.name for figure in next(iter(ratios.values()))]
    return TextTable.of([safe_text(result.by), *names], lines)


def _label(label: str) -> str:
    """Those in brackets are the library's own."""
    return label if label.startswith("(") and label.isprintable() else safe_text(label)


def _with_interval(figure: Figure) -> Cell:
    text = percent_text if figure.name.endswith(("rate", "risk")) else figure.text
    ends = "" if math.isnan(figure.low) else f"{text(figure.low)} to {text(figure.high)}"
    return Cell(text(figure.value), remark=ends)


def _ratio(figure: Figure) -> Cell:
    ends = "" if math.isnan(figure.low) else f"{figure.low:.2f} to {figure.high:.2f}"
    return Cell("n/a" if math.isnan(figure.value) else f"{figure.value:.2f}", remark=ends)
