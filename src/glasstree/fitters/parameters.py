"""What each parameter may be. A name means the same on every estimator."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from glasstree.binning.edges import BYTE_OF_BINS
from glasstree.errors import GlasstreeError
from glasstree.folds.dealing import Folds
from glasstree.shards.privacy import least_node
from glasstree.shards.training import Training

Rule = tuple[str, Callable[[Any], bool]]


def _whole(least: int) -> Rule:
    return (
        f"a whole number from {least}",
        lambda value: isinstance(value, Integral) and value is not True and int(value) >= least,
    )


def _number(least: float, most: float = math.inf) -> Rule:
    return (
        f"a number from {least}" + (f" to {most}" if most < math.inf else ""),
        lambda value: isinstance(value, Real) and least <= float(value) <= most,
    )


def one_of(*values: str | None) -> Rule:
    return (
        " or ".join(map(repr, values)),
        lambda value: (value is None or isinstance(value, str)) and value in values,
    )


def _either(*rules: Rule) -> Rule:
    return " or ".join(text for text, _ in rules), lambda value: any(ok(value) for _, ok in rules)


_NONE = one_of(None)
_SHARE: Rule = "a share between 0 and 1", lambda v: isinstance(v, Real) and 0 < float(v) < 1
_BY_COLUMN = _either(("a dict of columns", lambda value: isinstance(value, Mapping)), _NONE)
AUTOMATIC_SIZE = _either(_whole(0), one_of("auto"))

RULES: dict[str, Rule] = {
    "cv": _either(
        _whole(2),
        ("a splitter", lambda value: hasattr(value, "get_n_splits") or isinstance(value, Folds)),
        ("index pairs", lambda value: hasattr(value, "__iter__") and not isinstance(value, str)),
        _NONE,
    ),
    "max_bins": _either(_whole(2), one_of("auto", None)),
    "max_depth": _either(_whole(1), _NONE),
    "max_samples": _either(_whole(100), one_of("auto", None)),
    "max_splits": _either(_whole(0), _NONE),
    "min_branch_fraction": _number(0, 0.5),
    "min_impurity_decrease": _number(0),
    "min_samples_leaf": _either(_whole(1), _SHARE, one_of("auto")),
    "missing": _BY_COLUMN,
    "special": _BY_COLUMN,
    "min_samples_split": _either(_whole(2), _SHARE),
    "monotone": _BY_COLUMN,
    "n_jobs": _either(
        ("a whole number but 0", lambda v: isinstance(v, Integral) and v != 0), _NONE
    ),
    "n_rounds": _whole(0),
    "p": _number(0),
    "random_state": _either(
        _whole(0), ("a RandomState", lambda value: isinstance(value, np.random.RandomState)), _NONE
    ),
    "ridge": _either(_number(1e-6, 1e12), one_of("auto")),
    "threshold": _SHARE,
}


def check_parameters(values: Mapping[str, Any], own_rules: Mapping[str, Rule]) -> None:
    for name, (allowed, holds) in {**RULES, **own_rules}.items():
        if name in values and not holds(values[name]):
            raise GlasstreeError(f"{name} must be {allowed}, not {values[name]!r}.")


def as_rows(limit: Any, training: Training) -> float:
    """A number of rows that may be given as a share of all. Weights count as rows."""
    if limit == "auto":
        return least_node(training)
    return int(limit) if limit >= 1 else math.ceil(limit * training.untilted_weight - 1e-9)


def as_bins(max_bins: Any, usual: int = BYTE_OF_BINS) -> int | None:
    return usual if max_bins == "auto" else max_bins
