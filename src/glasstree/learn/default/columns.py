"""Chooses the few columns that stand for most of a tree's score."""

import numpy as np

from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.learn.default.grown import Grown
from glasstree.learn.default.limits import ColumnLimits
from glasstree.model.tree import Tree
from glasstree.refit.newton import Problem


def best_columns(grown: Grown, limits: ColumnLimits) -> tuple[int, ...]:
    """Leaves out, one by one, the column whose splitters the others can best make up for.

    That is judged by the squared change in the rows' scores. The loss would overlook a column that
    makes some rows certain, as it has no curvature there.
    """
    working = grown.working()
    working.drop(np.arange(working.tree.n_splits) >= grown.size)
    tree = working.fit(grown.tolerance)
    flat = Problem(*working.counts, working.point.ridges).at(0 * tree.values, curved=True)
    values, inverse = working.point.values.T, flat.inverse
    nodes, is_left = _nodes_by_column(tree, limits.sources), np.ones(tree.n_nodes, bool)
    optional = sorted(nodes.keys() - set(limits.required))
    while limits.most and len(optional) + len(limits.required) > limits.most:
        owns = [np.flatnonzero(nodes[column] & is_left) for column in optional]
        cheapest = int(
            np.argmin(np.array([_cost(values, inverse, own) for own in owns], np.float32))
        )
        own = owns[cheapest]
        shares = np.linalg.solve(inverse[:, own][:, :, own], inverse[:, own])
        values = values - (values[:, None, own] @ shares)[:, 0]
        inverse = inverse - inverse[:, :, own] @ shares
        is_left[own] = False
        del optional[cheapest]
    return (*limits.required, *optional)


def _nodes_by_column(tree: Tree, sources: Ints) -> dict[int, Bools]:
    """The nodes whose rules test each of the user's columns."""
    columns, places = np.unique(sources[tree.splits.column], return_inverse=True)
    tests = np.zeros((tree.n_nodes, len(columns)), bool)
    for node, place in enumerate(places.repeat(2).tolist(), 1):
        tests[node] = tests[tree.parents[node]]
        tests[node, place] = True
    return dict(zip(columns.tolist(), tests.T, strict=True))


def _cost(values: Floats, inverse: Floats, nodes: Ints) -> float:
    """Wald's: the rise in a quadratic when these values go to zero and the others adjust."""
    pull = np.linalg.solve(inverse[:, nodes][:, :, nodes], values[:, nodes, None])[:, :, 0]
    return float((pull * values[:, nodes]).sum())
