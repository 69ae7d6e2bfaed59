"""`glasstree points`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from glasstree.cli.options import FileOptions, LabelledData, LabelOptions, Model, given
from glasstree.cli.outputs import check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.rows import all_rows
from glasstree.cli.terminal import note, print_prose
from glasstree.explain.scorecard import Scorecard
from glasstree.model.file import load, write
from glasstree.points import PointScale, to_points


@Parameter(name="*", group=Group("Scale of points", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class ScaleOptions:
    base: float | None = None
    """The points at which the odds are --odds. By default 600."""
    odds: float | None = None
    """The odds against the positive class at --base points. By default 50, for 50 to 1."""
    double: float | None = None
    """The points that double the odds. By default 20."""
    max_points: int | None = None
    """A bedside scale instead: a band has from 0 to this many points, and more mean more risk."""

    def scale(self) -> PointScale:
        credit = {name: value for name, value in given(self).items() if name != "max_points"}
        return PointScale(Scorecard(**credit) if credit else None, self.max_points)


def run(
    model: Model,
    data: LabelledData,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", metavar="MODEL")] = None,
    labels: LabelOptions = LabelOptions(),
    points: ScaleOptions = ScaleOptions(),
    file: FileOptions = FileOptions(),
) -> None:
    """Turn a saved model into whole points, on the rows that it was fitted on.

    Parameters
    ----------
    output
        Save the model of points in this JSON file.
    """
    check_outputs(output, inputs=[model, data])
    tree, scale = load(model), points.scale()
    scale.check(tree)
    with progress("Choosing the points"):
        X, y, weights = all_rows(tree, data, labels, file)
        card = to_points(tree, X, y, scale.scale, scale.max_points, sample_weight=weights)
    if output:
        write(card, output)
    print(card)
    if tree.target.classes:
        changed = int((card.predict(X) != tree.predict(X)).sum())
        print_prose(f"The points give {changed:,} of these {X.n_rows:,} rows another class.")
    note(f"Saved the points to {output}." if output else "To save the points, pass -o FILE.")
