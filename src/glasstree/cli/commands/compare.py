"""`glasstree compare`"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from cyclopts import Group, Parameter

from glasstree.cli.account import print_account
from glasstree.cli.checked_rows import FileRows
from glasstree.cli.learners import ModelOptions, make_fitter
from glasstree.cli.options import (
    At,
    Cluster,
    ColumnOptions,
    Count,
    FileOptions,
    FitData,
    Folds,
    Keep,
    LabelOptions,
    Loss,
    Output,
    Positive,
    given,
)
from glasstree.cli.outputs import STANDARD, check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.tables import check_kept, write_table
from glasstree.cli.terminal import note
from glasstree.cli.training import open_training
from glasstree.data.schema import Target
from glasstree.errors import GlasstreeError
from glasstree.explain.tables import frame_like
from glasstree.files.labelled import source_name
from glasstree.model.file import load
from glasstree.model.wording import safe_text
from glasstree.shards.evidence import as_evidence
from glasstree.shards.training import Training
from glasstree.validate.comparison import Comparison, compared, contest
from glasstree.validate.comparison_text import league_text
from glasstree.validate.foreign import Boosting
from glasstree.validate.plan import plan_folds

_YARDSTICK = "gradient boosting (scikit-learn)"
_SIZES = (5, 10, 20)
_PRUNERS = ("cost_complexity", "reduced_error")
_CLASS_PRUNERS = ("error_based", "pessimistic", "minimum_error", "critical_value", "mdl", "mansour")


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class _Columns(ColumnOptions):
    target: Annotated[str, Parameter(alias="-t", metavar="COLUMN", show_default=False)] = ""
    """The column to predict. With --models, by default the first model's."""


def run(
    data: FitData,
    /,
    *,
    columns: _Columns = _Columns(),
    models: Annotated[
        tuple[Path, ...], Parameter(consume_multiple=True, metavar="MODEL", show_default=False)
    ] = (),
    swaps: Path | None = None,
    keep: Keep = (),
    plot: Path | None = None,
    output: Output = None,
    folds: Folds = None,
    repeats: Positive = None,
    seed: Count = None,
    loss: Loss | None = None,
    at: At = None,
    cluster: Cluster = None,
    file: FileOptions = FileOptions(),
) -> None:
    """Compare saved models, or cross-validate every learner beside gradient boosting.

    Parameters
    ----------
    models
        Saved models to measure on DATA. The first is the champion, and the others challenge it.
    swaps
        With --models, write the rows that change class to this CSV or Parquet file.
    plot
        Also draw size against quality, to a PNG, SVG or PDF file.
    output
        Also write the table to this CSV or Parquet file.
    folds
        By default 5, or one hold-out of a large table.
    repeats
        How often to repeat the cross-validation. By default once.
    seed
        The random seed, which decides the folds.
    loss
        The learners' loss, for a number. With --exposure, by default poisson.
    """
    if plot:
        from glasstree.draw.plots import picture_format

        picture_format(plot)
    labels = LabelOptions(
        target=columns.target or None,
        weight=columns.weight,
        exposure=columns.exposure,
        event=columns.event,
    )
    rows = FileRows(
        list(map(load, models)), data, labels, file, cluster, group=columns.group, keep=keep, at=at
    )
    check_outputs(plot, swaps, table=output, inputs=[*models, *rows.files()])
    check_outputs(table=swaps)
    if models:
        unused = {
            k: v
            for k, v in given(columns).items()
            if k not in ("target", "weight", "group", "exposure", "event")
        }
        _refuse(
            unused | {"folds": folds, "repeats": repeats, "seed": seed, "loss": loss},
            "does not go with --models",
        )
        _refuse({"keep": None if swaps else keep or None}, "needs --swaps")
        comparison = _of_saved(_names(models), rows, swaps)
        text, first = repr(comparison), next(iter(comparison.qualities))
    else:
        _refuse({"swaps": swaps, "keep": keep or None}, "needs --models")
        if not columns.target:
            raise GlasstreeError("Name the column to predict with --target, or saved --models.")
        loss = loss or ("poisson" if columns.exposure else None)
        with open_training(data, columns, file, cluster, loss=loss) as opened:
            training, fitters = _learners_for(opened.training, loss, with_yardstick=not cluster)
            names = opened.group, opened.time
            plan = plan_folds(training, folds, seed, *names, repeats, most_repeats=1)
            if plan is None or len(training.target.classes) == 1:
                raise GlasstreeError(
                    "A comparison needs two or more folds, rows and target values."
                )
            print_account(replace(opened, training=training), source_name(data), bool(columns.task))
            with progress("Comparing") as say:
                comparison = contest(fitters, training, plan, say, list_rows=False, at=at)
        text, first = league_text(comparison, _YARDSTICK), comparison.best(_YARDSTICK)
    if output != STANDARD:
        print(text)
    if output:
        write_table([frame_like(None, comparison.summary_columns(first))], output)
    if plot:
        _draw(comparison, source_name(data), plot)
        note(f"Drew the comparison in {plot}.")


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise GlasstreeError(f"--{name} {reason}.")


def _names(models: tuple[Path, ...]) -> list[str]:
    names = [path.stem for path in models]
    names = names if len(set(names)) == len(names) else list(map(str, models))
    if len(set(names)) < max(len(names), 2):
        raise GlasstreeError("--models takes two or more different files.")
    return names


def _of_saved(names: list[str], rows: FileRows, swaps: Path | None) -> Comparison:
    with progress("Comparing"):
        comparison = compared(names, rows, list_rows=swaps is not None)
    if swaps:
        lines = comparison.swapped
        if comparison.changed and (kept := comparison.changed.kept) is not None:
            check_kept(kept, lines)
            lines = pl.DataFrame([*kept, *lines])
        write_table([lines], swaps)
    return comparison


def _learners_for(
    training: Training, loss: Any, with_yardstick: bool
) -> tuple[Training, dict[str, Any]]:
    """The rows with copies pooled, and the fitters, named by their options for `fit`."""
    target, fitters = training.target, dict[str, Any]()
    for options in _candidates(target, loss):
        changed = {k: v for k, v in given(options).items() if k != "model"}
        flags = (f"--{name.replace('_', '-')} {value}" for name, value in changed.items())
        name = " ".join([options.model, *flags])
        fitters[name] = make_fitter(replace(options, loss=loss), target, training.schema.names)
    if with_yardstick and not (target.event or loss == "tweedie"):
        fitters[_YARDSTICK] = Boosting()
    return as_evidence(fitters["adtree"].configured(training)), fitters


def _candidates(target: Target, loss: str | None) -> Iterator[ModelOptions]:
    yield ModelOptions()
    yield from (ModelOptions(max_splits=size) for size in _SIZES)
    yield ModelOptions(max_depth=1)
    if target.is_binary:
        yield ModelOptions(model="classic")
    if target.classes:
        yield ModelOptions(model="listbb")
    if loss in (None, "squared_error", "poisson"):
        for method in (*_PRUNERS, *(_CLASS_PRUNERS if target.classes else ()), "none"):
            yield ModelOptions(model="tree", pruning=method)


def _draw(comparison: Comparison, source: str, path: Path) -> None:
    from glasstree.draw.plots import save_figure
    from glasstree.draw.tradeoff import Point, tradeoff_chart

    points = []
    for name, quality in comparison.qualities.items():
        main, text = quality.estimate(figure := quality.names[0]), safe_text(name)
        error = quality.standard_error(main)
        points.append(Point(text.split()[0], text, comparison.splits[name], main.value, error))
    save_figure(tradeoff_chart(points, figure, f"{safe_text(source)}, {comparison.basis}"), path)
