"""The columns that count most against a row, as a lender must state them."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from glasstree.convert import as_tree, threads_of
from glasstree.data.frames import SERIAL
from glasstree.data.schema import OTHER, Column
from glasstree.data.table import Table
from glasstree.errors import GlasstreeError, check_choice
from glasstree.explain.codes import as_codes, check_codes
from glasstree.explain.effects import Effects, Ranked
from glasstree.explain.routes import class_position, default_classes, tested_names
from glasstree.explain.tables import Repeated, frame_like
from glasstree.kernels.arrays import Ints
from glasstree.kernels.threads import Threads
from glasstree.model.allowed import Allowed
from glasstree.model.banding import Condition
from glasstree.model.tree import Tree
from glasstree.model.wording import band_text, conditions_text, name_text


def reasons(model: Any, X: Any, top: int = 4, *, toward: Any = None, codes: Any = None) -> Any:
    """For each row, the columns that push its score furthest from the average training row's.

    Parameters
    ----------
    model
        A fitted glasstree estimator, a `Tree` or a scikit-learn decision tree.
    X
        The rows to explain. The result's `row` is a position in it, from 0.
    top
        The most reasons for a row. It gets fewer if fewer columns push that way.
    toward
        The outcome to give reasons for: a class, or in regression "high" (the default) or "low".
        By default the positive class of two, and each row's predicted class of more.
    codes
        Your own texts, as in `{"income": "R01", ("income", "missing"): "R02"}`, or a CSV file
        with `column`, `band` and `code`. A band is worded as in `bands`.

    Returns
    -------
    A table with `row`, `rank`, `column`, `text` (the row's band, or your code), `rule` (that band
    and where it applies), the column's `effect` on the score and, for a classifier, `class`.
    """
    tree = as_tree(model)
    finder = _Reasons(tree, toward, codes)
    with threads_of(model) as threads:
        classes, ranked = finder.ranked(tree.encode(X, threads), top, threads)
        columns: dict[str, Any] = {"row": ranked.rows, "rank": ranked.ranks}
        columns |= Repeated.worded(
            ranked.lines, column=finder.column, text=finder.text, rule=finder.rule
        )
        columns["effect"] = np.multiply(ranked.effects, finder.sign, out=ranked.effects)
        if tree.target.classes:
            columns["class"] = lambda: Repeated(tree.target.classes, classes.take(ranked.rows))
        return frame_like(X, columns, threads, len(ranked.rows))


def points_and_reasons(
    tree: Tree, table: Table, top: int = 0, *, toward: Any = None, codes: Any = None
) -> Any:
    """A polars frame with a line a row: `points` if the model has them, then `reason_1`,
    `reason_1_text` and so on, which are null where a row has no more reasons.
    """
    import polars as pl

    columns: dict[str, Any] = {"points": tree.points(table)} if tree.point_scale else {}
    if top:
        finder = _Reasons(tree, toward, codes)
        ranked = finder.ranked(table, top, SERIAL)[1]
        worded = Repeated.worded(ranked.lines, column=finder.column, text=finder.text)
        by_rank = []
        for values, positions in ((own.values, own.positions) for own in worded.values()):
            places = np.full((top, table.n_rows), len(values), np.uint32)
            places[ranked.ranks - 1, ranked.rows] = positions
            by_rank.append(map(pl.Series([*values, None], dtype=pl.String).gather, places))
        for rank, (names, texts) in enumerate(zip(*by_rank, strict=True), 1):
            columns |= {f"reason_{rank}": names, f"reason_{rank}_text": texts}
    return pl.DataFrame(columns)


class ReasonLine(NamedTuple):
    conditions: tuple[Condition, ...]
    """All must hold. The last is the band of the table's own column."""
    effect: int
    text: str


class ReasonTable(NamedTuple):
    """The column's total is the sum of the effects of the lines that a row meets, and its text is
    that of the first of them. Columns rank by total, the earlier of two equals first, and only
    those above 0 are reasons. Every sum fits a 32-bit integer.
    """

    name: str
    lines: list[ReasonLine]
    """By falling effect. None has an effect of 0."""


def reason_tables(tree: Tree, toward: Any = None, codes: Any = None) -> list[ReasonTable]:
    """What `reasons` computes, as data for the exports. Over two classes need `toward`."""
    finder = _Reasons(tree, toward, codes)
    if finder.toward is None:
        raise GlasstreeError("Name the class to give reasons toward: this model has over two.")
    tables = {name: ReasonTable(name, []) for name in tested_names(tree)}
    effects = [(line, int(effect[finder.toward])) for line, effect in finder.effects.lines()]
    for line, effect in sorted(effects, key=lambda pair: -pair[1]):
        if effect:
            conditions = finder.effects.conditions(line)
            own = tables[conditions[-1].column.name]
            own.lines.append(ReasonLine(conditions, effect, finder.text(line)))
    return [table for table in tables.values() if table.lines and table.lines[0].effect > 0]


class _Reasons:
    toward: int | None
    """A column of `steps`, or None for each row's predicted class."""

    def __init__(self, tree: Tree, toward: Any, codes: Any) -> None:
        target, self._tree = tree.target, tree
        self.sign = -1 if tree.log_odds and tree.log_odds.slope < 0 else 1
        if not target.classes:
            check_choice("`toward`", "high" if toward is None else toward, ("high", "low"))
            self.toward, self.sign = 0, -1 if toward == "low" else 1
        elif toward is not None:
            self.toward = class_position(tree, toward)
        else:
            self.toward = {1: 0, 2: target.positive}.get(len(target.classes))
        self.effects, self._codes = Effects.of(tree, self.sign), as_codes(codes)
        self._conditions = cache(self.effects.conditions)
        check_codes(self._codes, tree, self._bands)

    def ranked(self, table: Table, top: int, threads: Threads) -> tuple[Ints, Ranked]:
        if top < 1:
            raise GlasstreeError(f"Ask for at least one reason, not {top}.")
        if self.toward is None:
            classes = default_classes(self._tree, table, threads)
        else:
            classes = np.full(table.n_rows, self.toward, np.int16)
        return classes, self.effects.ranked(table, classes, top, threads)

    def column(self, line: int) -> str:
        return self._conditions(line)[-1].column.name

    def text(self, line: int) -> str:
        """Such as `income is missing`, or the user's code."""
        _, column, allowed = self._conditions(line)[-1]
        band = band_text(column, allowed)
        for key in ((column.name, band), (column.name, "")):
            if key in self._codes:
                return self._codes[key]
        return f"{name_text(column)} is {_stated(column, allowed)}"

    def rule(self, line: int) -> str:
        return conditions_text(condition[1:] for condition in self._conditions(line))

    def _bands(self) -> Iterator[tuple[str, str]]:
        for line, _ in self.effects.lines():
            _, column, allowed = self.effects.conditions(line)[-1]
            yield column.name, band_text(column, allowed)


def _stated(column: Column, band: Allowed) -> str:
    """The band in words that are true of each of its rows, for one who has not seen the tables."""
    catch_all = column.codes.get(OTHER)
    if band.levels is None:
        takes_unseen = band.missing and column.kind.has_levels and catch_all is None
        return band_text(column, band) + " or not recognised" * takes_unseen
    if catch_all not in band.levels:
        return "one of " * (len(band.levels) > 1) + band_text(column, band)
    if not (others := frozenset(range(len(column.levels))) - band.levels):
        return "not missing"
    return ("none of " if len(others) > 1 else "not ") + band_text(column, Allowed(levels=others))
