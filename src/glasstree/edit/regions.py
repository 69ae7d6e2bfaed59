"""The rows that a rule or a node stands for, and the splitters that single them out."""

from collections.abc import Iterator, Sequence

from glasstree.data.schema import Column, Kind, Schema
from glasstree.edit.rule_text import Clause, clauses_of
from glasstree.errors import GlasstreeError, suggestion
from glasstree.model.allowed import Allowed, allowed_by
from glasstree.model.edits import plain
from glasstree.model.splits import Branch, Split, Test
from glasstree.model.text import ROOT
from glasstree.model.tree import Tree
from glasstree.model.wording import conditions_text
from glasstree.prune.nodes import numbered

#: The allowed values of each restricted column, in its `plain` form.
Region = dict[int, Allowed]
#: A splitter with no parent yet, and the branch to follow.
Step = tuple[Split, Branch]


def place_of(schema: Schema, name: str) -> int:
    if name not in schema.names:
        hint = suggestion(name, schema.names)
        raise GlasstreeError(f"The model has no column {name!r}.{hint}")
    return schema.names.index(name)


def narrowed(schema: Schema, region: Region, place: int, allowed: Allowed) -> Region:
    column = schema.columns[place]
    anything = plain(column, Allowed.anything(column))
    both = plain(column, region.get(place, anything).both(allowed))
    return region if both == anything else {**region, place: both}


def after(schema: Schema, region: Region, split: Split, branch: Branch) -> Region:
    allowed = allowed_by(schema.columns[split.column], split, branch)
    return narrowed(schema, region, split.column, allowed)


def region_of(schema: Schema, clauses: Sequence[Clause]) -> Region:
    region = Region()
    for clause in clauses:
        place = place_of(schema, clause.name)
        region = narrowed(schema, region, place, clause.allowed(schema.columns[place]))
    return region


def node_regions(tree: Tree) -> list[Region]:
    regions = [Region()]
    for split in tree.splits:
        above = regions[split.parent]
        regions += [after(tree.schema, above, split, side) for side in (Branch.TRUE, Branch.FALSE)]
    return regions


def region_text(schema: Schema, region: Region) -> str:
    pairs = ((schema.columns[place], allowed) for place, allowed in region.items())
    return conditions_text((column, as_range(column, allowed)) for column, allowed in pairs) or ROOT


def find_node(tree: Tree, rule: str) -> int:
    """The first node of this rule. The rule need not say where blanks go."""
    wanted = region_of(tree.schema, clauses_of(rule))
    if (node := best_match(node_regions(tree), wanted)) is None:
        raise GlasstreeError(f"The tree has no node {rule!r}. Copy one from its list of rules.")
    return node


def best_match(regions: Sequence[Region], wanted: Region) -> int | None:
    """The position of `wanted`, or else of a region that also takes some blanks."""
    if wanted in regions:
        return regions.index(wanted)
    for position, region in enumerate(regions):
        if region.keys() == wanted.keys() and all(
            region[place] in (own, own._replace(missing=True)) for place, own in wanted.items()
        ):
            return position
    return None


def holds(schema: Schema, outer: Region, inner: Region) -> bool:
    return all(narrowed(schema, inner, *condition) == inner for condition in outer.items())


def as_range(column: Column, allowed: Allowed) -> Allowed:
    """A run of ordered levels, or true or false, as a range again."""
    levels, count = allowed.levels, len(column.levels) or 2
    if levels and len(levels) == count:
        return allowed._replace(levels=None)
    if not levels or column.kind is Kind.CATEGORY or len(levels) <= max(levels) - min(levels):
        return allowed
    low = min(levels) - 0.5 if min(levels) else None
    return Allowed(
        low, max(levels) + 0.5 if max(levels) < count - 1 else None, missing=allowed.missing
    )


def steps_to(schema: Schema, start: Region, goal: Region) -> list[Step]:
    """The tests that take the rows of `start` down to those that are also in `goal`."""
    steps = []
    for place, allowed in goal.items():
        for step in _steps(schema.columns[place], place, allowed):
            if (narrower := after(schema, start, *step)) != start:
                start = narrower
                steps.append(step)
    return steps


def _steps(column: Column, place: int, allowed: Allowed) -> Iterator[Step]:
    """A blank that is not allowed takes the branch that is not followed."""

    def step(branch: Branch, test: Test, threshold: float = 0.0) -> Step:
        missing = branch if allowed.missing else Branch(1 - branch)
        return Split(0, place, test, threshold, tuple(sorted(listed[branch])), missing), branch

    listed = allowed.special, Allowed.anything(column).special - allowed.special
    low, high, levels = as_range(column, allowed)[:3]
    if levels:
        listed = levels, frozenset()
        yield step(Branch.TRUE, Test.IN_SET)
        return
    if low is not None:
        yield step(Branch.FALSE, Test.BELOW, low)
    if high is not None:
        yield step(Branch.TRUE, Test.BELOW, high)
    if low is None and high is None:
        branch = Branch.FALSE if allowed.present else Branch.TRUE
        yield step(branch, Test.IN_SET if listed[branch] else Test.IS_MISSING)


def nodes_at(tree: Tree, at: object) -> list[int]:
    """The node of a rule, or the two branches of the splitter that has this printed number."""
    if isinstance(at, str):
        return [find_node(tree, at)]
    splitter = int(numbered(tree, [at]).argmax())
    return [2 * splitter + 1, 2 * splitter + 2]
