"""Drift, in print."""

import math
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from glasstree.model.amounts import amount_text, count_text
from glasstree.model.layout import paragraph
from glasstree.model.links import Link
from glasstree.model.tree import Tree
from glasstree.model.wording import positive_text, safe_text
from glasstree.quality import SurvivalQuality
from glasstree.validate.monitoring import Drift
from glasstree.validate.segments import ALL
from glasstree.validate.text import band_lines, percent_text, table_text

# The customary limits.
_MODERATE, _LARGE = 0.1, 0.25


def drift_text(drift: Drift, bands: bool = False) -> str:
    tree, score = drift.bins.tree, next(drift.lines())
    parts = [
        paragraph(f"Drift {drift.basis}"),
        table_text(*drift_table(drift)),
        paragraph(*drift_notes(drift)),
    ]
    if "observed" in score:
        expected, observed, ends = _outcome_texts(tree, score)
        parts.append(
            paragraph(
                f"{_outcome_name(drift)}: expected {expected},",
                f"observed {observed} (95% interval {ends}).",
            )
        )
    if drift.by:
        parts.append(_segments_text(drift, drift.by))
    return "\n\n".join(parts + ([_bands_text(drift)] if bands else []))


def drift_table(drift: Drift) -> tuple[list[str], list[list[str]]]:
    """The headings, and a line for the score and for each column, the highest PSI first."""
    tree, (score, *columns) = drift.bins.tree, drift.lines()
    has_shifts, lines = not math.isnan(score["shift"]), []
    for line in [score, *sorted(columns, key=lambda line: -round(line["psi"], 9))]:
        blanks = [percent_text(line[when]) for when in ("missing_then", "missing_now")]
        blanks = ["", ""] if line is score else blanks
        shift = [_shift_text(tree, line["shift"])] if has_shifts else []
        lines.append([safe_text(line["column"]), *_psi_texts(line["psi"]), *blanks, *shift])
    return ["", "PSI", "", "missing then", "now", *["shift in score"] * has_shifts], lines


def drift_notes(drift: Drift) -> list[str]:
    has_shifts = not math.isnan(next(drift.lines())["shift"])
    shifts = (
        f"A shift is a change in the mean score, {_score_unit(drift.bins.tree)}. "
        "The columns' shifts add up to the score's."
    )
    return [
        f"By custom a PSI under {_MODERATE} is small, and one over {_LARGE} large.",
        *[shifts] * has_shifts,
        *_chance_text(drift),
    ]


def _score_unit(tree: Tree) -> str:
    if tree.point_scale:
        return "in points"
    if tree.link is Link.IDENTITY:
        return "in probability" if tree.target.classes else "in the prediction's own unit"
    units = {Link.LOG: "on the log scale", Link.HALF_LOGIT: "in half log-odds"}
    return units.get(tree.link, "in log-odds")


def _chance_text(drift: Drift) -> Iterator[str]:
    """With no drift, PSI times the number of rows is about chi-squared."""
    n_rows, n_bins = drift.now[ALL].n_rows, drift.bins.n_scores
    if (usual := (n_bins - 1) / n_rows) > _MODERATE / 4:
        yield f"On {count_text(n_rows, 'row')}, chance alone gives the score {usual:.2f} or so."


def _segments_text(drift: Drift, by: str) -> str:
    tree, cells, known = drift.bins.tree, [], drift.now[ALL].quality is not None
    for label in list(drift.now)[1:]:
        score, *columns = drift.lines(label)
        worst = max(columns, key=lambda line: round(line["psi"], 9), default=score)
        cells.append(
            [
                safe_text(label),
                f"{drift.now[label].n_rows:,}",
                _psi_texts(score["psi"])[0],
                f"{safe_text(worst['column'])} {_psi_texts(worst['psi'])[0]}",
                *(_outcome_texts(tree, score) if known else ()),
            ]
        )
    header = [safe_text(by), "rows", "score's PSI", "highest PSI"]
    return table_text(header + ["expected", "observed", "95% interval"] * known, cells)


def _bands_text(drift: Drift) -> str:
    known = ["expected"] if drift.bins.tree.target.event else ["expected", "observed"]
    outcomes = known * (drift.now[ALL].quality is not None)
    cells = []
    for name, lines in groupby(drift.band_lines(), itemgetter("column")):
        cells.append([safe_text(name), *[""] * (3 + len(outcomes))])
        for line in lines:
            figures = [percent_text(line["share_then"]), percent_text(line["share_now"])]
            figures += [
                f"{line['psi']:.3f}",
                *(_outcome_text(drift.bins.tree, line[n]) for n in outcomes),
            ]
            cells += band_lines(line["band"], figures)
    return table_text(["", "then", "now", "PSI", *outcomes], cells)


def _shift_text(tree: Tree, shift: float) -> str:
    return f"{shift:+z.2f}" if tree.point_scale else amount_text(tree, shift)


def _psi_texts(psi: float) -> tuple[str, str]:
    if math.isnan(psi):
        return "n/a", ""
    return f"{psi:.3f}", "large" if psi > _LARGE else "moderate" if psi >= _MODERATE else ""


def _outcome_name(drift: Drift) -> str:
    target, quality = drift.bins.tree.target, drift.now[ALL].quality
    name = safe_text(target.name)
    if isinstance(quality, SurvivalQuality):
        return f"Risk by time {quality.horizon:,.10g}"
    if target.is_binary:
        return f"Share of {positive_text(target)}"
    if target.loss == "quantile":
        return "Share at or below the prediction"
    if target.classes:
        return "Share predicted right"
    return f"{'Rate' if target.exposure else 'Mean'} of {name}"


def _outcome_texts(tree: Tree, score: dict[str, Any]) -> tuple[str, str, str]:
    expected, observed, low, high = (
        _outcome_text(tree, score[name]) for name in ("expected", "observed", "low", "high")
    )
    return expected, observed, "n/a" if math.isnan(score["low"]) else f"{low} to {high}"


def _outcome_text(tree: Tree, value: float) -> str:
    target = tree.target
    if target.classes or target.event or target.loss == "quantile" or math.isnan(value):
        return percent_text(value)
    return amount_text(tree, value, signed=False)
