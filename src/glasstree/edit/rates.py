"""The edits that keep the ranking: the threshold, the base rate and recalibration."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from glasstree.data.columns import as_text
from glasstree.errors import GlasstreeError, listing, option
from glasstree.kernels.arrays import Floats
from glasstree.losses.cox import Cox
from glasstree.model.amounts import count_text
from glasstree.model.history import Edit, fixed_bands, set_base_rate
from glasstree.model.profile import fingerprint
from glasstree.model.tree import Tree
from glasstree.model.wording import number_text, safe_text
from glasstree.refit.calibration import at_base_rate, recalibrated, scored, with_prior
from glasstree.refit.fixed import band_rule, unit_of
from glasstree.refit.whole import in_log_odds
from glasstree.shards.seam import InMemory, Shard


def recorded(tree: Tree, *edits: Edit) -> Tree:
    return replace(tree, history=(*tree.history, *edits))


def with_threshold(tree: Tree, threshold: Any) -> Tree:
    if not tree.target.is_binary:
        raise GlasstreeError("Only a model of two classes has a threshold.")
    target = replace(tree.target, threshold=_share("threshold", threshold))
    old, new = number_text(tree.target.threshold), number_text(target.threshold)
    return recorded(replace(tree, target=target), Edit(f"Moved the threshold from {old} to {new}."))


def with_base_rate(tree: Tree, given: Any, rows: tuple[Floats, Floats] | None) -> Tree:
    """`rows` are scores and weights."""
    rate, text = _base_rate(tree, given)
    if rows:
        moved = at_base_rate(tree, rate, *rows)
    elif tree.rows[0] or set_base_rate(tree.history):
        moved = with_prior(tree, rate)
    else:
        cure = option("X", "a table")
        raise GlasstreeError(f"This model does not say what its base rate is. Pass {cure}.")
    edit = Edit(f"Set {text}.", base_rate=tuple(rate.tolist()))
    return recorded(_with_histograms(moved, tree), edit)


def _with_histograms(moved: Tree, tree: Tree) -> Tree:
    """Where only the root of a single score has moved, the training scores move with it."""
    histogram = tree.score_histogram
    if not (histogram and tree.alternating and tree.values.shape[1] == 1):
        return moved
    shift = moved.values.item(0) - tree.values.item(0)
    scores = replace(histogram, edges=tuple(edge + shift for edge in histogram.edges))
    totals = None if shift else tree.profile.totals  # Its lines start at round totals.
    profile = replace(tree.profile, scores=scores, totals=totals, scored_by=fingerprint(moved))
    return replace(moved, profile=profile)


def with_calibration(tree: Tree, shard: Shard) -> Tree:
    scores, y, weights = scored(shard, tree)
    tree = (
        _with_baseline(tree, shard) if tree.target.event else recalibrated(tree, scores, y, weights)
    )
    fixed = None
    if held := fixed_bands(tree.history):  # They are scaled with all the others.
        tables, unit = tree.band_tables, unit_of(tree)
        values = {band_rule(t, band): band.value.item() * unit for t in tables for band in t.bands}
        fixed = tuple((rule, values[rule]) for rule in held if rule in values)
    change = f"Recalibrated on {count_text(len(y), 'row')}."
    return recorded(tree, Edit(change, fixed=fixed, base_rate=()))


def _with_baseline(tree: Tree, shard: Shard) -> Tree:
    """A model of survival keeps its hazard ratios, and takes its baseline from these rows."""
    if not tree.alternating:
        raise GlasstreeError(
            "Each leaf of this tree has a curve of its own, so there is no baseline to "
            "recalibrate. Pass the rows alone, to draw the curves again."
        )
    plain = in_log_odds(tree)
    curves = Cox(tree.target, InMemory(shard)).finished(plain).curves
    assert curves
    # Those curves are for a root of 0.
    return replace(tree, curves=curves.raised(math.exp(-plain.values.item(0))))


def _base_rate(tree: Tree, given: Any) -> tuple[Floats, str]:
    """Each class's share or the mean, and how that reads."""
    target, name = tree.target, option("base_rate", "--base-rate")
    if target.event:
        cure = option("recalibrate=True", "--recalibrate")
        raise GlasstreeError(f"A model of survival has a curve for a base rate. Use {cure}.")
    if not target.classes:
        least = 0 if target.power else -math.inf
        if isinstance(given, bool) or not (
            isinstance(given, Real) and least < float(given) < math.inf
        ):
            raise GlasstreeError(f"{name} must be the mean to predict, not {given!r}.")
        return np.array([given], float), f"the mean prediction to {number_text(float(given))}"
    if target.is_binary and not isinstance(given, Mapping):
        share = _share(name, given)
        rate = np.where(np.arange(2) == target.positive, share, 1 - share)
        return rate, f"the base rate of {safe_text(target.positive_label)} to {number_text(share)}"
    labels = list(map(as_text, target.classes))
    shares = {as_text(k): v for k, v in given.items()} if isinstance(given, Mapping) else {}
    if shares.keys() != set(labels):
        raise GlasstreeError(f"{name} needs a share for each of {listing(target.classes, 20)}.")
    rate = np.array([_share(name, shares[label]) for label in labels])
    if abs(rate.sum() - 1) > 1e-6:
        raise GlasstreeError(f"The shares in {name} add up to {rate.sum():g}, not to 1.")
    pairs = (f"{safe_text(label)} {number_text(shares[label])}" for label in labels)
    return rate / rate.sum(), f"the base rates to {', '.join(pairs)}"


def _share(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise GlasstreeError(f"{name} must be between 0 and 1, such as 0.05, not {value!r}.")
    return float(value)
