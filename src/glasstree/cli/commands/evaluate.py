"""`glasstree evaluate`"""

from typing import Annotated

from cyclopts import Parameter

from glasstree.cli.checked_rows import FileRows, GroupColumn, SegmentOptions
from glasstree.cli.options import (
    At,
    Cluster,
    FileOptions,
    LabelledData,
    LabelOptions,
    Model,
    Output,
)
from glasstree.cli.outputs import STANDARD, check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.tables import write_table
from glasstree.model.file import load
from glasstree.validate.evaluation import evaluated


def run(
    model: Model,
    data: LabelledData,
    /,
    *,
    labels: LabelOptions = LabelOptions(),
    group: GroupColumn = None,
    segments: SegmentOptions = SegmentOptions(),
    reference: Annotated[
        str | None, Parameter(metavar="SEGMENT", allow_leading_hyphen=True)
    ] = None,
    threshold: float | None = None,
    at: At = None,
    output: Output = None,
    cluster: Cluster = None,
    file: FileOptions = FileOptions(),
) -> None:
    """Measure a saved model on labelled rows, which it should not have been fitted on.

    Parameters
    ----------
    reference
        The segment that the others' rates are compared with. By default the largest.
    threshold
        The probability from which a row is flagged, in place of the model's own.
    output
        Also write every figure to this CSV or Parquet file.
    """
    rows = FileRows(
        [load(model)], data, labels, file, cluster, segments.by, segments.period, group, at=at
    )
    check_outputs(table=output, inputs=[model, *rows.files()])
    with progress("Evaluating"):
        result = evaluated(rows, reference, threshold)
    if output:
        write_table([result.figures], output)
    if output != STANDARD:
        print(result)
