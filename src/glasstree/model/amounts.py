"""A model's numbers as text: counts, shares, values and predictions."""

import math

import numpy as np

from glasstree.kernels.arrays import Floats
from glasstree.model.links import Link
from glasstree.model.statistics import MEAN, SQUARED_ERROR, rows_per_weight
from glasstree.model.survival import Curves
from glasstree.model.tree import Tree, leaf_values
from glasstree.model.wording import safe_text

_N_TIMES = 3


def count_text(count: float, noun: str) -> str:
    return f"{weight_text(count)} {noun}{'s' * bool(count != 1)}"


def weight_text(weight: float) -> str:
    """A number of rows, which weights can make fractional."""
    weight = float(f"{weight:.12g}")  # So that the order of a sum cannot decide a tie.
    return f"{weight:,.0f}" if weight >= 10 else f"{weight:.2g}"


def share_text(share: float) -> str:
    """A percentage that reads as none or all only if it is. Near either it has more digits."""
    if 0 < share < 1e-6:
        return "<0.0001%"
    if 1 - 1e-6 < share < 1:
        return ">99.9999%"
    decimals = 1
    if 0 < share < 0.01:
        decimals = -1 - int(f"{share:.1e}".partition("e")[2])
    elif 0.9995 <= share < 1:
        decimals = -2 - math.floor(math.log10(1 - share) + 1e-9)
    return f"{share:.{decimals}%}"


def has_factors(tree: Tree) -> bool:
    """Whether its values are logs, which are shown as factors to multiply."""
    return tree.link is Link.LOG and not tree.point_scale


def amount_format(tree: Tree) -> str:
    """The format of a score, or of a part of one."""
    if tree.point_scale:
        return ".0f"
    if tree.target.classes or tree.link is Link.LOG:
        return ".2f" if tree.link is Link.SOFTMAX else ".3f"
    return number_format(tree)


def number_format(tree: Tree) -> str:
    """The format that rounds a prediction to a small part of the target's spread.

    Rates and hazards compare by their ratios, so they keep three digits.
    """
    if tree.target.event:
        return ".3f"
    _, mean, squared_error = tree.stats[0, [0, MEAN, SQUARED_ERROR]].tolist()
    spread = mean if tree.target.power else math.sqrt(squared_error / max(tree.rows[0], 1))
    if not 0 < spread < math.inf:
        spread = float(np.abs(tree.values).max()) or 1
    magnitude = math.floor(math.log10(spread))
    if -5 < magnitude < 15:
        return f",.{max(0, 3 - magnitude)}f"
    return f".{min(16, 3 + int(math.log10(max(1, abs(mean) / spread))))}e"


def amount_text(tree: Tree, amount: float, signed: bool = True) -> str:
    """Of a score or, in a model without classes and unless `signed`, of a prediction."""
    if signed or tree.target.classes:
        return format(amount, "+" * signed + "z" + amount_format(tree))
    return format(amount, "z" + number_format(tree))


def effect_text(tree: Tree, value: float, is_start: bool = False) -> str:
    """What a node or a band does to the score, such as `+0.300`, `× 1.350` or `4`."""
    if tree.point_scale:
        return f"{value:z.0f}"
    if not has_factors(tree):
        return amount_text(tree, value)
    factor = float(tree.numbers_of(np.array(value)))
    if is_start:
        return amount_text(tree, factor, signed=False)
    return f"× {factor:.3f}" if 0.1 <= factor < 1000 else f"× {factor:.3g}"


def effect_heading(tree: Tree) -> str:
    if has_factors(tree):
        return "hazard ratio" if tree.target.event else "factor"
    return "points" if tree.point_scale else "adds"


def added_columns(tree: Tree, values: Floats) -> list[list[str]]:
    """For each output a heading, then the start's value and those of the other lines."""
    single = [effect_heading(tree)]
    headings = single if values.shape[1] == 1 else map(safe_text, tree.target.classes)
    return [
        [heading, *(effect_text(tree, value, not line) for line, value in enumerate(column))]
        for heading, column in zip(headings, values.T.tolist(), strict=True)
    ]


def rows_column(rows: Floats, exposure: str = "") -> list[str]:
    """A heading, then a text for each count, or for each total `exposure`. NaN is unknown."""
    whole = np.allclose(rows, rows.round(), rtol=0, atol=1e-6, equal_nan=True)
    texts = ("" if math.isnan(count) else weight_text(count) for count in rows.tolist())
    return [safe_text(exposure) if exposure else "rows" if whole else "weight", *texts]


def outcome_columns(tree: Tree, rows: Floats, outcomes: Floats) -> list[list[str]]:
    """What was seen in some groups of rows: a class's share, the events, or the mean."""
    target = tree.target
    if np.isnan(outcomes).all() or len(target.classes) not in (0, 2):
        return []
    if target.event:
        return [["events", *rows_column(rows * np.nan_to_num(outcomes[:, 0]))[1:]]]
    if target.classes:
        shares = outcomes[:, target.positive].tolist()
        texts = ["" if math.isnan(share) else share_text(share) for share in shares]
        return [[f"share {safe_text(target.positive_label)}", *texts]]
    means = ["" if math.isnan(x) else amount_text(tree, x, False) for x in outcomes[:, 0].tolist()]
    return [["rate" if target.exposure else "mean", *means]]


def training_outcomes(tree: Tree) -> Floats:
    """Of each node's training rows, with no class weights: the class shares, the mean, or the
    share with an event.
    """
    factors = rows_per_weight(tree.target) if tree.target.class_weight else 1
    stats, target = tree.stats * factors, tree.target
    outcomes = leaf_values(stats, target) if target.classes else stats[:, [MEAN]]
    return np.where(tree.rows[:, None] > 0, outcomes, np.nan)


def round_times(curves: Curves) -> list[float]:
    """Three evenly spaced round times, none after the last event."""
    last = max(curves.times, default=0)
    if last <= 0:
        return [0.0]
    power = math.floor(math.log10(last / _N_TIMES))
    digit = max(d for d in (1, 2, 3, 5) if d == 1 or d * 10.0**power * _N_TIMES <= last)
    return [float(f"{digit * k}e{power}") for k in range(1, _N_TIMES + 1)]


def time_text(time: float) -> str:
    return f"{time:,}".removesuffix(".0")
