"""`glasstree drift`"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from glasstree.cli.checked_rows import FileRows, SegmentOptions
from glasstree.cli.options import At, Cluster, Data, FileOptions, LabelOptions, Model, Name, Output
from glasstree.cli.outputs import STANDARD, check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.tables import write_table
from glasstree.cli.terminal import note
from glasstree.errors import listing
from glasstree.explain.tables import frame_like
from glasstree.model.file import load
from glasstree.validate.drift_text import drift_text
from glasstree.validate.monitoring import drifted

PAST_THE_LIMIT = 1


def run(
    model: Model,
    data: Data,
    /,
    *,
    target: Annotated[Name, Parameter(alias="-t")] = None,
    weight: Name = None,
    exposure: Name = None,
    event: Name = None,
    at: At = None,
    segments: SegmentOptions = SegmentOptions(),
    old: Path | None = None,
    bands: bool = False,
    limit: Annotated[
        float | None, Parameter(metavar="PSI", validator=validators.Number(gte=0, lt=1e9))
    ] = None,
    output: Output = None,
    cluster: Cluster = None,
    file: FileOptions = FileOptions(),
) -> None:
    """Compare new rows with those that a saved model was fitted on.

    Parameters
    ----------
    target
        The column of outcomes, if they are known. Adds expected against observed.
    weight
        The column of row weights.
    exposure
        The column of exposures, if its name is not the one in the model.
    event
        The column of events, if its name is not the one in the model.
    old
        A table to compare with, in place of the counts that the model holds.
    bands
        List each band's share of the rows, then and now.
    limit
        Exit with status 1 if the PSI of the score or of any column is above this, such as 0.25.
    output
        Also write the table to this CSV or Parquet file.
    """
    labels = LabelOptions(target=target, weight=weight, exposure=exposure, event=event)
    tree = load(model)
    # A column that has gone blank is drift to report, and no reason to stop.
    file = replace(file, allow_blank=tuple(tree.schema.names))
    plain = FileRows([tree], data, labels, file, cluster, has_outcomes=False)
    rows = replace(plain, by=segments.by, period=segments.period, has_outcomes=bool(target), at=at)
    before = replace(plain, path=old) if old else None
    check_outputs(table=output, inputs=[model, *rows.files(), *(before.files() if before else ())])
    with progress("Counting"):
        found = drifted(rows, before)
    if output:
        write_table([frame_like(None, found.band_columns() if bands else found.columns())], output)
    if output != STANDARD:
        print(drift_text(found, bands))
    if limit is not None and (names := found.past(limit)):
        sys.stdout.flush()
        note(f"The PSI of {listing(names)} is above the limit of {limit:g}.")
        raise SystemExit(PAST_THE_LIMIT)
