"""The default learner: alternating trees with the most accuracy per condition."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from glasstree.data.schema import Kind, Schema, Target
from glasstree.errors import GlasstreeError, listing, warn
from glasstree.fitters.base import ClassFitter, CodedFitter
from glasstree.fitters.parameters import AUTOMATIC_SIZE, RULES, Rule, as_bins, as_rows
from glasstree.folds.dealing import Folds
from glasstree.kernels.arrays import Floats, Ints
from glasstree.learn.default.learner import Learner
from glasstree.learn.default.limits import ColumnLimits
from glasstree.learn.default.settings import Settings
from glasstree.losses import loss_for
from glasstree.model.tree import Tree
from glasstree.prune.path import PruningPath
from glasstree.refit.algebra import one_blas_thread
from glasstree.shards.seam import Shard
from glasstree.shards.special import find_column
from glasstree.shards.training import Training
from glasstree.shards.weights import untilted_weights

_USUAL_BINS = 48


@dataclass(eq=False, repr=False)
class Alternating(CodedFitter):
    max_splits: int | str = "auto"
    monotone: dict[Any, int] | None = None
    _: KW_ONLY
    max_columns: int | None = None
    require: Any = None
    interactions: Any = True
    round_to: dict[Any, float] | None = None
    max_depth: int | None = None
    min_samples_leaf: float | str = "auto"
    ridge: float | str = "auto"
    max_bins: int | str | None = "auto"
    max_samples: int | str | None = "auto"
    cv: Any = None
    pruning_path_: PruningPath | None = field(init=False)
    _rules: ClassVar[dict[str, Rule]] = {
        "max_splits": AUTOMATIC_SIZE,
        "max_columns": RULES["max_depth"],
        "require": ("a list of columns or None", lambda value: value is None or _is_list(value)),
        "interactions": (
            "True, False or a list of pairs of columns",
            lambda value: (
                isinstance(value, bool | np.bool_)
                or (_is_list(value) and all(_is_list(pair) and len(pair) == 2 for pair in value))
            ),
        ),
        "round_to": RULES["monotone"],
    }
    _usual_folds = 3

    @one_blas_thread()
    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        settings = Settings(
            training.schema,
            training.target,
            loss_for(training.target, training.shards),
            as_bins(self.max_bins, _USUAL_BINS),
            self._limits(training),
            self.max_depth,
            as_rows(self.min_samples_leaf, training),
            self._directions(training.schema, training.target),
            None if self.ridge == "auto" else float(self.ridge),
            self._steps(training.schema),
            _design_effect(training),
        )
        learner = Learner(training.shards, settings, self._sample_size(training.n_rows))
        if self.max_splits != "auto":
            tree, self.pruning_path_ = learner.of_size(int(self.max_splits)), None
        elif self.cv is not None or training.is_grouped or training.is_timed:
            tree, self.pruning_path_ = learner.sized_by_folds(folds())
        else:
            tree, self.pruning_path_ = learner.sized_by_evidence()
        for column in sorted(
            set(settings.limits.required) - set(_sources(training)[tree.splits.column])
        ):
            warn(
                f"Column {training.schema.names[column]!r} is required, but the model does not "
                "test it: no condition on it leaves enough rows on both sides and changes the "
                "score in a direction that is allowed."
            )
        return tree

    def _limits(self, training: Training) -> ColumnLimits:
        schema, given = training.schema, () if self.require is None else self.require
        required = tuple(dict.fromkeys(find_column(key, schema, "require") for key in given))
        for name, most in (("max_columns", self.max_columns), ("max_splits", self.max_splits)):
            if most not in (None, "auto") and len(required) > int(most):
                raise GlasstreeError(
                    f"require names {len(required)} columns, but {name} is {most}. Raise {name}."
                )
        pairs = None
        if _is_list(self.interactions) or not self.interactions:
            pairs = frozenset(
                frozenset(find_column(key, schema, "interactions") for key in pair)
                for pair in (self.interactions if _is_list(self.interactions) else ())
            )
        return ColumnLimits(_sources(training), self.max_columns, required, pairs)

    def _steps(self, schema: Schema) -> dict[int, float]:
        steps: dict[int, float] = {}
        for key, step in (self.round_to or {}).items():
            column = find_column(key, schema, "round_to")
            if isinstance(step, bool) or not isinstance(step, Real) or not 0 < float(step) < np.inf:
                raise GlasstreeError(f"round_to[{key!r}] must be a number above 0, not {step!r}.")
            if schema.columns[column].kind is not Kind.NUMBER:
                raise GlasstreeError(
                    f"round_to needs a column of numbers, but {key!r} is of the kind "
                    f"{schema.columns[column].kind.value!r}. Leave it out."
                )
            steps[column] = float(step)
        return steps

    def _sample_size(self, n_rows: int) -> int:
        if self.max_samples != "auto":
            return int(self.max_samples or n_rows)
        least = 20_000 if self.max_splits == "auto" else max(10_000, 500 * int(self.max_splits))
        return max(least, min(n_rows // 16, 250_000))

    def _directions(self, schema: Schema, target: Target) -> dict[int, int]:
        directions = {}
        for key, direction in (self.monotone or {}).items():
            column = find_column(key, schema, "monotone")
            if isinstance(direction, str) or direction not in (-1, 0, 1):
                raise GlasstreeError(f"monotone[{key!r}] must be 1, -1 or 0, not {direction!r}.")
            if direction and schema.columns[column].kind in (Kind.CATEGORY, Kind.IDENTIFIER):
                raise GlasstreeError(
                    f"Column {key!r} holds text, which has no order to be monotone in. "
                    "Make it an ordered categorical."
                )
            if direction:
                directions[column] = int(direction)
        if directions and len(target.classes) > 2:
            raise GlasstreeError(
                f"monotone needs two classes, but there are {len(target.classes)}."
            )
        if (
            directions
            and target.is_binary
            and isinstance(target.classes[0], str)
            and vars(self).get("pos_label") is None
        ):
            raise GlasstreeError(
                "monotone needs pos_label, the class whose chance rises or falls: "
                f"one of {listing(target.classes)}."
            )
        return directions


def _design_effect(training: Training) -> float:
    """Counts and exposures are evidence in themselves. Other weights only say what matters."""
    if training.target.power or (training.evidence and training.evidence.are_counts):
        return 1.0
    total, squares = training.shards.sum(_weight_moments, training.target)
    return float(f"{squares / total:.6g}")


def _weight_moments(shard: Shard, target: Target) -> Floats:
    counts = untilted_weights(shard, target)
    return np.array([counts.sum(), counts @ counts])


def _sources(training: Training) -> Ints:
    return (
        np.array(training.sources) if training.sources else np.arange(len(training.schema.columns))
    )


def _is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | Mapping)


@dataclass(eq=False, repr=False)
class AlternatingClasses(Alternating, ClassFitter):
    pass
