"""`glasstree bands`"""

from pathlib import Path

from glasstree.cli.options import FileOptions, LabelOptions, Model, Output
from glasstree.cli.outputs import check_outputs
from glasstree.cli.rows import all_rows
from glasstree.cli.tables import write_table
from glasstree.explain.bands import bands, counted_card
from glasstree.explain.display import bands_text
from glasstree.files.labelled import source_name
from glasstree.model.file import load
from glasstree.model.wording import safe_text


def run(
    model: Model,
    data: Path | None = None,
    /,
    *,
    csv: bool = False,
    output: Output = None,
    unlabelled: bool = False,
    labels: LabelOptions = LabelOptions(),
    file: FileOptions = FileOptions(),
) -> None:
    """List each column's bands, with their values, rows, rates and weights of evidence.

    Parameters
    ----------
    data
        Rows to count on, in place of the training rows.
    csv
        Print CSV, with nothing rounded.
    output
        A CSV or Parquet file to write.
    unlabelled
        The data has no target, so count rows only.
    """
    check_outputs(table=output, inputs=[model, data])
    tree = load(model)
    rows = all_rows(tree, data, None if unlabelled else labels, file) if data else None
    X, y, weights = rows or (None, None, None)
    if csv or output:
        write_table([bands(tree, X, y, sample_weight=weights)], output)
        return
    source = safe_text(source_name(data)) if data else "training rows"
    print(bands_text(tree, counted_card(tree, X, y, weights), source))
