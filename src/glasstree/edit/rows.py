"""A user's rows, encoded for a tree and for the columns that an edit brings in."""

from collections.abc import Iterable
from typing import Any

from glasstree.data.frames import SERIAL, encode
from glasstree.data.outcomes import read_exposure
from glasstree.data.table import Table
from glasstree.errors import GlasstreeError
from glasstree.explain.routes import row_weights
from glasstree.kernels.arrays import Floats
from glasstree.kernels.threads import Threads
from glasstree.model.tree import Tree
from glasstree.prune.models import shard_of, without_slips
from glasstree.refit.calibration import scored
from glasstree.shards.seam import Shard


def encoded(tree: Tree, names: Iterable[str], X: Any, threads: Threads = SERIAL) -> Table:
    needed = {*tree.splits.column.tolist(), *map(tree.schema.names.index, names)}
    return encode(X, tree.schema, sorted(needed), None, threads)


def labelled(
    tree: Tree,
    names: Iterable[str],
    X: Any,
    y: Any,
    weights: Any,
    exposure: Any,
    threads: Threads = SERIAL,
) -> Shard:
    """The weights include the model's class weights."""
    if X is None or y is None:
        raise GlasstreeError("Pass both X and y.")
    shard = shard_of(
        tree, (encoded(tree, names, X, threads), y, weights, exposure), "train", threads
    )
    assert shard is not None
    return without_slips(tree, shard)


def weighted_scores(
    tree: Tree, shard: Shard | None, X: Any, sample_weight: Any, exposure: Any
) -> tuple[Floats, Floats] | None:
    """The scores of the labelled rows, or else of `X`, and weights without class weights."""
    if shard:
        return scored(shard, tree)[::2]
    if X is None:
        return None
    if not (table := tree.encode(X)).n_rows:
        raise GlasstreeError("X has no rows.")
    scores, weights = tree.scores(table), row_weights(table, sample_weight)
    if exposure is None and tree.target.exposure:
        raise GlasstreeError(
            f"The base rate is for a unit of {tree.target.exposure!r}, so each row counts by that. "
            "Pass exposure=."
        )
    return scores, weights if exposure is None else weights * read_exposure(exposure, 0 * weights)
