"""A Python module that needs only the standard library."""

from collections.abc import Iterator, Sequence

from glasstree.export.conditions import Codes, Comparison, Compound, Condition, Input, Membership
from glasstree.export.lowering import Program, flag
from glasstree.model.links import MAX_EXPONENT
from glasstree.model.text import reading_order

_MAX_NESTING = 40
_LEAF = "_leaf(row)"

_READERS = {
    "_number": '''
def _number(value):
    """NaN stands for a missing value, and fails every comparison."""
    return math.nan if _is_missing(value) or value == "" else float(value)
''',
    "_boolean": '''
def _boolean(value):
    """0 or 1, or NaN for a missing value."""
    text = "" if _is_missing(value) else str(value).lower()
    return float({"false": 0, "true": 1, "none": math.nan, "": math.nan}.get(text, text))
''',
    "_text": '''
def _text(value):
    """Categories are compared as text."""
    if _is_missing(value):
        return None
    if isinstance(value, decimal.Decimal):  # 4.50 is the category 4.5.
        value = int(value) if value == value.to_integral_value() else float(value)
    return str(value)
''',
    "_microseconds": '''
def _microseconds(value):
    """The length of a duration, or the time since midnight or 1970. No time zone means UTC."""
    if _is_missing(value) or value == "":
        return math.nan
    if isinstance(value, str):
        value = (datetime.time if value[2:3] == ":" else datetime.datetime).fromisoformat(value)
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
    if isinstance(value, datetime.datetime):
        value = (value if value.tzinfo else value.replace(tzinfo=epoch.tzinfo)) - epoch
    elif isinstance(value, datetime.date):
        value = value - epoch.date()
    elif isinstance(value, datetime.time):
        value = datetime.datetime.combine(epoch, value, epoch.tzinfo) - epoch
    return float(value // datetime.timedelta(microseconds=1))
''',
}
_IS_MISSING = '''
def _is_missing(value):
    """None, NaN, NaT, or pandas' NA, whose comparisons have no truth value."""
    return value is None or type(value).__name__ == "NAType" or value != value
'''
_BLANKED = '''
def _blanked(value, codes):
    """These codes stand for a missing value."""
    return math.nan if _is_missing(value) or value in codes else value
'''
_ZONED = '''
def _zoned(value, column):
    """The model was fitted on times with a zone, so one without would be hours out."""
    if isinstance(value, str) and value:
        value = datetime.datetime.fromisoformat(value)
    if isinstance(value, datetime.date) and value == value and not getattr(value, "tzinfo", None):
        raise ValueError(f"Column {column!r} needs times with a zone, not {value}.")
    return value
'''
_PREDICT = '''
def predict(row):
    """The {what} for `row`, a dict from column name to value, with None for a missing one."""
    {body}
'''
_PREDICT_PROBA = '''
def predict_proba(row):
    """A dict from each class to its probability."""
    {body}
'''
_RISKS = '''
def risks(row):
    """The chance of an event by each time."""
    {source}
    return {{
{lines}
    }}
'''
_POINTS = '''
def points(row):
    """The total of the row's points, from which its other answers follow."""
    return int(scores(row)[0])
'''
_REASONS = '''
def reasons(row):
    """The columns that count most against `row`, and its band in each; None once they run out."""
    found = []
    for column, lines in _reason_lines(row):
        met = [(effect, text) for meets, effect, text in lines if meets]
        total = sum(effect for effect, _ in met)
        if total > 0:
            found.append((total, column, met[0][1]))
    found.sort(key=lambda reason: -reason[0])
    result = {{}}
    for rank in range(1, {count} + 1):
        _, column, text = found.pop(0) if found else (0, None, None)
        result[f"reason_{{rank}}"], result[f"reason_{{rank}}_text"] = column, text
    return result
'''
_SOFTMAX = """sums = scores(row)
    best = max(sums)
    odds = [math.exp(score - best) for score in sums]
    total = sum(odds)
    return {label: share / total for label, share in zip(CLASSES, odds)}"""
_LOGISTIC = """odds = {odds}
    return dict(zip(CLASSES, (1 / (1 + odds), odds / (1 + odds))))"""


def render(program: Program) -> str:
    readers = [name for name in _READERS if name in map(_reader, program.inputs)]
    # The heading holds the user's names, so it must not be where Python looks for an encoding.
    top = ["# coding: utf-8", *(f"# {line}" for line in program.heading), ""]
    top += ["import datetime"] * ("_microseconds" in readers)
    top += ["import decimal"] * ("_text" in readers) + ["import math"]
    if program.classes:
        top += ["", f"CLASSES = {program.classes!r}"]
    model = _sum(program) if program.adds else _leaf(program)
    parts = ["\n".join(top), *_answers(program), *[_POINTS] * program.has_points, "\n".join(model)]
    if count := program.reasons.count:
        parts += [_REASONS.format(count=count), "\n".join(_reason_lines(program))]
    parts += [_READERS[name] for name in readers] + [_IS_MISSING] * bool(readers)
    if any(i.column.missing and not i.column.kind.has_levels for i in program.inputs):
        parts.append(_BLANKED)
    parts += [_ZONED] * any(input.needs_zone for input in program.inputs)
    return "\n\n\n".join(part.strip() for part in parts) + "\n"


def _answers(program: Program) -> Iterator[str]:
    curve = program.curve.formula("scores(row)[0]", _exp) if program.curve else None
    if not program.classes:
        number = curve if program.adds else _LEAF + "[0]" * bool(program.times)
        yield _PREDICT.format(what="number", body=f"return {number}")
        yield from [_risks(program)] if program.times else []
        return
    if not program.adds:
        choice, shares = f"return {_LEAF}[0]", f"return dict(zip(CLASSES, {_LEAF}[1]))"
    else:
        choice = "sums = scores(row)\n    return CLASSES[sums.index(max(sums))]"
        if cutoff := program.cutoff:
            test = f"scores(row)[{cutoff.output}] {cutoff.operator} {cutoff.value!r}"
            choice = f"return CLASSES[{cutoff.positive} if {test} else {1 - cutoff.positive}]"
        shares = _LOGISTIC.format(odds=curve) if curve else _SOFTMAX
    yield _PREDICT.format(what="class", body=choice)
    yield _PREDICT_PROBA.format(body=shares)


def _risks(program: Program) -> str:
    if program.adds:
        source = "[score] = scores(row)"
        risks = [curve.formula("score", _exp) for curve in program.risk_curves]
    else:
        source = f"_, *risks = {_LEAF}"
        risks = [f"risks[{k}]" for k in range(len(program.times))]
    lines = (f"        {n!r}: {risk}," for n, risk in zip(program.risk_names, risks, strict=True))
    return _RISKS.format(source=source, lines="\n".join(lines))


def _exp(power: str) -> str:
    return f"math.exp(min({power}, {MAX_EXPONENT}))"


def _sum(program: Program) -> Iterator[str]:
    yield "def scores(row):"
    yield '    """A list with the sum of the values that `row` reaches, or a sum a class."""'
    yield from _read_inputs(program)
    for node in list(reading_order(program.tree))[1:]:
        test, parent = _test(program.conditions[node]), program.parents[node]
        if parent:
            test = f"{flag(parent)} and {test}"
        yield f"    {flag(node)} = {test}  # {program.note(node)}"
    yield ""
    yield f"    sums = {program.values[0]!r}"
    for k in range(program.n_scores):
        for pair in program.branches:
            terms = [f"{flag(node)} * {program.values[node][k]!r}" for node in pair]
            yield f"    sums[{k}] += {' + '.join(terms)}"
    yield "    return sums"


def _leaf(program: Program) -> Iterator[str]:
    def lines(node: int, indent: str) -> Iterator[str]:
        cases = program.cases(node, _MAX_NESTING)
        for case in cases:
            head = "else" if case == cases[-1] else f"if {_test(program.conditions[case])}"
            yield f"{indent}{head}:  # {program.note(case)}"
            yield from lines(case, indent + "    ")
        if not cases:
            outputs, classes = program.leaf_outputs[node].tolist(), program.classes
            answer = (classes[program.leaf_classes[node]], outputs) if classes else outputs
            yield f"{indent}return {', '.join(map(repr, answer))}"

    yield "def _leaf(row):"
    yield from _read_inputs(program)
    yield from lines(0, "    ")


def _reason_lines(program: Program) -> Iterator[str]:
    yield "def _reason_lines(row):"
    yield '    """By column: whether `row` meets each line, what that weighs, and its text."""'
    yield from _read_inputs(program)
    yield from ["    predicted = CLASSES.index(predict(row))"] * program.reasons.by_class
    yield "    return ["
    for name, lines, predicted in program.reasons.candidates:
        only = "" if predicted is None else f"predicted == {predicted} and "
        yield f"        ({name!r}, ["
        for condition, effect, text in lines:
            yield f"            ({only}{_test(condition)}, {effect}, {text!r}),"
        yield "        ]),"
    yield "    ]"


def _read_inputs(program: Program) -> Iterator[str]:
    for input in program.inputs:
        value = f"row[{input.column.name!r}]"
        if not input.column.kind.has_levels:
            value = _blanked(value, input.missing_texts)
        if input.needs_zone:
            value = f"_zoned({value}, {input.column.name!r})"
        value = _blanked(f"{_reader(input)}({value})", input.missing_numbers)
        yield f"    {input.variable} = {value}"
    yield from [""] * bool(program.inputs)


def _blanked(value: str, codes: Sequence[float | str]) -> str:
    return f"_blanked({value}, {list(codes)!r})" if codes else value


def _reader(input: Input) -> str:
    kind = input.column.kind
    return "_text" if kind.has_levels else "_microseconds" if kind.is_temporal else f"_{kind}"


def _test(condition: Condition) -> str:
    if isinstance(condition, Compound):
        return f"({f' {condition.operator} '.join(map(_test, condition.parts))})"
    x = condition.input.variable
    if isinstance(condition, Codes):
        return f"{x} {'not in' if condition.negated else 'in'} {list(condition.codes)!r}"
    if isinstance(condition, Comparison):
        bound = repr(condition.threshold).replace("inf", "math.inf")
        test = f"{x} {condition.operator} {bound}"
        return f"({test} or math.isnan({x}))" if condition.or_missing else test
    if isinstance(condition, Membership):
        listed = [repr(text) for text in condition.texts]
        listed += ["None"] * condition.lists_missing
        return f"{x} {'not in' if condition.negated else 'in'} {{{', '.join(listed)}}}"
    return f"{'' if condition.missing else 'not '}math.isnan({x})"
