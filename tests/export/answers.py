"""What the tests of every engine share: the comparison with `predict`, and telling trees."""

from dataclasses import replace

import numpy as np
import polars as pl

from glasstree.data.schema import Column, Kind, Schema, Target, Task
from glasstree.explain.reasons import points_and_reasons
from glasstree.model.checks import check
from glasstree.model.links import Link, LogOdds
from glasstree.model.splits import Split, Splits
from glasstree.model.survival import Curves
from glasstree.model.tree import Tree
from tests.export.databases import MariaDB
from tests.random_trees import probe_rows, random_tree, with_codes

_ROWS = {}


def assert_same(engine, tree, frame=None, types=None, **options):
    check(tree)
    frame = _rows_for(tree) if frame is None else frame
    if isinstance(engine, MariaDB):  # It has no infinity.
        frame = frame.with_columns(pl.col(pl.Float64).replace([-np.inf, np.inf], None))
    found = engine(tree, frame, **options, **({"types": types} if types else {}))
    # A name that is a column's too gets an ending, and MySQL has no emoji in names.
    found = {_plain(name, frame.columns): values for name, values in found.items()}
    if tree.link is Link.LOG:
        np.testing.assert_allclose(found.pop("prediction"), tree.predict(frame), rtol=1e-12)
    else:
        assert found.pop("prediction") == tree.predict(frame).tolist()
    if times := options.pop("at", None):
        risks = [found.pop(f"risk_at_{time:g}") for time in times]
        expected = 1 - tree.predict_survival(frame, times).T
        np.testing.assert_allclose(risks, expected, rtol=1e-9, atol=1e-15)
    if classes := tree.target.classes:
        shares = [found.pop(name) for name in list(found) if name.startswith("probability_")]
        assert len(shares) == len(classes)
        np.testing.assert_allclose(shares, tree.predict_proba(frame).T, rtol=0, atol=1e-12)
    top = options.pop("reasons", 0)
    others = points_and_reasons(tree, tree.encode(frame), top, **options)
    assert found == others.to_dict(as_series=False)


def _rows_for(tree):
    """Made once, for all the engines."""
    key = tuple(tree.schema.columns), tuple(tree.splits)
    if key not in _ROWS:
        _ROWS[key] = probe_rows(tree)
    return _ROWS[key]


def _plain(name, columns):
    return name.removesuffix("_2") if name.removesuffix("_2") in columns else name


def large_tree(form, chain):
    return random_tree(form, 2, 2000, chain=chain, kinds=[Kind.NUMBER] if chain else list(Kind))


def telltale(columns, splits, alternating=True):
    """A regression tree whose prediction shows each branch that a row took."""
    values = 2.0 ** np.arange(2 * len(splits) + 1)[:, None]
    splits = Splits.of(splits)
    if not alternating:
        values[splits.parent] = 0
    stats = np.zeros((len(values), 3))
    return Tree(Schema(tuple(columns)), Target(), splits, values, stats, Link.IDENTITY, alternating)


def survival(tree):
    """A regression tree's splitters as a survival model, whose curves end at 0."""
    rng, tree = np.random.default_rng(0), with_codes(tree)
    falls = rng.uniform(0.5, 1, (1 if tree.alternating else tree.n_nodes, 3)) * [1, 1, 0]
    curves = Curves((1.0, 2.5, 7.0), tuple(map(tuple, falls.cumprod(axis=1).tolist())))
    rows = tree.stats[:, :1]
    return replace(
        tree,
        target=Target("days", task=Task.SURVIVAL, event="died"),
        stats=np.hstack([rows, 0 * rows + 0.5, rows, rows / 2]),
        link=Link.LOG if tree.alternating else Link.IDENTITY,
        curves=curves,
    )


def in_points(tree, slope):
    """The tree with few and small whole points, so that totals tie and lie on the cutoff."""
    values = np.random.default_rng(0).integers(-3, 4, tree.values.shape).astype(float)
    return replace(tree, values=values, point_scale=LogOdds(-2 * slope, slope))


def additive(seed, slope):
    """Each splitter hangs under the root, or under another on its own column."""
    tree = with_codes(random_tree("logit", seed, 25, awkward=seed == 1), seed)
    splits = list(tree.splits)
    for s, split in enumerate(splits):
        if splits[(split.parent - 1) // 2].column != split.column:
            splits[s] = replace(split, parent=0)
    tree = in_points(replace(tree, splits=Splits.of(splits)), slope)
    frame = probe_rows(tree)
    rows = tree.router.reached(tree.encode(frame)).sum(axis=0)
    return replace(tree, stats=np.column_stack([rows, rows]))


def tied(slope):
    """Three columns that each take 2 points off half of the rows, and give a blank the mean."""
    columns = tuple(map(Column, "bca"))
    splits = Splits.of([Split(0, column) for column in (2, 0, 1)])
    values, stats = np.array([[3.0], *[[-1], [1]] * 3]), np.array([[2.0, 2], *[[1, 1]] * 6])
    target, scale = Target("y", ("good", "bad")), LogOdds(-2 * slope, slope)
    return Tree(Schema(columns), target, splits, values, stats, Link.LOGIT, True, point_scale=scale)
