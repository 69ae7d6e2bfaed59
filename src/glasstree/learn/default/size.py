"""Grows a tree until splitters stop paying, and says how many to keep."""

import math

import numpy as np

from glasstree import progress
from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default import tuning
from glasstree.learn.default.growth import Growth
from glasstree.losses.base import Loss
from glasstree.prune.path import PruningPath


def grow_to(growth: Growth, size: int) -> None:
    """With some to spare, and then any that are owed."""
    goal = size + tuning.SPARE
    while size and (growth.size < goal or growth.owed()) and growth.grow(goal - growth.size):
        progress.report("splits", min(growth.size, size), size)


def grow_while_it_pays(growth: Growth, most: int, is_for_reading: bool) -> int:
    """The size, up to `most`, at which the gains most exceed the splitters' `price`."""
    while True:
        size = _best_size(growth, most, is_for_reading)
        is_done = growth.size >= size + tuning.SPARE and not growth.owed()
        if is_done or not growth.grow(most + tuning.SPARE - growth.size):
            return size
        progress.report("splits", growth.size, None)


def price(growth: Growth, is_for_reading: bool) -> float:
    """What a splitter must gain. There is more luck where most columns are idle."""
    idle = growth.lister.idleness * math.sqrt(growth.settings.loss.outputs)
    luck = max(tuning.PRICE * _doubt(growth), 1) + idle
    return luck + is_for_reading * reading_cost(growth, growth.losses[-1], growth.noise)


def reading_cost(growth: Growth, loss: float, noise: float) -> float:
    """The gain that is just worth a reader's trouble: a share of the `loss` that is left.

    Where less than that has been explained, it is a share of their geometric mean, to which the
    gain that lifts the AUC by a given amount is about proportional.
    """
    first, last = growth.losses[0] / noise, loss / noise
    left = min(last, growth.weight / growth.inflation / 2)
    explained = min(max(first - last, 0), left)
    return 2 * tuning.WORTH_READING * math.sqrt(max(left * explained, 0))


def _doubt(growth: Growth) -> float:
    """With many classes, the loss per row: only those still in doubt give luck a chance."""
    return growth.losses[-1] / growth.weight if growth.settings.loss.outputs > 1 else 1.0


def is_significant(growth: Growth) -> bool:
    """Whether any size would pay if no splitter were owed."""
    return bool(_profits(growth, True).max() > 0)


def _profits(growth: Growth, is_for_reading: bool) -> Floats:
    """At each size, the gains less the prices."""
    cuts = growth.cuts
    profits = growth.gains() - price(growth, is_for_reading) - growth.lister.column_costs(cuts)
    profits -= growth.lister.set_costs(cuts) * min(_doubt(growth), 1)
    first_price = tuning.FIRST_PRICE * math.sqrt(growth.settings.loss.outputs)
    return np.append(0, profits.cumsum() - first_price)


def _best_size(growth: Growth, most: int, is_for_reading: bool) -> int:
    cuts, limits = growth.cuts, growth.settings.limits
    totals = _profits(growth, is_for_reading)[: most + 1]
    columns = growth.bins.columns[cuts["column"]]
    for splitter in np.flatnonzero(limits.indispensable(columns, cuts["node"])[:most]).tolist():
        # It keeps every required column, and never stops just short of a special code.
        totals[0 if columns[splitter] in limits.required else splitter : splitter + 1] = -np.inf
    return int(np.argmax(totals))


def path_of(
    parents: Ints, loss: Loss, mean_losses: Floats, size: int, validation: str
) -> PruningPath:
    name, unit = loss.measure()
    sizes = np.arange(len(mean_losses))
    leaves = [2 * n + 1 - len(set(parents[:n])) for n in sizes]
    losses = mean_losses * unit
    return PruningPath(
        sizes,
        np.array(leaves),
        (),
        valid_loss=losses,
        chosen=size,
        loss_name=name,
        validation=validation,
    )
