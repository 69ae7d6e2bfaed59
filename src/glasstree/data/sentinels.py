"""Finds numbers such as -999 that are likely to be codes and not amounts."""

import shlex

import numpy as np

from glasstree.data.schema import Kind, Schema
from glasstree.data.spelling import MANY_NUMBERS
from glasstree.data.table import SparseTable, Table
from glasstree.errors import listing, option, warn
from glasstree.kernels.arrays import Floats

_SAMPLE_ROWS = 2_000
_SAMPLE_VALUES = 200_000
_LEAST_ROWS = 5


def warn_of_likely_codes(schema: Schema, table: Table) -> None:
    """One warning for each likely code that the schema does not declare."""
    warn_of_codes(likely_codes(schema, table))


def warn_of_codes(found: list[tuple[int, str]]) -> None:
    for code in sorted({code for code, _ in found}):
        names = list(dict.fromkeys(name for own, name in found if own == code))
        typed = shlex.quote(f"{names[0]}={code}")
        cures = (
            option(f"{word}={{{names[0]!r}: [{code}]}}", f"--{word} {typed}")
            for word in ("missing", "special")
        )
        warn(
            f"Many rows have {code} in {listing(names)}, far from all other values. If it means "
            f"a blank, pass {next(cures)}. If it is a code of its own, pass {next(cures)}."
        )


def likely_codes(schema: Schema, table: Table) -> list[tuple[int, str]]:
    """Whole numbers that many rows share, far beyond a column's other values, with the column."""
    numbers = np.flatnonzero(schema.has_kind(Kind.NUMBER))
    if isinstance(table, SparseTable) or not (len(numbers) and table.n_rows):
        return []
    n_rows = min(table.n_rows, _SAMPLE_ROWS, _SAMPLE_VALUES // len(numbers) + 1)
    if n_rows < table.n_rows:
        table = table.subset(np.linspace(0, table.n_rows - 1, n_rows).astype(np.int64))
    matrix, places = table.block(slice(0, n_rows), numbers)
    matrix, least = matrix[:, places], max(_LEAST_ROWS, n_rows // 100)
    found = []
    for sign, ends in (1, np.fmin.reduce(matrix)), (-1, np.fmax.reduce(matrix)):
        shared = (np.abs(ends) >= 1) & (np.abs(ends) < 2**53) & (ends == np.round(ends))
        for place in np.flatnonzero(shared & ((matrix == ends).sum(axis=0) >= least)).tolist():
            column, values, code = schema.columns[numbers[place]], matrix[:, place], ends[place]
            others = values[sign * values > sign * code]
            if declared := [*column.missing, *column.special]:
                others = others[~np.isin(others, declared)]
            if code not in declared and _is_far_below(sign * code, sign * others):
                found.append((int(code), column.name))
    return found


def _is_far_below(code: float, others: Floats) -> bool:
    """Whether the gap from `code` up to the other values is wider than their lower half. A lone
    negative value needs only a gap of over 1, as -1 has below amounts from 1.
    """
    least = others.min(initial=np.inf)
    gap = least - code
    is_only_negative = code < 0 <= least and gap > 1
    is_beyond_half = 2 * np.count_nonzero(others < least + gap) >= len(others)
    if not (np.isfinite(least) and (is_only_negative or is_beyond_half)):
        return False
    distinct = np.unique(others)
    if len(distinct) <= MANY_NUMBERS:
        return False
    return bool(is_only_negative or gap > max(np.median(others), distinct[MANY_NUMBERS]) - least)
