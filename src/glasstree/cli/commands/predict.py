"""`glasstree predict`"""

import sys
from collections.abc import Callable, Generator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

import polars as pl

from glasstree.cli.options import (
    Class,
    Cluster,
    Data,
    FileOptions,
    Keep,
    Model,
    Names,
    Output,
    Positive,
    ReasonCodes,
    Times,
)
from glasstree.cli.outputs import check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.rows import read_options
from glasstree.cli.tables import check_kept, write_table
from glasstree.data.labels import class_named
from glasstree.data.table import Table
from glasstree.errors import GlasstreeError
from glasstree.files import ReadOptions
from glasstree.files.predictions import predictions
from glasstree.files.scoring import read_for
from glasstree.model.file import load
from glasstree.model.tree import Tree

Score = Callable[[Table], pl.DataFrame]


def run(
    model: Model,
    data: Data,
    /,
    *,
    output: Output = None,
    keep: Keep = (),
    at: Times = (),
    reasons: Positive = None,
    toward: Class = None,
    reason_codes: ReasonCodes = None,
    cluster: Cluster = None,
    file: FileOptions = FileOptions(),
) -> None:
    """Score the rows of a table, in their order.

    Parameters
    ----------
    output
        A CSV or Parquet file to write. By default, CSV on standard output.
    at
        For a survival model, add the risk of the event by this time. May be repeated.
    reasons
        Add this many columns that count most against each row, and the row's band in each.
    toward
        The class that the reasons push toward or, in regression, high or low.
    """
    check_outputs(table=output, inputs=[model, data, reason_codes])
    if (toward or reason_codes) and not reasons:
        raise GlasstreeError("--toward and --reason-codes need --reasons, as in --reasons 4.")
    tree, options = load(model), read_options(file)
    if at and not tree.target.event:
        raise GlasstreeError("--at is for a survival model, and this is none.")
    wording = {}
    if reasons:
        from glasstree.explain.codes import as_codes

        wording = {"toward": class_named(toward, tree.target), "codes": as_codes(reason_codes)}
    score = partial(predictions, tree, reasons=reasons or 0, at=at, **wording)
    if cluster:
        from glasstree.files.pieces import find_files, for_each_piece

        check_outputs(table=output, inputs=find_files(data))
        whole = partial(_scored_piece, tree, score, keep)
        frames = for_each_piece(cluster, whole, data, options, tree.schema)
    else:
        frames = _scored_batches(tree, score, keep, data, options)
    # A line of progress would garble rows that go to the same terminal.
    shown = progress("Predicting") if output or not sys.stdout.isatty() else nullcontext()
    with shown, closing(frames):
        write_table(frames, output)


def _scored_batches(
    tree: Tree, score: Score, keep: Names, path: Path, options: ReadOptions
) -> Generator[pl.DataFrame]:
    for batch in read_for(tree, path, options, keep):
        results = score(batch.table)
        check_kept(batch.kept, results)
        yield pl.DataFrame([*batch.kept, *results])


def _scored_piece(
    tree: Tree, score: Score, keep: Names, path: Path, options: ReadOptions
) -> pl.DataFrame:
    return pl.concat(_scored_batches(tree, score, keep, path, options))
