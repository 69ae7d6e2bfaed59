"""`glasstree fit`"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from glasstree.cli.account import print_account
from glasstree.cli.commands.points import ScaleOptions
from glasstree.cli.learners import ModelOptions, make_fitter, wants_declared_order
from glasstree.cli.options import (
    At,
    Cluster,
    ColumnOptions,
    FileOptions,
    FitData,
    Folds,
    Positive,
    given,
)
from glasstree.cli.outputs import check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.terminal import note, print_prose
from glasstree.cli.training import open_training
from glasstree.convert import save
from glasstree.errors import GlasstreeError
from glasstree.files.labelled import source_name
from glasstree.model.amounts import count_text
from glasstree.model.layout import paragraph
from glasstree.model.text import tree_text
from glasstree.model.tree import Tree, is_by_column
from glasstree.shards.evidence import as_evidence
from glasstree.validate.cross_validation import fit_and_validate
from glasstree.validate.plan import plan_folds
from glasstree.validate.result import Validation
from glasstree.validate.text import bands_text, choices_text, quality_text, stability_text
from glasstree.validate.validation import validated

# A larger tree would push everything else off the screen.
_MAX_SPLITS_PRINTED = 100
_ALTERNATING = ("adtree", "classic")


def run(
    data: FitData,
    /,
    *,
    columns: ColumnOptions,
    output: Annotated[Path | None, Parameter(alias="-o", metavar="MODEL")] = None,
    report: Annotated[Path | None, Parameter(metavar="HTML")] = None,
    folds: Folds = None,
    repeats: Positive = None,
    details: bool = False,
    at: At = None,
    points: bool = False,
    scale: ScaleOptions = ScaleOptions(),
    cluster: Cluster = None,
    learner: ModelOptions = ModelOptions(),
    file: FileOptions = FileOptions(),
) -> None:
    """Learn a model from a table, print it and measure it.

    Parameters
    ----------
    output
        Save the model in this JSON file.
    report
        Write a report for readers in this HTML file.
    folds
        Folds to measure quality on, or 0 to skip. By default 5; one hold-out on a large table.
    repeats
        How often to repeat the cross-validation. By default up to 3 times on a small table.
    details
        Print every figure, how often the folds chose each column, and each band's interval.
    points
        Convert the model to whole points, and measure those. Any option of the scale implies it.
    """
    check_outputs(output, report, inputs=[data])
    if cluster:
        from glasstree.files.pieces import find_files

        check_outputs(output, report, inputs=find_files(data))
    if report:
        from glasstree.draw import require_report

        require_report()
        from glasstree.draw.report.fitted import report_fit
    wanted = scale.scale() if points or given(scale) else None
    if wanted and wanted.max_points and learner.model == "adtree" and not learner.max_depth:
        learner = replace(learner, max_depth=1)
    order = wants_declared_order(learner)
    with open_training(data, columns, file, cluster, learner.jobs, order, learner.loss) as opened:
        fitter = make_fitter(learner, opened.training.target, opened.training.schema.names)
        target = opened.training.target
        if wanted and not ((target.is_binary or target.event) and learner.model in _ALTERNATING):
            raise GlasstreeError("Points need two classes or survival, and an alternating tree.")
        as_read = fitter.configured(opened.training)
        training = as_evidence(as_read)
        plan = plan_folds(training, folds, learner.seed, opened.group, opened.time, repeats)
        print_account(
            replace(opened, training=training), source_name(data), columns.task is not None
        )
        with progress("Fitting") as say:
            model, fits = fit_and_validate(fitter, training, plan, say, as_read, wanted, at)
            validation = validated(model, fits, details) if fits else None
            if report:
                say("Writing the report")
                report_fit(model, as_read, fits, report, source_name(data))
    if output:
        save(model, output)
    _print_tree(model.tree_, saved=output is not None)
    _print_validation(model.tree_, as_read.n_rows, validation, details)
    sys.stdout.flush()
    for what, path in (("model", output), ("report", report)):
        if path:
            note(f"Saved the {what} to {path}.")


def _print_tree(tree: Tree, saved: bool) -> None:
    if tree.n_splits <= _MAX_SPLITS_PRINTED or is_by_column(tree) or not saved:
        print(tree)
        return
    depth = sorted(tree.depths[1::2].tolist())[_MAX_SPLITS_PRINTED] - 1
    print(tree_text(tree, max(depth, 1)))
    print("These are the top levels. `glasstree show` prints the whole tree.")


def _print_validation(
    tree: Tree, n_rows: int, validation: Validation | None, details: bool
) -> None:
    fitted = f"The tree is fitted on all {count_text(n_rows, 'row')}."
    if validation is None:
        print(f"\n{fitted} Its quality was not measured.")
        return
    print(f"\n{paragraph(f'Quality {validation.basis}')}\n")
    print(quality_text(validation.quality, brief=not details))
    print_prose(fitted, "Each row measured was held out from a repeat of the whole fit.")
    if (choices := validation.choices) and choices.n_fits > 1 and choices.shares:
        print(f"\n{stability_text(choices) if details else choices_text(choices)}")
    if validation.band_intervals:
        print(f"\n{bands_text(validation.band_intervals, tree)}")
