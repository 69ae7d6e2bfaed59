"""Decides a column's kind when fitting, and encodes a column whose kind is known."""

import math
from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from glasstree.data.columns import Coded, Numbers, as_text
from glasstree.data.schema import OTHER, Column, Kind
from glasstree.data.spelling import MANY_NUMBERS, are_strays, is_marker, spellings, why_codes
from glasstree.data.table import Deferred
from glasstree.data.values import check_exact, meaning
from glasstree.data.zones import check_zone, zone_of_column
from glasstree.errors import GlasstreeError, listing, warn
from glasstree.kernels.arrays import Array

#: Stands for a column that nothing reads.
UNREAD = np.empty(0)

# A text in fewer rows than this may have been too rare in training to be listed.
_RARE_ROWS = 5
_DAY = 86_400e6
# The kinds that may stand in for one another at prediction.
_FAMILIES = {Kind.BOOLEAN: Kind.NUMBER, Kind.DATE: Kind.DATETIME}


def describe_column(
    name: str, raw: Numbers | Coded, declared_order: bool
) -> tuple[Column, Array | Deferred]:
    """The same values give the same column, whichever library and type they come in."""
    if isinstance(raw, Coded):
        if raw.declared is Kind.ORDERED:
            column = Column(name, Kind.ORDERED, tuple(dict.fromkeys(map(as_text, raw.distinct))))
            return column, encode_column(column, raw)
        used = list(compress(raw.distinct, raw.counts())) if raw.declared else raw.distinct
        kind = _kind_of_values(name, used, raw)
        if kind is None:
            levels = dict.fromkeys(map(as_text, used))
            keep = declared_order and raw.declared
            return _describe_text(name, raw, list(levels) if keep else sorted(levels))
        zone = zone_of_column(name, raw) if kind is Kind.DATETIME else ""
        raw = Numbers(kind, _numbers(Column(name, kind), raw), zone)
    if raw.kind is not Kind.DATETIME:
        return Column(name, raw.kind), raw.values
    # pandas and Excel have no type for dates.
    kind = Kind.DATE if _are_midnights(np.asarray(raw.values)) else Kind.DATETIME
    return Column(name, kind, zone=raw.zone), raw.values


def encode_column(
    column: Column, raw: Numbers | Coded, warned: set[str] | None = None
) -> Array | Deferred:
    """`warned` collects the warnings given so far, so that none is repeated."""
    values = _encoded(column, raw, warned)
    if column.kind.is_temporal:
        meanings = filter(None, map(meaning, column.missing))
        if codes := [at for kind, at in meanings if kind.is_temporal]:
            values = np.where(np.isin(values, codes), np.nan, values)
        if column.zone is not None and not np.isnan(values).all():
            check_zone(column, zone_of_column(column.name, raw))
    is_new = column.complete and _has_blanks(column, raw, values)
    if is_new and _is_first(f"blank {column.name}", warned):
        warn_of_blanks(column.name)
    return values


def _encoded(column: Column, raw: Numbers | Coded, warned: set[str] | None) -> Array | Deferred:
    if isinstance(raw, Coded):
        return _codes(column, raw, warned) if column.kind.has_levels else _numbers(column, raw)
    if raw.kind is column.kind:
        return raw.values
    values = np.asarray(raw.values)
    present = values == values
    if column.kind.has_levels and not raw.kind.is_temporal:
        distinct = np.unique(values[present])
        levels = distinct.astype(bool) if raw.kind is Kind.BOOLEAN else distinct
        codes = np.where(present, np.searchsorted(distinct, values), -1)
        return _codes(column, Coded(codes, list(levels)), warned)
    if not _suits(column.kind, raw.kind, values[present]) and present.any():
        raise GlasstreeError(
            f"Column {column.name!r} should hold a {column.kind}, as it did in training, "
            f"not a {raw.kind}. Convert it."
        )
    return values


def _suits(wanted: Kind, given: Kind, values: Any) -> bool:
    if wanted is Kind.BOOLEAN and not np.isin(values, (0, 1)).all():
        return False
    return _FAMILIES.get(wanted, wanted) is _FAMILIES.get(given, given)


def _are_midnights(moments: Array) -> bool:
    return not any((part % _DAY > 0).any() for part in (moments[:100], moments))


def _kind_of_values(name: str, values: list[Any], raw: Coded) -> Kind | None:
    """The kind of Python values, some of which may be text. None means categories."""
    probe = [meaning(value) for value in values[:: len(values) // 100 + 1]]
    if values and not any(probe):
        return None
    if raw.declared:
        truths = all(found and found[0] is Kind.BOOLEAN for found in map(meaning, values))
        return Kind.BOOLEAN if values and truths else None
    kinds = [None if is_marker(v) else (meaning(v) or (Kind.CATEGORY,))[0] for v in values]
    rows = Counter[Kind]()
    for kind, count in zip(kinds, raw.counts().tolist(), strict=True):
        if kind:
            rows[kind] += count
    if Kind.NUMBER in rows:  # Python takes True for 1, whichever comes first.
        kinds = [Kind.NUMBER if kind is Kind.BOOLEAN else kind for kind in kinds]
        rows[Kind.NUMBER] += rows.pop(Kind.BOOLEAN, 0)
    n_words = rows.pop(Kind.CATEGORY, 0)
    if len(rows) != 1:
        return None if values else Kind.NUMBER
    [(kind, n_fitting)] = rows.items()
    fitting = [value for value, found in zip(values, kinds, strict=True) if found is kind]
    if kind is Kind.NUMBER and not _are_amounts(fitting, len(fitting) < len(values)):
        return None
    if not n_words:
        return kind
    words = [value for value, found in zip(values, kinds, strict=True) if found is Kind.CATEGORY]
    if len(fitting) > MANY_NUMBERS and are_strays(n_fitting, len(fitting), n_words, len(words)):
        raise GlasstreeError(
            f"Column {name!r} holds {kind}s, but also {listing(words)}. Correct those values "
            "or make them missing, or make the column categorical."
        )
    return None


def _are_amounts(numbers: list[Any], has_other_text: bool) -> bool:
    """Whether they are amounts. By default, digits that are stored as text are codes."""
    texts = [number.strip() for number in numbers if isinstance(number, str)]
    if not texts:
        return True
    if why_codes(texts):
        return False
    if len(texts) < len(numbers):
        return True
    return len(texts) > MANY_NUMBERS and (has_other_text or any("." in text for text in texts))


def _describe_text(name: str, raw: Coded, levels: list[str]) -> tuple[Column, Array]:
    present = raw.n_present()
    # A handful of rows may all differ by chance.
    if len(levels) > 0.9 * present and (present >= 20 or len(levels) == len(raw.codes) >= 8):
        warn(f"Column {name!r} has a different text in nearly every row, so it is not split on.")
        return Column(name, Kind.IDENTIFIER), UNREAD
    column = Column(name, Kind.CATEGORY, tuple(levels))
    return column, _codes(column, raw, None)


def _is_missing_code(column: Column, value: Any) -> bool:
    return bool(column.missing) and any(s in column.missing for s in spellings(as_text(value)))


def _codes(column: Column, raw: Coded, warned: set[str] | None) -> Array:
    def spelt(value: Any) -> float | None:
        return np.nan if _is_missing_code(column, value) else column.code_of(as_text(value))

    codes: list[float | None] = list(map(column.codes.get, raw.distinct))
    if None in codes:
        pairs = zip(codes, raw.distinct, strict=True)
        codes = [spelt(value) if code is None else code for code, value in pairs]
        _warn_of_unseen(column, raw, codes, warned)
    narrow = np.float32 if len(column.levels) <= 2**24 else np.float64
    return raw.looked_up([np.nan if code is None else code for code in codes], narrow)


def _warn_of_unseen(
    column: Column, raw: Coded, codes: list[float | None], warned: set[str] | None
) -> None:
    if not (None in codes or column.pooled):
        return
    rows = list(zip(raw.distinct, codes, raw.counts().tolist(), strict=True))
    found = [value for value, code, count in rows if count and code is None]
    what = "not seen in training, which count as missing"
    if column.pooled:
        # Texts as rare as those that were pooled are what the model expects.
        least, other = min(_RARE_ROWS, max(1, len(raw.codes) / 20)), column.codes.get(OTHER)
        found += [v for v, code, count in rows if code == other and count >= least and v != OTHER]
        what = f"that were rare or not seen in training, which count as {OTHER}"
    if found and _is_first(f"unseen {column.name}", warned):
        warn(f"Column {column.name!r} has values {what}: {listing(sorted(map(as_text, found)))}.")


def _is_first(remark: str, warned: set[str] | None) -> bool:
    if warned is None:
        return True
    is_first = remark not in warned
    warned.add(remark)
    return is_first


def warn_of_blanks(name: str) -> None:
    warn(
        f"Column {name!r} has blanks, but had none in training. An alternating tree adds nothing "
        "for them, and an ordinary tree takes the larger branch."
    )


def _has_blanks(column: Column, raw: Numbers | Coded, values: Array | Deferred) -> bool:
    """An unseen level does not count as a blank here, as it has its own warning."""
    if isinstance(raw, Coded) and column.kind.has_levels:
        used = compress(raw.distinct, raw.counts()) if column.missing else ()
        return raw.codes.min(initial=0) < 0 or any(_is_missing_code(column, v) for v in used)
    if isinstance(raw, Numbers) and column.kind.has_levels:
        values = raw.values
    numbers = [code for code in column.missing if not isinstance(code, str)]
    if numbers and np.isin(values, numbers).any():
        return True
    if isinstance(values, Deferred):
        return values.has_nan()
    return values.dtype.kind == "f" and math.isnan(values.min(initial=0))


def _numbers(column: Column, raw: Coded) -> Array:
    numbers = []
    counts = raw.counts().tolist() if raw.declared else [1] * len(raw.distinct)
    for value, count in zip(raw.distinct, counts, strict=True):
        found = meaning(value)
        if not count or (found is None and is_marker(value)) or _is_missing_code(column, value):
            numbers.append(np.nan)
        elif found and (found[0] is column.kind or _suits(column.kind, *found)):
            numbers.append(found[1])
        else:
            cure = " Convert the column to dates." * (
                _FAMILIES.get(column.kind, column.kind) is Kind.DATETIME
            )
            raise GlasstreeError(
                f"Column {column.name!r} should hold a {column.kind}, not {value!r}.{cure}"
            )
    check_exact(column.name, numbers)
    return raw.looked_up(numbers)
