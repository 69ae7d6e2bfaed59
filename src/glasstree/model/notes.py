"""The sentences that tell a reader how to use a printed or drawn model."""

import math
from collections.abc import Callable

import numpy as np

from glasstree.data.schema import Column, Target
from glasstree.model.amounts import has_factors, round_times, share_text, time_text
from glasstree.model.decision import Cutoff
from glasstree.model.links import Link, LogOdds
from glasstree.model.splits import Branch, Test
from glasstree.model.tree import Tree
from glasstree.model.wording import name_text, number_text, positive_text, safe_text

_SIDES = {">": "above", ">=": "at or above", "<": "below", "<=": "at or below"}


def combine_text(tree: Tree) -> str:
    return "Multiply" if has_factors(tree) else "Add up"


def neutral_text(tree: Tree) -> str:
    return "has a factor of 1" if has_factors(tree) else "adds 0"


def predicted_text(target: Target) -> str:
    """What a model predicts, such as `predicted claims per unit of years`."""
    name = safe_text(target.name)
    if target.event:
        return "relative hazard"
    if target.loss == "quantile":
        part = "median" if target.quantile == 0.5 else f"{100 * target.quantile:g}% quantile"
        return f"predicted {part} of {name}"
    unit = f" per unit of {safe_text(target.exposure)}" if target.exposure else ""
    return f"predicted {name}{unit}"


def how_to_read(tree: Tree, part: str = "line") -> str:
    if tree.alternating:
        return sum_text(tree, f"{combine_text(tree)} every {part} that a row reaches")
    target = tree.target
    text = f"Follow the conditions that a row meets down to its {predicted_text(target)}."
    if target.is_binary and target.threshold != 0.5:
        label = safe_text(target.positive_label)
        text += f" It is {label} from a probability of {100 * target.threshold:g}%."
    return text


def sum_text(tree: Tree, add: str) -> str:
    """What the sum means, after a sentence's beginning that says what to `add`."""
    target, cutoff = tree.target, tree.decision
    if not target.classes:
        if tree.point_scale:
            return f"{add}. More points mean a higher hazard."
        result = "product" if has_factors(tree) else "sum"
        return f"{add}. The {result} is the {predicted_text(target)}."
    if not isinstance(cutoff, Cutoff) or tree.link is Link.SOFTMAX:
        return f"{add}, class by class. The highest sum is the {predicted_text(target)}."
    outcome = positive_text(target)
    if scale := tree.point_scale:
        return f"{add}. {_points_text(scale, cutoff, outcome)}"
    meaning = {Link.LOGIT: "the log-odds", Link.HALF_LOGIT: "half the log-odds"}
    return (
        f"{add}. The sum is {meaning.get(tree.link, 'the probability')} of {outcome}, "
        f"which is predicted {_SIDES[cutoff.operator]} {cutoff.value:.4g}."
    )


def _points_text(scale: LogOdds, cutoff: Cutoff, outcome: str) -> str:
    rises, near = scale.slope > 0, math.floor(cutoff.value) + np.arange(-1, 3)
    flagged = near[cutoff.classes(near[:, None].astype(float)) == cutoff.positive]
    side = f"{flagged.min()} or more" if rises else f"{flagged.max()} or less"
    return (
        f"More points mean {'more' if rises else 'less'} risk of {outcome}, which is predicted at "
        f"a total of {side}."
    )


def scale_notes(tree: Tree) -> list[str]:
    """The formulas from a total of points, and from a relative hazard, to a risk."""
    notes = []
    if tree.point_scale:
        intercept, slope = tree.point_scale
        what = "log-odds are" if tree.target.classes else "log of the relative hazard is"
        notes.append(f"The {what} {intercept:.6g} {'-+'[slope > 0]} {abs(slope):.6g} × total.")
    if tree.curves and tree.alternating:
        times = round_times(tree.curves)
        risks = zip(1 - tree.curves.at(np.array(times))[0], times, strict=True)
        listed = ", ".join(f"{share_text(risk)} by {time_text(time)}" for risk, time in risks)
        notes.append(
            f"At a relative hazard of 1, the risk of an event is {listed} "
            f"({safe_text(tree.target.name)}). A row's is 1 - (1 - that) ^ its relative hazard."
        )
    elif tree.curves:
        notes.append(
            f"The chances of no event by each time ({safe_text(tree.target.name)}) are "
            "Kaplan-Meier estimates."
        )
    return notes


def footnotes(tree: Tree) -> list[str]:
    """Where missing values and codes go, and whether class weights tilt the probabilities."""
    neither = tree.splits.missing[tree.splits.test != Test.IS_MISSING] == Branch.NEITHER
    notes = scale_notes(tree)
    if tree.point_scale and tree.point_scale.slope > 0:
        notes.append("The tables by column give the same totals, but count each column from 0.")
    if not neither.all():
        otherwise = ", which otherwise takes neither branch" if neither.any() else ""
        notes.append(f"* also takes a missing or unseen value{otherwise}.")
    elif len(neither):
        notes.append("A missing or unseen value takes neither branch.")
    return notes + code_notes(tree) + weight_notes(tree)


def code_notes(tree: Tree, special: bool = True) -> list[str]:
    """The tested columns' codes for a blank and, unless they have lines of their own, the rest."""
    columns = [tree.schema.columns[place] for place in np.unique(tree.splits.column).tolist()]

    def listed(codes_of: Callable[[Column], tuple[float | str, ...]]) -> str:
        names: dict[tuple[float | str, ...], list[str]] = {}
        for column in filter(codes_of, columns):
            names.setdefault(codes_of(column), []).append(name_text(column))
        return "; ".join(
            f"{', '.join(repr(c) if isinstance(c, str) else number_text(c) for c in codes)} "
            f"in {', '.join(own)}"
            for codes, own in names.items()
        )

    notes = []
    if codes := listed(lambda column: column.missing):
        notes.append(f"These codes count as missing: {codes}.")
    if special and (codes := listed(lambda column: column.special)):
        notes.append(f"Special codes are no amounts, so they meet no < or >=: {codes}.")
    return notes


def weight_notes(tree: Tree) -> list[str]:
    if not tree.target.class_weight:
        return []
    pairs = zip(tree.target.classes, tree.target.class_weight, strict=True)
    factors = ", ".join(f"{safe_text(label)} x{factor:.3g}" for label, factor in pairs)
    return [f"Class weights ({factors}) tilt the probabilities."]
