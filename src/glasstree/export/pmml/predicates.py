"""How PMML declares a column and tests it."""

import math
import re
import sys
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from glasstree.data.schema import OTHER, Kind, Label
from glasstree.export.conditions import Codes, Comparison, Compound, Condition, Input, Membership
from glasstree.export.pmml.elements import NUMBER, TEXT, element, values

OPERATORS = {"<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan", ">=": "greaterOrEqual"}
# A Boolean column is declared as text, since PMML4S reads a null in a Boolean field as false.
_TRUTHS = [["false", "False", "FALSE", "0", "0.0"], ["true", "True", "TRUE", "1", "1.0"]]
# Engines agree on how to read these inside an Array, which has escapes of its own.
_PLAIN = re.compile(r"[\w.+-]+( [\w.+-]+)*")


def data_field(input: Input) -> Element:
    column = input.column
    if column.kind is not Kind.BOOLEAN and not column.kind.has_levels:
        codes = [element("Value", value=n, property="missing") for n in input.missing_numbers]
        return element("DataField", *codes, name=column.name, **NUMBER)
    spellings = input.spellings if column.kind.has_levels else _TRUTHS
    valid = values([text for texts in spellings for text in texts if OTHER not in column.codes])
    return element("DataField", *valid, name=column.name, **TEXT)


def predicate(condition: Condition) -> Element:
    """A predicate on a missing value is unknown, which nodes and segments treat as false."""
    if isinstance(condition, Compound):
        return _compound(condition.operator, list(map(predicate, condition.parts)))
    name = condition.input.column.name
    if isinstance(condition, Codes):
        operator, join = ("notEqual", "and") if condition.negated else ("equal", "or")
        return _compound(join, [simple(name, operator, value=code) for code in condition.codes])
    if isinstance(condition, Membership):
        test = _among(name, condition.texts, condition.negated)
    elif not isinstance(condition, Comparison):
        return simple(name, "isMissing" if condition.missing else "isNotMissing")
    elif condition.input.column.kind is Kind.BOOLEAN:
        test = _among(name, _TRUTHS[not condition.below], negated=False)
    elif math.isfinite(condition.threshold):
        test = simple(name, OPERATORS[condition.operator], value=condition.threshold)
    elif condition.threshold > 0:  # Engines do not agree on how to spell an infinity.
        operator = "lessOrEqual" if condition.below else "greaterThan"
        test = simple(name, operator, value=sys.float_info.max)
    else:
        test = element("False") if condition.below else simple(name, "isNotMissing")
    return _compound("or", [simple(name, "isMissing"), test]) if condition.or_missing else test


def _among(name: str, texts: Sequence[str], negated: bool) -> Element:
    odd = [text for text in texts if not _PLAIN.fullmatch(text)]
    tests = [simple(name, "notEqual" if negated else "equal", value=text) for text in odd]
    if plain := [f'"{text}"' for text in texts if _PLAIN.fullmatch(text)]:
        array = element("Array", type="string", n=len(plain))
        array.text = " ".join(plain)
        operator = "isNotIn" if negated else "isIn"
        tests.append(element("SimpleSetPredicate", array, field=name, booleanOperator=operator))
    if negated:
        return _compound("and", [simple(name, "isNotMissing"), *tests])
    return _compound("or", tests) if tests else element("False")


def simple(field: str, operator: str, **value: Label) -> Element:
    return element("SimplePredicate", field=field, operator=operator, **value)


def always() -> Element:
    return element("True")


def all_of(tests: list[Element]) -> Element:
    return _compound("and", tests) if tests else always()


def _compound(operator: str, tests: list[Element]) -> Element:
    if len(tests) == 1:
        return tests[0]
    return element("CompoundPredicate", *tests, booleanOperator=operator)
