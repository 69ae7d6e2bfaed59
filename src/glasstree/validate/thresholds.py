"""What each cut-off would do: the rows caught and missed, the false alarms, and their cost."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from glasstree.errors import GlasstreeError, listing, option
from glasstree.kernels.arrays import Array, Floats
from glasstree.model.links import LogOdds
from glasstree.quality import ClassQuality, Quality
from glasstree.quality.figure import shares

#: What a miss and a false alarm cost: a pair, or a dict with these keys or with the two classes.
Costs = Mapping[Any, float] | Sequence[float]

_COST_NAMES = {"missed": 0, "miss": 0, "false_alarm": 1, "false_alarms": 1}
# Sums of the same weights in another order differ by less than this share.
_ROUNDING = 1e-9


def cutoff_table(
    quality: ClassQuality,
    label: int,
    costs: Costs | None = None,
    approve: float | None = None,
    thresholds: Sequence[float] | None = None,
    point_scale: LogOdds | None = None,
) -> dict[str, Array]:
    """By ascending threshold: each distinct probability of class `label`, and one above all."""
    ranking = quality.ranking(label)
    scores = ranking.scores
    if thresholds is None:
        cuts = np.append(scores, 1.0 if scores[-1] < 1 else np.inf)
    else:
        cuts = ascending("thresholds", thresholds)
    at = scores.searchsorted(cuts)
    all_caught, all_alarms = (
        np.append(weights, 0) / quality.repeats
        for weights in (ranking.caught, ranking.false_alarms)
    )
    caught, alarms, n_own, n_rest = all_caught[at], all_alarms[at], all_caught[0], all_alarms[0]
    flagged, missed, total = caught + alarms, n_own - caught, n_own + n_rest
    table = {"threshold": cuts}
    if point_scale:
        totals = (ranking.log_odds - point_scale.intercept) / point_scale.slope
        table["points"] = np.append(totals.round() + 0.0, np.nan)[at]
    table |= {
        "flagged": flagged,
        "caught": caught,
        "missed": missed,
        "false_alarms": alarms,
        "flagged_rate": flagged / total,
        "approval_rate": 1 - flagged / total,
        "recall": shares(caught, n_own),
        "false_alarm_rate": shares(alarms, n_rest),
        "precision": shares(caught, flagged),
        "rate_if_approved": shares(missed, total - flagged),
    }
    if costs is not None:
        miss, false_alarm = _prices(costs, quality, label)
        table["cost"] = miss * missed + false_alarm * alarms
    if costs is not None or approve is not None:
        table["best"] = _best(table, approve)
    return table


def judged_class(quality: Quality, positive: Any) -> tuple[ClassQuality, int]:
    """The position of the class whose probability is cut: the one named, or the positive one."""
    if not isinstance(quality, ClassQuality):
        raise GlasstreeError("Cut-offs need classes, but the model predicts amounts.")
    target = quality.target
    if positive is None and target.is_binary:
        return quality, target.positive
    if positive not in target.classes:
        cure = option("positive=", "--positive")
        raise GlasstreeError(f"Pass {cure} with the class to flag: {listing(target.classes, 20)}.")
    return quality, target.classes.index(positive)


def ascending(name: str, given: Any, are_chances: bool = True) -> Floats:
    """The numbers that a user gave, each only once."""
    try:
        values = np.unique(np.array(given, np.float64))
    except (TypeError, ValueError):
        values = np.empty(0)
    inside = (values >= 0) & (values <= 1) if are_chances else np.isfinite(values)
    if not (len(values) and inside.all()):
        wanted = "from 0 to 1" if are_chances else "numbers"
        raise GlasstreeError(f"{name} must be {wanted}, not {given!r}.")
    return values


def _prices(costs: Costs, quality: ClassQuality, label: int) -> Floats:
    """Of a miss and of a false alarm. A class as a key prices getting one of its rows wrong."""
    given: Any = costs
    if isinstance(costs, Mapping):
        classes = quality.target.classes if quality.target.is_binary else ()
        places = _COST_NAMES | {name: int(at != label) for at, name in enumerate(classes)}
        by_place = {places.get(name): cost for name, cost in costs.items()}
        given = None if None in by_place else [by_place.get(0, 1), by_place.get(1, 1)]
    try:
        prices = np.array(given, np.float64)
    except (TypeError, ValueError):
        prices = np.empty(0)
    if prices.shape != (2,) or not (
        np.isfinite(prices).all() and prices.min() >= 0 and prices.any()
    ):
        example = option("costs={'missed': 5, 'false_alarm': 1}", "--costs 5,1")
        raise GlasstreeError(
            f"Give what a miss and a false alarm cost, neither below zero, as in {example}."
        )
    return prices


def _best(table: dict[str, Array], approve: float | None) -> Array:
    """The least cost, or else the fewest missed, among the cut-offs that approve enough.

    Of equals it is the one that flags fewest.
    """
    least = 0 if approve is None else ascending("The approval rate", approve)[0]
    loss = table.get("cost", table["missed"])
    allowed = table["approval_rate"] >= least - _ROUNDING
    best = allowed & (loss <= loss.min(where=allowed, initial=np.inf) + _ROUNDING * loss.max())
    return np.asarray(best & (best.cumsum() == best.sum()))
