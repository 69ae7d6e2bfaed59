"""Which rows to hold out: how many folds, how often repeated, and by groups or by time."""

import math
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from glasstree.data.schema import Target
from glasstree.errors import GlasstreeError, option
from glasstree.folds.by_time import time_folds
from glasstree.folds.dealing import as_seed, folds_for, make_folds
from glasstree.folds.loop import Fold, usable_folds
from glasstree.kernels.arrays import Array, Ints
from glasstree.model.wording import safe_text
from glasstree.shards.seam import Shard
from glasstree.shards.training import Training
from glasstree.shards.weights import row_count

FOLDS = 5
#: Above this many rows, one fold measures closely enough.
LARGE = 20_000
# The noise from the choice of folds falls with the total of held-out rows, so cross-validation is
# repeated until that total is this large.
_ENOUGH_ROWS = 2_000


@dataclass(frozen=True)
class Plan:
    folds: list[Fold]
    text: str
    """What is done, to follow the word "by"."""
    repeat_of: list[int]
    """For each fold, the pass over the rows that it belongs to."""
    repeats: float
    """How often a row is held out, on average over those that are."""


def plan_folds(
    training: Training,
    count: int | None = None,
    seed: Any = None,
    group: str = "group",
    time: str = "time",
    repeats: int | None = None,
    most_repeats: int = 3,
) -> Plan | None:
    """How to hold rows out, or None if there are too few, or `count` is 0.

    `group` and `time` are what to call the columns that divide the rows. With neither a `count` nor
    `repeats`, a small table's folds are dealt up to `most_repeats` times.
    """
    if count == 0 or (training.n_rows < 2 and not training.is_timed):
        return None
    shards, single = training.shards, count is None and repeats is None and _is_large(training)
    if training.is_timed:
        if repeats not in (None, 1):
            name = option("repeats", "--repeats")
            raise GlasstreeError(f"Folds by time are always the same. Leave out {name}.")
        deals = [usable_folds(shards, time_folds(shards, (count or FOLDS) - single))]
        if not deals[0]:
            where = " in other groups" * training.is_grouped
            raise GlasstreeError(f"Column {time!r} leaves no earlier rows to learn from{where}.")
    else:
        by_class, first = bool(training.target.classes), as_seed(seed)
        repeats = repeats or (1 if count or single else min(_usual_repeats(training), most_repeats))
        seeds = (first + (again << 32) for again in range(repeats))
        dealt = (make_folds(shards, count or FOLDS, by_class, own) for own in seeds)
        deals = [usable_folds(shards, folds) for folds in dealt]
    if not (deals := [deal[-1:] if single else deal for deal in deals if deal]):
        return None
    text = f"{len(deals[0])}-fold cross-validation"
    if len(deals[0]) == 1:
        text = f"one hold-out of {deals[0][0].held_out().sum(row_count):,} rows"
    text += f", repeated {len(deals)} times" * (len(deals) > 1)
    text += f", always on later rows by {safe_text(time)}" * training.is_timed
    text += f", with no {safe_text(group)} on both sides" * training.is_grouped
    repeat_of = [repeat for repeat, deal in enumerate(deals) for _ in deal]
    return Plan([fold for deal in deals for fold in deal], text, repeat_of, len(deals))


def plan_for(training: Training, cv: Any, repeats: Any, seed: Any, group: str, time: str) -> Plan:
    """From a call's `cv`: None, a number of folds, a splitter or pairs of positions."""
    if not (repeats is None or (isinstance(repeats, int | np.integer) and repeats >= 1)):
        raise GlasstreeError(f"repeats must be a whole number from 1, not {repeats!r}.")
    if cv is None or (isinstance(cv, int | np.integer) and cv >= 2):
        count, times = (None if number is None else int(number) for number in (cv, repeats))
        plan = plan_folds(training, count, seed, group, time, times)
    elif isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise GlasstreeError(
            f"cv must be 2 or more folds, a splitter or pairs of rows, not {cv!r}."
        )
    elif training.is_timed or repeats:
        raise GlasstreeError("cv already says which rows to hold out. Leave out time and repeats.")
    else:
        plan = _listed(training, cv)
    if plan is None:
        raise GlasstreeError("Cross-validation needs at least two rows with a weight.")
    return plan


def labels_and_groups(training: Training) -> tuple[Array, Array | None]:
    """What a scikit-learn splitter asks for."""
    y, groups = zip(*training.shards.gather(attrgetter("y", "groups")), strict=True)
    return np.concatenate(y), np.concatenate(groups) if training.is_grouped else None


def _listed(training: Training, cv: Any) -> Plan | None:
    shards, by_class = training.shards, bool(training.target.classes)
    rows = None, *labels_and_groups(training)
    if not (folds := usable_folds(shards, folds_for(shards, cv, by_class, None, rows))):
        return None
    positions = [fold.positions() for fold in folds]
    n_distinct = len(np.unique(np.concatenate(positions)))
    *before, total = np.cumsum([0, *map(len, positions)]).tolist()
    text = (
        f"cross-validation on the {len(folds)} folds given" if folds[1:] else "the hold-out given"
    )
    return Plan(folds, text, [count // n_distinct for count in before], total / n_distinct)


def _usual_repeats(training: Training) -> int:
    """With no more rows or groups than folds, every deal is the same."""
    if max(training.shards.gather(_last_unit)) < FOLDS:
        return 1
    return math.ceil(_ENOUGH_ROWS / training.n_rows)


def _last_unit(shard: Shard) -> int:
    return int((shard.positions if shard.groups is None else shard.groups).max(initial=0))


def _is_large(training: Training) -> bool:
    """A rare class, claim or event makes any table small: one fold would hold too few of them."""
    n_rows, commonest = training.n_rows, training.shards.sum(_common_rows, training.target).max()
    return bool(n_rows > LARGE and n_rows - commonest > LARGE / 10)


def _common_rows(shard: Shard, target: Target) -> Ints:
    """Those of each class, or else those with no claim or no event."""
    if target.classes:
        return np.bincount(shard.y, minlength=len(target.classes))
    return np.array([np.count_nonzero(shard.y <= 0) if target.power or target.event else 0])
