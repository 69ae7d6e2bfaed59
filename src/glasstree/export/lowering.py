"""A tree as the conditions and values that every printer works from.

An ordinary tree becomes nested `cases` that end in ready answers. An alternating tree becomes a
sum with a term per splitter. Float addition depends on its order, and so can the class of a row
on the cutoff: printers add the terms one by one, in the order of the splitters.
"""

import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.export.conditions import Condition, Input, condition_of
from glasstree.export.links import Curve, curve_of
from glasstree.export.reasons import Reasons
from glasstree.kernels.arrays import Floats
from glasstree.model.allowed import branches_of
from glasstree.model.decision import Cutoff
from glasstree.model.edits import without
from glasstree.model.notes import footnotes, how_to_read
from glasstree.model.text import MISSING_MARK, kind_text, numbered_text
from glasstree.model.tree import Tree
from glasstree.model.wording import name_text, number_text

# A path in an alternating tree restarts from a checkpoint after about this many conditions.
_CHECKPOINT_STEP = 16
_MAX_WORD = 40
_REASONS_NOTE = "Reasons are the columns that move a row furthest from the average training row."


class Names:
    """Hands out names that differ from all before them, and from `taken`."""

    def __init__(self, taken: Iterable[str] = (), same: Callable[[str], object] = str) -> None:
        """Two names count as one if `same` makes them equal."""
        self._same, self._taken = same, set(map(same, taken))
        self._repeats: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        name = wanted
        while self._same(name) in self._taken:
            self._repeats[wanted] = self._repeats.get(wanted, 1) + 1
            name = f"{wanted}_{self._repeats[wanted]}"
        self._taken.add(self._same(name))
        return name


class Program:
    """Lists go by node: 0 is the root, and splitter `s` has nodes 2s+1 and 2s+2."""

    def __init__(
        self,
        tree: Tree,
        reasons: int | None = None,
        toward: Any = None,
        codes: Any = None,
        at: Any = None,
    ) -> None:
        if len(tree.target.classes) == 1:  # The answer is the same for every row.
            tree = without(tree, tree.splits.parent == 0)
        self.tree, self.target, self.classes = tree, tree.target, tree.target.classes
        self.curve = curve_of(tree)
        #: The times by which to give a survival model's risk of an event.
        self.times = _checked_times(tree, at)
        #: The test that picks the positive of two classes. Of more, the highest score wins.
        self.cutoff = tree.decision if isinstance(tree.decision, Cutoff) else None
        self.has_points = tree.point_scale is not None
        #: Whether the answer comes from a sum of values, or else from one leaf.
        self.adds = tree.alternating and (tree.n_splits > 0 or self.has_points)
        self.values: list[list[float]] = tree.values.tolist()
        self.n_scores = tree.values.shape[1]
        self.parents: list[int] = tree.parents.tolist()
        words, inputs = Names(), {}
        for position in sorted(set(tree.splits.column.tolist())):
            column = tree.schema.columns[position]
            word = "_".join(re.findall("[a-z0-9]+", column.name.lower()))[:_MAX_WORD]
            inputs[position] = Input(column, position, words.fresh(word or f"column_{position}"))
        self.inputs = list(inputs.values())
        self.reasons = Reasons(tree, self.inputs, reasons, toward, codes)
        #: The last condition on the way to each node but the root.
        self.conditions: dict[int, Condition] = {
            node: condition_of(inputs[split.column], allowed)
            for s, split in enumerate(tree.splits)
            for node, allowed in enumerate(
                branches_of(inputs[split.column].column, split), 2 * s + 1
            )
        }

    @property
    def caption(self) -> list[str]:
        """Printable sentences on how to read the tree."""
        title = f"{kind_text(self.tree)}, exported by glasstree."
        return [title, how_to_read(self.tree, "branch"), *footnotes(self.tree)]

    @property
    def heading(self) -> list[str]:
        """For a comment at the top of a program: the caption, and what only its user needs."""
        notes = [
            f"{name_text(input.column)} needs times with a zone, as it had in training."
            for input in self.inputs
            if input.needs_zone
        ]
        if self.curve == Curve("exp") and not self.classes:
            notes.append("The code adds up the logs of the factors, and takes exp of the sum.")
        return self.caption + notes + [_REASONS_NOTE] * bool(self.reasons.count)

    def note(self, node: int) -> str:
        """The node's line in the printed tree."""
        return numbered_text(self.tree, node, MISSING_MARK)

    @property
    def probability_names(self) -> list[str]:
        return [f"probability_{label}" for label in self.classes]

    @property
    def risk_names(self) -> list[str]:
        return [f"risk_at_{number_text(time)}" for time in self.times]

    @cached_property
    def risk_curves(self) -> list[Curve]:
        """For an alternating tree, what its score becomes for each of `times`."""
        curve = self.curve
        return [curve.risk(chance) for chance in self._survival[0].tolist()] if curve else []

    @cached_property
    def _survival(self) -> Floats:
        """The tree's curves × `times`."""
        curves = self.tree.curves
        return curves.at(np.array(self.times)) if curves else np.empty((self.tree.n_nodes, 0))

    @property
    def result_names(self) -> list[str]:
        """As the columns that `glasstree predict` writes."""
        points = ["points"] * self.has_points
        return [
            "prediction",
            *self.probability_names,
            *self.risk_names,
            *points,
            *self.reasons.names,
        ]

    # Ordinary trees

    @cached_property
    def leaf_classes(self) -> list[int]:
        """The position of the class that each leaf predicts."""
        return list(self.tree.class_of(self.tree.values).tolist())

    @cached_property
    def leaf_outputs(self) -> Floats:
        """Each leaf's probabilities or, if there are no classes, its number and its risks."""
        values = self.tree.values
        if self.classes or not self.curve:
            return self.tree.probabilities_of(values)
        if self.tree.alternating:
            return np.hstack([curve.at(values) for curve in (self.curve, *self.risk_curves)])
        return np.hstack([values, 1 - self._survival])

    def cases(self, node: int, max_nesting: int) -> list[int]:
        """Where to go from `node`: to the first of these nodes whose condition holds, or else
        to the last one. A leaf has none.

        They are its two branches, unless the tree is deeper than `max_nesting`. Then the
        larger branch is replaced by its own cases, so that nesting stays under log2(leaves).
        """
        cases = []
        while under := self.tree.splitters_under[node]:
            branches = [2 * under[0] + 1, 2 * under[0] + 2]
            if self._heights[0] <= max_nesting:
                return branches
            first, node = sorted(branches, key=self.nesting.__getitem__)
            cases.append(first)
        return [*cases, node] if cases else []

    @cached_property
    def nesting(self) -> list[int]:
        """How deep `cases` must nest below each node at the least."""
        nesting = [0] * self.tree.n_nodes
        for true in reversed(range(1, self.tree.n_nodes, 2)):
            less, more = sorted(nesting[true : true + 2])
            nesting[self.parents[true]] = max(less + 1, more)
        return nesting

    # Alternating trees

    @property
    def branches(self) -> list[tuple[int, int]]:
        """Each splitter's true and false node, in the order in which their values are added."""
        return [(true, true + 1) for true in range(1, self.tree.n_nodes, 2)]

    @cached_property
    def checkpoints(self) -> dict[int, int]:
        """Nodes of a deep tree for which to note once whether a row reaches them, so that paths
        stay short; and for each its round. It needs only checkpoints of earlier rounds.
        """
        return {
            node: depth // _CHECKPOINT_STEP
            for node, depth in enumerate(self.tree.depths.tolist())
            if node and depth % _CHECKPOINT_STEP == 0 and self._heights[node] >= _CHECKPOINT_STEP
        }

    def path(self, node: int) -> tuple[int, list[int]]:
        """The nearest checkpoint at or above `node` (else 0), and the nodes from there down."""
        nodes = []
        while node and node not in self.checkpoints:
            nodes.append(node)
            node = self.parents[node]
        return node, nodes[::-1]

    @cached_property
    def _heights(self) -> list[int]:
        heights = [0] * self.tree.n_nodes
        for node in range(self.tree.n_nodes - 1, 0, -1):
            parent = self.parents[node]
            heights[parent] = max(heights[parent], heights[node] + 1)
        return heights


def _checked_times(tree: Tree, at: Any) -> list[float]:
    times = [] if at is None else list(np.atleast_1d(at).tolist())
    if times and tree.curves is None:
        raise GlasstreeError("`at` (--at) is for survival models, and this is none.")
    if not all(isinstance(time, int | float) and 0 <= time < math.inf for time in times):
        raise GlasstreeError(f"`at` takes times of 0 or more, in the target's unit, not {at!r}.")
    return list(dict.fromkeys(map(float, times)))


def is_additive_points(tree: Tree) -> bool:
    """Whether each column gives a row whole points, whatever its other columns hold."""
    if tree.point_scale is None or not tree.n_splits:
        return False
    return not any(table.banding.within for table in tree.band_tables)


def flag(node: int) -> str:
    """A name for whether a row reaches `node`, after its splitter's number."""
    return f"{'yes' if node % 2 else 'no'}_{(node + 1) // 2}"
