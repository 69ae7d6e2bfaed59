"""A chart for each table of bands, all on one scale: steps for ranges, and bars for the rest."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glasstree.data.schema import Kind
from glasstree.draw.canvas import LITERAL, Picture, Words, blank_figure
from glasstree.draw.palette import BLUE, FAINT, INK, LINE, MUTED, ORANGE, SERIES, tint
from glasstree.draw.view import chosen_outputs
from glasstree.kernels.arrays import Floats
from glasstree.model.amounts import effect_text, has_factors, weight_text
from glasstree.model.card import CardTable, card_of
from glasstree.model.tree import Tree
from glasstree.model.wording import cut_text, safe_text

# All lengths are in points.
_PAGE, _MARGIN, _GAP, _AXIS = 780, 14, 12, 46
_HEIGHT, _LEAST_WIDTH, _LEAST_BAND, _BAR = 110, 130, 34, 6
_SIZE = 8
_LABEL_CHARACTERS, _LABEL_LINES, _KEYS_A_LINE = 18, 4, 4


@dataclass
class _Panel:
    title: Words
    values: Floats
    """Bands × the outputs drawn."""
    amounts: list[str]
    """The values as text, where there is one output."""
    rows: list[str]
    n_steps: int
    """The bands that are ranges. They come first."""
    labels: list[Words]
    """Of the cuts between the ranges, then of the other bands."""
    edges: Floats
    """Of the bands, each as wide as its texts need."""
    left: float = 0
    top: float = 0

    @classmethod
    def of(cls, tree: Tree, own: CardTable, outputs: list[int]) -> "_Panel":
        column, values = own.table.banding.column, own.values[own.listed][:, outputs]
        cuts = () if column.kind is Kind.BOOLEAN else own.table.banding.cuts
        n_steps = len(cuts) + bool(cuts)
        labels = [_label(cut_text(column, cut)) for cut in cuts]
        labels += [_label(band.text) for band in own.table.bands[n_steps : len(values)]]
        amounts = [effect_text(tree, value) for value in values[:, 0] if len(outputs) == 1]
        rows = list(map(weight_text, own.counts.rows[own.listed])) if own.counts else []
        needs = [label.width for label in labels]
        widths = np.array([max(needs[: len(cuts)], default=0)] * n_steps + needs[len(cuts) :])
        figures = [Words(text, _SIZE).width for text in amounts + rows]
        widths = np.maximum(widths, max(_LEAST_BAND, _BAR * len(outputs), *figures)) + 4
        widths *= max(1, _LEAST_WIDTH / widths.sum())
        title = Words(own.table.heading, 9).wrapped(int((widths.sum() + _AXIS) / 9 / 0.6))
        return cls(title, values, amounts, rows, n_steps, labels, np.append(0, widths.cumsum()))

    @property
    def width(self) -> float:
        return float(self.edges[-1])

    @property
    def middles(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def depth(self) -> float:
        """With its labels."""
        return _HEIGHT + 8 + max(label.height for label in self.labels)


def effects_chart(
    tree: Tree, tables: list[CardTable], outputs: list[int], title: str, note: str
) -> Picture:
    panels = [_Panel.of(tree, own, outputs) for own in tables]
    heading, top = Words(title, 12, weight="bold"), _MARGIN + 22
    bottom = _place(panels, top + _GAP / 2 + _key_height(tree, outputs))
    width = (
        max(
            420,
            heading.width + _MARGIN,
            _key_width(tree, outputs),
            *(p.left + p.width for p in panels),
        )
        + _MARGIN
    )
    words = Words(note, _SIZE, MUTED).wrapped(int((width - 2 * _MARGIN) / _SIZE / 0.56))
    figure, limits = blank_figure(width, bottom + words.height + _MARGIN), _limits(panels)
    _write(figure, heading, _MARGIN, _MARGIN)
    _write(figure, words, _MARGIN, bottom)
    _draw_key(figure, tree, outputs, top)
    for panel in panels:
        _write(figure, panel.title, panel.left - _AXIS + 6, panel.top - panel.title.height - 3)
        _draw(figure, tree, panel, limits)
    return figure


def effect_charts(tree: Tree, most: int = 12) -> Iterator[tuple[str, Picture]]:
    """The heading and a figure of its own for each of the `most` important tables."""
    tables, outputs = card_of(tree).tables[:most], chosen_outputs(tree, None)
    panels = [_Panel.of(tree, own, outputs) for own in tables]
    for own, panel in zip(tables, panels, strict=True):
        panel.left, panel.top = _AXIS, 4 + _key_height(tree, outputs)
        width = max(panel.width + _AXIS + 4, _key_width(tree, outputs))
        figure = blank_figure(width, panel.top + panel.depth + 2)
        _draw_key(figure, tree, outputs, 2)
        _draw(figure, tree, panel, _limits(panels))
        yield own.table.heading, figure


def _label(text: str) -> Words:
    lines = textwrap.wrap(text, _LABEL_CHARACTERS, max_lines=_LABEL_LINES, placeholder=" …")
    return Words("\n".join(lines), _SIZE, MUTED)


def _place(panels: list[_Panel], top: float) -> float:
    """In lines, as words are. Returns where the last one ends."""
    lines: list[list[_Panel]] = []
    right = float(_PAGE)
    for panel in panels:
        if right + _GAP + _AXIS + panel.width > _PAGE:
            lines.append([])
            right = _MARGIN - _GAP - 6
        lines[-1].append(panel)
        panel.left = right + _GAP + _AXIS
        right = panel.left + panel.width
    for line in lines:
        top += max(panel.title.height for panel in line) + 3
        for panel in line:
            panel.top = top
        top += max(panel.depth for panel in line) + _GAP
    return top


def _limits(panels: list[_Panel]) -> tuple[float, float]:
    """With room for the figures at the ends of the bars, and for the rows under them."""
    values = np.concatenate([[0.0], *(panel.values.ravel() for panel in panels)])
    low, high = values.min(), values.max()
    room = (high - low) or 1
    return low - room * (0.4 if low < 0 and panels[0].amounts else 0.2), high + 0.2 * room


def _fractions(figure: Picture, left: float, top: float) -> tuple[float, float]:
    width, height = figure.get_size_inches() * 72
    return left / width, 1 - top / height


def _write(figure: Picture, words: Words, left: float, top: float) -> None:
    style = {"size": words.size, "color": words.color, "weight": words.weight, **LITERAL}
    figure.text(*_fractions(figure, left, top), words.text, va="top", **style)


def _key_names(tree: Tree, outputs: list[int]) -> list[str]:
    labels = [tree.target.classes[k] for k in outputs if len(tree.target.classes) > 2]
    return [_label(safe_text(label)).text.partition("\n")[0] for label in labels]


def _key_width(tree: Tree, outputs: list[int]) -> float:
    widths = sorted(Words(name, _SIZE).width + 4 * _SIZE for name in _key_names(tree, outputs))
    return sum(widths[-_KEYS_A_LINE:])


def _key_height(tree: Tree, outputs: list[int]) -> float:
    return 14 * -(-len(outputs) // _KEYS_A_LINE) * (len(tree.target.classes) > 2)


def _draw_key(figure: Picture, tree: Tree, outputs: list[int], top: float) -> None:
    if len(tree.target.classes) <= 2:
        return
    key = figure.legend(
        [Patch(color=colour) for colour in SERIES[: len(outputs)]],
        _key_names(tree, outputs),
        loc=2,
        bbox_to_anchor=_fractions(figure, _MARGIN, top),
        ncols=_KEYS_A_LINE,
        frameon=False,
        fontsize=_SIZE,
        borderpad=0,
        borderaxespad=0,
        handlelength=1,
    )
    for text in key.get_texts():
        text.update(LITERAL)


def _draw(figure: Picture, tree: Tree, panel: _Panel, limits: tuple[float, float]) -> None:
    left, bottom = _fractions(figure, panel.left, panel.top + _HEIGHT)
    right, top = _fractions(figure, panel.left + panel.width, panel.top)
    axes = figure.add_axes((left, bottom, right - left, top - bottom))
    heights = np.exp if has_factors(tree) else np.asarray
    axes.set(yscale="log" if has_factors(tree) else "linear")
    axes.set(xlim=(0, panel.width), ylim=heights(limits))
    middles = panel.middles
    if len(tree.target.classes) > 2:
        for at, (own, colour) in enumerate(zip(panel.values.T, SERIES, strict=False)):
            offset = _BAR * (at + 0.5 - panel.values.shape[1] / 2) * 0.85
            axes.bar(middles + offset, own, 0.85 * _BAR, color=colour)
        axes.vlines(panel.edges[1:-1], *limits, color=FAINT, linewidth=0.8)
    else:
        _draw_values(axes, panel, heights, tree.point_scale.slope if tree.point_scale else 1)
    floor = axes.get_xaxis_transform()
    for middle, rows in zip(middles.tolist(), panel.rows, strict=False):
        axes.text(middle, 0.025, rows, transform=floor, ha="center", size=_SIZE, color=MUTED)
    axes.axhline(float(heights(0)), color=LINE, linewidth=0.8)
    ticks = [*panel.edges[1 : max(panel.n_steps, 1)], *middles[panel.n_steps :]]
    axes.set_xticks(ticks, [label.text for label in panel.labels], **LITERAL)
    if has_factors(tree):
        axes.set_yticks(_round_factors(*limits))
        axes.minorticks_off()
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=bool(tree.point_scale)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.6g}"))
    axes.tick_params(labelsize=_SIZE, color=LINE, labelcolor=MUTED, length=3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(FAINT)


def _round_factors(low: float, high: float) -> list[float]:
    """About evenly spaced between two logs, and through 1."""
    step = (high - low) / 4.5
    digits = 1 if step > 0.6 else 1 - int(np.floor(np.log10(step)))
    logs = step * np.arange(np.ceil(low / step), high / step)
    factors = {float(f"{factor:.{digits}g}") for factor in np.exp(logs)}
    return sorted(factor for factor in factors if low < np.log(factor) < high)


def _draw_values(axes: Axes, panel: _Panel, heights: Callable[[Any], Floats], slope: float) -> None:
    """Of one score. Orange is toward the positive class, whichever way the points run."""
    values, n_steps, widths = panel.values[:, 0], panel.n_steps, np.diff(panel.edges)
    middles, ends, neutral = panel.middles, heights(values), heights(0)
    widths[n_steps:] = 0.75 * _LEAST_BAND
    colours = [tint(0.6 * np.sign(slope * value)) for value in values]
    axes.bar(middles, ends - neutral, widths, bottom=neutral, color=colours)
    if n_steps:
        axes.stairs(ends[:n_steps], panel.edges[: n_steps + 1], baseline=None, color=INK, lw=1.2)
    for middle, value, text in zip(middles.tolist(), values.tolist(), panel.amounts, strict=True):
        axes.annotate(
            text,
            (middle, float(heights(value))),
            (0, 2 if value >= 0 else -3),
            textcoords="offset points",
            ha="center",
            va="bottom" if value >= 0 else "top",
            size=_SIZE,
            color=ORANGE if slope * value > 0 else BLUE if value else MUTED,
        )
