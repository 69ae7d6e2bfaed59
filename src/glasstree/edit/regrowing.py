"""Growth below a node of an ordinary tree: a new subtree, or each column's best split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.convert import as_tree
from glasstree.data.schema import Kind, Schema, Task
from glasstree.data.table import ColumnTable
from glasstree.edit.columns import names_in, with_columns
from glasstree.edit.draft import Draft
from glasstree.edit.privacy import fewest_rows
from glasstree.edit.regions import node_regions, nodes_at
from glasstree.edit.rows import labelled
from glasstree.errors import GlasstreeError, collecting_warnings
from glasstree.explain.tables import frame_like
from glasstree.fitters.ordinary import OrdinaryClasses, OrdinaryNumbers, OrdinaryTimes
from glasstree.model.edits import lifted, with_splits
from glasstree.model.splits import Branch, Split
from glasstree.model.statistics import statistics_of
from glasstree.model.text import ROOT
from glasstree.model.tree import Tree
from glasstree.model.wording import branch_text
from glasstree.refit.counting import recounted
from glasstree.shards.seam import InMemory, Shard
from glasstree.shards.training import Evidence, Training

_FITTERS: dict[Task, Any] = {
    Task.CLASSIFICATION: OrdinaryClasses,
    Task.REGRESSION: OrdinaryNumbers,
    Task.SURVIVAL: OrdinaryTimes,
}


def candidates(tree: Tree, X: Any) -> list[str]:
    """The columns that the fit could choose from and `X` has, less any that an edit dropped."""
    offered, tested = set(names_in(tree, X)), set(tree.splits.column.tolist())
    dropped = {name for edit in tree.history for name in edit.dropped}
    return [
        column.name
        for place, column in enumerate(tree.schema.columns)
        if column.name in offered
        and column.kind is not Kind.IDENTIFIER
        and (place in tested or column.name not in dropped)
    ]


def regrow(draft: Draft, marked: Sequence[int], names: list[str]) -> None:
    """Grow and prune a subtree in place of all that hangs below each of the `marked` nodes."""
    places = list(map(draft.tree.schema.names.index, names))
    draft.cut(np.isin(draft.tree.splits.parent, draft.nodes[list(marked)]))
    regions = node_regions(draft.tree)
    for node in np.unique(draft.nodes[list(marked)]).tolist():
        rows = np.flatnonzero(draft.meets(regions[node]))
        if len(rows) and places:
            grown, offset = _grown(draft, draft.shard.subset(rows), places), draft.tree.n_nodes - 1
            draft.add([replace(s, parent=s.parent + offset if s.parent else node) for s in grown])


def competing_splits(
    model: Any,
    X: Any,
    y: Any,
    at: int | str = ROOT,
    *,
    sample_weight: Any = None,
    exposure: Any = None,
) -> Any:
    """Each column's best split of the rows at one node of an ordinary tree, the best first.

    Parameters
    ----------
    at
        The number of a split in the printed tree, or the rule of a node, such as a leaf.

    Returns
    -------
    A table with `column`; `condition`, which `edit` takes as `split={at: condition}`; `gain`, the
    share of the node's Gini impurity, squared error or deviance that it removes; and `rows_true`
    and `rows_false`.
    """
    tree = as_tree(model)
    if tree.alternating:
        raise GlasstreeError(
            "Only an ordinary tree has splits that compete for a node. "
            "In an alternating tree any rule can be added beside the others."
        )
    node = nodes_at(tree, at)[0]
    node = node if isinstance(at, str) else int(tree.parents[node])
    names = candidates(tree, X)
    draft = Draft(with_columns(tree, X, names, ()))
    draft.shard = labelled(draft.tree, names, X, y, sample_weight, exposure)
    shard = draft.shard.subset(np.flatnonzero(draft.meets(node_regions(draft.tree)[node])))
    if not len(shard.y):
        raise GlasstreeError(
            f"None of these rows reaches the node {tree.rule_texts.of_node(node)}."
        )
    lines = []
    for place in map(tree.schema.names.index, names):
        for split in _grown(draft, shard, [place], pruning=None, max_splits=1):
            text = branch_text(draft.tree.schema.columns[place], split, Branch.TRUE)
            lines.append((tree.schema.names[place], text, *_figures(draft.tree, shard, split)))
    lines.sort(key=lambda line: -line[2])
    headings = ("column", "condition", "gain", "rows_true", "rows_false")
    return frame_like(X, {name: [line[at] for line in lines] for at, name in enumerate(headings)})


def _figures(tree: Tree, shard: Shard, split: Split) -> tuple[float, float, float]:
    root = lifted(tree, np.ones(tree.n_splits, bool))[0]
    tree = recounted(with_splits(root, [split]), shard)
    whole, true, false = statistics_of(tree.target).impurities(tree.stats).tolist()
    return 1 - (true + false) / whole, *tree.untilted_rows[1:].tolist()


def _grown(draft: Draft, shard: Shard, places: list[int], **settings: Any) -> list[Split]:
    """The splitters of the usual ordinary learner, on some rows and columns of the draft's."""
    schema, target, n_rows = draft.tree.schema, draft.tree.target, len(shard.y)
    table = ColumnTable(list(map(shard.table.column, places)), n_rows)
    training = Training(
        InMemory(replace(shard, table=table)),
        Schema(tuple(schema.columns[place] for place in places)),
        replace(target, class_weight=()),  # The weights have it already.
        n_rows,
        evidence=Evidence(n_rows) if target.exposure else None,  # Exposure counts no cases.
    )
    if (target.event and np.signbit(shard.y).all()) or (target.power and not shard.y.any()):
        return []
    fitter = _FITTERS[target.task]
    settings |= {"criterion": "poisson"} if target.power else {}
    with collecting_warnings():  # They would be about one node's rows.
        least = fewest_rows(len(draft.shard.y))
        grown = fitter(min_samples_leaf=least, **settings).fit_training(training).tree_

    def in_our_terms(split: Split) -> Split:
        theirs, place = grown.schema.columns[split.column], places[split.column]
        if not (theirs.levels and split.levels):
            return replace(split, column=place)
        true = {*split.levels, *[None] * (split.missing is Branch.TRUE)}
        ours = enumerate(map(theirs.code_of, schema.columns[place].levels))
        return replace(split, column=place, levels=tuple(at for at, code in ours if code in true))

    return list(map(in_our_terms, grown.splits))
