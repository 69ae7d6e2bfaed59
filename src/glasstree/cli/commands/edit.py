"""`glasstree edit`"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from glasstree.cli.options import FileOptions, LabelOptions, Model, Names, Output
from glasstree.cli.outputs import check_outputs
from glasstree.cli.progress import progress
from glasstree.cli.rows import read_options
from glasstree.cli.terminal import note, print_table
from glasstree.edit import changes, competing_splits, edit
from glasstree.edit.rule_text import Quoted
from glasstree.errors import GlasstreeError
from glasstree.files.scoring import read_all_for
from glasstree.model.amounts import share_text, weight_text
from glasstree.model.file import load, write
from glasstree.model.tree import Tree

_GROUP_OR_ITEM = re.compile(r"\{[^}]*\}|[^,\s][^,]*")
_Flag = Annotated[bool, Parameter(show_default=False)]


def _texts(metavar: str) -> Parameter:
    return Parameter(
        metavar=metavar, show_default=False, allow_leading_hyphen=True, json_list=False
    )


@Parameter(name="*", group=Group("Changes", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class ChangeOptions:
    bands: Annotated[tuple[str, ...], _texts("COLUMN=BANDS")] = ()
    """A column's cuts or groups: age=25,40,60 or "home={owner, parents},{rent}"."""
    drop: Names = ()
    """Columns to remove, or splits by their numbers in the printed tree."""
    add: Annotated[tuple[str, ...], _texts("RULE")] = ()
    """A rule, such as "age < 25 and home = rent". May be repeated."""
    fix: Annotated[tuple[str, ...], _texts('"BAND: VALUE"')] = ()
    """A value that a band keeps, such as "age < 25: 0.5", or "age < 25: free" to release it."""
    split: Annotated[tuple[str, ...], _texts('"AT: CONDITION"')] = ()
    """A new condition for a split, such as "3: age < 30". AT may also be a leaf's rule."""
    regrow: _Flag = False
    """Grow an ordinary tree again below what changed."""
    regrow_below: Annotated[tuple[str, ...], _texts("AT")] = ()
    """Grow an ordinary tree again below this split's number or this node's rule."""
    threshold: float | None = None
    """The probability from which the positive class is predicted."""
    base_rate: Annotated[str | None, _texts("RATE")] = None
    """The positive class's share, each class's as in a=0.2,b=0.3,c=0.5, or a regression's mean."""
    recalibrate: _Flag = False
    """Fit only a slope and an intercept to DATA, which keeps the ranking."""
    note: Annotated[str, _texts("TEXT")] = ""
    """The reason, to keep in the model beside each change."""


def run(
    model: Model,
    data: Path | None = None,
    /,
    *,
    valid: Path | None = None,
    competing: Annotated[str | None, Parameter(metavar="AT")] = None,
    output: Output = None,
    wanted: ChangeOptions = ChangeOptions(),
    labels: LabelOptions = LabelOptions(),
    file: FileOptions = FileOptions(),
) -> None:
    """Change a saved model, refit it, and print what changed.

    Parameters
    ----------
    data
        Labelled rows to refit on. With no change asked for, only the values are refitted.
    valid
        Other labelled rows, on which to measure the model before and after.
    competing
        Only list each column's best split at this number or rule of an ordinary tree.
    output
        Where to save the edited model.
    """
    check_outputs(output, inputs=[model, data, valid])
    tree = load(model)
    arguments = _arguments(tree, wanted)

    def read(path: Path | None) -> dict[str, Any]:
        if path is None:
            return {}
        X, y, weights = read_all_for(tree, path, labels, read_options(file))
        return {"X": X, "y": y, "sample_weight": weights}

    if competing is not None:
        if not data or output or wanted != ChangeOptions():
            raise GlasstreeError(
                "--competing only lists splits. Pass it a model and a table alone."
            )
        _print_splits(competing_splits(tree, **read(data), at=_place(competing)))
        return
    if not data and wanted == ChangeOptions(note=wanted.note):
        raise GlasstreeError("Name a change, such as --drop COLUMN, or a table to refit on.")
    with progress("Editing"):
        rows = read(data)
        edited = edit(tree, **rows, **arguments)
        text = str(changes(tree, edited, **(read(valid) or rows)))
    if output:
        write(edited, output)
    print(text)
    if data and not valid:
        note(f"The figures are for the rows of {data}. For held-out ones, pass --valid FILE.")
    elif not valid:
        note("To see the figures before and after, pass --valid FILE.")
    if wanted.drop and not data and tree.alternating:
        note("The other values were only re-centred. To refit them, name a table after the model.")
    note(f"Saved the edited model to {output}." if output else "To save the result, pass -o FILE.")


def _arguments(tree: Tree, wanted: ChangeOptions) -> dict[str, Any]:
    """The options, as `edit` takes them."""
    fix = _pairs("--fix", wanted.fix, r"(.+):([^:]+)", '"age < 25: 0.5"')
    split = _pairs("--split", wanted.split, r"(\d+(?=:)|.+?(?=: )):(.+)", '"3: age < 30"')
    bands = _pairs("--bands", wanted.bands, r"([^=]+)=(.*)", "age=25,40,60")
    return {
        "bands": {_name(Quoted(name)): _bands(Quoted(text)) for name, text in bands.items()},
        "drop": [item if item in tree.schema.names else _place(item) for item in wanted.drop],
        "add": wanted.add,
        "fix": {
            rule: None if text == "free" else _number("--fix", text) for rule, text in fix.items()
        },
        "split": {_place(at): condition for at, condition in split.items()},
        "regrow": [True] * wanted.regrow + list(map(_place, wanted.regrow_below)),
        "threshold": wanted.threshold,
        "base_rate": None if wanted.base_rate is None else _base_rate(wanted.base_rate),
        "recalibrate": wanted.recalibrate,
        "note": wanted.note,
    }


def _pairs(flag: str, texts: Iterable[str], pattern: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        quoted = Quoted(text)
        if not (match := re.fullmatch(pattern, quoted.bare.strip())):
            raise GlasstreeError(f"Cannot read {flag} {text!r}. Write it as {flag} {example}.")
        key, value = map(quoted.written, match.groups())
        if pairs.setdefault(key, value) != value:
            raise GlasstreeError(f"{flag} names {key!r} twice. Give it once.")
    return pairs


def _name(quoted: Quoted) -> str:
    return quoted.meant(quoted.bare)


def _bands(quoted: Quoted) -> list[Any]:
    pieces = _GROUP_OR_ITEM.findall(quoted.bare)
    return [quoted.items(piece) if piece[0] == "{" else quoted.meant(piece) for piece in pieces]


def _base_rate(text: str) -> Any:
    if "=" not in text:
        return _number("--base-rate", text)
    quoted = Quoted(text)
    pairs = (piece.rpartition("=") for piece in quoted.bare.split(","))
    return {quoted.meant(label): _number("--base-rate", share) for label, _, share in pairs}


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise GlasstreeError(f"{flag} needs a number such as 0.05, not {text!r}.") from None


def _place(text: str) -> Any:
    return int(text) if text.isdecimal() else text


def _print_splits(table: Any) -> None:
    lines = [
        [condition, share_text(gain), weight_text(true), weight_text(false)]
        for _, condition, gain, true, false in table.iter_rows()
    ]
    print_table(["condition", "gain", "rows true", "rows false"], lines)
    note("The gain is the share of the node's impurity that a split removes.")
