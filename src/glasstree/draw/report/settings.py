"""How the model was made: its learner's settings, its constraints and its edits."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from numbers import Number
from typing import Any

from glasstree.model.amounts import amount_text, share_text
from glasstree.model.history import fixed_bands, set_base_rate
from glasstree.model.notes import code_notes, predicted_text, weight_notes
from glasstree.model.tree import Tree
from glasstree.model.wording import name_text, positive_text, safe_text

# The first changes no result. The others are listed as constraints, for the tested columns only.
_UNLISTED = ("n_jobs", "missing", "special", "monotone")


def settings(model: Any) -> list[tuple[str, str]]:
    """Empty for a `Tree`, which does not remember them."""
    if isinstance(model, Tree):
        return []
    model = model[-1] if hasattr(model, "steps") else model
    if is_dataclass(model):
        given = {field.name: getattr(model, field.name) for field in fields(model) if field.init}
    else:
        given = model.get_params(deep=False)
    return [
        (name, _setting_text(value))
        for name, value in sorted(given.items())
        if name not in _UNLISTED
    ]


def constraints(tree: Tree) -> Iterator[str]:
    target = tree.target
    moved = f"the {predicted_text(target)}"
    if target.is_binary:
        moved = f"the probability that {positive_text(target)}"
    for place, direction in tree.monotone:
        column = name_text(tree.schema.columns[place])
        yield f"As {column} rises, {moved} never {'falls' if direction > 0 else 'rises'}."
    yield from code_notes(tree)
    yield from weight_notes(tree)
    for rule in fixed_bands(tree.history):
        yield f"The value of {rule} was set by hand."
    if (rate := set_base_rate(tree.history)) and target.is_binary:
        yield f"On average, {moved} was set to {share_text(rate[target.positive])}."
    elif rate and not target.classes:
        yield f"On average, {moved} was set to {amount_text(tree, rate[0], False)}."


def _setting_text(value: Any) -> str:
    """Anything else is named by its type: a splitter or a list of folds may hold rows."""
    if value is None or isinstance(value, str | Number):
        return safe_text(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{safe_text(key)}: {_setting_text(own)}" for key, own in value.items())
    if isinstance(value, list | tuple) and _are_names(value):
        return f"[{', '.join(map(_setting_text, value))}]"
    return f"a {type(value).__name__}"


def _are_names(values: list[Any] | tuple[Any, ...]) -> bool:
    return all(
        isinstance(own, str) or (isinstance(own, list | tuple) and _are_names(own))
        for own in values
    )
