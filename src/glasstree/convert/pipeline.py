"""A tree at the end of a scikit-learn Pipeline, as a tree on the columns that go in."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from glasstree.convert.features import LARGEST, UNSEEN, Feature, features_after
from glasstree.data.columns import as_text
from glasstree.data.schema import OTHER, Column, Kind, Schema
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Floats, Ints
from glasstree.model.profile import Profile
from glasstree.model.splits import Branch, Split, Splits, Test
from glasstree.model.tree import Tree

_CURE = "Pass its last step, pipeline[-1], and rows that went through pipeline[:-1].transform."


def transformed(pipeline: Any, X: Any) -> Any:
    """The rows as the last step gets them."""
    return pipeline[:-1].transform(X) if len(pipeline) > 1 else X


def with_last_step(pipeline: Any, last: Any) -> Any:
    changed = copy.copy(pipeline)
    changed.steps = [*copy.deepcopy(pipeline.steps[:-1]), (pipeline.steps[-1][0], last)]
    return changed


def on_own_columns(tree: Tree, pipeline: Any) -> Tree:
    """Rewrite `tree`, the pipeline's last step, to test the columns that go into the pipeline."""
    steps = [step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough")]
    if not steps:
        return tree
    named, width = hasattr(steps[0], "feature_names_in_"), getattr(steps[0], "n_features_in_", 0)
    names = list(map(str, steps[0].feature_names_in_)) if named else Schema.of_numbers(width).names
    features = features_after(steps, list(map(Feature, range(width))), len(tree.schema.columns))
    tested = np.unique(tree.splits.column).tolist()
    columns = _columns(names, features, {place: tree.schema.columns[place] for place in tested})
    splits, swapped = list(tree.splits), np.arange(tree.n_nodes)
    for place in tested:
        feature, own = features[place], np.flatnonzero(tree.splits.column == place)
        for s, (split, swaps) in zip(
            own, _on_source([splits[s] for s in own], feature, columns[feature.source]), strict=True
        ):
            splits[s] = replace(split, column=feature.source)
            swapped[2 * s + 1 : 2 * s + 3] += (swaps, -swaps)
    return replace(
        tree,
        schema=Schema(tuple(columns), named),
        splits=Splits.of([replace(split, parent=swapped[split.parent]) for split in splits]),
        values=tree.values[swapped],
        stats=tree.stats[swapped],
        monotone=tuple(
            (features[place].source, sign)
            for place, sign in tree.monotone
            if place in tested and features[place].categories is None
        ),
        n_conditions=(),
        profile=Profile(),
    )


def _columns(names: list[str], features: list[Feature], tested: dict[int, Column]) -> list[Column]:
    """The user's columns. An unseen category gets a level where it does not go as a blank does."""
    encoded = {feature.source for feature in features if feature.categories is not None}
    columns = [
        Column(name, Kind.CATEGORY if at in encoded else Kind.NUMBER)
        for at, name in enumerate(names)
    ]
    readings: dict[int, tuple[Any, ...] | None] = {}
    for place, seen in tested.items():
        feature = features[place]
        if feature.obstacle:
            raise GlasstreeError(
                f"The tree tests what {feature.obstacle} makes, which is no condition on one of "
                f"your columns. {_CURE}"
            )
        name, is_plain = names[feature.source], seen.kind is Kind.NUMBER and not seen.special
        if readings.setdefault(feature.source, feature.categories) != feature.categories or (
            feature.stages and (seen.missing or not is_plain)
        ):
            raise GlasstreeError(f"The pipeline reads column {name!r} in two ways. {_CURE}")
        if not feature.stages:
            columns[feature.source] = replace(seen, name=name)
        elif feature.categories is not None and OTHER not in columns[feature.source].levels:
            unseen, blank = feature.of(np.array([UNSEEN, np.nan], object))
            other = [OTHER] * bool(unseen != blank and not np.isnan(unseen))
            levels = (*map(as_text, feature.categories), *other)
            columns[feature.source] = Column(name, Kind.CATEGORY, levels)
    return columns


def _on_source(splits: list[Split], feature: Feature, column: Column) -> list[tuple[Split, int]]:
    """The splitters of one feature, and for each 1 if its branches have changed places."""
    if not feature.stages:
        return [(split, 0) for split in splits]
    tests = np.array([s.threshold if s.test is Test.BELOW else -np.inf for s in splits])
    if feature.categories is None:
        probes, cuts = np.array([-LARGEST, LARGEST, np.nan]), _least_reaching(feature, tests)
    else:
        probes = np.array([*[*feature.categories, UNSEEN][: len(column.levels)], np.nan], object)
    values, found = feature.of(probes), []
    for at, split in enumerate(splits):
        *sides, blank = np.where(np.isnan(values), split.missing, values >= tests[at]).tolist()
        if len(set(sides)) == 1:  # Only a blank can go the other way.
            changed = Split(split.parent, 0, Test.IS_MISSING, missing=Branch.TRUE)
        elif feature.categories is None:
            changed = Split(split.parent, 0, Test.BELOW, float(cuts[at]), missing=Branch(blank))
        else:
            levels = tuple(level for level, side in enumerate(sides) if side == Branch.TRUE)
            changed = Split(split.parent, 0, Test.IN_SET, levels=levels, missing=Branch(blank))
        found.append((changed, int(set(sides) == {Branch.TRUE})))
    return found


def _least_reaching(feature: Feature, thresholds: Floats) -> Floats:
    """The least value of the source at which the feature reaches each threshold, by bisection."""

    def floats(ranks: Ints) -> Floats:  # Positive floats are in the order of their bits.
        return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))

    high = np.full(len(thresholds), LARGEST).view(np.int64)
    low = -high
    while (low + 1 < high).any():
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        reached = feature.of(floats(middle)) >= thresholds
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return floats(high)
