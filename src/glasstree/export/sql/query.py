"""One SELECT, in steps that each stay far inside every engine's limits on depth."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from glasstree.export.conditions import Codes, Comparison, Compound, Condition, Membership
from glasstree.export.sql.dialect import Dialect

_MAX_ARGUMENTS = 100


class Query:
    """Common table expressions, each of which reads the one before.

    Only names of our own pass between the steps, so none can clash with the table's.
    """

    def __init__(self, engine: Dialect, table: str, definition: str = "") -> None:
        """`definition` is a WITH clause that makes the table, if the database does not have it."""
        self.engine = engine
        self._source, self._steps = f"{table} AS t", [definition] * bool(definition)
        self._carried: list[str] = []

    def column(self, name: str) -> str:
        """Qualified, or SQLite would take the name of an absent column for a text."""
        return f"t.{self.engine.identifier(name)}"

    def add_step(self, new: Mapping[str, str], old: Sequence[str] = (), once: bool = False) -> None:
        """Select the `old` columns and the `new`. `once` is for those that are read many times."""
        if not new:
            return
        passed = list(dict.fromkeys([*self._carried, *old]))
        name = f"glasstree_step_{len(self._steps) + 1}"
        fence = f"\n{self.engine.fence}" * bool(once and self.engine.fence)
        self._steps.append(f"{name} AS (\n{self._select(passed, new)}{fence}\n)")
        self._source = name

    def carry(self, names: Iterable[str]) -> None:
        """Hand these columns of the last step on through all later ones."""
        self._carried += names

    def drop(self, names: Collection[str]) -> None:
        self._carried = [name for name in self._carried if name not in names]

    def finish(self, results: Mapping[str, str], where: str = "") -> str:
        if len(self._steps) > self.engine.max_steps:
            raise self.engine.too_large(f"{len(self._steps):,} steps")
        named = {self.engine.identifier(name): sql for name, sql in results.items()}
        steps = "WITH " + ", ".join(self._steps) + "\n" if self._steps else ""
        return f"{steps}{self._select([], named)}\n" + f"WHERE {where}\n" * bool(where)

    def _select(self, old: Sequence[str], new: Mapping[str, str]) -> str:
        if len(old) + len(new) > self.engine.max_columns:
            raise self.engine.too_large(f"{len(old) + len(new):,} columns at once")
        items = [", ".join(old)] * bool(old) + list(map(self.engine.selected, new.values(), new))
        return "SELECT\n  " + ",\n  ".join(items) + f"\nFROM {self._source}"


def test_of(engine: Dialect, condition: Condition) -> str:
    """True where the condition holds. Elsewhere it may be NULL, so it is never negated."""
    if isinstance(condition, Compound):
        parts = (test_of(engine, part) for part in condition.parts)
        return f"({f' {condition.operator.upper()} '.join(parts)})"
    x, column = condition.input.variable, condition.input.column
    if isinstance(condition, Codes):
        return _among(x, list(map(engine.number, condition.codes)), condition.negated)
    if isinstance(condition, Membership):
        test = _among(x, engine.categories(column, condition.texts), condition.negated)
    elif not isinstance(condition, Comparison):
        return f"{x} IS {'' if condition.missing else 'NOT '}NULL"
    elif math.isinf(condition.threshold) and not engine.infinity:
        test = _among(x, [], negated=condition.below == (condition.threshold > 0))
    else:
        test = f"{x} {condition.operator} {engine.threshold(column, condition.threshold)}"
    return f"({test} OR {x} IS NULL)" if condition.or_missing else test


def _among(x: str, values: list[str], negated: bool) -> str:
    if not values:
        return f"{x} IS NOT NULL" if negated else "1 = 0"
    return f"{x} {'NOT IN' if negated else 'IN'} ({', '.join(values)})"


def in_groups(items: list[str], join: Callable[[list[str]], str]) -> str:
    """Engines limit the arguments of a function and the terms of a sum."""
    while len(items) > 1:
        size = _MAX_ARGUMENTS
        groups = [items[start : start + size] for start in range(0, len(items), size)]
        items = [join(group) if len(group) > 1 else group[0] for group in groups]
    return items[0]


def total_of(items: list[str], plus: str = " + ") -> str:
    return in_groups(items, lambda some: f"({plus.join(some)})")
