"""`glasstree cutoffs`"""

from collections.abc import Sequence
from typing import Annotated, Any

from cyclopts import Parameter, Token

from glasstree.cli.checked_rows import FileRows, GroupColumn
from glasstree.cli.options import (
    At,
    Class,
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
from glasstree.data.labels import class_named
from glasstree.errors import GlasstreeError
from glasstree.model.file import load
from glasstree.model.layout import paragraph
from glasstree.validate.cutoff_text import cutoffs_text
from glasstree.validate.evaluation import evaluated
from glasstree.validate.text import ratings_text
from glasstree.validate.thresholds import judged_class


def _numbers(_: Any, tokens: Sequence[Token]) -> tuple[float, ...]:
    try:
        return tuple(float(text) for token in tokens for text in token.value.split(","))
    except ValueError:
        raise ValueError("Must be numbers with commas between them.") from None


Numbers = Annotated[tuple[float, ...], Parameter(converter=_numbers, show_default=False)]


def run(
    model: Model,
    data: LabelledData,
    /,
    *,
    costs: Annotated[Numbers, Parameter(metavar="MISS,FALSE_ALARM")] = (),
    approve: Annotated[float | None, Parameter(metavar="SHARE")] = None,
    thresholds: Numbers = (),
    ratings: Annotated[Numbers, Parameter(metavar="COUNT|EDGES")] = (),
    positive: Class = None,
    labels: LabelOptions = LabelOptions(),
    group: GroupColumn = None,
    at: At = None,
    output: Output = None,
    cluster: Cluster = None,
    file: FileOptions = FileOptions(),
) -> None:
    """Show the rows caught and missed, and the false alarms, at each threshold.

    Parameters
    ----------
    costs
        What a miss and a false alarm cost, such as 5,1. Finds the cheapest threshold.
    approve
        The least share of rows to leave unflagged, such as 0.8. Finds the best threshold for it.
    thresholds
        The probabilities to list, with commas between them.
    ratings
        List rating bands instead. Give their number, or their edges as probabilities, such as
        0.01,0.05,0.2.
    positive
        The class to flag, against the rest. Needed with more than two classes.
    output
        Also write the whole table to this CSV or Parquet file.
    """
    tree = load(model)
    rows = FileRows([tree], data, labels, file, cluster, group=group, at=at)
    check_outputs(table=output, inputs=[model, *rows.files()])
    if ratings and (costs or thresholds or approve is not None):
        raise GlasstreeError("--ratings does not go with --costs, --approve or --thresholds.")
    label = class_named(positive, tree.target) if tree.target.classes else None
    with progress("Evaluating"):
        result = evaluated(rows)
    if ratings:
        is_count = len(ratings) == 1 and ratings[0].is_integer()
        table = result.ratings(int(ratings[0]) if is_count else ratings, positive=label)
        place = judged_class(result.quality, label)[1] if tree.target.classes else None
        columns = {column.name: column.to_numpy() for column in table}
        heading = paragraph(f"Ratings {result.basis}")
        text = f"{heading}\n\n{ratings_text(columns, result.quality, place)}"
    else:
        chosen = thresholds or None
        table = result.cutoffs(costs or None, approve=approve, thresholds=chosen, positive=label)
        text = cutoffs_text(table, result, label)
    if output:
        write_table([table], output)
    if output != STANDARD:
        print(text)
