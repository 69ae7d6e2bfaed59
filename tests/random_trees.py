"""Seeded random trees of every form, and rows that probe each of their conditions."""

import math
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from glasstree.data.frames import encode
from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.model.links import Link
from glasstree.model.splits import Branch, Split, Splits, Test
from glasstree.model.tree import Tree, ordinary_tree

#: Each form's link, whether it is alternating, and its number of classes (0 for regression).
FORMS = {
    "ordinary_regression": (Link.IDENTITY, False, 0),
    "ordinary_one_class": (Link.IDENTITY, False, 1),
    "ordinary_binary": (Link.IDENTITY, False, 2),
    "ordinary_many": (Link.IDENTITY, False, 4),
    "alternating_regression": (Link.IDENTITY, True, 0),
    "alternating_one_class": (Link.SOFTMAX, True, 1),
    "logit": (Link.LOGIT, True, 2),
    "half_logit": (Link.HALF_LOGIT, True, 2),
    "softmax": (Link.SOFTMAX, True, 3),
}

AWKWARD = (
    "it's", 'say "hi"', "a&b", "<script>x</script>", "$x$", "[red]", "end */ /* start", "slash\\",
    "two\nlines", "возраст", "select", "a b", "a_b", "a-b", "-- note", "=1+1", "int", "row",
    "prediction", "score", "1st", "??/", "%s {0}", " padded ", "'''\"\"\"", "😀", "`;", "\\N",
)  # fmt: skip
UNSEEN = "never seen"

_DAY = 86_400_000_000
_KINDS = (Kind.NUMBER, Kind.NUMBER, Kind.NUMBER, Kind.CATEGORY, *Kind)
# A temporal kind's lowest and highest value, its smallest step and its polars type.
_TEMPORAL = {
    Kind.DATE: (-9_000 * _DAY, 25_000 * _DAY, _DAY, pl.Date),
    Kind.DATETIME: (-9_000 * _DAY, 25_000 * _DAY, 1, pl.Datetime("us")),
    Kind.TIME: (10, _DAY - 10, 1, pl.Time),
    Kind.DURATION: (-40 * _DAY, 400 * _DAY, 1, pl.Duration("us")),
}


def random_tree(form, seed=0, n_splits=20, *, awkward=False, chain=False, kinds=tuple(Kind)):
    """A tree of one of `FORMS` whose statistics are those of made-up rows, on columns of `kinds`.

    The seed also cycles through either positive class, two thresholds and the types of label.
    `awkward` takes names, levels and labels from `AWKWARD`; `chain` makes it `n_splits` deep.
    """
    return _random_tree(form, seed, n_splits, awkward, chain, frozenset(kinds))


@cache
def _random_tree(form, seed, n_splits, awkward, chain, kinds):
    link, alternating, n_classes = FORMS[form]
    rng = np.random.default_rng([seed, n_splits, list(FORMS).index(form)])
    schema = _schema(rng, [kind for kind in _KINDS if kind in kinds], awkward)
    target = _target(rng, seed, n_classes, awkward)
    n_rows = 60 + 8 * n_splits
    X = np.column_stack([_training_values(rng, column, n_rows) for column in schema.columns])
    y = rng.integers(n_classes, size=n_rows) if n_classes else rng.normal(50, 20, n_rows)
    splits, rows_at, open_nodes = [], [np.arange(n_rows)], [0]
    while len(splits) < n_splits:
        parent = open_nodes[-1] if chain else open_nodes[rng.integers(len(open_nodes))]
        rows = rows_at[parent]
        split = _split(rng, schema, parent, X[rows], alternating, chain)
        branches = branch_of(split, X[rows, split.column])
        sides = [rows[branches == branch] for branch in (Branch.TRUE, Branch.FALSE)]
        if min(map(len, sides)):
            new = [len(rows_at) + side for side in (0, 1) if len(sides[side]) > 3]
            open_nodes = [node for node in open_nodes if alternating or node != parent]
            splits.append(split)
            rows_at += sides
            open_nodes += sorted(new, key=lambda node: len(rows_at[node]))
    stats = np.array([_stats(y[rows], n_classes) for rows in rows_at], float)
    if not alternating:
        return ordinary_tree(schema, target, Splits.of(splits), stats)
    values = rng.normal(size=(len(stats), n_classes if link is Link.SOFTMAX else 1))
    if seed % 3 == 1:  # Tenths make ties, and sums that depend on the order of their terms.
        values = np.round(values / 5, 1)
    return Tree(schema, target, Splits.of(splits), values, stats, link, True)


def branch_of(split, values, column=None):
    """The `Branch` that each encoded value takes. Only a `column` with codes need be given."""
    if column and column.kind is Kind.NUMBER:
        amounts = branch_of(replace(split, levels=()), values)
        for place, code in enumerate(column.special):
            amounts[values == code] = Branch.TRUE if place in split.levels else Branch.FALSE
        return np.where(np.isin(values, column.missing), split.missing, amounts)
    true = np.isin(values, split.levels) if split.test is Test.IN_SET else values < split.threshold
    true &= split.test is not Test.IS_MISSING
    return np.where(np.isnan(values), split.missing, np.where(true, Branch.TRUE, Branch.FALSE))


def probe_rows(tree, seed=0, n_random=50):
    """A polars frame for any tree, fitted ones too. At each splitter, some rows arrive on the
    threshold, on its neighbours and missing. Missing is null, NaN or `UNSEEN`, which warns.
    """
    rng, columns = np.random.default_rng(seed), tree.schema.columns
    probes = [_probes(columns[split.column], split) for split in tree.splits]
    pools = [[_probes(column)] for column in columns]
    for split, values in zip(tree.splits, probes, strict=True):
        pools[split.column].append(values)
    allowed = [[np.unique(np.concatenate(pool)) for pool in pools]]  # The values at each node.
    blocks = [_draw(rng, allowed[0], n_random)]
    for split, values in zip(tree.splits, probes, strict=True):
        blocks.append(_draw(rng, allowed[split.parent], len(values)))
        blocks[-1][:, split.column] = values
        pool = allowed[split.parent][split.column]
        for branch in (Branch.TRUE, Branch.FALSE):
            allowed.append(list(allowed[split.parent]))
            allowed[-1][split.column] = pool[
                branch_of(split, pool, columns[split.column]) == branch
            ]
    encoded = np.concatenate(blocks).T
    return pl.DataFrame([_decoded(rng, *pair) for pair in zip(columns, encoded, strict=True)])


def _texts(rng, count, awkward, plain):
    if awkward:
        return tuple(AWKWARD[index] for index in rng.permutation(len(AWKWARD))[:count])
    return tuple(plain[:count])


def _schema(rng, kinds, awkward):
    names = _texts(rng, len(kinds), awkward, [f"{kind}_{i}" for i, kind in enumerate(kinds)])
    plain = ["red", "Red", "01234", "1234", "blue", "1.5", "green"]
    return Schema(
        tuple(
            Column(name, kind, _texts(rng, rng.integers(3, 8) * kind.has_levels, awkward, plain))
            for name, kind in zip(names, kinds, strict=True)
        )
    )


def _target(rng, seed, n_classes, awkward):
    labels = [("bad", "fair", "good", "great"), (0, 1, 2, 7), (-1.5, 0.1, 2.0, 3.0)]
    labels += [(False, True)] * (n_classes == 2)
    classes = tuple(sorted(_texts(rng, n_classes, awkward, labels[seed % len(labels)])))
    name = "the */ \"<target>'\n" if awkward else "outcome"
    if n_classes != 2:
        return Target(name, classes)
    return Target(name, classes, positive=1 - seed % 2, threshold=(0.5, 0.3)[seed // 2 % 2])


def _training_values(rng, column, count):
    if column.kind.is_temporal:
        low, high, step, _ = _TEMPORAL[column.kind]
        values = rng.integers(low // step, high // step, count) * float(step)
    elif column.kind is Kind.NUMBER:
        values = rng.normal(size=count) * 10.0 ** rng.choice([0, 0, 1, 2, -8, 9, -300, 300])
    else:
        values = rng.integers(len(column.levels) or 2, size=count).astype(float)
    return np.where(rng.random(count) < 0.1, np.nan, values)


def _split(rng, schema, parent, X, alternating, chain):
    usable = (Kind.NUMBER,) if chain else set(Kind) - {Kind.IDENTIFIER}
    index = int(rng.choice([i for i, column in enumerate(schema.columns) if column.kind in usable]))
    column, seen = schema.columns[index], np.unique(X[~np.isnan(X[:, index]), index])
    if len(seen) < 2 or (rng.random() < 0.12 and not chain):
        return Split(parent, index, Test.IS_MISSING, missing=Branch.TRUE)
    place = int(rng.choice([1, len(seen) - 1]) if chain else rng.integers(1, len(seen)))
    missing = Branch(int(place == 1) if chain else rng.integers(3 if alternating else 2))
    if column.kind is Kind.CATEGORY:
        levels = tuple(sorted(rng.permutation(seen)[:place].astype(int).tolist()))
        return Split(parent, index, Test.IN_SET, levels=levels, missing=missing)
    low, high = seen[place - 1 : place + 1].tolist()
    threshold = low / 2 + high / 2
    if column.kind is Kind.NUMBER and low < (short := float(f"{threshold:.3g}")) <= high:
        threshold = short if rng.random() < 0.6 else threshold
    return Split(parent, index, Test.BELOW, threshold, missing=missing)


def _stats(y, n_classes):
    if n_classes:
        return np.bincount(y, minlength=n_classes)
    return len(y), y.mean(), y.var() * len(y)


def _probes(column, split=None):
    """Encoded values worth trying on a splitter, or on a column that none may test."""
    below = split is not None and split.test is Test.BELOW
    if column.kind.is_temporal:
        step = _TEMPORAL[column.kind][2]
        first = math.ceil(split.threshold / step) if below else 1000
        values = [(first + offset) * float(step) for offset in (-1, 0, 1)]
    elif column.kind is not Kind.NUMBER:
        values = list(range(len(column.levels) or 2))
    elif below:
        values = [split.threshold, *np.nextafter(split.threshold, [-np.inf, np.inf])]
    else:
        values = [-np.inf, 0.0, np.inf]
    return np.array([*values, *column.special, *column.missing, np.nan])


def _draw(rng, pools, count):
    return np.column_stack(
        [
            pool[rng.integers(len(pool), size=count)] if len(pool) else [np.nan] * count
            for pool in pools
        ]
    )


def _decoded(rng, column, values):
    series = pl.Series(column.name, values, nan_to_null=True)
    other_way = np.flatnonzero(np.isnan(values) & (rng.random(len(values)) < 0.5))
    if column.kind is Kind.NUMBER:
        return series.scatter(other_way, np.nan)
    counts = series.cast(pl.Int64)
    if column.kind.has_levels:
        return (
            pl.Series(column.name, column.levels or (UNSEEN, UNSEEN))
            .gather(counts)
            .scatter(other_way, UNSEEN)
        )
    if column.kind is Kind.TIME:
        return (counts * 1000).cast(pl.Time)
    if column.kind is Kind.DATE:
        return (counts // _DAY).cast(pl.Date)
    if column.kind.is_temporal:
        return counts.cast(_TEMPORAL[column.kind][3])
    return counts.cast(pl.Boolean if column.kind is Kind.BOOLEAN else pl.String)


def with_codes(tree, seed=0):
    """The tree with missing and special codes in its columns of numbers, and splitters on them."""
    rng = np.random.default_rng(seed)
    columns = tuple(
        replace(c, missing=(-999.0,), special=(-1.0, 0.0, 9999.0)[: rng.integers(4)])
        if c.kind is Kind.NUMBER
        else c
        for c in tree.schema.columns
    )
    splits = []
    for split in tree.splits:
        if count := len(columns[split.column].special):
            levels = tuple(np.flatnonzero(rng.random(count) < 0.5).tolist())
            split = replace(split, levels=levels)
            if levels and rng.random() < 0.3:
                split = replace(split, test=Test.IN_SET, threshold=0.0)
        splits.append(split)
    return replace(tree, schema=replace(tree.schema, columns=columns), splits=Splits.of(splits))


def probed(tree, seed=0, n_random=50):
    """`probe_rows`, encoded."""
    with warnings.catch_warnings(action="ignore"):
        return encode(probe_rows(tree, seed, n_random), tree.schema)


def naive_meets(conditions, table):
    """Flags the rows that meet every `Condition`, one value at a time."""

    def meets(column, allowed, value):
        if math.isnan(value) or (column.kind is Kind.NUMBER and value in column.missing):
            return allowed.missing
        if value in column.special:
            return column.special.index(value) in allowed.special
        return allowed.takes(value)

    flags = np.ones(table.n_rows, bool)
    for place, column, allowed in conditions:
        flags &= [meets(column, allowed, value) for value in table.column(place).tolist()]
    return flags


def naive_bands(banding, table):
    """Each row's band, or `len(banding)` outside its conditions."""
    met = [naive_meets([(banding.place, banding.column, own)], table) for own in banding.allowed]
    assert (sum(met) == 1).all()
    return np.where(naive_meets(banding.within, table), np.argmax(met, axis=0), len(banding))
