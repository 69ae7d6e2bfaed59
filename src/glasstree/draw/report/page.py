"""Puts the page together, in the order of a reviewer's questions."""

import datetime as dt
import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glasstree.atomic import replacing
from glasstree.convert import save
from glasstree.draw.labels import colour_note
from glasstree.draw.report import checks, columns, decisions, form, lines, pictures, summary
from glasstree.draw.report.evidence import Evidence, is_read_by_column
from glasstree.draw.report.settings import constraints, settings
from glasstree.draw.report.tables import TextTable, words
from glasstree.explain.scorecard import Scorecard
from glasstree.model.amounts import count_text
from glasstree.model.card import Card, card_of
from glasstree.model.column_text import column_notes
from glasstree.model.notes import footnotes, how_to_read
from glasstree.model.risk import risk_columns
from glasstree.model.text import kind_text
from glasstree.model.tree import Tree
from glasstree.model.wording import positive_text, safe_text
from glasstree.quality import ClassQuality, figure_notes
from glasstree.validate.drift_text import drift_notes, drift_table


def write_page(
    model: Any,
    evidence: Evidence,
    path: str | os.PathLike[str],
    title: str | None = None,
    scorecard: Scorecard | None = None,
    model_file: bytes | None = None,
) -> None:
    """The signature is tied to `model_file`, or else to the file that `save` would write."""
    tree, quality = evidence.tree, evidence.result.quality
    card = card_of(tree) if is_read_by_column(tree) else None
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters["words"] = words
    page = templates.get_template("report.html").render(
        title=title or f"Model of {safe_text(tree.target.name)}",
        kind=kind_text(tree),
        tree=tree,
        evidence=evidence,
        predicts=summary.what_it_predicts(tree),
        how_well=summary.how_well(quality),
        figures=summary.figure_table(evidence),
        figure_notes=figure_notes(tree.target),
        charts=pictures.quality_charts(evidence),
        columns=columns.column_table(evidence),
        unused=columns.unused_text(tree),
        listing=_listing(evidence, card, None if tree.point_scale else scorecard),
        script={"model": form.form_model(tree, card), "fields": form.form_fields(evidence)},
        decisions=_decisions(evidence),
        checks=_checks(evidence),
        settings=settings(model),
        constraints=list(constraints(tree)),
        size=pictures.size_chart(model),
        version=version("glasstree"),
        date=dt.date.today().isoformat(),
        fingerprint=hashlib.sha256(model_file or _saved(tree)).hexdigest(),
    )
    with replacing(path) as file:
        file.write(page.encode())


def _listing(evidence: Evidence, card: Card | None, scorecard: Scorecard | None) -> dict[str, Any]:
    tree, risks = evidence.tree, None
    if card:
        table = lines.band_table(evidence, card, scorecard)
        reading, *notes = column_notes(tree, card)
    else:
        table = lines.outline_table(evidence, scorecard)
        reading, notes = how_to_read(tree), footnotes(tree)
        if (n_shown := int(lines.listed_splitters(tree).sum())) < tree.n_splits:
            notes.append(f"This lists {n_shown} of {count_text(tree.n_splits, 'split')}.")
    if scorecard:
        notes.append(f"{scorecard.note(tree)} The model adds the values, not these rounded points.")
    if tree.point_scale:
        headings, *totals = zip(*risk_columns(tree), strict=True)
        risks = TextTable.of(headings, totals)
    return {
        "by_column": card is not None,
        "reading": reading,
        "colours": colour_note(tree),
        "effects": pictures.effect_pictures(tree) if card else [],
        "drawing": None if card else pictures.tree_drawing(tree),
        "table": table,
        "notes": notes,
        "risks": risks,
    }


def _decisions(evidence: Evidence) -> dict[str, Any]:
    quality = evidence.result.quality
    if not isinstance(quality, ClassQuality) or len(quality.target.classes) < 2:
        return {}
    if not quality.target.is_binary:
        return {
            "classes": decisions.class_table(quality),
            "confusion": decisions.confusion_table(quality),
        }
    steps = decisions.cutoff_steps(quality, evidence.result.point_scale)
    return {
        "steps": steps,
        "own": [step["own"] for step in steps].index(True),
        "table": decisions.printed_cutoffs(steps),
        "outcome": positive_text(quality.target),
    }


def _checks(evidence: Evidence) -> dict[str, Any]:
    tree, result, drift = evidence.tree, evidence.result, evidence.drift
    found: dict[str, Any] = {}
    if (choices := evidence.folds.choices) and choices.n_fits > 1 and tree.n_splits:
        used = {tree.schema.columns[place].name for place in tree.router.columns.tolist()}
        found["stability"] = checks.stability_table(choices, used)
    if result.segments:
        found |= {"segments": checks.segment_table(result), "ratios": checks.ratio_table(result)}
    if drift:
        found |= {"drift": TextTable.of(*drift_table(drift)), "drift_notes": drift_notes(drift)}
    return found


def _saved(tree: Tree) -> bytes:
    with TemporaryDirectory() as folder:
        save(tree, file := Path(folder, "model.json"))
        return file.read_bytes()
