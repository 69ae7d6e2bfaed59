"""`edit`: change the conditions, refit the values, then set the base rate and the threshold."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.convert import as_tree, threads_of
from glasstree.edit.columns import with_columns
from glasstree.edit.draft import Draft
from glasstree.edit.fixing import fixings
from glasstree.edit.given_bands import listed
from glasstree.edit.privacy import without_small_bands
from glasstree.edit.rates import recorded, with_base_rate, with_calibration, with_threshold
from glasstree.edit.refitting import refitted
from glasstree.edit.regions import node_regions, nodes_at, region_of
from glasstree.edit.regrowing import candidates, regrow
from glasstree.edit.rows import labelled, weighted_scores
from glasstree.edit.rule_text import clauses_of
from glasstree.edit.structure import Structure, dropped
from glasstree.errors import GlasstreeError, option
from glasstree.explain.routes import check_rows_given
from glasstree.kernels.threads import Threads
from glasstree.model.edits import without
from glasstree.model.history import Edit
from glasstree.model.tree import Tree
from glasstree.refit.counting import recounted
from glasstree.refit.whole import within_points_of
from glasstree.shards.privacy import without_untested_texts
from glasstree.shards.profile import marked_complete, profiled
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.special import find_column


def edit(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    exposure: Any = None,
    bands: Mapping[str, Any] | None = None,
    drop: Any = None,
    add: Any = None,
    fix: Mapping[str, float | None] | None = None,
    split: Mapping[int | str, str] | None = None,
    regrow: Any = False,
    threshold: float | None = None,
    base_rate: Any = None,
    recalibrate: bool = False,
    note: str = "",
) -> Tree:
    """A new `Tree` with these changes, which its `history` lists. The argument is unchanged.

    Given rows, the values are refitted on them, unless only the threshold, the base rate or the
    calibration changes. Only `drop`, `threshold` and `base_rate` work without rows.

    Parameters
    ----------
    model
        A fitted glasstree estimator, a `Tree` or a scikit-learn decision tree.
    X, y, sample_weight, exposure
        Rows, as the model's `fit` takes them. In survival `y` is the pair (time, event).
    bands
        For each column, its cuts (`[25, 40]`) or its groups of categories (`[["a", "b"], ["c"]]`).
        They replace every condition on it. The column may be new to the model.
    drop
        Names of columns, and numbers of splits in the printed tree.
    add
        A rule or several, written as `rules` prints them: `"age < 25 and home = rent"`.
    fix
        For an alternating tree, the value that a band keeps from now on: `{"age < 25": 0.5}`.
        That is a factor where the model prints factors. None releases it.
    split
        A new condition for a split, by its number, or for a node of an ordinary tree, by its rule.
    regrow
        For an ordinary tree: True to grow it again below what changed, or the splits and nodes
        below which to do so.
    threshold
        The probability from which the positive class is predicted.
    base_rate
        The share of the positive class, a dict of each class's share, or in regression the mean.
        Only the root moves. Given `X`, the mean prediction for its rows then equals it.
    recalibrate
        Fit only a slope and an intercept to the rows, which keeps the ranking.
    note
        The reason, to keep beside each change.
    """
    before = as_tree(model)
    if not isinstance(note, str):
        raise GlasstreeError(f"note must be a text, not {note!r}.")
    if X is None:
        check_rows_given(X, y, sample_weight, exposure)
    if recalibrate and base_rate is not None:
        raise GlasstreeError("Recalibration takes the rows' own base rate. Ask for only one.")
    names = {_name(before, key): given for key, given in _named("bands", bands).items()}
    structure = Structure(before, names, listed(add), _named("split", split))
    drop, fix, regrow = listed(drop), _named("fix", fix), [] if regrow is False else listed(regrow)
    if fix and not (before.alternating and before.values.shape[1] == 1):
        raise GlasstreeError("Only an alternating tree with one score has bands to fix.")
    if regrow and before.alternating:
        raise GlasstreeError("Only an ordinary tree can be regrown. Add rules or bands instead.")
    reshapes = any([structure.bands, structure.add, structure.split, drop, fix, regrow])
    only_rescales = not reshapes and (threshold is not None or base_rate is not None or recalibrate)

    with threads_of(model) as threads:
        rows = X, y, sample_weight, exposure, threads
        if y is None:
            shard, tree = None, _without_rows(structure, drop)
            if fix or regrow or recalibrate or not (reshapes or only_rescales):
                raise _needs_rows()
        elif only_rescales:
            shard, tree = labelled(before, (), *rows), before
        else:
            shard, tree = _with_rows(structure, drop, fix, regrow, rows)
        if shard and recalibrate:
            tree = with_calibration(tree, shard)
        if base_rate is not None:
            weighted = weighted_scores(tree, shard, X, sample_weight, exposure)
            tree = with_base_rate(tree, base_rate, weighted)
        if threshold is not None:
            tree = with_threshold(tree, threshold)
        if shard and not only_rescales:
            tree = marked_complete(profiled(tree, InMemory(shard)))
        elif shard and (recalibrate or base_rate is not None):
            shard = without_small_bands(shard, tree, before)
            tree = profiled(recounted(tree, shard), InMemory(shard))
    noted = (replace(change, note=note) for change in tree.history[len(before.history) :])
    return replace(tree, history=(*before.history, *noted))


def _without_rows(structure: Structure, drop: list[Any]) -> Tree:
    """What hangs below a dropped splitter goes too, as nothing says what it would be worth."""
    before = structure.printed
    known = node_regions(before) if structure.add else []
    rules = [region_of(before.schema, clauses_of(rule)) for rule in structure.add]
    if structure.bands or structure.split or not all(rule in known for rule in rules):
        raise _needs_rows()
    by_number, by_column, edits = dropped(before, drop)
    if not drop:
        return before
    if not (before.alternating or before.rows[0]):
        raise _needs_rows()
    tree = recorded(within_points_of(before, without(before, by_number | by_column)), *edits)
    return without_untested_texts(recorded(tree, *fixings(tree, {})))


def _with_rows(
    structure: Structure,
    drop: list[Any],
    fix: Mapping[str, Any],
    regrown: list[Any],
    rows: tuple[Any, Any, Any, Any, Threads],
) -> tuple[Shard, Tree]:
    before, X = structure.printed, rows[0]
    by_number, by_column, edits = dropped(before, drop)
    draft = Draft(recorded(before, *edits))
    gone = draft.at_or_below(by_number if before.alternating else by_number | by_column)
    draft.changed += before.splits.parent[gone].tolist()
    draft.remove(gone | by_column)
    names, growing = structure.columns(), candidates(draft.tree, X) if regrown else []
    if both := [name for name in names if name in drop]:
        raise GlasstreeError(f"This edit both drops the column {both[0]!r} and tests it.")
    draft.tree = with_columns(draft.tree, X, names + growing, structure.bands)
    draft.shard = labelled(draft.tree, names + growing, *rows)
    edits = list(structure.apply(draft))
    if regrown:
        edits.append(_regrown(draft, before, regrown, growing))
    tree = recorded(without_untested_texts(draft.tree), *edits)
    tree = recorded(tree, *fixings(tree, fix))
    shard = without_small_bands(draft.shard, tree, before)
    return shard, refitted(tree, before, structure.add, shard)


def _regrown(draft: Draft, before: Tree, places: list[Any], names: list[str]) -> Edit:
    marked = [n for at in places for n in (draft.changed if at is True else nodes_at(before, at))]
    if not marked:
        raise GlasstreeError("No split changes, so say below which split or node to regrow.")
    regrow(draft, marked, names)
    rules = map(draft.tree.rule_texts.of_node, np.unique(draft.nodes[marked]).tolist())
    return Edit(f"Regrew the tree below {'; '.join(rules)}.")


def _name(tree: Tree, key: object) -> str:
    """A column may be given by its position."""
    return (
        key if isinstance(key, str) else tree.schema.names[find_column(key, tree.schema, "bands")]
    )


def _named(name: str, given: Any) -> Mapping[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise GlasstreeError(f"{name} must be a dict, not {given!r}.")
    return given or {}


def _needs_rows() -> GlasstreeError:
    rows = option("X and y", "the table after the model's file")
    return GlasstreeError(f"This edit needs labelled rows to fit values on. Pass {rows}.")
