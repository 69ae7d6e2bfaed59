"""How a condition reads. The rule that is printed is the rule that runs, so nothing is rounded."""

import datetime as dt
import math
import re
from collections.abc import Iterable

from glasstree.data.schema import OTHER, Column, Kind, Target
from glasstree.model.allowed import Allowed, allowed_by
from glasstree.model.splits import Branch, Split

OR_MISSING = " or missing"

# Whatever could pass for the punctuation or the words of a rule, or would be hard to see.
_MISLEADING = re.compile(
    r"""[,{}'"<>=*|\\]|^$|^[ (]|[ !]$|  |(^| )(and|or|not|in|is|missing)( |$)"""
)
_NUMERIC = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")


def safe_text(value: object) -> str:
    """A name or label as it is, or quoted with escapes where it could be misread or act."""
    text = str(value)
    return text if text.isprintable() and not _MISLEADING.search(text) else repr(text)


def name_text(column: Column) -> str:
    """A name such as 3 is quoted too, or `3 < 5` would not read as a test of a column."""
    return repr(column.name) if _NUMERIC.fullmatch(column.name) else safe_text(column.name)


def positive_text(target: Target) -> str:
    """The positive outcome of two, such as `loan = written off`."""
    return f"{safe_text(target.name)} = {safe_text(target.positive_label)}"


def number_text(value: float) -> str:
    """The shortest digits that give the float back."""
    return repr(float(value)).removesuffix(".0")


def temporal_value(kind: Kind, microseconds: float) -> dt.date | dt.time | dt.timedelta:
    """A threshold as a date, time or duration. Values are whole microseconds, so it rounds up."""
    span = dt.timedelta(microseconds=math.ceil(microseconds))
    if kind is Kind.DURATION:
        return span
    moment = dt.datetime(1970, 1, 1) + span
    if kind is Kind.TIME:
        return moment.time()
    return moment.date() if moment.time() == dt.time() else moment


def threshold_text(column: Column, threshold: float) -> str:
    if column.kind is Kind.ORDERED:
        return safe_text(column.levels[math.ceil(threshold)])
    if column.kind.is_temporal:
        return str(temporal_value(column.kind, threshold))
    return number_text(threshold)


def branch_text(column: Column, split: Split, branch: Branch, missing: str = OR_MISSING) -> str:
    """The condition of one branch. `missing` marks the one that takes missing and unseen values."""
    return allowed_text(column, allowed_by(column, split, branch), missing)


def allowed_text(column: Column, allowed: Allowed, missing: str = OR_MISSING) -> str:
    """Such as `30 <= age < 45`."""
    text = f"{name_text(column)} {predicate_text(column, allowed, missing)}"
    if allowed.takes_a_value and allowed.low is not None and allowed.high is not None:
        return f"{threshold_text(column, allowed.low)} <= {text}"
    return text


def conditions_text(conditions: Iterable[tuple[Column, Allowed]]) -> str:
    return joined_text([allowed_text(*condition) for condition in conditions])


def joined_text(texts: list[str]) -> str:
    """Conditions that must all hold."""
    if len(texts) > 1:
        either = (text.endswith(OR_MISSING) or " or special " in text for text in texts)
        texts = [f"({text})" if wrap else text for text, wrap in zip(texts, either, strict=True)]
    return " and ".join(texts)


def band_text(column: Column, band: Allowed) -> str:
    """One line of a table of bands, such as `30 to under 45`."""
    if band.special:
        return f"{number_text(column.special[min(band.special)])} (special)"
    if not band.present:
        return "missing"
    if band.levels is not None:
        levels = sorted((column.levels[at] for at in sorted(band.levels)), key=OTHER.__eq__)
        return ", ".join(level if level == OTHER else safe_text(level) for level in levels)
    if band.low is None and band.high is None:
        return "any other amount" if column.special else "not missing"
    if column.kind is Kind.BOOLEAN:
        return "false" if band.low is None else "true"
    low, high = (None if end is None else cut_text(column, end) for end in band[:2])
    moment = column.kind.is_temporal and column.kind is not Kind.DURATION
    return range_text(low, high, *("before", "and later") * moment)


def range_text(
    low: str | None, high: str | None, under: str = "under", over: str = "and over"
) -> str:
    if low is None:
        return "any" if high is None else f"{under} {high}"
    return f"{low} {over}" if high is None else f"{low} to {under} {high}"


def cut_text(column: Column, threshold: float) -> str:
    """With commas between thousands."""
    if column.kind is Kind.NUMBER:
        return f"{threshold:,}".removesuffix(".0")
    return threshold_text(column, threshold)


def predicate_text(column: Column, allowed: Allowed, missing: str = OR_MISSING) -> str:
    """What follows the column's name. Of two bounds, that is the upper one."""
    codes = [column.special[place] for place in sorted(allowed.special)]
    if not allowed.takes_a_value:
        if codes:
            return _listed(list(map(number_text, codes))) + missing * allowed.missing
        return "is missing" if allowed.missing else "in {}"
    if allowed.levels is not None:
        text = _membership(column, allowed.levels)
    elif allowed.high is not None:
        boolean = column.kind is Kind.BOOLEAN
        text = "is false" if boolean else f"< {threshold_text(column, allowed.high)}"
    elif allowed.low is not None:
        boolean = column.kind is Kind.BOOLEAN
        text = "is true" if boolean else f">= {threshold_text(column, allowed.low)}"
    else:
        others = [number_text(code) for code in column.special if code not in codes]
        text, codes = _listed(others, negated=True) if others else "is not missing", []
    text += "".join(f" or special {number_text(code)}" for code in codes)
    return text + missing * allowed.missing


def _membership(column: Column, levels: set[int] | frozenset[int]) -> str:
    negated = 2 * len(levels) > len(column.levels) > len(levels)
    if OTHER in column.codes and len(levels) < len(column.levels):
        negated = column.codes[OTHER] in levels  # The catch-all level is never named.
    listed = set(range(len(column.levels))) - levels if negated else levels
    return _listed([safe_text(column.levels[level]) for level in sorted(listed)], negated)


def _listed(texts: list[str], negated: bool = False) -> str:
    if len(texts) == 1:
        return f"{'!=' if negated else '='} {texts[0]}"
    return f"{'not in' if negated else 'in'} {{{', '.join(texts)}}}"
