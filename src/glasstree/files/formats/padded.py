"""Tables whose columns are set apart by spaces, rewritten with tabs for the CSV reader."""

import re
from collections.abc import Collection, Iterator
from itertools import islice, pairwise, takewhile
from pathlib import Path

import numpy as np

from glasstree.files.infer.header import HEAD_ROWS, is_value
from glasstree.files.names import folded
from glasstree.files.options import ReadOptions

_WORD = re.compile(r'(?:"[^"]*")+(?!\S)|\S+')
_PHRASE = re.compile(r'(?:"[^"]*")+(?!\S)|\S+(?: \S+)*')
_SEPARATOR = re.compile(r"[;\t|]|(?<!\d),|,(?!\d)")
_SPACED_NUMBERS = re.compile(r"\d {2,}\d")
_MOST_TITLES = 10


def with_tabs(
    path: Path, options: ReadOptions, expected: Collection[str], scratch: Path
) -> Path | None:
    """A copy with the same lines, or None if the file is no such table."""
    if options.separator not in (None, " "):
        return None
    start = options.skip or 0
    head = list(islice(_lines(path), start, start + HEAD_ROWS))
    if options.skip is None:  # Titles end with a blank line, and have fewer lines than the table.
        gaps = [at + 1 for at, line in enumerate(head[:_MOST_TITLES]) if not line]
        start = max([0, *gaps], key=lambda at: (len(list(takewhile(bool, head[at:]))), at))
        head = head[start:]
    head = list(takewhile(bool, head))
    if not head or not _is_padded(head, options, expected):
        return None
    edges, pattern = None, _even_pattern(head)
    if pattern is None:
        edges = _edges(takewhile(bool, islice(_lines(path), start, None)))
    pattern, copy, in_table = pattern or _WORD, scratch / "tabs", False
    width = len(edges or pattern.findall(head[-1]))
    # R leaves the column of row labels out of the header.
    is_short = len({len(pattern.findall(line)) for line in head[:2]}) > 1 and not edges
    with copy.open("w", encoding="utf-8", newline="") as file:
        for at, line in enumerate(_lines(path)):
            in_table = at == start or (in_table and bool(line))
            cells = pattern.findall(line)
            if at < start or not (in_table or len(cells) == width):
                cells = [line]
            if in_table and edges:
                cells = [line[left:right].strip() for left, right in pairwise([*edges, None])]
            file.write("\t" * (is_short and at == start) + "\t".join(cells) + "\n")
    return copy


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="\n") as file:
        yield from map(str.rstrip, file)


def _is_padded(lines: list[str], options: ReadOptions, expected: Collection[str]) -> bool:
    if options.separator:  # Between single spaces, two in a row are an empty cell.
        return len({len(_WORD.sub("x", line).split(" ")) for line in lines}) > 1 or all(
            line.startswith(" ") for line in lines[1:]
        )
    if all(map(_SPACED_NUMBERS.search, lines[1:] or [""])):  # A tab is then one more space.
        lines = [line.replace("\t", "  ") for line in lines]
    if (
        _SEPARATOR.search(lines[0])
        or sum(map(bool, map(_SEPARATOR.search, lines))) > len(lines) / 2
    ):
        return False
    if folded(lines[0]) in map(folded, expected):
        return False
    if 2 * sum(len(_PHRASE.findall(line)) > 1 for line in lines) > len(lines):
        return True
    # Single spaces also stand between the words of a table's only column.
    words = _WORD.findall(lines[-1])
    is_clear = options.kept.separator == " " or (len(words) > 2 and any(map(is_value, words)))
    return is_clear and _even_pattern(lines) is _WORD and "," not in lines[0]


def _even_pattern(lines: list[str]) -> re.Pattern[str] | None:
    """A pattern that finds the same number of cells in every line."""
    for pattern in _WORD, _PHRASE:
        first, *others = (len(pattern.findall(line)) for line in lines)
        labels = [line.split()[0] for line in lines[1:]]
        are_labelled = len(set(labels)) == len(labels) and lines[0].startswith(('"', " "))
        if first > 1 and (set(others) <= {first} or (are_labelled and set(others) == {first + 1})):
            return pattern
    return None


def _edges(lines: Iterator[str]) -> list[int] | None:
    """Where each column starts, if the columns line up: under a name, after an empty strip."""
    header = next(lines)
    used = np.zeros(0, bool)
    for line in lines:
        marks = np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
        used = np.pad(used, (0, max(0, len(marks) - len(used)))) if len(marks) > len(used) else used
        used[: len(marks)] |= marks
    both = "".join("x" if at < len(used) and used[at] else c for at, c in enumerate(header))
    both += "".join("x" if mark else " " for mark in used[len(header) :])
    edges = [0]
    for strip in list(re.finditer(r"\S+", both))[1:]:
        # A single space may be that of "New York", or of "net income".
        sides = slice(edges[-1], strip.start()), slice(*strip.span())
        is_wide = both[strip.start() - 2] == " "
        if is_wide or all(header[side].strip() and used[side].any() for side in sides):
            edges.append(strip.start())
    is_whole = all(
        len(_PHRASE.findall(header[left:right])) < 2 for left, right in pairwise([*edges, None])
    )
    return edges if len(edges) > 1 and is_whole else None
