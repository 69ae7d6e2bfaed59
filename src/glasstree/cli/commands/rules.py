"""`glasstree rules`"""

from dataclasses import dataclass
from pathlib import Path

from cyclopts import Group, Parameter

from glasstree.cli.options import FileOptions, LabelOptions, Model, Output, given
from glasstree.cli.outputs import check_outputs
from glasstree.cli.rows import all_rows
from glasstree.cli.tables import write_table
from glasstree.explain.display import rule_display, rules_note
from glasstree.explain.rules import rule_columns
from glasstree.explain.scorecard import Scorecard
from glasstree.explain.tables import frame_like
from glasstree.files.labelled import source_name
from glasstree.model.file import load
from glasstree.model.layout import aligned, paragraph
from glasstree.model.text import MISSING_MARK
from glasstree.model.wording import safe_text


@Parameter(name="*", group=Group("Scorecard", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class PointOptions:
    points: bool = False
    """Also show each rule as whole points. More points make the positive class less likely."""
    base: float | None = None
    """The points at which the odds are --odds. By default 600."""
    odds: float | None = None
    """The odds against the positive class at --base points. By default 50, for 50 to 1."""
    double: float | None = None
    """The points that double the odds. By default 20."""

    def scorecard(self) -> Scorecard | None:
        scale = given(self)
        return Scorecard(**scale) if scale.pop("points") or scale else None


def run(
    model: Model,
    data: Path | None = None,
    /,
    *,
    csv: bool = False,
    output: Output = None,
    unlabelled: bool = False,
    labels: LabelOptions = LabelOptions(),
    points: PointOptions = PointOptions(),
    file: FileOptions = FileOptions(),
) -> None:
    """List a saved model's rules, each with its value, its support and its class share.

    Parameters
    ----------
    data
        Rows to count on, in place of the training rows.
    csv
        Print CSV, with nothing rounded.
    output
        A CSV or Parquet file to write.
    unlabelled
        The data has no target, so count support only.
    """
    check_outputs(table=output, inputs=[model, data])
    tree, scorecard = load(model), points.scorecard()
    rows = all_rows(tree, data, None if unlabelled else labels, file) if data else None
    X, y, weights = rows or (None, None, None)
    if csv or output:
        write_table([frame_like(None, rule_columns(tree, X, y, weights, scorecard))], output)
        return
    rules = rule_columns(tree, X, y, weights, scorecard, missing=MISSING_MARK)
    texts, *figures = rule_display(tree, rules)
    lines = list(aligned([[""] * len(texts), *figures]))
    for line, text in zip(lines, texts, strict=True):  # Last, since a rule can be of any length.
        print(f"{line:<{len(lines[0])}}  {text}"[2:])
    print()
    notes = [rules_note(tree)]
    if scorecard:
        notes.append(scorecard.note(tree))
    if data or tree.rows[0]:
        notes.append(f"Counts are of {safe_text(source_name(data)) if data else 'training rows'}.")
    print(paragraph(*notes))
