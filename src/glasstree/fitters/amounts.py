"""Alternating trees for a number under any loss, and for the time to an event."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar

from glasstree.data.schema import LOSSES, Task
from glasstree.errors import GlasstreeError, collecting_warnings
from glasstree.fitters.alternating import Alternating
from glasstree.fitters.base import NumberFitter, in_weights
from glasstree.fitters.parameters import RULES, Rule, one_of
from glasstree.folds.dealing import Folds
from glasstree.losses import surrogate_for
from glasstree.losses.tweedie import balanced
from glasstree.model.tree import Tree
from glasstree.refit.iterated import converged
from glasstree.shards.exposure import with_loss
from glasstree.shards.training import Training
from glasstree.shards.weights import divided, total_weight

_POWERS = {"poisson": 1.0, "gamma": 2.0}


class _AnyLoss(Alternating):
    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree:
        n_cases, surrogate = training.n_cases, surrogate_for(training.target, training.shards)
        if surrogate is None:
            return self._by_cases(training, folds, n_cases)

        def learnt(near: Tree | None) -> Tree:
            rows = replace(training, shards=surrogate.rows(near), target=surrogate.working_target)
            tree = self._by_cases(rows, folds, n_cases)
            if self.max_splits == "auto" and tree.n_splits > surrogate.most_splits(n_cases):
                tree = self._limited(surrogate.most_splits(n_cases))._by_cases(rows, folds, n_cases)
                self.pruning_path_ = None
            if self.ridge == "auto":
                if surrogate.is_exact_at_once:
                    return tree
                surrogate.aim_at_new_rows(tree, n_cases)
            return converged(tree, surrogate)

        with collecting_warnings():  # The second fit will say the same.
            first = learnt(None)
        tree = learnt(first)
        return surrogate.finished(surrogate.or_root(tree) if self.require is None else tree)

    def _limited(self, most: float) -> "_AnyLoss":
        limited = copy(self)
        limited.max_splits = max(int(most), 0 if self.require is None else len(self.require))
        return limited

    def _by_cases(self, training: Training, folds: Callable[[], Folds], n_cases: float) -> Tree:
        """Where weights count exposure, the learner takes the mean exposure for one row."""
        if not training.target.power:
            return super()._learn(training, folds)
        unit = float(f"{training.shards.sum(total_weight) / n_cases:.12g}")
        training = replace(training, shards=training.shards.derive(divided, unit, n_cases))
        tree = super()._learn(training, folds)
        return in_weights(
            balanced(tree, training.shards) if training.target.power == 1 else tree, unit
        )


@dataclass(eq=False, repr=False, kw_only=True)
class AlternatingNumbers(_AnyLoss, NumberFitter):
    loss: str = "squared_error"
    power: float = 1.5
    quantile: float = 0.5
    _rules: ClassVar[dict[str, Rule]] = Alternating._rules | {
        "loss": one_of(*LOSSES),
        "power": ("a number from 1 to 2", lambda v: isinstance(v, Real) and 1 <= float(v) <= 2),
        "quantile": RULES["threshold"],
    }

    def configured(self, training: Training) -> Training:
        for name, usual, loss in (("power", 1.5, "tweedie"), ("quantile", 0.5, "quantile")):
            if getattr(self, name) != usual and self.loss != loss:
                raise GlasstreeError(f"{name}={getattr(self, name)} needs loss={loss!r}.")
        power = float(self.power) if self.loss == "tweedie" else _POWERS.get(self.loss, 0.0)
        quantile = float(self.quantile) if self.loss == "quantile" else 0.5
        return with_loss(super().configured(training), self.loss, power, quantile)


class AlternatingTimes(_AnyLoss):
    task = Task.SURVIVAL
