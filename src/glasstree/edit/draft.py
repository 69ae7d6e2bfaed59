"""A tree whose conditions are being changed. Its values and counts are refitted afterwards."""

from dataclasses import replace

import numpy as np

from glasstree.edit.regions import Region, Step, node_regions, region_text, steps_to
from glasstree.errors import GlasstreeError
from glasstree.kernels.arrays import Bools, Ints
from glasstree.model.allowed import Allowed, allowed_by
from glasstree.model.banding import Condition, blanks_in
from glasstree.model.edits import lifted, surviving
from glasstree.model.splits import Branch, Splits, Test
from glasstree.model.tree import Tree
from glasstree.refit.counting import recounted
from glasstree.refit.editable import EditableTree
from glasstree.shards.seam import Shard


class Draft(EditableTree):
    """It reads its rows only when it is checked, so that several changes cost one count."""

    shard: Shard
    """The rows, once the columns that are dropped no longer need to be read."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.nodes: Ints = np.arange(tree.n_nodes)
        """Where each node is now, by the number that it had when it was made."""
        self.changed: list[int] = []
        """Those of `nodes` whose splitters were taken away, or whose condition is new."""

    def remove(self, removed: Bools) -> None:
        """What hung below these splitters moves up."""
        self.tree, hosts = lifted(self.tree, removed)
        self.nodes = hosts[self.nodes]

    def cut(self, removed: Bools) -> None:
        """What hung below these splitters goes with them."""
        self.remove(self.at_or_below(removed))

    def at_or_below(self, splitters: Bools) -> Bools:
        flags = np.ones(self.tree.n_splits, bool)
        flags[surviving(self.tree.splits, splitters)] = False
        return flags

    def _take(self, tree: Tree) -> None:
        self.nodes = np.concatenate([self.nodes, np.arange(self.tree.n_nodes, tree.n_nodes)])
        self.tree = tree

    def _counted(self) -> Tree:
        return recounted(self.tree, self.shard)

    def hang(self, step: Step, parent: int) -> int:
        """Add a splitter, and give the node of the branch that `step` follows."""
        self.add([replace(step[0], parent=parent)])
        return self.tree.n_nodes - 2 + step[1]

    def replace_splitter(self, splitter: int, step: Step) -> None:
        """Each subtree stays with most of its rows. Where only a threshold moves, blanks and
        special codes keep their branches, unless `step` asks for them.
        """
        old, (split, branch) = self.tree.splits[splitter], step
        if old.column == split.column and old.test is split.test is Test.BELOW:
            asked = allowed_by(self.tree.schema.columns[split.column], *step)
            missing = branch if asked.missing else old.missing
            split = replace(split, missing=missing, levels=(split if asked.special else old).levels)
        rows = self.meets(node_regions(self.tree)[old.parent])
        stays = self.follows((old, Branch.TRUE)) == self.follows((split, Branch.TRUE))
        splits = list(self.tree.splits)
        splits[splitter] = replace(split, parent=old.parent)
        numbers = np.arange(self.tree.n_nodes)
        if self.shard.weights @ (rows & stays) < self.shard.weights @ (rows & ~stays):
            numbers[2 * splitter + 1 : 2 * splitter + 3] = 2 * splitter + 2, 2 * splitter + 1
        rewired = Splits.of(splits)
        self.move(replace(rewired, parent=numbers[rewired.parent]))

    def one_step(self, node: int, condition: Region) -> Step:
        """The splitter that tests `condition` under `node`, if it divides the rows there."""
        schema, start = self.tree.schema, node_regions(self.tree)[node]
        steps, rows = steps_to(schema, start, condition), self.meets(start)
        if len(steps) > 1:
            raise GlasstreeError(
                f"A split tests one condition, and {self.text(condition)} needs {len(steps)}. "
                "Add it as a rule."
            )
        if not steps or not 0 < (rows & self.follows(steps[0])).sum() < rows.sum():
            raise GlasstreeError(
                f"The condition {self.text(condition)} does not divide the rows of the node "
                f"{self.text(start)}: one branch would be empty."
            )
        return steps[0]

    def meets(self, region: Region) -> Bools:
        """Flags the rows in a region, of those that have any weight."""
        rows = self.shard.weights > 0
        for place, allowed in region.items():
            rows &= self._allows(place, allowed)
        return rows

    def follows(self, step: Step) -> Bools:
        place = step[0].column
        return self._allows(place, allowed_by(self.tree.schema.columns[place], *step))

    def _allows(self, place: int, allowed: Allowed) -> Bools:
        column = self.tree.schema.columns[place]
        values = self.shard.table.column(place)
        return Condition(place, column, allowed).holds(values, blanks_in(column, values))

    def text(self, region: Region) -> str:
        return region_text(self.tree.schema, region)
