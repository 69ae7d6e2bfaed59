"""`glasstree report`"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from glasstree.cli.checked_rows import FileRows, GroupColumn, SegmentOptions
from glasstree.cli.commands.rules import PointOptions
from glasstree.cli.options import At, Cluster, FileOptions, LabelledData, LabelOptions, Model
from glasstree.cli.outputs import check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.terminal import note
from glasstree.draw.report import require_report
from glasstree.draw.report.evidence import Evidence
from glasstree.model.file import load


def run(
    model: Model,
    data: LabelledData,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    rows: Literal["held-out", "training", "unknown"] = "unknown",
    title: str | None = None,
    new: Annotated[Path | None, Parameter(metavar="DATA")] = None,
    at: At = None,
    labels: LabelOptions = LabelOptions(),
    group: GroupColumn = None,
    segments: SegmentOptions = SegmentOptions(),
    points: PointOptions = PointOptions(),
    cluster: Cluster = None,
    file: FileOptions = FileOptions(),
) -> None:
    """Write one HTML page on which a reviewer can check a model, try cases on it and sign it.

    Parameters
    ----------
    output
        The HTML file to write.
    rows
        Whether the model was fitted on these rows. The page warns unless they are held out.
    title
        The heading of the page.
    new
        Later rows, which need no outcomes. The page shows their drift.
    """
    require_report()
    from glasstree.draw.report.page import write_page

    tree = load(model)
    given = FileRows(
        [tree], data, labels, file, cluster, segments.by, segments.period, group, at=at
    )
    later = FileRows([tree], new, labels, file, cluster, has_outcomes=False) if new else None
    check_outputs(output, inputs=[model, *given.files(), *(later.files() if later else ())])
    with progress("Reading") as say:
        evidence = Evidence.of(given, "held_out" if rows == "held-out" else rows, new=later)
        say("Drawing")
        write_page(tree, evidence, output, title, points.scorecard(), model.read_bytes())
    note(f"Wrote the report to {output}.")
    if rows == "unknown":
        note("If the model never saw these rows, pass --rows held-out, and the page will say so.")
