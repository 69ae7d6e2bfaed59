"""Two versions of a model side by side: the bands, or the splits, that differ."""

from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from glasstree.kernels.arrays import Bools, Floats
from glasstree.model.amounts import count_text, effect_text, weight_text
from glasstree.model.card import CardTable, card_of, is_bedside
from glasstree.model.history import fixed_bands
from glasstree.model.layout import aligned
from glasstree.model.text import ROOT, view_text
from glasstree.model.tree import Tree
from glasstree.model.wording import safe_text
from glasstree.refit.fixed import band_rule

_MOST_SPLITS = 12
# A longer one has its figures on the next line.
_LONGEST_LABEL = 60


class _Band(NamedTuple):
    value: str = ""
    rows: str = ""
    is_fixed: bool = False


#: A table's bands, by their texts.
_Bands = dict[str, _Band]


def changed_lines(before: Tree, after: Tree) -> list[str]:
    if before.alternating and after.alternating:
        return _band_lines(before, after)
    return _split_lines(before, after)


def _band_lines(before: Tree, after: Tree) -> list[str]:
    """The tables that have other bands now. If there are none, those with other values."""
    cards = [(tree, card_of(tree)) for tree in (before, after)]
    old, new = ({t.table.heading: _bands(tree, t) for t in card.tables} for tree, card in cards)
    pairs = {heading: (old.get(heading, {}), new.get(heading, {})) for heading in new | old}

    def differing(field: str) -> list[str]:
        def of(bands: _Bands) -> dict[str, object]:
            return {text: getattr(band, field) for text, band in bands.items()}

        return [heading for heading, (was, now) in pairs.items() if of(was) != of(now)]

    moved, roots = differing("value"), [_amount(tree, card.start, True) for tree, card in cards]
    if not moved and roots[0] == roots[1]:
        return []
    counted = safe_text(after.target.exposure or "rows")
    lines = [("", "before", "after", counted), (ROOT, *roots, _rows(after.untilted_rows[0]))]
    for heading in (shown := differing("is_fixed") or moved):
        was, now = pairs[heading]
        lines.append((heading, "", "", ""))
        for text in _in_order(list(was), list(now)):
            band, values = (was | now)[text], (own.get(text, _Band()).value for own in (was, now))
            label = f"    {text}{' (fixed)' * band.is_fixed}"
            if len(label) > _LONGEST_LABEL:
                lines.append((label, "", "", ""))
                label = ""
            lines.append((label, *values, band.rows))
    others = len(set(moved) - set(shown))
    last = [f"The values of {count_text(others, 'other table')} changed too."] * bool(others)
    return [*aligned(list(zip(*lines, strict=True))), *last]


def _in_order(old: list[str], new: list[str]) -> list[str]:
    """Each run of bands that went comes just before those that replace it."""
    runs = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return list(dict.fromkeys(text for _, a, b, c, d in runs for text in old[a:b] + new[c:d]))


def _bands(tree: Tree, shown: CardTable) -> _Bands:
    table, fixed, bands = shown.table, fixed_bands(tree.history), _Bands()
    for at in shown.listed:
        rows, band = _rows(shown.counts.rows[at]) if shown.counts else "", table.bands[at]
        is_fixed = band_rule(table, band) in fixed and not is_bedside(tree)
        bands[band.text] = _Band(_amount(tree, shown.values[at]), rows, is_fixed)
    return bands


def _amount(tree: Tree, values: Floats, is_start: bool = False) -> str:
    """With a value for each class, that of the class which it favours most."""
    label = f"{safe_text(tree.target.classes[values.argmax()])} " if len(values) > 1 else ""
    return label + effect_text(tree, values.max(), is_start)


def _rows(weight: float) -> str:
    return weight_text(weight) if weight else ""


def _split_lines(before: Tree, after: Tree) -> list[str]:
    """Each tree, down to the splits that the other lacks. If there are none, the top of each."""
    if before.splits == after.splits and np.array_equal(before.values, after.values):
        return []
    old, new = (list(map(tree.rule_texts.of_node, range(tree.n_nodes))) for tree in (before, after))
    differing = set(old) ^ set(new)
    above = {
        rules[tree.parents[node]]
        for tree, rules in ((before, old), (after, new))
        for node, rule in enumerate(rules)
        if rule in differing
    }
    lines = []
    for name, tree, rules in (("Before", before, old), ("After", after, new)):
        wanted = [node for node, rule in enumerate(rules) if rule in above or not differing]
        lines += ["", name, view_text(tree, _down_to(tree, wanted)).split("\n\n")[1]]
    return lines[1:]


def _down_to(tree: Tree, nodes: list[int]) -> Bools:
    """Flags the splitters above and just below these nodes, from the top and only a few."""
    shown = np.zeros(tree.n_splits, bool)
    for node in sorted(nodes, key=tree.depths.__getitem__):
        if shown.sum() >= _MOST_SPLITS:
            break
        shown[tree.splitters_under[node]] = True
        while node:
            shown[(node - 1) // 2], node = True, int(tree.parents[node])
    return shown
