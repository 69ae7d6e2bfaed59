"""The text that Weka prints for an ADTree, as a `Tree`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from glasstree.data.schema import OTHER, Column, Kind, Schema, Target
from glasstree.errors import GlasstreeError, suggestion
from glasstree.model.checks import check
from glasstree.model.links import Link
from glasstree.model.splits import Split, Splits, Test
from glasstree.model.tree import Tree

# A published tree may have decimal commas and typeset minus signs.
_NUMBER = r"[-−+]?(?:\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?|Infinity)"
_ROOT = re.compile(rf": *({_NUMBER})")
_BRANCH = re.compile(rf"((?:\|\s*)+)\((\d+)\)(.+): *({_NUMBER})")
_BELOW = re.compile(rf"(.+) < ({_NUMBER})")
_LEGEND = re.compile(r"Legend: *-ve = (.*), \+ve = (.*)")
_SIZE = re.compile(r"Tree size \(total number of nodes\): *(\d+)")


@dataclass
class _Branch:
    line: int
    number: int
    """Its splitter's number, as printed."""
    condition: str
    value: float
    above: "_Branch | None"


@dataclass
class _Condition:
    name: str
    threshold: float = 0.0
    level: str | None = None
    other_level: str = OTHER
    """Weka names the false branch's level if the column has only two."""


def from_weka(text: str, *, target: str = "class", dates: Collection[str] = ()) -> Tree:
    """The ADTree in Weka's output, which may go on before and after it.

    Weka prints values and thresholds rounded to three decimals, and the tree has those numbers.

    Parameters
    ----------
    text
        From the root's line, such as `: -0.231`, to the `Legend:` line at least.
    target
        The name of the predicted column, which Weka does not print.
    dates
        The columns that hold dates, whose thresholds Weka prints as milliseconds since 1970.
    """
    if not isinstance(text, str):
        raise GlasstreeError(f"Pass the text that Weka printed, not a {type(text).__name__}.")
    root, branches, classes = _read_lines(text)
    pairs = _paired(branches)
    conditions = [_condition(*pair) for pair in pairs]
    columns = _columns(conditions, [dates] if isinstance(dates, str) else dates)
    places = {column.name: place for place, column in enumerate(columns)}
    nodes = [branch for pair in pairs for branch in pair]
    node_at = {branch.line: node for node, branch in enumerate(nodes, 1)}
    splits = []
    for (true, _), condition in zip(pairs, conditions, strict=True):
        parent, place = node_at[true.above.line] if true.above else 0, places[condition.name]
        if condition.level is None:
            scale = 1000 if columns[place].kind is Kind.DATETIME else 1
            splits.append(Split(parent, place, threshold=condition.threshold * scale))
        else:
            levels = (columns[place].codes[condition.level],)
            splits.append(Split(parent, place, Test.IN_SET, levels=levels))
    values = np.array([root, *(branch.value for branch in nodes)])[:, None]
    stats = np.zeros((len(values), 2))
    tree = Tree(
        Schema(columns),
        Target(target, classes),
        Splits.of(splits),
        values,
        stats,
        Link.HALF_LOGIT,
        True,
    )
    try:
        check(tree)
    except GlasstreeError as fault:
        raise GlasstreeError(f"This is no tree that Weka prints: {fault}.") from None
    return tree


def _read_lines(text: str) -> tuple[float, list[_Branch], tuple[str, str]]:
    lines = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text.lstrip("\ufeff"))), 1)
    root = next((match for _, line in lines if (match := _ROOT.fullmatch(line))), None)
    if root is None or "trees.LADTree" in text:
        raise GlasstreeError(
            "Found no ADTree in the text. It starts with a line such as ': -0.231', under "
            "'Alternating decision tree:'. Other models, such as J48 and LADTree, cannot be read."
        )
    branches: list[_Branch] = []
    path: list[_Branch] = []
    for number, line in lines:
        if legend := _LEGEND.fullmatch(line):
            _check_rest(lines, len(branches))
            return _number(root[1]), branches, (legend[1], legend[2])
        if not line:
            continue
        match = _BRANCH.fullmatch(line)
        if not match or (depth := match[1].count("|") - 1) > len(path):
            raise GlasstreeError(
                f"Line {number} is neither the tree's next branch, such as "
                f"'|  (1)age < 30: 0.25', nor its legend: {line[:80]!r}."
            )
        above = path[depth - 1] if depth else None
        branches.append(_Branch(number, int(match[2]), match[3], _number(match[4]), above))
        path[depth:] = branches[-1:]
    raise GlasstreeError(
        "The tree ends without the line that names its classes, so it may be cut short. "
        "Copy it down to 'Legend: -ve = FIRST CLASS, +ve = SECOND CLASS'."
    )


def _check_rest(lines: Iterator[tuple[int, str]], n_branches: int) -> None:
    """Weka's count of the nodes, if it is there, shows whether lines were lost."""
    size = _SIZE.fullmatch(next((line for _, line in lines if line), ""))
    if size and n_branches % 2 == 0 and int(size[1]) != (found := 1 + 3 * n_branches // 2):
        raise GlasstreeError(f"Weka counts {size[1]} nodes, but the text has {found}. Copy it all.")
    if second := next((number for number, line in lines if _ROOT.fullmatch(line)), None):
        raise GlasstreeError(f"A second tree starts on line {second}. Pass one tree at a time.")


def _paired(branches: list[_Branch]) -> list[tuple[_Branch, _Branch]]:
    """Each splitter's true and false branch, in the order of the printed numbers."""
    by_number: dict[int, list[_Branch]] = {}
    for branch in branches:
        by_number.setdefault(branch.number, []).append(branch)
    for true, *others in by_number.values():
        if len(others) != 1 or others[0].above is not true.above:
            raise GlasstreeError(
                f"Splitter ({true.number}) on line {true.line} needs two branches at one depth. "
                "Copy the tree again."
            )
    return [(true, false) for _, (true, false) in sorted(by_number.items())]


def _condition(true: _Branch, false: _Branch) -> _Condition:
    """Weka quotes nothing, so a name ends where the two branches stop agreeing."""
    yes, no = true.condition, false.condition
    if (below := _BELOW.fullmatch(yes)) and no == f"{below[1]} >= {below[2]}":
        return _Condition(below[1], _number(below[2]))
    readings = [(yes[:at], yes[at + 3 :]) for at in range(len(yes)) if yes.startswith(" = ", at)]
    for name, level in readings:
        if no == f"{name} != {level}":
            return _Condition(name, level=level)
    for name, level in reversed(readings):
        if no.startswith(f"{name} = ") and no != yes:
            return _Condition(name, level=level, other_level=no[len(name) + 3 :])
    raise GlasstreeError(
        f"Lines {true.line} and {false.line} are not the two sides of one condition: "
        f"{yes!r} and {no!r}."
    )


def _columns(conditions: list[_Condition], dates: Collection[str]) -> tuple[Column, ...]:
    levels: dict[str, list[str]] = {}
    for condition in conditions:
        seen = levels.setdefault(condition.name, [])
        seen += [] if condition.level is None else [condition.level, condition.other_level]
    numeric = {condition.name for condition in conditions if condition.level is None}
    for name in set(dates) - numeric:
        raise GlasstreeError(f"The tree has no threshold on {name!r}.{suggestion(name, numeric)}")
    kinds = dict.fromkeys(numeric, Kind.NUMBER) | dict.fromkeys(dates, Kind.DATETIME)
    return tuple(
        Column(name, kinds.get(name, Kind.CATEGORY), tuple(sorted(set(seen))))
        for name, seen in levels.items()
    )


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))
