"""What all fitters share: checking the parameters, taking in the rows and dealing the folds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from glasstree.data.labels import warn_of_twin_classes
from glasstree.data.schema import Schema, Target, Task
from glasstree.data.sentinels import warn_of_likely_codes
from glasstree.errors import GlasstreeError, listing, warn
from glasstree.fitters.parameters import Rule, as_rows, check_parameters
from glasstree.folds.dealing import Folds, folds_for, goes_by_position
from glasstree.kernels.threads import Threads
from glasstree.model.edits import smoothed_estimates
from glasstree.model.statistics import statistics_of
from glasstree.model.tree import Tree
from glasstree.model.upward import is_dask
from glasstree.prune.path import OnDemand, PruningPath
from glasstree.shards.evidence import as_evidence
from glasstree.shards.exposure import as_rates
from glasstree.shards.privacy import fewest_cases, without_rare_texts, without_untested_texts
from glasstree.shards.profile import marked_complete, profiled
from glasstree.shards.special import never_blank, restored, with_codes, without_codes
from glasstree.shards.training import Training


@contextmanager
def taken_in(
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    task: Task,
    declared_order: bool,
    n_jobs: int | None,
    times: Any = None,
) -> Iterator[Training]:
    """The user's rows, in memory or on their cluster."""
    given = X, y, sample_weight, groups, task, declared_order
    if is_dask(X):
        from glasstree.cluster import training_on_cluster

        with training_on_cluster(*given, times) as training:
            yield training
    else:
        with Threads(n_jobs) as threads:
            yield Training.in_memory(*given, threads, times)


def _warn_of_outcome_in_columns(training: Training) -> None:
    target = training.target
    for name in {target.name, target.event} & set(training.schema.names if target.event else ()):
        warn(f"X has a column {name!r}, as the outcome has. If they are one, drop it from X.")


def _finished(schema: Schema, complete: set[int], inflation: float, tree: Tree) -> Tree:
    """A learner's tree in the user's terms: with their codes, and counted by their weights."""
    return without_untested_texts(restored(in_weights(tree, inflation), schema, complete))


def in_weights(tree: Tree, factor: float) -> Tree:
    """The same model, of rows whose weights are so many times as large."""
    if factor == 1:
        return tree
    stats = statistics_of(tree.target).times(tree.stats, factor)
    tree = replace(tree, stats=stats, ridge=tuple(own * factor for own in tree.ridge))
    if tree.alternating or not tree.target.classes:
        return tree
    # From the whole counts, so that no rounding tells a weight of 2 from two rows.
    return replace(tree, values=smoothed_estimates(tree) * tree.is_leaf[:, None])


@dataclass(eq=False, repr=False, kw_only=True)
class Fitter(ABC):
    """A subclass's fields are its parameters. They are checked by `fit`, as scikit-learn asks."""

    cv: Any = field(init=False)
    missing: dict[Any, Any] | None = None
    n_jobs: int | None = None
    random_state: Any = None
    tree_: Tree = field(init=False)
    task: ClassVar[Task]
    _rules: ClassVar[dict[str, Rule]] = {}
    _usual_folds = 10
    declared_order = False
    """Whether a categorical keeps its own order of levels. That only ever settles ties."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        check_parameters(vars(self), self._rules)  # Before a large table is taken in.
        given = X, y, sample_weight, groups, self.task, self.declared_order, self.n_jobs
        with taken_in(*given) as training:
            training = self.configured(training)
            warn_of_twin_classes(training.target)
            _warn_of_outcome_in_columns(training)
            if training.shards.in_one_piece:
                warn_of_likely_codes(training.schema, training.shards.sum(attrgetter("table")))
            return self._fit(training, groups)

    def fit_training(self, training: Training, groups: Any = None) -> Self:
        """`fit` on rows that are already taken in. Only a `cv` splitter needs `groups`."""
        check_parameters(vars(self), self._rules)
        return self._fit(self.configured(training), groups)

    def configured(self, training: Training) -> Training:
        """With what the parameters say of the columns and the target: the codes and the loss."""
        return with_codes(training, self.missing, getattr(self, "special", None))

    def _fit(self, training: Training, groups: Any) -> Self:
        if self.is_literal:
            training = as_rates(training)
        else:
            training = as_evidence(training, goes_by_position(self.cv))
            training = without_rare_texts(training, self._fewest_cases(training))
        training = self._prepared(training)
        seen = without_codes(training if self.is_literal else training.in_cases())
        inflation = training.inflation / seen.inflation
        finish = partial(_finished, training.schema, never_blank(training), inflation)
        tree = finish(self._learn(seen, partial(self._folds, seen, groups)))
        if path := getattr(self, "pruning_path_", None):
            self.pruning_path_: PruningPath | None = replace(
                path, models=OnDemand(finish, path.models)
            )
        self.tree_ = marked_complete(profiled(tree, training.shards, self._grows_on_all_rows))
        return self

    @property
    def is_literal(self) -> bool:
        """Whether it follows another tool to the letter, and so takes every row as it is."""
        return False

    @property
    def _grows_on_all_rows(self) -> bool:
        return True

    def _fewest_cases(self, training: Training) -> float:
        """A user who asks for smaller nodes gets rarer texts too."""
        asked = as_rows(getattr(self, "min_samples_leaf", "auto"), training.in_cases())
        return min(asked, fewest_cases(training))

    def _prepared(self, training: Training) -> Training:
        return training.weighted(None)

    @abstractmethod
    def _learn(self, training: Training, folds: Callable[[], Folds]) -> Tree: ...

    def _folds(self, training: Training, groups: Any) -> Folds:
        cv = self._usual_folds if self.cv is None else self.cv
        by_class = bool(training.target.classes)
        is_splitter = hasattr(cv, "split")
        y = np.concatenate(training.shards.gather(attrgetter("y"))) if is_splitter else None
        return folds_for(training.shards, cv, by_class, self.random_state, (None, y, groups))


@dataclass(eq=False, repr=False, kw_only=True)
class CodedFitter(Fitter):
    """One whose splitters can set special codes apart."""

    special: dict[Any, Any] | None = None


class NumberFitter(Fitter):
    task = Task.REGRESSION


@dataclass(eq=False, repr=False, kw_only=True)
class ClassFitter(Fitter):
    class_weight: Any = None
    pos_label: Any = None
    threshold: float = 0.5
    task = Task.CLASSIFICATION

    def _prepared(self, training: Training) -> Training:
        return replace(training, target=self._target(training.target)).weighted(self.class_weight)

    def _target(self, target: Target) -> Target:
        if self.pos_label is not None and self.pos_label not in target.classes:
            raise GlasstreeError(
                f"pos_label={self.pos_label!r} is not one of the classes {listing(target.classes)}."
            )
        if len(target.classes) > 2 and (self.pos_label is not None or self.threshold != 0.5):
            raise GlasstreeError(
                f"pos_label and threshold need two classes, but there are {len(target.classes)}."
            )
        if not target.is_binary:
            return target
        positive = 1 if self.pos_label is None else target.classes.index(self.pos_label)
        return replace(target, positive=positive, threshold=float(self.threshold))
