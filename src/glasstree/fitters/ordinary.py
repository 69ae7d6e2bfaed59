"""Ordinary trees: CART-style for classes and numbers, and Donskoy's LISTBB."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar

from glasstree.data.schema import Task
from glasstree.errors import GlasstreeError
from glasstree.fitters.base import ClassFitter, CodedFitter, NumberFitter
from glasstree.fitters.parameters import Rule, as_bins, as_rows, one_of
from glasstree.folds.dealing import Folds
from glasstree.learn.ordinary.growth import Grower, Growth, Settings
from glasstree.learn.ordinary.mdl_stop import STOPS, stopped
from glasstree.learn.ordinary.pruned import full_tree, grow_and_prune
from glasstree.learn.ordinary.smoothing import prior_rows, smoothed
from glasstree.losses.cox import Cox
from glasstree.model.edits import balanced_leaves
from glasstree.model.tree import Tree
from glasstree.prune.methods import find_method
from glasstree.prune.path import OnDemand, PruningPath
from glasstree.shards.exposure import with_loss
from glasstree.shards.training import Evidence, Training
from glasstree.shards.weights import mean_target


class _Ordinary(CodedFitter):
    # Not fields: each subclass takes these in an order of its own.
    pruning: str | None
    pruning_options: dict[str, Any] | None
    max_splits: int | None
    max_depth: int | None
    max_bins: int | str | None
    min_samples_leaf: float | str
    pruning_path_: PruningPath | None

    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        options = self.pruning_options or {}
        if not isinstance(options, Mapping):
            raise GlasstreeError(f"pruning_options must be a dict, not {options!r}.")
        if self.pruning is not None:
            pruner = find_method(self.pruning, options, not training.target.classes)
        elif options:
            raise GlasstreeError("pruning_options is set, but pruning is None. Name a method.")
        how = Settings(
            max_bins=as_bins(self.max_bins),
            max_splits=self.max_splits,
            max_depth=self.max_depth,
            min_samples_leaf=self._fewest(training),
            row_weight=training.untilted_weight / training.n_cases if training.target.power else 1,
            **self._choice(training),
        )
        # What "auto" stood for, so that `prune` can grow folds as this tree grew.
        self._grown_with = {
            "criterion": how.criterion,
            "min_samples_leaf": math.ceil(how.min_samples_leaf),
        }
        grower = Grower(training.shards, training.schema, training.target, how)

        def grow(subsets: list[int | None], folds: Folds | None) -> Growth:
            growth = grower.grow(subsets, folds)
            return lambda cap: list(map(self._stopped, growth(cap)))

        if self.pruning is None:
            tree, self.pruning_path_ = full_tree(grow), None
        else:
            tree, self.pruning_path_ = grow_and_prune(grow, training.shards, pruner, folds, options)
        if self.min_samples_leaf != "auto" or self.is_literal or not tree.target.classes:
            return tree
        return self._each_model(partial(smoothed, prior_rows(tree)), tree)

    def _each_model(self, change: Callable[[Tree], Tree], tree: Tree) -> Tree:
        """Changes the tree, and likewise those of its pruning path."""
        if path := self.pruning_path_:
            self.pruning_path_ = replace(path, models=OnDemand(change, path.models))
        return change(tree)

    @property
    def is_literal(self) -> bool:
        return self.pruning is None

    @property
    def _grows_on_all_rows(self) -> bool:
        return self.pruning != "reduced_error"

    def _fewest(self, training: Training) -> float:
        is_unlimited = self.min_samples_leaf == "auto" and self.is_literal
        return 1 if is_unlimited else as_rows(self.min_samples_leaf, training)

    @abstractmethod
    def _choice(self, training: Training) -> dict[str, Any]:
        """How the cuts are chosen."""

    def _stopped(self, tree: Tree) -> Tree:
        return tree


@dataclass(eq=False, repr=False)
class _Cart(_Ordinary):
    criterion: str = "auto"
    pruning: str | None = "cost_complexity"
    max_splits: int | None = None
    max_depth: int | None = None
    max_bins: int | str | None = "auto"
    _: KW_ONLY
    min_samples_leaf: float | str = "auto"
    min_samples_split: float = 2
    min_impurity_decrease: float = 0.0
    pruning_options: dict[str, Any] | None = None
    cv: Any = 10

    def _choice(self, training: Training) -> dict[str, Any]:
        return {
            "criterion": self.criterion,
            "min_samples_split": as_rows(self.min_samples_split, training),
            "min_impurity_decrease": self.min_impurity_decrease,
        }


@dataclass(eq=False, repr=False)
class OrdinaryClasses(_Cart, ClassFitter):
    _rules: ClassVar[dict[str, Rule]] = {
        "criterion": one_of("auto", "gini", "entropy", "gain_ratio")
    }

    def _choice(self, training: Training) -> dict[str, Any]:
        """Of many classes, Gini peels off the largest, and leaves the rest in mixed leaves."""
        has_many = len(training.target.classes) > 2 and not self.is_literal
        usual = {"criterion": "entropy" if has_many else "gini"}
        return super()._choice(training) | (usual if self.criterion == "auto" else {})


@dataclass(eq=False, repr=False)
class OrdinaryNumbers(_Cart, NumberFitter):
    criterion: str = "squared_error"
    _rules: ClassVar[dict[str, Rule]] = {"criterion": one_of("squared_error", "poisson")}

    def configured(self, training: Training) -> Training:
        power = float(self.criterion == "poisson")
        return with_loss(super().configured(training), self.criterion, power)

    def _prepared(self, training: Training) -> Training:
        return _with_prior(super()._prepared(training))

    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        return self._each_model(balanced_leaves, super()._learn(training, folds))


@dataclass(eq=False, repr=False)
class OrdinaryTimes(_Cart):
    criterion: str = "poisson"
    task = Task.SURVIVAL
    _rules: ClassVar[dict[str, Rule]] = {"criterion": one_of("poisson")}

    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        cox, evidence = Cox(training.target, training.shards), Evidence(training.n_rows)
        rows = replace(
            training, shards=cox.rows(None), target=cox.working_target, evidence=evidence
        )
        tree = cox.finished(super()._learn(_with_prior(rows), folds))
        if path := self.pruning_path_:
            self.pruning_path_ = replace(path, models=())  # They would have no curves.
        return tree


def _with_prior(training: Training) -> Training:
    if not training.target.power:
        return training
    return replace(
        training, target=replace(training.target, prior_rate=mean_target(training.shards)[1])
    )


@dataclass(eq=False, repr=False)
class Listbb(_Ordinary, ClassFitter):
    max_splits: int | None = None
    p: float = 0
    min_branch_fraction: float = 0.1
    stop: str | None = "mdl"
    pruning: str | None = None
    _: KW_ONLY
    max_depth: int | None = None
    max_bins: int | str | None = None
    min_samples_leaf: float | str = "auto"
    pruning_options: dict[str, Any] | None = None
    cv: Any = 10
    _rules: ClassVar[dict[str, Rule]] = {"stop": one_of(*STOPS)}

    def _choice(self, training: Training) -> dict[str, Any]:
        return {"criterion": "listbb", "p": self.p, "min_branch_fraction": self.min_branch_fraction}

    @property
    def is_literal(self) -> bool:
        return self.pruning is None and self.stop is None

    def _stopped(self, tree: Tree) -> Tree:
        return stopped(tree, self.stop)
