"""Turns the user's model and rows into a `Job`, and a method's result back into such a model."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral
from operator import attrgetter
from typing import Any

import numpy as np

from glasstree.convert import as_tree
from glasstree.convert.pipeline import transformed, with_last_step
from glasstree.convert.scikit import impurities, to_sklearn
from glasstree.data.frames import SERIAL
from glasstree.data.labels import encode_outcomes, encode_weights
from glasstree.data.outcomes import Paired, as_times
from glasstree.errors import GlasstreeError, collecting_warnings, listing, warn
from glasstree.folds.dealing import folds_for
from glasstree.folds.loop import usable_folds
from glasstree.kernels.arrays import Ints
from glasstree.kernels.threads import Threads
from glasstree.model.tree import Tree
from glasstree.model.upward import is_dask
from glasstree.prune.job import Job, Pruned
from glasstree.prune.path import OnDemand, PruningPath
from glasstree.shards.evidence import as_evidence
from glasstree.shards.groups import read_groups
from glasstree.shards.outliers import without_wild_targets
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.training import Evidence, Training

#: `(X, y)`, `(X, y, weights)` or `(X, y, weights, exposure)`.
Rows = tuple[Any, ...]


def job_for(
    model: Any,
    train: Rows | None,
    valid: Rows | None,
    cv: Any = None,
    groups: Any = None,
    threads: Threads = SERIAL,
) -> Job:
    if hasattr(model, "steps"):  # A Pipeline: its last step is pruned, on the rows as it gets them.
        train, valid = (
            (transformed(model, rows[0]), *rows[1:])
            if isinstance(rows, tuple | list) and rows
            else rows
            for rows in (train, valid)
        )
        return job_for(model[-1], train, valid, cv, groups, threads)
    tree = as_tree(model)
    if not (tree.alternating or tree.rows[0]):
        raise GlasstreeError("This tree has no counts of its training rows, which pruning needs.")
    training = shard_of(tree, train, "train", threads)
    if training and tree.alternating:
        training = without_slips(tree, training)
    held_out = shard_of(tree, valid, "valid", threads)
    folds = None
    if train and training and model is not tree:
        folds = partial(_fold_jobs, model, train, training, cv, groups)
    elif cv is not None or groups is not None:
        raise GlasstreeError("To cross-validate, pass an estimator (not a Tree) and train=(X, y).")
    return Job(
        tree,
        InMemory(training) if training else None,
        InMemory(held_out) if held_out else None,
        folds,
        partial(impurities, model) if _is_foreign(model) else None,
    )


def like(model: Any, cut: Pruned) -> Any:
    """The pruned tree as a model of the same type as `model`."""
    if hasattr(model, "steps"):
        return with_last_step(model, like(model[-1], cut))
    if isinstance(model, Tree):
        return cut.tree
    if _is_foreign(model):
        assert cut.kept is not None
        return to_sklearn(model, cut.kept, cut.rebuilt)
    pruned = copy.copy(model)
    pruned.tree_, pruned.pruning_path_ = cut.tree, kept_path(cut)
    return pruned


def kept_path(cut: Pruned) -> PruningPath | None:
    """The path behind a choice, as an estimator keeps it: its models are `Tree`s."""
    if cut.path is None:
        return None
    return replace(cut.path, models=OnDemand(attrgetter("tree"), cut.path.models))


def _is_foreign(model: Any) -> bool:
    return not isinstance(getattr(model, "tree_", model), Tree)


def shard_of(tree: Tree, rows: Rows | None, name: str, threads: Threads) -> Shard | None:
    if rows is None:
        return None
    if not (isinstance(rows, tuple | list) and len(rows) in (2, 3, 4)):
        raise GlasstreeError(
            f"{name} must be (X, y), (X, y, weights) or (X, y, weights, exposure)."
        )
    if any(map(is_dask, rows)):
        raise GlasstreeError(
            f"{name} must be in memory: pass a sample, or call compute(). "
            "To prune on a cluster, set pruning= on the estimator and fit it there."
        )
    target = tree.target
    table, (y, weights) = tree.encode(rows[0], threads), encode_outcomes(rows[1], target, *rows[2:])
    if table.n_rows != len(y) or not len(y):
        raise GlasstreeError(f"{name} has {table.n_rows:,} rows and {len(y):,} targets.")
    if target.classes and y.min() == len(target.classes):
        warn(f"No label in {name} is one of the tree's classes, {listing(target.classes)}.")
    if target.class_weight:
        weights = weights * np.append(target.class_weight, 1)[y]
    if name == "train" and target.classes and (unseen := y == len(target.classes)).any():
        # A refit has no place for them.
        y, weights = np.where(unseen, 0, y), np.where(unseen, 0, weights)
        warn(f"Left out {unseen.sum():,} of the rows in train, whose labels the model never saw.")
    if not weights.any():
        raise GlasstreeError(f"No row in {name} counts: check its labels and weights.")
    return Shard(table, y, weights, threads=threads)


def without_slips(tree: Tree, shard: Shard) -> Shard:
    """A refit leaves out the wild targets that a fit would."""
    n_rows = len(shard.y)
    training = Training(
        InMemory(shard), tree.schema, tree.target, n_rows, evidence=Evidence(n_rows)
    )
    return without_wild_targets(training).shards.gather(replace)[0]


def _fold_jobs(model: Any, train: Rows, shard: Shard, cv: Any, groups: Any) -> Iterator[Job]:
    from sklearn.base import clone
    from sklearn.utils import indexable

    template, tree = clone(model), as_tree(model)
    settings = template.get_params()
    own = settings.get("cv")
    if not (isinstance(own, Integral) or hasattr(own, "split")):
        own = 10  # Listed pairs are positions in one table, and fit no other.
    unpruned = {"pruning": None, "pruning_options": None, "ccp_alpha": 0.0, "cv": own}
    unpruned |= getattr(model, "_grown_with", {})
    if tree.alternating:
        unpruned["max_splits"] = tree.n_splits
    template.set_params(**{name: unpruned[name] for name in unpruned.keys() & settings.keys()})
    X, y, weights, exposure = (*train, None, None)[:4]
    if tree.target.event:
        y = as_times(y)
    elif not isinstance(y, Paired):
        y = Paired(y, exposure)
    try:
        parts = indexable(X, encode_weights(weights, len(shard.y)), *vars(y).values())
    except (TypeError, ValueError):
        raise GlasstreeError(
            f"Cannot take folds from a {type(train[0]).__name__}. Pass a data frame or an array."
        ) from None
    cv = own if cv is None else cv
    if isinstance(cv, str | float) or (isinstance(cv, Integral) and cv < 2):
        raise GlasstreeError(f"cv must be 2 or more folds, a splitter or index pairs, not {cv!r}.")
    numbers = _copies(tree, X, y) if groups is None else read_groups(groups, len(shard.y)).codes
    shard, seed = replace(shard, groups=numbers), settings.get("random_state")
    folds = folds_for(InMemory(shard), cv, bool(tree.target.classes), seed, (X, y.values, groups))
    for fold in usable_folds(InMemory(shard), folds):
        pair = folds.pairs(shard)[fold.number]
        growing, held_out = (_some(parts, rows) for rows in pair)
        grouped = groups is not None and "cv" in settings
        extras = {"groups": np.asarray(groups)[pair[0]]} if grouped else {}
        seconds = {"exposure": growing[1].exposure, "event": growing[1].event}
        extras |= {name: column for name, column in seconds.items() if column is not None}
        grown = clone(template)
        if "pos_label" in settings and tree.target.positive not in shard.y[pair[0]]:
            grown.set_params(pos_label=None)
        with collecting_warnings():  # Rare levels and labels are bound to miss some folds.
            grown.fit(growing[0], growing[1].values, growing[2], **extras)
            refitting = growing if tree.alternating else None
            job = job_for(grown, refitting, held_out, threads=shard.threads)
        yield job


def _some(parts: list[Any], rows: Ints) -> Rows:
    from sklearn.utils import _safe_indexing

    X, weights, *y = (None if part is None else _safe_indexing(part, rows) for part in parts)
    return X, Paired(*y), weights


def _copies(tree: Tree, X: Any, y: Paired) -> Ints | None:
    """Where rows are copied: a group for each row and its copies."""
    with collecting_warnings():
        given = X, y, None, None, tree.target.task, False, SERIAL
        evidence = as_evidence(Training.in_memory(*given)).evidence
    assert evidence
    return evidence.stand_ins if evidence.n_copies and not evidence.are_counts else None
