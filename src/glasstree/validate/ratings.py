"""Rating bands: ranges of the prediction, with what is expected in each and what is observed."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Array, Floats
from glasstree.quality import ClassQuality, NumberQuality, Quality
from glasstree.quality.figure import shares
from glasstree.validate.thresholds import ascending


def rating_table(quality: Quality, label: Any, bands: int | Sequence[float]) -> dict[str, Array]:
    """`bands` is a number of bands of about equal weight, or the predictions between them.

    With classes, `label` is the position of the one whose probability is rated.
    """
    if isinstance(quality, NumberQuality):
        raise GlasstreeError("A model fitted by squared error has no ratings. Use bands or drift.")
    is_class, weights = isinstance(quality, ClassQuality), quality.sums.weights
    scores, expected, observe = (
        quality.calibration(label) if isinstance(quality, ClassQuality) else quality.calibration()
    )
    is_chance = is_class or bool(quality.target.event)
    if isinstance(bands, Integral):
        edges = _even_edges(scores, weights, int(bands))
    else:
        edges = ascending("The edges of the ratings", bands, is_chance)
    places, count = edges.searchsorted(scores, side="right"), len(edges) + 1
    totals, expected = (
        np.bincount(places, weights * terms, count) * 1.0 for terms in (1, expected)
    )
    observed = [observe(places == band) for band in range(count)]
    low, high = np.array([quality.interval(estimate) for estimate in observed]).T
    reach = np.array([0.0, 1.0]) if is_chance else np.append(scores, edges)
    return {
        "rating": np.arange(1, count + 1),
        "from": np.append(reach.min(), edges),
        "to": np.append(edges, reach.max()),
        "exposure" if quality.target.exposure else "rows": totals / quality.repeats,
        "expected": shares(expected, totals),
        "observed": np.array([estimate.value for estimate in observed]),
        "low": low,
        "high": high,
    }


def _even_edges(scores: Floats, weights: Floats, count: int) -> Floats:
    """Rows of one score stay together, so a model with few scores has fewer bands."""
    if not 1 <= count <= 100:
        raise GlasstreeError(f"The number of ratings must be from 1 to 100, not {count}.")
    distinct, places = np.unique(scores, return_inverse=True)
    totals = np.bincount(places, weights)
    middles = (totals.cumsum() - totals / 2) / totals.sum()
    return np.asarray(distinct[1:][np.diff(np.floor((middles * count).round(9))) > 0])
