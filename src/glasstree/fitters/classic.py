"""The classic alternating decision tree."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.fitters.base import ClassFitter
from glasstree.fitters.parameters import Rule, as_bins, one_of
from glasstree.folds.dealing import Folds, as_seed
from glasstree.learn.classic.growth import SEARCHES, VARIANTS, grow_classic
from glasstree.model.links import Link
from glasstree.model.splits import Splits
from glasstree.model.tree import Tree
from glasstree.shards.training import Training
from glasstree.shards.weights import class_totals


@dataclass(eq=False, repr=False)
class Classic(ClassFitter):
    n_rounds: int = 10
    search: str = "all"
    variant: str = "weka"
    _: KW_ONLY
    max_bins: int | str | None = None
    _rules: ClassVar[dict[str, Rule]] = {"search": one_of(*SEARCHES), "variant": one_of(*VARIANTS)}
    declared_order = True
    is_literal = True

    def _fit(self, training: Training, groups: Any) -> Self:
        if training.schema.named and any(column.special for column in training.schema.columns):
            raise GlasstreeError("The classic learner has no special codes. Make them missing.")
        self._grown = super()._fit(training, groups).tree_
        return self

    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        schema, target = training.schema, training.target
        if len(target.classes) > 2:
            raise GlasstreeError(
                "Only binary classification is supported by the classic learner, but "
                f"{target.name!r} has {len(target.classes)} classes. "
                "Use ADTreeClassifier (--model adtree)."
            )
        if target.is_binary:
            bins = as_bins(self.max_bins)
            settings = (self.n_rounds, self.search, self.variant, bins, as_seed(self.random_state))
            tree, self._rounds = grow_classic(training.shards, schema, target, *settings)
        else:
            stats = training.shards.sum(class_totals, 1)[None]
            tree = Tree(schema, target, Splits.of([]), np.zeros((1, 1)), stats, Link.SOFTMAX, True)
            self._rounds = []
        return tree
